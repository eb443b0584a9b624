"""A sheet drawn as its file has it, with its tables outlined. Only rows in view are loaded."""

import re
from bisect import bisect_right
from functools import cache
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
)
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from agent_core.documents.grid import Grid
from agent_core.documents.tables.model import Table
from agent_core.documents.tables.outline import Outline
from agent_core.documents.tables.sheet import STRUCK, Span, letters
from desktop.theme import theme

Index = QModelIndex | QPersistentModelIndex

ROW, PADDING, NARROWEST, WIDEST = 24, 6, 56, 260
MEASURED_ROWS, MEASURED_COLUMNS = 20, 60
LONGEST_DRAWN = 200

_TOP = QModelIndex()
_FIGURE = re.compile(r"[-+(]?[$€£¥]? ?(?!0\d+$)\d[\d.,:/ \u00a0E+-]*[%)€]?")
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight | Qt.TextFlag.TextSingleLine
_DISPLAY = Qt.ItemDataRole.DisplayRole.value
_SPOKEN = (_DISPLAY, Qt.ItemDataRole.AccessibleTextRole.value)


class _Cells(QAbstractTableModel):
    def __init__(self, grid: Grid, outlines: list[Outline], parent: QTableView) -> None:
        super().__init__(parent)
        self._grid, self._outlines = grid, outlines
        self._roles = {
            "header": self.tr("header"),
            "subtotal": self.tr("total"),
            "total": self.tr("total"),
            "note": self.tr("note"),
            "section": self.tr("section"),
        }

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
            roles = (self._roles.get(one.role_at(section) or "") for one in self._outlines)
            number = self._grid.lines[section] if self._grid.lines else section + 1
            return f"{next(filter(None, roles), '')}  {number}".strip()
        parts = dict.fromkeys([letters(section), self._grid.names.get(section, "")])
        return "  ".join(parts).strip()


class _Painter(QStyledItemDelegate):
    """One call for a cell, where Qt's own would ask the model seven times."""

    def __init__(self, grid: Grid, outlines: list[Outline], parent: QTableView) -> None:
        super().__init__(parent)
        self._grid, self._outlines = grid, outlines
        self._read_colours()
        theme().changed.connect(self._read_colours)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, rect, (line, place) = self._grid, option.rect, (index.row(), index.column())
        cell, selected = grid.cell(line, place), option.state & QStyle.StateFlag.State_Selected
        foreground = self._foreground
        table = next((one for one in self._outlines if one.holds(line, place)), None)
        role = table.role_at(line) if table else None
        if cell.fill:
            background, foreground = _fill_and_text_colour(cell.fill)
            painter.fillRect(rect, background)
        elif selected:
            painter.fillRect(rect, self._soft)
        elif role in self._backgrounds:
            painter.fillRect(rect, self._backgrounds[role])
        if "#" in cell.font:
            foreground = _legible(
                QColor(cell.font[-7:]), QColor(cell.fill or self._background), foreground
            )
        if line in grid.hidden_rows or place in grid.hidden_columns:
            painter.fillRect(rect, self._hatching)
        if text := cell.text[:LONGEST_DRAWN]:
            room = rect.adjusted(PADDING, 0, -PADDING, 0)
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.setFont(option.font)
            painter.setPen(foreground)
            drawn = painter.drawText(room, _RIGHT if _FIGURE.fullmatch(text) else _LEFT, shown)
            if cell.font.startswith(STRUCK):
                painter.fillRect(drawn.left(), drawn.center().y() + 1, drawn.width(), 1, foreground)
        if table:
            self._draw_edges(painter, rect, table, line, place)
        if cell.comment:
            painter.fillRect(rect.right() - 4, rect.top(), 5, 5, theme().color("warning"))
        if selected:
            painter.setPen(self._outline)
            painter.drawRect(rect.adjusted(1, 1, -1, -1))

    def _draw_edges(
        self, painter: QPainter, rect: QRect, table: Outline, line: int, place: int
    ) -> None:
        span, x, y = table.table.span, rect.x(), rect.y()
        width, height = rect.width(), rect.height()
        under_header = table.role_at(line) == "header" != table.role_at(line + 1)
        for is_edge, edge in (
            (line == span.top, (x, y, width + 1, 1)),
            (line == span.bottom or under_header, (x, y + height - 1, width + 1, 1)),
            (place == span.left, (x, y, 1, height + 1)),
            (place == span.right, (x + width - 1, y, 1, height + 1)),
        ):
            if is_edge:
                painter.fillRect(*edge, self._outline.color())

    def _read_colours(self) -> None:
        left_out, self._background = theme().color("warning_soft"), theme().color("raised")
        self._backgrounds = {
            "header": theme().color("fill"),
            "subtotal": left_out,
            "total": left_out,
        }
        self._foreground, self._soft = theme().color("text"), theme().color("accent_soft")
        self._hatching = QBrush(theme().color("outline"), Qt.BrushStyle.BDiagPattern)
        self._outline = QPen(theme().color("accent"), 2, j=Qt.PenJoinStyle.MiterJoin)


@cache
def _fill_and_text_colour(code: str) -> tuple[QColor, QColor]:
    fill = QColor(code)
    light = 0.299 * fill.redF() + 0.587 * fill.greenF() + 0.114 * fill.blueF() > 0.5
    return fill, QColor("black" if light else "white")


def _legible(wanted: QColor, background: QColor, usual: QColor) -> QColor:
    """The file's colour was chosen for white paper."""
    return wanted if abs(wanted.lightnessF() - background.lightnessF()) > 0.25 else usual


class GridView(QTableView):
    def __init__(self, grid: Grid, cited: Span | None, tables: list[Table]) -> None:
        super().__init__()
        self.grid, self.outlines = grid, list(map(Outline, tables))
        self._unmerged = sorted(grid.merges)
        self._tallest = max((span.bottom - span.top for span in grid.merges), default=0)
        self._wanted: QModelIndex | None = None
        self.setProperty("role", "paper")
        self.setAccessibleName(self.tr("The sheet"))
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setItemDelegate(_Painter(grid, self.outlines, self))
        self.setModel(_Cells(grid, self.outlines, self))
        self._measured_near = cited.top if cited else 0
        self._fit_to_text()
        theme().changed.connect(self._fit_to_text)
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

    def _fit_to_text(self) -> None:
        font = self.font()
        font.setPixelSize(theme().scaled(13))
        self.setFont(font)
        self.verticalHeader().setMinimumSectionSize(theme().scaled(ROW))
        self.verticalHeader().setDefaultSectionSize(theme().scaled(ROW))
        self._fit_columns(self._measured_near)

    def _fit_columns(self, near: int) -> None:
        grid, half = self.grid, MEASURED_ROWS // 2
        lines = {*range(half), *range(max(near - half, 0), near + half)}
        merged = {(span.top, span.left) for span in grid.merges if span.right > span.left}
        for place in range(min(grid.width, MEASURED_COLUMNS)):
            texts = [grid.cell(n, place).text for n in lines if (n, place) not in merged]
            texts.append(self.model().headerData(place, Qt.Orientation.Horizontal))
            width = max(self.fontMetrics().horizontalAdvance(t[:LONGEST_DRAWN]) for t in texts)
            width = max(width + 2 * PADDING + 6, NARROWEST)
            self.setColumnWidth(place, min(width, theme().scaled(WIDEST)))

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
