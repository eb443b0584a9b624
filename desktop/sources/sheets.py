"""A sheet, or a table of another document, as a grid. Only the rows in view are ever loaded."""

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
    QRect,
    Qt,
    Signal,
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

from agent_core.documents.document import Document
from agent_core.documents.grid import Grid, TableAsGrid
from agent_core.documents.places import Place
from agent_core.documents.tables.model import Correction, Table
from agent_core.documents.tables.outline import Outline
from agent_core.documents.tables.sheet import STRUCK, Span, address, letters, span_of
from agent_core.errors import DeskhandError
from agent_core.viewing.locating import locate
from desktop.bridge import Bridge
from desktop.tables.correcting import CorrectionBar
from desktop.theme import theme
from desktop.widgets import column, discard, label, literal, named, row

if TYPE_CHECKING:
    from agent_core.viewing.viewer import Exhibit

Index = QModelIndex | QPersistentModelIndex

ROW, PADDING, NARROWEST, WIDEST = 24, 6, 56, 260
MEASURED_ROWS, MEASURED_COLUMNS = 20, 60
MOST_CORRECTED = 1000
LONGEST_DRAWN, LONGEST_DESCRIBED = 200, 400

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
        ink = self._ink
        table = next((one for one in self._outlines if one.holds(line, place)), None)
        role = table.role_at(line) if table else None
        if cell.fill:
            ground, ink = _fill_and_ink(cell.fill)
            painter.fillRect(rect, ground)
        elif selected:
            painter.fillRect(rect, self._soft)
        elif role in self._grounds:
            painter.fillRect(rect, self._grounds[role])
        if "#" in cell.font:
            ink = _legible(QColor(cell.font[-7:]), QColor(cell.fill or self._paper), ink)
        if line in grid.hidden_rows or place in grid.hidden_columns:
            painter.fillRect(rect, self._hatching)
        if text := cell.text[:LONGEST_DRAWN]:
            room = rect.adjusted(PADDING, 0, -PADDING, 0)
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.setFont(option.font)
            painter.setPen(ink)
            drawn = painter.drawText(room, _RIGHT if _FIGURE.fullmatch(text) else _LEFT, shown)
            if cell.font.startswith(STRUCK):
                painter.fillRect(drawn.left(), drawn.center().y() + 1, drawn.width(), 1, ink)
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
        span, x, y, width, height = (
            table.table.span,
            rect.x(),
            rect.y(),
            rect.width(),
            rect.height(),
        )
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
        left_out, self._paper = theme().color("warning_soft"), theme().color("raised")
        self._grounds = {"header": theme().color("fill"), "subtotal": left_out, "total": left_out}
        self._ink, self._soft = theme().color("text"), theme().color("accent_soft")
        self._hatching = QBrush(theme().color("outline"), Qt.BrushStyle.BDiagPattern)
        self._outline = QPen(theme().color("accent"), 2, j=Qt.PenJoinStyle.MiterJoin)


@cache
def _fill_and_ink(code: str) -> tuple[QColor, QColor]:
    fill = QColor(code)
    light = 0.299 * fill.redF() + 0.587 * fill.greenF() + 0.114 * fill.blueF() > 0.5
    return fill, QColor("black" if light else "white")


def _legible(wanted: QColor, ground: QColor, usual: QColor) -> QColor:
    """The file's colour was chosen for white paper."""
    return wanted if abs(wanted.lightnessF() - ground.lightnessF()) > 0.25 else usual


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


class SheetsSource(QFrame):
    """A tab for each sheet or, in a document that has none, for each table."""

    read_again = Signal(list)
    """With its tables, as they are once corrected."""

    def __init__(self, exhibit: "Exhibit", bridge: Bridge) -> None:
        super().__init__()
        self._exhibit, self._bridge, self._document = exhibit, bridge, exhibit.document
        self._tables, sheets = self._document.tables(), self._document.facts.sheets
        place = exhibit.citation.place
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
        bridge.call(lambda rt: rt.viewer.corrected(exhibit), self, self._show_reading, self._failed)

    def _correct(self, table: int, correction: Correction) -> None:
        def saved(reading: tuple[Document, dict[int, Correction]]) -> None:
            self._show_reading(reading)
            said = self.tr("Saved for this file. Ask again for an answer that uses it.")
            self.corrector.status.say(said, "success")

        exhibit = self._exhibit
        self._bridge.call(
            lambda runtime: runtime.viewer.correct(exhibit, table, correction),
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
            cited = _cited(self._exhibit, grid) if number == self._cited_sheet else None
            view = GridView(grid, cited, [t for t in self._tables if t.sheet == sheets[number]])
        else:
            view = GridView(TableAsGrid(self._tables[number]), None, [self._tables[number]])
        view.selectionModel().currentChanged.connect(self._describe)
        view.selectionModel().selectionChanged.connect(self._offer_corrections)
        return view

    def _offer_corrections(self) -> None:
        outlines, at = self.view.outlines, self.view.currentIndex()
        self.corrector.setHidden(not outlines or self._exhibit.is_web)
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
