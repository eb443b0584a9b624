"""A workbook or a CSV file as a grid. Only the rows in view are ever loaded."""

import re
import textwrap
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabBar,
    QTableView,
)

from agent_core.documents.grid import Grid
from agent_core.documents.places import Place
from agent_core.documents.tables.sheet import Span, address, letters, span_of
from agent_core.viewing.locating import locate
from desktop.theme import theme
from desktop.widgets import column, discard, label, literal, named, row

if TYPE_CHECKING:
    from agent_core.viewing.viewer import Exhibit

Index = QModelIndex | QPersistentModelIndex

ROW, PADDING, NARROWEST, WIDEST = 24, 6, 56, 260
MEASURED_ROWS, MEASURED_COLUMNS = 20, 60
LONGEST_DRAWN, LONGEST_DESCRIBED = 200, 400

_TOP = QModelIndex()
_FIGURE = re.compile(r"[-+(]?[$€£¥]? ?(?!0\d+$)\d[\d.,:/ \u00a0E+-]*[%)€]?")
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextSingleLine
_DISPLAY = Qt.ItemDataRole.DisplayRole.value
_SPOKEN = (_DISPLAY, Qt.ItemDataRole.AccessibleTextRole.value)


class _Cells(QAbstractTableModel):
    def __init__(self, grid: Grid, parent: QTableView) -> None:
        super().__init__(parent)
        self._grid = grid

    def rowCount(self, parent: Index = _TOP) -> int:
        return self._grid.height

    def columnCount(self, parent: Index = _TOP) -> int:
        return self._grid.width

    def data(self, index: Index, role: int = 0) -> Any:
        return self._grid.cell(index.row(), index.column()).text if role in _SPOKEN else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role not in _SPOKEN:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(self._grid.lines[section] if self._grid.lines else section + 1)
        return f"{letters(section)}  {self._grid.names.get(section, '')}".strip()


class _Painter(QStyledItemDelegate):
    """One call for a cell, where Qt's own would ask the model seven times."""

    def __init__(self, grid: Grid, parent: QTableView) -> None:
        super().__init__(parent)
        self._grid = grid
        self._read_colours()
        theme().changed.connect(self._read_colours)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, rect, (line, place) = self._grid, option.rect, (index.row(), index.column())
        cell, selected = grid.cell(line, place), option.state & QStyle.StateFlag.State_Selected
        ink = self._ink
        if cell.fill:
            ground, ink = _fill_and_ink(cell.fill)
            painter.fillRect(rect, ground)
        elif selected:
            painter.fillRect(rect, self._soft)
        if line in grid.hidden_rows or place in grid.hidden_columns:
            painter.fillRect(rect, self._hatching)
        if text := cell.text[:LONGEST_DRAWN]:
            room = rect.adjusted(PADDING, 0, -PADDING, 0)
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.setPen(ink)
            painter.drawText(room, _RIGHT if _FIGURE.fullmatch(text) else _LEFT, shown)
        if cell.comment:
            painter.fillRect(rect.right() - 4, rect.top(), 5, 5, theme().color("warning"))
        if selected:
            painter.setPen(self._outline)
            painter.drawRect(rect.adjusted(1, 1, -1, -1))

    def _read_colours(self) -> None:
        self._ink, self._soft = theme().color("text"), theme().color("accent_soft")
        self._hatching = QBrush(theme().color("outline"), Qt.BrushStyle.BDiagPattern)
        self._outline = QPen(theme().color("accent"), 2, j=Qt.PenJoinStyle.MiterJoin)


@cache
def _fill_and_ink(code: str) -> tuple[QColor, QColor]:
    fill = QColor(code)
    light = 0.299 * fill.redF() + 0.587 * fill.greenF() + 0.114 * fill.blueF() > 0.5
    return fill, QColor("black" if light else "white")


