"""An extraction, large: each cell beside its source, to confirm or correct."""

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QLineEdit, QSplitter, QWidget

from agent_core.documents.tables.sheet import plain
from agent_core.events import Citation
from desktop.session import Session
from desktop.sources.source import SourceView
from desktop.tables.extracted import ExtractedRows, Spot
from desktop.tables.grid import Order, TableGrid
from desktop.widgets import (
    ElidedLabel,
    Status,
    button,
    column,
    discard,
    frame,
    label,
    named,
    set_tip,
)
from desktop.wrapping import Checkbox, flow

SETTLING_MS = 120
"""While an arrow key is held down, no page is drawn."""


class ExtractionWindow(QDialog):
    save_requested = Signal()

    def __init__(self, session: Session, rows: ExtractedRows, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._session, self._rows = session, rows
        self.spot: Spot | None = None
        self.source: SourceView | None = None
        self._place = (0, 0)
        """The current row and column, which outlast a change in the number of rows."""
        self.grid, self.status = TableGrid(session.bridge), Status()
        self._settling = QTimer(self, singleShot=True, interval=SETTLING_MS)
        self._lay_out()
        self.setWindowTitle(rows.extraction.title)
        self.resize(self.screen().availableSize() * 0.9)

        rows.changed.connect(self._show_rows)
        rows.failed.connect(self.status.failed)
        self.grid.failed.connect(self.status.failed)
        self.only_doubts.toggled.connect(self._show_rows)
        self.grid.selectionModel().currentChanged.connect(self._moved)
        self.grid.cells.dataChanged.connect(self._show_cell)
        self._settling.timeout.connect(self._show_source)
        self.value.returnPressed.connect(self._correct)
        QShortcut(QKeySequence("F2"), self, self._edit)
        QShortcut(QKeySequence("Ctrl+Return"), self, self._confirm.click)
        self._show_rows()
        self.grid.setFocus()

    def go_to(self, index: QModelIndex, order: Order) -> None:
        """To the cell that has this place in another grid of all the rows."""
        self.only_doubts.setChecked(False)
        way = Qt.SortOrder.DescendingOrder if order.descending else Qt.SortOrder.AscendingOrder
        self.grid.sortByColumn(-1 if order.column is None else order.column, way)
        self.grid.setCurrentIndex(self.grid.cells.index(index.row(), index.column()))

    def _lay_out(self) -> None:
        self.title = ElidedLabel(role="small")
        self.only_doubts = Checkbox(self.tr("Only doubts"))
        save = button(self.tr("Save…"), self.save_requested.emit, icon_name="export")
        tools = column(self.title, flow(self.only_doubts, save))

        self._question, self.about = ElidedLabel(role="strong"), label(role="small", wrap=True)
        self.value = named(QLineEdit(), self.tr("The cell's value"))
        set_tip(self.value, self.tr("F2 to correct it, and Enter to keep that"))
        self._confirm = button(self.tr("Confirm"), self._confirm_or_correct, icon_name="check")
        set_tip(self._confirm, self.tr("Ctrl+Enter"))
        self._revert = button(self.tr("Undo"), self._undo, "quiet", "undo")
        self._editing = frame(column(self.value, flow(self._confirm, self._revert)))
        cell = frame(column(self._question, self._editing, self.about, margins=12), "card")
        self._hint = label(self.tr("A cell's page appears here, with its quote."), "small")
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._beside = column(cell, margins=(12, 0, 0, 0))
        self._beside.addWidget(self._hint, 1)

        halves = QSplitter(handleWidth=1, childrenCollapsible=False)
        halves.addWidget(frame(column(tools, self.grid, self.status, margins=(0, 0, 12, 0))))
        halves.addWidget(frame(self._beside))
        halves.setSizes([6000, 4000])
        self.setLayout(column(halves, margins=16))

    def _show_rows(self) -> None:
        self.title.setText(self._rows.tally)
        self._rows.show_in(self.grid, only_doubts=self.only_doubts.isChecked())
        cells, (line, position) = self.grid.cells, self._place
        if not self.grid.currentIndex().isValid():
            self.grid.setCurrentIndex(cells.index(min(line, cells.count - 1), position))
        if not cells.count:
            self._show_cell()

    def _moved(self, index: QModelIndex) -> None:
        if index.isValid():
            self._place = index.row(), index.column()
            self.status.say("")
            self._show_cell()

    def _show_cell(self) -> None:
        index = self.grid.currentIndex()
        marked = self.grid.cells.at(index) if index.isValid() else None
        if index.isValid() and marked is None:
            return  # its page is on its way
        spot = marked.detail if marked and isinstance(marked.detail, Spot) else None
        if spot and spot == self.spot:
            return  # rows that arrive must not undo what is being typed
        self.spot, cell = spot, spot.cell if spot else None
        name = spot.row.file.name if spot else self.tr("No rows to show")
        self._question.setText(spot.column.question if spot and spot.column else name)
        read = cell.coverage if cell else ""
        coverage = read and f"{read[0].upper()}{read[1:]}."
        self.about.setText(" ".join(filter(None, [marked.tip if marked else "", coverage])))
        self._editing.setVisible(cell is not None)
        self._revert.setVisible(bool(cell and cell.user))
        self.value.setText("" if marked is None or marked.value is None else plain(marked.value))
        self._settling.start()

    def _show_source(self) -> None:
        citation: Citation | None = self.spot.citation if self.spot else None
        if self.source and self.source.citation == citation:
            return
        if self.source:
            self._beside.removeWidget(self.source)
            discard(self.source)
        self.source = SourceView(citation, self._session, None) if citation else None
        self._hint.setVisible(self.source is None)
        if self.source:
            self._beside.addWidget(self.source, 1)

    def _edit(self) -> None:
        self.value.setFocus()
        self.value.selectAll()

    def _confirm_or_correct(self) -> None:
        extraction = self._rows.extraction
        if self.value.isModified():
            self._correct()
        elif (spot := self.spot) and spot.cell and (asked := spot.column):
            self._rows.edit(spot.file, lambda tables: tables.confirm(extraction, spot.row, asked))

    def _correct(self) -> None:
        extraction, text = self._rows.extraction, self.value.text()
        if (spot := self.spot) and spot.cell and (asked := spot.column) and self.value.isModified():
            self.status.say("")
            self._rows.edit(spot.file, lambda to: to.correct(extraction, spot.row, asked, text))
        self.grid.setFocus()

    def _undo(self) -> None:
        extraction = self._rows.extraction
        if (spot := self.spot) and (asked := spot.column):
            self._rows.edit(spot.file, lambda tables: tables.revert(extraction, spot.row, asked))
