"""Tables on pages become the document's tables, each whole across its pages."""

import re

from agent_core.documents.readers.figures import is_amount, states_scale
from agent_core.documents.readers.geometry import Frame, box_around
from agent_core.documents.readers.hyphens import Hyphens
from agent_core.documents.readers.page_table import PageRow, PageTable
from agent_core.documents.tables.raw import RawRow, RawTable
from agent_core.documents.tables.sheet import Box, Span

_LONGEST_TITLE, _LONGEST_CAPTION = 90, 240
_SENTENCE_END = re.compile(r"(?<=[a-z)%]{2}\.)\s+(?=[A-Z])")
_INDENT = 0.4
"""In line heights, the least that counts as one."""


class TableCollector:
    def __init__(self, hyphens: Hyphens) -> None:
        self._hyphens = hyphens
        self._tables: list[RawTable] = []

    def add(self, table: PageTable, place: str, frame: Frame) -> None:
        if not table.continues:
            caption = self._hyphens.resolved(_caption(table.above))
            scales = [line for line in table.above[-3:] if states_scale(line)]
            self._tables.append(RawTable([], caption, " ".join(scales)))
        raw = self._tables[-1]
        header = [] if table.continues else table.header
        for row in (*header, *table.body):
            top, boxes = len(raw.rows), list[Box | None]([None] * len(table.columns))
            for cell in row.values():
                boxes[cell.first] = Box(*frame.drawn(box_around(cell.lines)))
                if cell.first < cell.last or cell.depth > 1:
                    raw.merges.append(Span(top, cell.first, top + cell.depth - 1, cell.last))
            texts = [self._hyphens.resolved(text) for text in table.texts(row)]
            raw.rows.append(RawRow(place, texts, boxes, _indent(row, table)))

    def tables(self) -> list[RawTable]:
        """Two lines of text side by side, as in a letterhead, are no table."""
        return [
            table
            for table in self._tables
            if sum(any(row.cells[1:]) for row in table.rows) > 2
            or any(is_amount(cell) for row in table.rows for cell in row.cells[1:])
        ]


def _indent(row: PageRow, table: PageTable) -> int:
    if 0 not in row:
        return 0
    label = row[0].lines[0]
    return max(round((label.left - table.columns[0][0]) / (label.height * _INDENT)), 0)


def _caption(above: list[str]) -> str:
    """The titles just above the table, or else the sentence that announces it."""
    titles: list[str] = []
    for line in reversed(above):
        if len(line) > _LONGEST_TITLE or line.endswith(".") or line[:1].islower():
            break
        titles.insert(0, line)
    if titles or not above or not above[-1].endswith(":"):
        return "\n".join(titles)
    return _SENTENCE_END.split(" ".join(above))[-1][-_LONGEST_CAPTION:]
