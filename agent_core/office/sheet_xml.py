"""A sheet's XML, cut into rows that are parsed only when they are asked for.

Building a tree of a large sheet takes many times as long as the edit that follows.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from html import escape, unescape
from typing import Any, NamedTuple

from agent_core.documents.package import Element, parse_xml, relation_id
from agent_core.documents.tables.sheet import column_of, letters
from agent_core.documents.tables.xlsx import regular_xml
from agent_core.office.parts import Parts

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
CELL = re.compile(r'<c r="([A-Z]+)(\d+)"[^>]*?(?:/>|>.*?</c>)', re.DOTALL)
FORMULA = re.compile(r"<f\b([^>]*?)(?:/>|>([^<]*)</f>)")
_VALUE = re.compile(r"<v\b[^>]*?(?:/>|>([^<]*)</v>)")
_ROW = '<row r="'

Position = tuple[int, int]
"""Row and column, from 1."""


class StoredCell(NamedTuple):
    kind: str = "n"
    """The `t` attribute, with `str` for text however it is stored."""
    value: str | None = None
    formula: str | None = None
    style: int = 0


class SharedStrings:
    def __init__(self, parts: Parts) -> None:
        self.xml = b"".join(parts[name] for name in parts.related(parts.main, "sharedStrings"))

    def __getitem__(self, index: int) -> str:
        return _text(self._entries[index + 1])

    @cached_property
    def _entries(self) -> list[str]:
        return re.split(r"<(?:\w+:)?si\b", self.xml.decode())


class SheetXml:
    def __init__(self, content: bytes, strings: SharedStrings) -> None:
        self._strings = strings
        xml = re.sub(r"<sheetData\s*/>", "<sheetData></sheetData>", regular_xml(content), count=1)
        head, _, rest = xml.partition("<sheetData>")
        data, _, self.tail = rest.rpartition("</sheetData>")
        if not re.search(r"<worksheet\b[^>]*\sxmlns=", head):  # its prefix has been taken off
            head = head.replace("<worksheet", f'<worksheet xmlns="{MAIN}"', 1)
        self.head = re.sub(r"(<\?xml[^>]*encoding=.)[\w-]+", r"\1UTF-8", head, count=1)
        self.rows = {int(row[: row.index('"')]): _ROW + row for row in data.split(_ROW)[1:]}

    def frame(self) -> Element:
        """All but the cells."""
        return parse_xml(f"{self.head}<sheetData/>{self.tail}".encode())

    def joined(self, rows: dict[int, str], frame: Element | None = None) -> bytes:
        """The sheet with `rows` in place of its own of the same numbers."""
        from lxml import etree

        head, tail = self.head, self.tail
        if frame is not None:
            head, _, tail = etree.tostring(frame, encoding="unicode").partition("<sheetData/>")
        data = "".join(row for _, row in sorted((self.rows | rows).items()))
        return f"{head}<sheetData>{data}</sheetData>{tail}".encode()

    def elements(self, row: int) -> dict[int, str]:
        """The XML of each cell in the row, by column."""
        return {column_of(one[1]) + 1: one[0] for one in CELL.finditer(self.rows.get(row, ""))}

    def cells(self, row: int) -> dict[int, StoredCell]:
        return {column: self._cell(xml, row, column) for column, xml in self.elements(row).items()}

    def cell(self, row: int, column: int) -> StoredCell:
        xml = self.rows.get(row, "")
        start = xml.find(f'<c r="{address((row, column))}"')
        found = CELL.match(xml, start) if start >= 0 else None
        return self._cell(found[0], row, column) if found else StoredCell()

    def formulas(self) -> Iterator[tuple[Position, str]]:
        for row in (row for row, xml in self.rows.items() if "<f" in xml):
            for column, xml in self.elements(row).items():
                if "<f" in xml and (formula := self._cell(xml, row, column).formula):
                    yield (row, column), formula

    def _cell(self, xml: str, row: int, column: int) -> StoredCell:
        given, stored = attributes(xml), _VALUE.search(xml)
        kind, value = given.get("t", "n"), unescape(stored[1] or "") if stored else None
        if kind == "inlineStr":
            kind, value = "str", _text(xml)
        elif kind == "s" and value:
            kind, value = "str", self._strings[int(value)]
        elif kind != "str":
            value = value or None
        formula = None
        if found := FORMULA.search(xml):
            formula = f"={unescape(found[2] or '')}"
            if not found[2] and (shared := self._shared.get(attributes(found[0]).get("si", ""))):
                formula = shared.translate_formula(address((row, column)))
        return StoredCell(kind, value, formula, int(given.get("s", 0)))

    @cached_property
    def _shared(self) -> dict[str, Any]:
        """Cells that were filled down store their formula once, in the first."""
        from openpyxl.formula.translate import Translator

        found = {}
        for row in (row for row in self.rows.values() if ' ref="' in row):
            for cell in CELL.finditer(row):
                formula = FORMULA.search(cell[0])
                if formula and formula[2] and (group := attributes(formula[0]).get("si")):
                    found[group] = Translator(f"={unescape(formula[2])}", cell[1] + cell[2])
        return found


def sheet_parts(parts: Parts) -> dict[str, str]:
    """The part of each worksheet, by its title."""
    targets = parts.targets(parts.main, "worksheet")
    entries = parts.xml(parts.main).iter("{*}sheet")
    return {e.get("name"): targets[relation_id(e)] for e in entries if relation_id(e) in targets}


def attributes(xml: str) -> dict[str, str]:
    """Of the first tag, still escaped."""
    return dict(re.findall(r'([\w:]+)="([^"]*)"', xml[: xml.index(">")]))


def with_attributes(xml: str, changes: dict[str, str | None]) -> str:
    """`xml` with these attributes set on its first tag, or removed for None."""
    end = xml.index(">")
    end -= xml[end - 1] == "/"
    kept = ((name, value) for name, value in (attributes(xml) | changes).items() if value)
    return xml[: xml.index(" ")] + "".join(f' {name}="{value}"' for name, value in kept) + xml[end:]


def with_value(xml: str, cell: StoredCell) -> str:
    """The XML of a formula's cell, with the value of `cell` as its result."""
    bare = _VALUE.sub("", re.sub(r"<is>.*</is>", "", xml))
    bare = with_attributes(bare, {"t": None if cell.kind == "n" else cell.kind})
    if cell.value is None:
        return bare
    return bare.replace("</c>", f"<v>{escape(cell.value, False)}</v></c>")


def address(position: Position) -> str:
    return f"{letters(position[1] - 1)}{position[0]}"


def _text(xml: str) -> str:
    """Less the phonetic guides of Japanese."""
    spoken = re.sub(r"<(\w+:)?rPh\b.*?rPh>", "", xml) if "rPh" in xml else xml
    return unescape("".join(re.findall(r"<(?:\w+:)?t(?:\s[^>/]*)?>([^<]*)", spoken)))
