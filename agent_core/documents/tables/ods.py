"""OpenDocument spreadsheets."""

import io
import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

from agent_core.documents import limits
from agent_core.documents.opendocument import content_of, paragraphs_text
from agent_core.documents.package import SAFE_XML, Element, Package, attribute, tag
from agent_core.documents.tables.sheet import NOT_CALCULATED, Sheet, Span, Value, font_mark

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# A colour repeated further than this is a painted background, not a mark on some cells.
_LONGEST_PAINTED_RUN = 200
_LAST_ROW = 2**20


def ods_sheets(path: Path) -> Iterator[Sheet]:
    from lxml import etree

    with Package(path) as package:
        content = content_of(package)
        reader = _Reader()
        if package.has("styles.xml"):
            for style in package.xml("styles.xml").iter("{*}style"):
                reader.add_style(style)
    wanted = ("{*}style", "{*}table", "{*}table-column", "{*}table-row")
    for _, element in etree.iterparse(io.BytesIO(content), tag=wanted, **SAFE_XML):
        match tag(element):
            case "style":
                reader.add_style(element)
            case "table-column":
                reader.add_column(element)
            case "table-row":
                reader.add_row(element)
                element.clear()
            case _:
                yield reader.finish(element)


class _Reader:
    def __init__(self) -> None:
        self._fills: dict[str, str] = {}
        self._fonts: dict[str, tuple[bool, str]] = {}
        self._hidden_styles: set[str] = set()
        self._begin()

    def _begin(self) -> None:
        self._sheet = Sheet("")
        self._column_styles: list[str] = []
        self._row = self._cells = 0

    def finish(self, table: Element) -> Sheet:
        sheet = self._sheet
        sheet.name = attribute(table, "name")
        sheet.hidden = attribute(table, "style-name") in self._hidden_styles
        self._begin()
        return sheet

    def add_style(self, style: Element) -> None:
        name = attribute(style, "name")
        inherited = self._fills.get(attribute(style, "parent-style-name"), "")
        fill = attribute(style.find("{*}table-cell-properties"), "background-color", inherited)
        if re.fullmatch("#[0-9a-fA-F]{6}", fill):
            self._fills[name] = fill.upper()
        struck, ink = self._fonts.get(attribute(style, "parent-style-name"), (False, ""))
        text = style.find("{*}text-properties")
        line = attribute(text, "text-line-through-style", "solid" if struck else "none")
        ink = attribute(text, "color", ink).upper()
        self._fonts[name] = line != "none", ink if re.fullmatch("#[0-9A-F]{6}", ink) else ""
        if attribute(style.find("{*}table-properties"), "display") == "false":
            self._hidden_styles.add(name)

    def add_column(self, column: Element) -> None:
        first = len(self._column_styles)
        count = min(int(attribute(column, "number-columns-repeated", "1")), 2**14)
        self._column_styles += [attribute(column, "default-cell-style-name")] * count
        if attribute(column, "visibility", "visible") != "visible":
            self._sheet.hidden_columns.update(range(first, first + count))

    def add_row(self, row: Element) -> None:
        height = int(row.get(f"{_TABLE}number-rows-repeated", 1))
        rows = range(self._row, self._row + height)
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            self._sheet.hidden_rows.update(range(rows.start, min(rows.stop, _LAST_ROW)))
        column = 0
        for cell in row:
            width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            style = cell.get(f"{_TABLE}style-name") or "".join(
                self._column_styles[column : column + 1]
            )
            fill = self._fills.get(style, "")
            holds = len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula")
            if holds or (fill and max(width, height) <= _LONGEST_PAINTED_RUN):
                self._cells += width * height
                limits.require_within(self._cells, limits.CELLS, "cells")
                self._add_cell(cell, style, rows, range(column, column + width))
            column += width
        self._row += height

    def _add_cell(self, cell: Element, style: str, rows: range, columns: range) -> None:
        sheet = self._sheet
        shown = paragraphs_text(cell)
        value = _value(cell, shown)
        formula = _formula(cell.get(f"{_TABLE}formula", ""))
        if formula and not len(cell) and value == "":
            value = NOT_CALCULATED
        note = cell.find(f"{_OFFICE}annotation")
        marks = (
            (sheet.fills, self._fills.get(style, "")),
            (sheet.fonts, font_mark(*self._fonts.get(style, (False, ""))) * (value != "")),
            (sheet.formulas, formula),
            (sheet.shown, shown if type(value) is float else ""),
            (sheet.comments, "" if note is None else paragraphs_text(note)),
        )
        for row in rows:
            for column in columns:
                if value != "":
                    sheet.put(row, column, value)
                for by_column, mark in marks:
                    if mark:
                        by_column[column][row] = mark
        down = int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1
        across = int(cell.get(f"{_TABLE}number-columns-spanned", 1)) - 1
        if down or across:
            sheet.merges.append(Span(rows[0], columns[0], rows[0] + down, columns[0] + across))


def _value(cell: Element, shown: str) -> Value:
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency" if not re.match("#[A-Z]|Err:", shown):
            return float(cell.get(f"{_OFFICE}value"))
        case "boolean":
            return bool(cell.get(f"{_OFFICE}boolean-value") == "true")
        case "date":
            stored = cell.get(f"{_OFFICE}date-value")
            return datetime.fromisoformat(stored) if "T" in stored else date.fromisoformat(stored)
        case "time":
            if parts := re.fullmatch(r"PT(\d+)H(\d+)M([\d.]+)S", cell.get(f"{_OFFICE}time-value")):
                span = timedelta(
                    hours=int(parts[1]), minutes=int(parts[2]), seconds=float(parts[3])
                )
                return span if span.days else (datetime.min + span).time()
    return shown


def _formula(stored: str) -> str:
    """`of:=SUM([.A1:.A2])` as people type it."""

    def reference(found: re.Match[str]) -> str:
        return re.sub(r"(^|:)\.", r"\1", found[1]).removeprefix("$").replace(".", "!")

    return re.sub(r"\[([^\]]*)\]", reference, re.sub(r"^\w+:", "", stored)) if stored else ""
