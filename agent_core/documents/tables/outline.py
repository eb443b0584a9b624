"""Which role each row of a sheet has in its table, for a viewer to draw."""

from bisect import bisect_left
from functools import lru_cache

from agent_core.documents.places import number_in
from agent_core.documents.tables.model import Role, Row, Table
from agent_core.documents.tables.rows import Rows
from agent_core.documents.tables.sheet import Box


class Outline:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._head = {row.position: row for row in table.head}
        self.row_at = lru_cache(1024)(self._row_at)

    def holds(self, row: int, column: int) -> bool:
        top, left, bottom, right = self.table.span
        return top <= row <= bottom and left <= column <= right

    def role_at(self, position: int) -> Role | None:
        row = self.row_at(position)
        return row.role if row else None

    def _row_at(self, position: int) -> Row | None:
        """None for a blank row, and outside the table."""
        rows, span = self.table.rows, self.table.span
        assert isinstance(rows, Rows)
        if position in self._head or not (rows and span.top <= position <= span.bottom):
            return self._head.get(position)
        # Only blank rows lie between, so few of the stored pages have to be loaded.
        low = max(len(rows) - 1 - (span.bottom - position), 0)
        high = min(position - span.top + 1, len(rows))
        number = bisect_left(range(len(rows)), position, low, high, key=lambda n: rows[n].position)
        found = rows[number] if number < len(rows) else None
        return found if found and found.position == position else None


def outlines_on_page(tables: list[Table], page: int) -> list[tuple[str, list[float]]]:
    """The box around each table there, as "table", and around its header's and totals' rows."""
    found: list[tuple[str, list[float]]] = []
    for table in tables:
        ends = [*table.head[:1], *table.rows[:1], *table.rows[-1:]]
        if not ends or not _page_of(ends[0]) <= page <= _page_of(ends[-1]):
            continue
        here = (row for row in (*table.head, *table.rows) if _page_of(row) == page)
        boxed = [(row.role, own) for row in here if (own := [c.box for c in row.cells if c.box])]
        if boxed:
            around = _around([box for _, boxes in boxed for box in boxes])
            found.append(("table", around))
            for role, boxes in boxed:
                if role in ("header", "subtotal", "total"):
                    _, top, _, bottom = _around(boxes)
                    found.append((role, [around[0], top, around[2], bottom]))
    return found


def _page_of(row: Row) -> float:
    return number_in(row.place, "page") or 1


def _around(boxes: list[Box]) -> list[float]:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return [min(lefts), min(tops), max(rights), max(bottoms)]
