"""A source's sheets or tables, opened at the cited cells, with the bar that corrects them."""

import re
import textwrap
from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING

from PySide6.QtCore import (
    Signal,
)
from PySide6.QtWidgets import (
    QFrame,
    QTabBar,
)

from agent_core.documents.document import Document
from agent_core.documents.grid import Grid, TableAsGrid
from agent_core.documents.places import Place
from agent_core.documents.tables.model import Correction, Table
from agent_core.documents.tables.sheet import Span, address, span_of
from agent_core.errors import DeskhandError
from agent_core.viewing.locating import locate
from desktop.bridge import Bridge
from desktop.sources.grid_view import GridView
from desktop.tables.correcting import CorrectionBar
from desktop.widgets import column, discard, label, literal, named, row

if TYPE_CHECKING:
    from agent_core.viewing.viewer import OpenedSource

MOST_CORRECTED = 1000
LONGEST_DESCRIBED = 400


class SheetsSource(QFrame):
    """A tab for each sheet or, in a document that has none, for each table."""

    read_again = Signal(list)
    """With its tables, as they are once corrected."""

    def __init__(self, opened: "OpenedSource", bridge: Bridge) -> None:
        super().__init__()
        self._opened, self._bridge, self._document = opened, bridge, opened.document
        self._tables, sheets = self._document.tables(), self._document.facts.sheets
        place = opened.citation.place
        self._cited_sheet = _sheet_of(place, sheets) if sheets else _table_at(place, self._tables)
        self.address = label(role="strong")
        self.about = label(role="small", wrap=True)
        self.tabs = named(QTabBar(expanding=False, usesScrollButtons=True), self.tr("Sheets"))
        for name in sheets or [table.name for table in self._tables]:
            self.tabs.addTab(literal(name))
        self.tabs.setCurrentIndex(self._cited_sheet)
        self.corrector = CorrectionBar()
        self.view = self._grid_view(self._cited_sheet)
        bar = row(self.address, self.about, margins=(4, 0, 4, 0))
        bar.setStretch(1, 1)
        self._layout = column(bar, self.view, self.tabs, self.corrector, spacing=4)
        self.setLayout(self._layout)
        self.tabs.setVisible(self._document.facts.kind == "workbook" or self.tabs.count() > 1)
        self.tabs.currentChanged.connect(self._switch)
        self.corrector.corrected.connect(self._correct)
        self._describe()
        bridge.call(lambda rt: rt.viewer.corrected(opened), self, self._show_reading, self._failed)

    def _correct(self, table: int, correction: Correction) -> None:
        def saved(reading: tuple[Document, dict[int, Correction]]) -> None:
            self._show_reading(reading)
            said = self.tr("Saved for this file. Ask again for an answer that uses it.")
            self.corrector.status.say(said, "success")

        opened = self._opened
        self._bridge.call(
            lambda runtime: runtime.viewer.correct(opened, table, correction),
            self,
            saved,
            self._failed,
        )

    def _show_reading(self, reading: tuple[Document, dict[int, Correction]]) -> None:
        document, self.corrector.corrections = reading
        self.corrector.setEnabled(True)
        if document.id != self._document.id:
            self._document, self._tables, at = document, document.tables(), self.view.currentIndex()
            line, place = at.row(), at.column()
            self._switch(self.tabs.currentIndex())
            self.view.setCurrentIndex(self.view.model().index(line, place))
            self.corrector.status.say(self.tr("Shown as it is read now, since your corrections."))
            self.read_again.emit(self._tables)
        self._describe()

    def _failed(self, error: DeskhandError) -> None:
        self.corrector.setEnabled(True)
        self.corrector.status.failed(error)
        self._describe()

    def _switch(self, number: int) -> None:
        before, self.view = self.view, self._grid_view(number)
        self._layout.replaceWidget(before, self.view)
        discard(before)
        self._describe()

    def _grid_view(self, number: int) -> GridView:
        if sheets := self._document.facts.sheets:
            grid = Grid(self._document, sheets[number])
            cited = _cited(self._opened, grid) if number == self._cited_sheet else None
            view = GridView(grid, cited, [t for t in self._tables if t.sheet == sheets[number]])
        else:
            view = GridView(TableAsGrid(self._tables[number]), None, [self._tables[number]])
        view.selectionModel().currentChanged.connect(self._describe)
        view.selectionModel().selectionChanged.connect(self._offer_corrections)
        return view

    def _offer_corrections(self) -> None:
        outlines, at = self.view.outlines, self.view.currentIndex()
        self.corrector.setHidden(not outlines or self._opened.is_web)
        if outlines:
            chosen = next((o for o in outlines if o.holds(at.row(), at.column())), outlines[0])
            span, selection = chosen.table.span, self.view.selectionModel().selection()
            rows = {
                line
                for part in selection  # type: ignore[attr-defined]
                if part.bottom() - part.top() < MOST_CORRECTED
                for line in range(max(part.top(), span.top), min(part.bottom(), span.bottom) + 1)
            }
            self.corrector.show_table(chosen, sorted(filter(chosen.role_at, rows)))

    def _describe(self) -> None:
        grid, index = self.view.grid, self.view.currentIndex()
        parts = [self.tr("Hidden sheet")] if grid.hidden else []
        if index.isValid():
            line, place = index.row(), index.column()
            cell = grid.cell(line, place)
            if line in grid.hidden_rows or place in grid.hidden_columns:
                parts.append(self.tr("Hidden in the file"))
            comment = cell.comment and self.tr("Comment: {0}").format(cell.comment)
            parts = [cell.text, cell.formula, comment, *parts]
            name = (
                self.tr("Line {0}").format(grid.lines[line]) if grid.lines else address(line, place)
            )
        self.address.setText(name if index.isValid() else "")
        said = (
            textwrap.shorten(part, LONGEST_DESCRIBED, placeholder="…") for part in parts if part
        )
        self.about.setText("  ·  ".join(said))
        self._offer_corrections()


def _table_at(place: str, tables: list[Table]) -> int:
    firsts = ((table.head or table.rows)[0].place for table in tables)
    return next((number for number, first in enumerate(firsts) if first == place), 0)


def _sheet_of(place: str, names: list[str]) -> int:
    name = Place.of(place).sheet.casefold()
    folded = [one.casefold() for one in names]
    return next((folded.index(one) for one in (name, name.strip("'")) if one in folded), 0)


def _cited(opened: "OpenedSource", grid: Grid) -> Span | None:
    """A CSV file is cited by its line, and the quote then tells the cells."""
    place = Place.of(opened.citation.place)
    cells = place.address
    if place.unit == "cell" and re.search(r"[A-Za-z]\$?[1-9]\d{0,8}\b", cells[:40]):
        return span_of(cells[:40])
    if not (grid.lines and (line := opened.position("line"))) or line > grid.lines[-1]:
        return None
    top = max(bisect_right(grid.lines, line) - 1, 0)
    texts = [f"{grid.cell(top, place).text} | " for place in range(grid.width)]
    ends, marks = list(accumulate(map(len, texts))), locate(["".join(texts)], opened.quote)
    places = [bisect_right(ends, at) for _, start, end in marks for at in (start, end - 1)]
    places = places or [0, grid.width - 1]
    return Span(top, min(places), top, max(places))
