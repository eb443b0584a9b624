"""An extraction in the chat: its first rows, live."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from agent_core.events import ExtractionStarted
from desktop.session import Session
from desktop.tables.card import CARD_ROWS, choose_target
from desktop.tables.extracted import ExtractedRows
from desktop.tables.grid import Marked, TableGrid
from desktop.widgets import (
    ElidedLabel,
    Glyph,
    Status,
    bring_forward,
    button,
    column,
    icon_button,
    row,
)

if TYPE_CHECKING:
    from desktop.tables.extraction_window import ExtractionWindow


class ExtractionCard(QFrame):
    columns_requested = Signal(object)
    """Its `Extraction`, to edit and ask again."""

    def __init__(self, session: Session, started: ExtractionStarted) -> None:
        super().__init__()
        self._session = session
        self.rows = ExtractedRows(session.bridge, started, self)
        self.large: ExtractionWindow | None = None
        self.grid, self.status = TableGrid(session.bridge, CARD_ROWS), Status()
        self.title = ElidedLabel(role="small")
        self._columns = icon_button("pencil", self.tr("Add or change columns…"), self._edit_columns)
        tools = row(
            Glyph("table", "accent", 18),
            self.title,
            button(self.tr("Open"), self.open, "quiet", "expand"),
            self._columns,
            icon_button("export", self.tr("Save as xlsx or CSV…"), self._choose_file),
            spacing=4,
        )
        tools.setStretch(1, 1)
        self.setLayout(column(tools, self.grid, self.status, spacing=4, margins=(12, 6, 12, 12)))
        self.setProperty("role", "card")
        self.setAccessibleName(self.tr("Extracted table"))
        self.rows.changed.connect(self._show_rows)
        self.rows.failed.connect(self.status.failed)
        self.grid.cell_chosen.connect(self._open_at)
        session.changed.connect(self._enable_columns)
        self._enable_columns()

    def open(self) -> "ExtractionWindow":
        from desktop.tables.extraction_window import ExtractionWindow

        if self.large is None:
            self.large = ExtractionWindow(self._session, self.rows, self)
            self.large.save_requested.connect(self._choose_file)
        bring_forward(self.large)
        return self.large

    def save(self, target: Path) -> None:
        def say(text: str, role: str = "small") -> None:
            for status in (self.status, *([self.large.status] if self.large else ())):
                status.say(text, role)

        say(self.tr("Saving…"))
        self.rows.save(target, lambda _: say(self.tr("Saved as {0}").format(target), "success"))

    def _enable_columns(self) -> None:
        self._columns.setEnabled(not self._session.running)

    def _edit_columns(self) -> None:
        self.columns_requested.emit(self.rows.extraction)

    def _choose_file(self) -> None:
        over = self.large if self.large and self.large.isActiveWindow() else self
        choose_target(over, self.rows.name, self.save)

    def _show_rows(self) -> None:
        self.title.setText(self.rows.tally)
        self.rows.show_in(self.grid)

    def _open_at(self, cell: Marked) -> None:
        self.open().go_to(self.grid.currentIndex(), self.grid.order)