class GridView(QTableView):
    def __init__(self, grid: Grid, cited: Span | None) -> None:
        super().__init__()
        self.grid = grid
        self._unmerged = sorted(grid.merges)
        self._tallest = max((span.bottom - span.top for span in grid.merges), default=0)
        self._wanted: QModelIndex | None = None
        self.setProperty("role", "paper")
        self.setAccessibleName(self.tr("The sheet"))
        font = self.font()
        font.setPixelSize(13)
        self.setFont(font)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.setMinimumSectionSize(ROW)
        rows.setDefaultSectionSize(ROW)
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setItemDelegate(_Painter(grid, self))
        self.setModel(_Cells(grid, self))
        self._fit_columns(cited.top if cited else 0)
        self.verticalScrollBar().valueChanged.connect(self._merge_those_in_view)
        if cited and cited.top < grid.height and cited.left < grid.width:
            self._select(cited)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._wanted == self.currentIndex() and event.size().width() != event.oldSize().width():
            self.scrollTo(self.currentIndex(), QTableView.ScrollHint.PositionAtCenter)
            self.horizontalScrollBar().setValue(0)  # a row's label is mostly in its first cell
            self.scrollTo(self.currentIndex())
        self._merge_those_in_view()

    def _select(self, span: Span) -> None:
        cells, grid = self.model(), self.grid
        self._wanted = first = cells.index(span.top, span.left)
        last = cells.index(min(span.bottom, grid.height - 1), min(span.right, grid.width - 1))
        self.setCurrentIndex(first)
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().select(QItemSelection(first, last), flag)

    def _fit_columns(self, near: int) -> None:
        grid, half = self.grid, MEASURED_ROWS // 2
        lines = {*range(half), *range(max(near - half, 0), near + half)}
        merged = {(span.top, span.left) for span in grid.merges if span.right > span.left}
        for place in range(min(grid.width, MEASURED_COLUMNS)):
            texts = [grid.cell(n, place).text for n in lines if (n, place) not in merged]
            texts.append(self.model().headerData(place, Qt.Orientation.Horizontal))
            width = max(self.fontMetrics().horizontalAdvance(t[:LONGEST_DRAWN]) for t in texts)
            self.setColumnWidth(place, min(max(width + 2 * PADDING + 6, NARROWEST), WIDEST))

    def _merge_those_in_view(self) -> None:
        """Qt takes seconds over thousands of merges, so each waits until it is seen."""
        top = self.verticalScrollBar().value()
        bottom = top + self.viewport().height() // ROW + 1
        start = bisect_right(self._unmerged, (top - self._tallest - 1,))
        end = bisect_right(self._unmerged, (bottom + 1,))
        near = self._unmerged[start:end]
        self._unmerged[start:end] = [span for span in near if span.bottom < top]
        for first, left, last, right in (span for span in near if span.bottom >= top):
            corners = ((first, left), (first, right), (last, left), (last, right))
            free = all(self.rowSpan(*at) == self.columnSpan(*at) == 1 for at in corners)
            if free and (first, left) != (last, right):
                self.setSpan(first, left, last - first + 1, right - left + 1)


class SheetsSource(QFrame):
    def __init__(self, exhibit: "Exhibit") -> None:
        super().__init__()
        self._exhibit = exhibit
        self._names = exhibit.document.facts.sheets
        self._cited_sheet = _sheet_of(exhibit.citation.place, self._names)
        self.address = label(role="strong")
        self.about = label(role="small", wrap=True)
        self.tabs = named(QTabBar(expanding=False, usesScrollButtons=True), self.tr("Sheets"))
        for name in self._names:
            self.tabs.addTab(literal(name))
        self.tabs.setCurrentIndex(self._cited_sheet)
        self.view = self._grid_view(self._cited_sheet)
        bar = row(self.address, self.about, margins=(4, 0, 4, 0))
        bar.setStretch(1, 1)
        self._layout = column(bar, self.view, self.tabs, spacing=4)
        self.setLayout(self._layout)
        self.tabs.setVisible(exhibit.document.facts.kind == "workbook")
        self.tabs.currentChanged.connect(self._switch)
        self._describe()

    def _switch(self, number: int) -> None:
        before, self.view = self.view, self._grid_view(number)
        self._layout.replaceWidget(before, self.view)
        discard(before)
        self._describe()

    def _grid_view(self, number: int) -> GridView:
        grid = Grid(self._exhibit.document, self._names[number])
        view = GridView(grid, _cited(self._exhibit, grid) if number == self._cited_sheet else None)
        view.selectionModel().currentChanged.connect(self._describe)
        return view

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


def _sheet_of(place: str, names: list[str]) -> int:
    name = Place.of(place).sheet.casefold()
    folded = [one.casefold() for one in names]
    return next((folded.index(one) for one in (name, name.strip("'")) if one in folded), 0)


def _cited(exhibit: "Exhibit", grid: Grid) -> Span | None:
    """A CSV file is cited by its line, and the quote then tells the cells."""
    place = Place.of(exhibit.citation.place)
    cells = place.address
    if place.unit == "cell" and re.search(r"[A-Za-z]\$?[1-9]\d{0,8}\b", cells[:40]):
        return span_of(cells[:40])
    if not (grid.lines and (line := exhibit.position("line"))) or line > grid.lines[-1]:
        return None
    top = max(bisect_right(grid.lines, line) - 1, 0)
    texts = [f"{grid.cell(top, place).text} | " for place in range(grid.width)]
    ends, marks = list(accumulate(map(len, texts))), locate(["".join(texts)], exhibit.quote)
    places = [bisect_right(ends, at) for _, start, end in marks for at in (start, end - 1)]
    places = places or [0, grid.width - 1]
    return Span(top, min(places), top, max(places))
