"""How a reader hands over a table that is not a sheet: `source.add_table(RawTable(...))`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_core.documents.tables.sheet import Box, Sheet, Span


class RawRow(NamedTuple):
    place: str
    """That of the block that shows it. Among several blocks there, its texts find the right one."""
    cells: Sequence[str]
    """As written, with "" for a blank. A `$` or `%` in its own cell is joined to its figure."""
    boxes: Sequence[Box | None] = ()
    """On a page, one for each cell."""
    indent: int = 0
    """Its label's depth. Only the order of the depths matters."""


@dataclass
class RawTable:
    """One table with its header rows, over however many pages. A header may repeat."""

    rows: list[RawRow] = field(default_factory=list)
    caption: str = ""
    context: str = ""
    """Other text just around it, which may give its scale: "(In millions, except per share)"."""
    merges: list[Span] = field(default_factory=list)
    """Cells that span, where the reader knows. The text is in the first."""

    def as_sheet(self) -> Sheet:
        sheet = Sheet("", typed=False, merges=self.merges)
        sheet.caption, sheet.context = self.caption, self.context
        sheet.places = [row.place for row in self.rows]
        for position, row in enumerate(self.rows):
            sheet.rows.append([*_with_signs_joined(row.cells)])
            if row.boxes:
                sheet.boxes[position] = list(row.boxes)
            if row.indent:
                sheet.indents[position] = row.indent
        return sheet


def _with_signs_joined(texts: Sequence[str]) -> list[str]:
    """Filings in HTML and Word give `$`, `)` and `%` columns of their own, to align the digits."""
    cells = [" ".join(text.split()) for text in texts]
    for left in range(len(cells) - 1):
        first, second = cells[left : left + 2]
        if first in ("$", "€", "£", "¥", "$(", "(") and _is_bare_figure(second):
            cells[left : left + 2] = "", first + second
        elif second in (")", "%", ")%", "%)") and _is_bare_figure(first):
            cells[left : left + 2] = first + second, ""
    return cells


def _is_bare_figure(text: str) -> bool:
    return bool(text) and not text.strip("0123456789.,()$€£¥-−–— ")
