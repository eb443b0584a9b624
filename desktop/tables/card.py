"""A stored result as a card: its grid, with Copy and Save."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from agent_core.events import Citation, QueryRan, StoredResult
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_where
from desktop.tables.grid import Order, Rows, TableGrid
from desktop.widgets import ElidedLabel, Glyph, Status, button, column, icon_button, label, row

if TYPE_CHECKING:
    from agent_core.runtime import Runtime

CARD_ROWS = 8


class ResultView(QFrame):
    def __init__(self, bridge: Bridge, most_rows: int | None = None) -> None:
        super().__init__()
        self._bridge = bridge
        self.result: StoredResult | None = None
        self.grid, self.status = TableGrid(bridge, most_rows), Status()
        self.title = ElidedLabel(role="small")
        self.tools = row(
            Glyph("table", "accent", 18),
            self.title,
            icon_button("copy", self.tr("Copy as cells"), lambda: self.grid.copy(everything=True)),
            icon_button("export", self.tr("Save as xlsx or CSV…"), self._choose_file),
            spacing=4,
        )
        self.tools.setStretch(1, 1)
        self.setLayout(column(self.tools, self.grid, self.status, spacing=4))
        self.grid.failed.connect(self.status.failed)
        self.grid.copied.connect(
            lambda n: self.status.say(self.tr("Copied {0}").format(self._rows(n)))
        )

    def show_result(self, result: StoredResult) -> None:
        def fetch(runtime: "Runtime", start: int, count: int, order: Order) -> Awaitable[Rows]:
            return runtime.queries.page(result, start, count, *order)

        self.result = result
        self.status.say("")
        self.title.setText(" · ".join(filter(None, (_name(result), self._rows(result.row_count)))))
        self.grid.show_rows(result.columns, result.kinds, result.row_count, fetch)

    def save(self, target: Path) -> None:
        """All rows, in the order in which they are shown."""
        result, order = self.result, self.grid.order
        assert result
        self.status.say(self.tr("Saving…"))
        self._bridge.call(
            lambda runtime: runtime.queries.save(result, target, *order),
            self,
            lambda _: self.status.say(self.tr("Saved as {0}").format(target), "success"),
            self.status.failed,
        )

    def _choose_file(self) -> None:
        choose_target(self, self.tr("Result"), self.save)

    def _rows(self, count: int) -> str:
        return self.tr("1 row") if count == 1 else self.tr("{0:,} rows").format(count)


class ResultsCard(QFrame):
    """A run's results. It shows the latest, and pages back through the others."""

    citation_clicked = Signal(Citation)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._results: list[StoredResult] = []
        self._shown = 0
        self.view = ResultView(bridge, CARD_ROWS)
        self._place = label(role="small")
        self._back = icon_button("chevron-left", self.tr("Earlier result"), lambda: self._turn(-1))
        self._on = icon_button("chevron-right", self.tr("Later result"), lambda: self._turn(1))
        self._query = button(self.tr("Query"), self._open_query, "quiet", "code")
        for at, one in enumerate((self._back, self._place, self._on, self._query), 2):
            self.view.tools.insertWidget(at, one)
        self.setProperty("role", "card")
        self.setAccessibleName(self.tr("Result"))
        self.setLayout(column(self.view, margins=(12, 6, 12, 12)))

    def add(self, result: StoredResult) -> None:
        self._results.append(result)
        self._turn(len(self._results) - 1 - self._shown)

    def _turn(self, steps: int) -> None:
        self._shown += steps
        count, result = len(self._results), self._results[self._shown]
        self._place.setText(self.tr("{0} of {1}").format(self._shown + 1, count))
        for one in (self._back, self._place, self._on):
            one.setVisible(count > 1)
        self._back.setEnabled(self._shown > 0)
        self._on.setEnabled(self._shown < count - 1)
        self._query.setVisible(isinstance(result, QueryRan))
        self.view.show_result(result)

    def _open_query(self) -> None:
        step = self._results[self._shown].seq
        self.citation_clicked.emit(Citation(source="query_tables", via="computed", step=step))


def choose_target(over: QWidget, name: str, save: Callable[[Path], object]) -> None:
    kinds = over.tr("Excel workbook (*.xlsx);;CSV (*.csv)")
    if target := choose_where(over, "", name, kinds):
        save(target)


def _name(result: StoredResult) -> str:
    if isinstance(result, QueryRan):
        return ", ".join(dict.fromkeys(table.name for table in result.tables))
    return result.name
