"""A grid that sorts, scrolls to any size and copies as cells. It fetches only the rows in view."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from agent_core.documents.tables.sheet import plain
from agent_core.errors import DeskhandError
from agent_core.events import QueryValue
from desktop.bridge import Bridge
from desktop.clipboard import as_cells
from desktop.theme import icon, theme
from desktop.widgets import as_tip

if TYPE_CHECKING:
    from agent_core.runtime import Runtime

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

PAGE_ROWS, KEPT_PAGES = 200, 50
MOST_COPIED_CELLS = 1_000_000
ROW, NARROWEST, WIDEST = 28, 72, 320
_TOP = QModelIndex()


class Marked(NamedTuple):
    """A cell with more to it than its value, such as a verdict."""

    value: QueryValue
    icon: str = ""
    colour: str = "muted"
    """A token of the theme, for the icon."""
    tip: str = ""
    """What the icon means. Screen readers get it too."""
    detail: object = None
    """The owner's, which `cell_chosen` hands back."""


class Order(NamedTuple):
    column: int | None = None
    descending: bool = False


Rows = Sequence[Sequence[QueryValue | Marked]]
Fetch = Callable[["Runtime", int, int, Order], Rows | Awaitable[Rows]]
"""Runs in the core's thread. It is given the first row's number, a count and the order."""


def from_memory(rows: Rows) -> Fetch:
    """For rows that are at hand. Blanks sort last, and numbers before text."""

    def fetch(_: "Runtime", start: int, count: int, order: Order) -> Rows:
        if (column := order.column) is None:
            return rows[start : start + count]

        def key(row: Sequence[QueryValue | Marked]) -> tuple[bool, bool, Any]:
            value = _marked(row[column]).value
            rank = value.casefold() if isinstance(value, str) else value or 0
            return (value is None) != order.descending, isinstance(value, str), rank

        return sorted(rows, key=key, reverse=order.descending)[start : start + count]

    return fetch


