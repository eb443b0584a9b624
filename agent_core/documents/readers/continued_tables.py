"""A table that runs on from one page to the next keeps its columns and its header."""

import re
from itertools import takewhile

from agent_core.documents.readers.figures import is_value
from agent_core.documents.readers.geometry import Extent, Fragment, Line
from agent_core.documents.readers.page_table import PageTable
from agent_core.documents.readers.table_headers import nearest, touched

Parts = list[str | PageTable]

_CONTINUED = re.compile(r"\bcont(?:inued|['’]?d|\.)|\bfortsetzung|\bsuite\b|^page #|^#$", re.I)
_MOST_FOOTER_LINES = 6
_MOST_NEW_LINES = 2


class OpenTable:
    """The table that ended a page."""

    def __init__(self, table: PageTable, page: Parts) -> None:
        self.table = table
        self._printed = {_pattern(part) for part in page if isinstance(part, str)}

    @classmethod
    def ending(cls, page: Parts) -> "OpenTable | None":
        footer = len(list(takewhile(lambda part: isinstance(part, str), reversed(page))))
        if footer > _MOST_FOOTER_LINES or footer == len(page):
            return None
        table = page[-footer - 1]
        return cls(table, page) if isinstance(table, PageTable) else None

    def may_follow(self, above: list[str]) -> bool:
        return len(self._new(above)) <= _MOST_NEW_LINES

    def columns_for(self, lines: list[Line]) -> list[Extent] | None:
        """Its columns, if these lines stand in them. Facing pages may differ in their margins."""
        rows = [line for line in lines if len(line) > 1]
        columns = self.table.columns
        shifts = [0.0]
        if full := next((line for line in rows if len(line) == len(columns)), None):
            shifts.append(full[-1].right - columns[-1][1])
        for shift in shifts if rows else ():
            moved = [(left + shift, right + shift) for left, right in columns]
            if sum(not _fits(line, moved) for line in rows) * 10 <= len(rows):
                return moved
        return None

    def link(self, table: PageTable, above: list[str]) -> None:
        """Another statement may have the same header, so a new title starts a new table."""
        if table.continues or len(table.columns) != len(self.table.columns):
            return
        if table.header:
            if table.headings == self.table.headings and not self._new(above):
                table.continues = self.table
            elif self._is_grid_of(table) and self._starts_with_data(table) and not self._new(above):
                table.header, table.body, table.continues = [], table.rows, self.table
        elif self._is_grid_of(table) and self.may_follow(above):
            table.continues = self.table

    def _is_grid_of(self, table: PageTable) -> bool:
        pairs = zip(table.columns, self.table.columns, strict=True)
        return all(abs((b - a) - (d - c)) < 2 for (a, b), (c, d) in pairs)

    def _starts_with_data(self, table: PageTable) -> bool:
        """With no figures to tell by, the first row was taken for a header."""
        cells = (cell for row in table.body for cell in row.values() if cell.first)
        return not any(is_value(cell.text) for cell in cells)

    def _new(self, above: list[str]) -> list[str]:
        """The lines that are no running head."""
        lines = (line for line in map(_pattern, above) if line not in self._printed)
        return [line for line in lines if not _CONTINUED.search(line)]


def _pattern(line: str) -> str:
    return re.sub(r"\d+", "#", line.lower())


def _fits(line: Line, columns: list[Extent]) -> bool:
    slots = [nearest(one, columns) for one in line]
    return len(set(slots)) == len(slots) and all(
        _is_aligned(one, columns[slot]) and len(touched(one, columns)) <= 1
        for one, slot in zip(line, slots, strict=True)
    )


def _is_aligned(one: Fragment, column: Extent) -> bool:
    """A column that was empty so far is known only by its heading."""
    return one.overlap(column) > -one.height
