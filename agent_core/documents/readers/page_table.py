"""A table as it stands on one page."""

from dataclasses import dataclass, field
from typing import NamedTuple

from agent_core.documents.readers.geometry import Box, Extent, Fragment, box_around, unwrapped


class PageCell(NamedTuple):
    lines: list[Fragment]
    first: int
    last: int
    """The first and the last column that it covers."""
    depth: int = 1
    """How many rows it covers."""

    @property
    def text(self) -> str:
        return unwrapped(line.text for line in self.lines)


PageRow = dict[int, PageCell]
"""The cells that hold text, by their first column."""


@dataclass
class PageTable:
    columns: list[Extent]
    header: list[PageRow]
    body: list[PageRow]
    above: list[str] = field(default_factory=list)
    """The lines just above it, which hold its caption and its scale."""
    continues: "PageTable | None" = None
    """The part on the page before."""

    @property
    def rows(self) -> list[PageRow]:
        return self.header + self.body

    @property
    def box(self) -> Box:
        return box_around([one for row in self.rows for c in row.values() for one in c.lines])

    @property
    def headings(self) -> list[list[str]]:
        """Each tier, with a heading over every column that it covers."""
        if not self.header and self.continues:
            return self.continues.headings
        return [self.texts(row, repeated=True) for row in self.header]

    def texts(self, row: PageRow, repeated: bool = False) -> list[str]:
        texts = [""] * len(self.columns)
        for cell in row.values():
            covered = cell.last - cell.first + 1 if repeated and cell.first else 1
            texts[cell.first : cell.first + covered] = [cell.text] * covered
        return texts

    def lines(self) -> list[str]:
        """A blank cell keeps its slot, so that each value stays under its heading."""
        rows = [*self.headings, *map(self.texts, self.body)]
        return [" | ".join(row).strip() if any(row[1:]) else row[0] for row in rows]


def box_of(row: PageRow) -> Box:
    return box_around([one for cell in row.values() for one in cell.lines])


def put(row: PageRow, cell: PageCell) -> None:
    """Add the cell, or its lines to the one that is there."""
    if there := row.get(cell.first):
        cell = there._replace(lines=there.lines + cell.lines, last=max(there.last, cell.last))
    row[cell.first] = cell