class TableGrid(QTableView):
    cell_chosen = Signal(Marked)
    copied = Signal(int)
    """With the count of rows."""
    failed = Signal(DeskhandError)

    def __init__(self, bridge: Bridge, most_rows: int | None = None) -> None:
        """With `most_rows` it is as tall as its rows, up to that many. Otherwise it stretches."""
        super().__init__()
        self._bridge, self._most_rows = bridge, most_rows
        self._widths: list[int] = []
        """What the columns' first rows need."""
        self.cells = _Cells(bridge, self)
        self.setModel(self.cells)
        self.setProperty("role", "grid")
        self.setAccessibleName(self.tr("Table"))
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setIconSize(QSize(theme().scaled(16), theme().scaled(16)))
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(theme().scaled(ROW))
        rows.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        columns.setHighlightSections(False)
        columns.setSortIndicatorClearable(True)
        columns.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.cells.dataChanged.connect(self._fit_columns)
        self.horizontalScrollBar().rangeChanged.connect(self._fit_height)
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    @property
    def order(self) -> Order:
        return self.cells.order

    def show_rows(
        self, columns: Sequence[str], kinds: Sequence[str], count: int, fetch: Fetch
    ) -> None:
        """Call it again when the rows have changed. Under the same columns, the order is kept."""
        if tuple(columns) != self.cells.columns:
            self._widths, self.cells.order = [], Order()
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.cells.replace(tuple(columns), tuple(kinds), count, fetch)
        self._fit_height()

    def copy(self, everything: bool = False) -> None:
        """The selection, or all rows under their header, as a spreadsheet pastes cells."""
        cells, fetch, order = self.cells, self.cells.fetch, self.order
        chosen = [] if everything else list(self.selectionModel().selection())  # type: ignore[call-overload]
        spans = [(one.top(), one.bottom() + 1) for one in chosen] or [(0, cells.count)]
        top, end = min(spans)[0], max(stop for _, stop in spans)
        picked = {n for one in chosen for n in range(one.left(), one.right() + 1)}
        columns = sorted(picked or range(len(cells.columns)))
        if (end - top) * len(columns) > MOST_COPIED_CELLS:
            self.failed.emit(DeskhandError(self.tr("That is too much to copy. Save it instead.")))
            return

        def fetched(rows: Rows) -> None:
            kept = [r for n, r in enumerate(rows, top) if any(a <= n < b for a, b in spans)]
            lines = [cells.columns, *kept] if len(kept) == cells.count > 1 or not chosen else kept
            values = [[_marked(line[n]).value for n in columns] for line in lines]
            QGuiApplication.clipboard().setMimeData(as_cells(values, typed=True))
            self.copied.emit(len(kept))

        self._bridge.call(
            lambda rt: fetch(rt, top, end - top, order), self, fetched, self.failed.emit
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()

    def minimumSizeHint(self) -> QSize:
        return QSize(NARROWEST, ROW)

    def _choose(self, index: QModelIndex) -> None:
        if cell := self.cells.at(index):
            self.cell_chosen.emit(cell)

    def _fit_columns(self) -> None:
        """They only grow, as when a row that was waiting gets its values."""
        cells, metrics, scaled, needed = self.cells, self.fontMetrics(), theme().scaled, []
        for column, name in enumerate(cells.columns):
            first = (cells.at(cells.index(row, column)) for row in cells.rows_in_view()[:50])
            widths = (
                metrics.horizontalAdvance(cells.text(cell.value, column)[:80])
                + scaled(24) * bool(cell.icon)
                for cell in first
                if cell
            )
            width = max(metrics.horizontalAdvance(name) + 16, *widths, 0) + 24
            needed.append(
                min(max(width, NARROWEST, *self._widths[column : column + 1]), scaled(WIDEST))
            )
        if needed != self._widths:
            self._widths = needed
            self._share_width()

    def _share_width(self) -> None:
        spare = max(self.viewport().width() - sum(self._widths), 0)
        for column, width in enumerate(self._widths):
            self.setColumnWidth(column, width + (spare + column) // len(self._widths))

    def _fit_height(self) -> None:
        if self._most_rows:
            rows = (
                min(self.cells.count, self._most_rows) * self.verticalHeader().defaultSectionSize()
            )
            bar = self.horizontalScrollBar()
            around = self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth()
            self.setFixedHeight(rows + around + bar.sizeHint().height() * bool(bar.maximum()))


class _Cells(QAbstractTableModel):
    def __init__(self, bridge: Bridge, grid: TableGrid) -> None:
        super().__init__(grid)
        self._bridge, self._grid = bridge, grid
        self.columns: tuple[str, ...] = ()
        self.kinds: tuple[str, ...] = ()
        self.count, self.order, self.fetch = 0, Order(), from_memory([])
        self._pages: OrderedDict[int, Rows] = OrderedDict()
        self._outdated: dict[int, Rows] = {}
        """The pages from before the rows changed. They are shown until the new ones arrive."""
        self._places: dict[int, int] = {}
        """By column, how many decimals all its figures are given."""
        self._fetching = False

    def replace(
        self, columns: tuple[str, ...], kinds: tuple[str, ...], count: int, fetch: Fetch
    ) -> None:
        reshaped = (columns, count) != (self.columns, self.count)
        if reshaped:
            self.beginResetModel()
            self._places = {}
        self.columns, self.kinds, self.count, self.fetch = columns, kinds, count, fetch
        self._outdated = {} if reshaped else self._outdated | self._pages
        self._pages = OrderedDict()
        if reshaped:
            self.endResetModel()
        self._load_in_view()

    def at(self, index: Index) -> Marked | None:
        page, row = divmod(index.row(), PAGE_ROWS)
        if page not in self._pages:
            self._load(page)
        rows = self._pages.get(page) or self._outdated.get(page, ())
        return _marked(rows[row][index.column()]) if row < len(rows) else None

    def text(self, value: QueryValue, column: int) -> str:
        if value is None or isinstance(value, str | bool):
            return "" if value is None else plain(value)[:1000]
        if _decimals(value) > (places := self._places.get(column, 0)) or abs(value) >= 1e15:
            return plain(value)
        return f"{value:{',' * (column in self._places)}.{places}f}"

    def rowCount(self, parent: Index = _TOP) -> int:
        return self.count

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if not (cell := self.at(index)):
            return None
        if role == Role.DisplayRole:
            return self.text(cell.value, index.column())
        if role == Role.DecorationRole and cell.icon:
            return icon(cell.icon, cell.colour)
        if role == Role.AccessibleTextRole:
            return f"{self.text(cell.value, index.column())} {cell.tip}".strip()
        if role == Role.ToolTipRole and (cell.tip or len(str(cell.value)) > 30):
            return as_tip(cell.tip or self.text(cell.value, index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if role in (Role.DisplayRole, Role.AccessibleTextRole):
            return self.columns[section] if across else f"{section + 1:,}"
        return self._alignment(section) if across and role == Role.TextAlignmentRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        wanted = Order(column, order == Qt.SortOrder.DescendingOrder) if column >= 0 else Order()
        if wanted != self.order:
            self.order, self._pages, self._outdated = wanted, OrderedDict(), {}
            self._load_in_view()

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        figures = self.kinds[column] == "number"
        side = Qt.AlignmentFlag.AlignRight if figures else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter

    def rows_in_view(self) -> range:
        grid = self._grid
        first, last = max(grid.rowAt(0), 0), grid.rowAt(grid.viewport().height())
        # Qt gives -1 below the last row, and before the grid has been laid out.
        return range(first, min(self.count, first + PAGE_ROWS) if last < 0 else last + 1)

    def _load_in_view(self) -> None:
        for row in self.rows_in_view():
            if row // PAGE_ROWS not in self._pages:
                self._load(row // PAGE_ROWS)

    def _load(self, page: int) -> None:
        """One at a time, each followed by whatever is in view by then."""
        if self._fetching or not self.count:
            return
        self._fetching, pages, fetch, order = True, self._pages, self.fetch, self.order

        def arrived(rows: Rows) -> None:
            self._fetching, pages[page] = False, rows
            if pages is self._pages:  # or it was sorted or replaced meanwhile
                self._show(page, rows)
            self._load_in_view()

        def failed(error: DeskhandError) -> None:
            arrived([])
            self._grid.failed.emit(error)

        count = min(PAGE_ROWS, self.count - page * PAGE_ROWS)
        self._bridge.call(
            lambda rt: fetch(rt, page * PAGE_ROWS, count, order), self, arrived, failed
        )

    def _show(self, page: int, rows: Rows) -> None:
        """A repaint calls into Python for each cell, which is slow while the core is busy."""
        if len(self._pages) > KEPT_PAGES:
            self._pages.popitem(last=False)
        before, notation = self._outdated.pop(page, ()), dict(self._places)
        self._note_notation(rows)
        seen = {*self.rows_in_view(), self._grid.currentIndex().row()}
        pairs = enumerate(zip(before, rows, strict=False), page * PAGE_ROWS)
        if (
            not before
            or notation != self._places
            or any(a != b for n, (a, b) in pairs if n in seen)
        ):
            self.dataChanged.emit(
                self.index(0, 0), self.index(self.count - 1, len(self.columns) - 1)
            )

    def _note_notation(self, rows: Rows) -> None:
        """Figures line up at the point. Whole numbers may be years or ids, so get no commas."""
        for column, cells in enumerate(zip(*rows, strict=True)):
            values = (_marked(cell).value for cell in cells)
            if places := max((_decimals(v) for v in values if isinstance(v, float)), default=0):
                self._places[column] = min(max(places, 2, self._places.get(column, 0)), 4)


def _marked(cell: QueryValue | Marked) -> Marked:
    return cell if isinstance(cell, Marked) else Marked(cell)


def _decimals(number: float) -> int:
    exponent = Decimal(plain(number)).as_tuple().exponent
    return max(-exponent, 0) if isinstance(exponent, int) else 0
