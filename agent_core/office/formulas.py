"""A workbook's formulas, and which of them the engine can't be trusted with."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

from agent_core.office.dependencies import Area, Place, References, operands
from agent_core.office.parts import Parts
from agent_core.office.sheet_xml import (
    FORMULA,
    SharedStrings,
    SheetXml,
    StoredCell,
    attributes,
    sheet_parts,
)

# The engine has these, and gives other answers than Excel: they ask about the file or its window.
_UNLIKE_EXCEL = {"CELL", "INFO"}
_QUOTED = re.compile(r"""\"[^"]*"|&quot;.*?&quot;|'[^']*'|&apos;.*?&apos;|\[[^\]]*\]""")
_CALL = re.compile(r"(?<![\w.])([^\W\d][\w.]*)\(")
# The arguments that hold the range to search, and whether it is taken to be sorted.
_LOOKUPS = {"VLOOKUP": 3, "HLOOKUP": 3, "MATCH": 2, "LOOKUP": 9}
_UNSORTED = "an approximate lookup searches an unsorted range (FALSE or 0 asks for an exact match)"


class FormulaBook:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.strings = SharedStrings(parts)
        self.references = References(parts)
        self._is_sorted = cache(self._check_sorted)

    @cached_property
    def sheets(self) -> dict[str, SheetXml]:
        parts, strings = self.parts, self.strings
        return {title: SheetXml(parts[part], strings) for title, part in sheet_parts(parts).items()}

    @cached_property
    def formulas(self) -> dict[Place, str]:
        sheets = self.sheets.items()
        return {(title, at): text for title, sheet in sheets for at, text in sheet.formulas()}

    def doubts(self, all_formulas: str) -> dict[str, set[Place]]:
        """The engine's own list of unknown functions misses those inside IFERROR."""
        names = self.references.names
        calls = calls_in(
            "\n".join([all_formulas, *(one for all_ in names.values() for one in all_)])
        )
        lacking = {call for call in calls if call.casefold() not in names and _is_lacking(call)}
        doubts: dict[str, set[Place]] = {}
        for place, text in self.formulas.items() if lacking or calls & _LOOKUPS.keys() else ():
            used = calls_in(text)
            if lacking and names:
                used |= calls_in("\n".join(self._meanings(text)))
            reasons = [f"the function {call} can't be worked out here" for call in used & lacking]
            if used & _LOOKUPS.keys() and not self._lookups_are_sound(text, place[0]):
                reasons.append(_UNSORTED)
            for reason in reasons:
                doubts.setdefault(reason, set()).add(place)
        return doubts

    def reached(self, places: set[Place]) -> set[Place]:
        """`places`, with every cell whose value depends on one of them."""
        reached = self.references.reached(self.with_arrays(places), self.formulas)
        while (wider := self.with_arrays(reached)) != reached:
            reached = self.references.reached(wider, self.formulas)
        return reached

    def cell(self, place: Place) -> StoredCell:
        sheet, (row, column) = self.sheets.get(place[0]), place[1]
        return sheet.cell(row, column) if sheet else StoredCell()

    def _meanings(self, formula: str) -> Iterator[str]:
        """The formulas of the names that it uses, and of theirs."""
        names, waiting = dict(self.references.names), [formula]
        for text in waiting:
            for word in (*operands(text), *calls_in(text)):
                waiting += names.pop(word.rpartition("!")[2].casefold(), ())
        return iter(waiting[1:])

    def with_arrays(self, places: set[Place]) -> set[Place]:
        """With the cells that their array formulas fill."""
        filled = set(places)
        for title, (row, column) in places:
            sheet = self.sheets[title]
            if ' ref="' in sheet.rows.get(row, ""):
                found = FORMULA.search(sheet.elements(row).get(column, ""))
                given = attributes(found[0]) if found else {}
                if given.get("t") in ("array", "dataTable"):
                    [area] = self.references.areas(f"={given['ref']}", title)
                    columns = range(area.left, area.right + 1)
                    rows = range(area.top, area.bottom + 1)
                    filled |= {(title, (r, c)) for r in rows for c in columns}
        return filled

    def _lookups_are_sound(self, formula: str, sheet: str) -> bool:
        """On unsorted data the engine gives #N/A, where Excel gives whatever its search meets."""
        from formualizer import parse

        for name, searched in _approximate_lookups(parse(formula).to_dict()):
            for area in self.references.areas(f"={searched}", sheet):
                across = name == "HLOOKUP" or (name != "VLOOKUP" and area.top == area.bottom)
                line = area._replace(bottom=area.top) if across else area._replace(right=area.left)
                if "[" not in searched and not self._is_sorted(line):
                    return False
        return True

    def _check_sorted(self, line: Area) -> bool:
        if (sheet := self.sheets.get(line.sheet or "")) is None:
            return True
        rows = (sheet.cells(row) for row in sheet.rows if line.top <= row <= line.bottom)
        cells = [row[n] for row in rows for n in row if line.left <= n <= line.right]
        numbers = [float(one.value) for one in cells if one.value and one.kind == "n"]
        words = [one.value.casefold() for one in cells if one.value and one.kind == "str"]
        return _ascends(numbers) and _ascends(words)


def _ascends(values: Iterable[Any]) -> bool:
    return all(first <= second for first, second in pairwise(values))


def _approximate_lookups(node: Any) -> Iterator[tuple[str, str]]:
    """Each one's function, and the reference that it searches."""
    if isinstance(node, dict) and (name := str(node.get("name")).upper()) in _LOOKUPS:
        given, mode = node["args"], _LOOKUPS[name]
        is_approximate = len(given) <= mode or given[mode].get("value") == 1
        if is_approximate and given[1:] and (reference := given[1].get("reference")):
            yield name, reference
    for inner in node.values() if isinstance(node, dict) else node:
        if isinstance(inner, dict | list):
            yield from _approximate_lookups(inner)


def calls_in(formulas: str) -> set[str]:
    found = set(_CALL.findall(_QUOTED.sub("", formulas)))
    prefixed = (re.sub(r"^(_xl(fn|ws)\.)+", "", name) for name in found if name[:6] != "_xlpm.")
    return set(map(str.upper, prefixed))


@cache
def _is_lacking(function: str) -> bool:
    from formualizer import Workbook

    book = Workbook()
    book.add_sheet("S")
    book.set_formula("S", 1, 1, f"={function}()")
    answer = book.evaluate_cell("S", 1, 1)
    return function in _UNLIKE_EXCEL or (isinstance(answer, dict) and answer.get("kind") == "Name")
