"""A sheet as a viewer draws it, kept in pages so that any row is at hand in a moment."""

import json
from functools import lru_cache
from typing import NamedTuple

from agent_core.documents.document import Document
from agent_core.documents.tables.model import Table
from agent_core.documents.tables.outline import Outline
from agent_core.documents.tables.sheet import Sheet, Span

PAGE_ROWS = 500
_MARKS = ("fills", "formulas", "comments", "fonts")


class Cell(NamedTuple):
    text: str
    """As a spreadsheet displays it."""
    fill: str = ""
    formula: str = ""
    comment: str = ""
    font: str = ""
    """As in `Sheet.fonts`."""


class Grid:
    """One of `document.facts.sheets`. Rows and columns count from 0."""

    def __init__(self, document: Document, sheet: str) -> None:
        key = f"grid {document.facts.sheets.index(sheet)}"
        layout = document.extra(key)
        self.height: int = layout["height"]
        self.width: int = layout["width"]
        self.hidden: bool = layout["hidden"]
        self.hidden_rows = set(layout["hidden_rows"])
        self.hidden_columns = set(layout["hidden_columns"])
        self.merges = [Span(*span) for span in layout["merges"]]
        self.lines: list[int] | None = layout["lines"]
        """In a CSV file, the line on which each row starts."""
        self.names: dict[int, str] = dict(layout.get("names", ()))
        """The columns' names, from the header row."""
        self._page = lru_cache(16)(lambda page: document.extra(f"{key} {page}") or {})

    def cell(self, row: int, column: int) -> Cell:
        page = self._page(row // PAGE_ROWS)
        try:
            text = page["columns"][column][row % PAGE_ROWS]
        except LookupError:
            text = ""
        return Cell(text, *(page.get(mark, {}).get(f"{row} {column}", "") for mark in _MARKS))


def grid_extras(
    number: int, sheet: Sheet, displayed: list[list[str]], names: dict[int, str]
) -> dict[str, str]:
    """`displayed` holds each column's texts."""
    pages: dict[int, dict[str, object]] = {
        start // PAGE_ROWS: {"columns": [column[start : start + PAGE_ROWS] for column in displayed]}
        for start in range(0, len(sheet.rows), PAGE_ROWS)
    }
    height, width = len(sheet.rows), len(displayed)
    for name in _MARKS:
        by_page: dict[int, dict[str, str]] = {}
        for column, marks in getattr(sheet, name).items():
            for row, mark in marks.items():
                by_page.setdefault(row // PAGE_ROWS, {})[f"{row} {column}"] = mark
            height, width = max(height, max(marks, default=0) + 1), max(width, column + 1)
        for page, cells in by_page.items():
            pages.setdefault(page, {})[name] = cells
    layout = {
        "height": height,
        "width": width,
        "hidden": sheet.hidden,
        "hidden_rows": sorted(row for row in sheet.hidden_rows if row < height),
        "hidden_columns": sorted(column for column in sheet.hidden_columns if column < width),
        "merges": sheet.merges,
        "lines": sheet.lines,
        "names": list(names.items()),
    }
    kept = {f"grid {number} {page}": cells for page, cells in pages.items()}
    return {
        key: json.dumps(value, separators=(",", ":"))
        for key, value in {f"grid {number}": layout, **kept}.items()
    }


class TableAsGrid(Grid):
    """A table that stands on no sheet, as in a PDF or a Word file."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.height, self.width = table.span.bottom + 1, table.span.right + 1
        self.hidden, self.lines, self.merges = False, None, []
        self.hidden_rows, self.hidden_columns = set(), set()
        self.names = {column.position: column.name for column in table.columns if column.tiers}
        self._columns = {column.position: n for n, column in enumerate(table.columns)}
        self._outline = Outline(table)

    def cell(self, row: int, column: int) -> Cell:
        found = self._outline.row_at(row)
        number = self._columns.get(column)
        return Cell(found.cells[number].text if found and number is not None else "")
