"""The rows of the sidebar, and how they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from agent_core.storage.terms import locate
from desktop.theme import icon, theme
from desktop.widgets import as_tip

Index = QModelIndex | QPersistentModelIndex

PADDING = 8
GLYPH = 16
_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextSingleLine
_CHAT_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


@dataclass(frozen=True)
class Mark:
    icon: str
    token: str
    meaning: str


@dataclass(frozen=True)
class Row:
    title: str
    chat: str | None = None
    mark: Mark | None = None
    excerpt: str | None = None
    """Only for a search result."""
    seq: int | None = None
    project: str | None = None
    """Without a chat, the row is the project's own, or with `more` the rest of its chats."""
    more: bool = False

    @property
    def is_heading(self) -> bool:
        return not (self.chat or self.project)


class ChatList(QListWidget):
    chosen = Signal(Row)
    menu_requested = Signal(str, QPoint)
    project_menu_requested = Signal(str, QPoint)
    delete_requested = Signal(str)
    renamed = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.terms: Sequence[str] = ()
        """The words to pick out in excerpts."""
        self.open_chat: str | None = None
        self._held_back: list[Row] | None = None
        self.setAccessibleName(self.tr("Chats"))
        self.setItemDelegate(_RowPainter(self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemDelegate().closeEditor.connect(self._catch_up)

    @property
    def current_chat(self) -> str | None:
        return self.rows[self.currentRow()].chat if self.currentRow() >= 0 else None

    def show_rows(self, rows: list[Row]) -> None:
        """Items are changed in place, which keeps the scroll position and is quick."""
        if self.state() == QAbstractItemView.State.EditingState:
            self._held_back = rows  # or the editor would end up on another chat's row
            return
        current, before, self.rows = self.current_chat, self.rows, rows
        while self.count() > len(rows):
            self.takeItem(self.count() - 1)
        for number, row in enumerate(rows):
            if number >= len(before) or row != before[number]:
                self._describe(self.item(number) or QListWidgetItem(self), row)
        self.scheduleDelayedItemsLayout()
        self.setAutoScroll(False)
        self.go_to(current if self.hasFocus() else self.open_chat)
        self.setAutoScroll(True)

    def go_to(self, chat: str | None) -> bool:
        found = next((n for n, row in enumerate(self.rows) if chat and row.chat == chat), -1)
        self.setCurrentRow(found)
        self.viewport().update()
        return found >= 0

    def rename(self, chat: str) -> None:
        if self.go_to(chat):
            self.editItem(self.currentItem())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        place = event.position().toPoint()
        index = self.indexAt(place)
        if event.button() != Qt.MouseButton.LeftButton or not index.isValid():
            return
        row, rect = self.rows[index.row()], self.visualRect(index)
        if place.x() > rect.right() - GLYPH - 2 * PADDING and not row.more:
            self._ask_for_menu(row, self.viewport().mapToGlobal(place))
        elif not row.is_heading:
            self.chosen.emit(row)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        index = self.indexAt(event.pos()) if by_mouse else self.currentIndex()
        if index.isValid():
            self._ask_for_menu(self.rows[index.row()], event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        on_a_row = self.currentRow() >= 0 and self.state() != QAbstractItemView.State.EditingState
        chat = self.current_chat if on_a_row else None
        if on_a_row and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit(self.rows[self.currentRow()])
        elif chat and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.delete_requested.emit(chat)
        else:
            super().keyPressEvent(event)

    def _ask_for_menu(self, row: Row, place: QPoint) -> None:
        if row.chat:
            self.menu_requested.emit(row.chat, place)
        elif row.project:
            self.project_menu_requested.emit(row.project, place)

    def _catch_up(self) -> None:
        rows, self._held_back = self._held_back, None
        if rows is not None:
            self.show_rows(rows)

    def _describe(self, item: QListWidgetItem, row: Row) -> None:
        said = [part for part in (row.title, row.mark and row.mark.meaning, row.excerpt) if part]
        item.setText(row.title)
        item.setFlags(Qt.ItemFlag.NoItemFlags if row.is_heading else _CHAT_FLAGS)
        item.setData(Qt.ItemDataRole.AccessibleTextRole, ", ".join(said))
        item.setToolTip("" if row.is_heading else as_tip("\n".join(said)))


class _RowPainter(QStyledItemDelegate):
    def __init__(self, chats: ChatList) -> None:
        super().__init__(chats)
        self._list = chats

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        lines = 2 if self._list.rows and self._list.rows[0].excerpt is not None else 1
        return QSize(0, self._list.fontMetrics().height() * lines + 2 * PADDING)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        from agent_core.storage.chats import TITLE_LENGTH

        editor = QLineEdit(parent, maxLength=TITLE_LENGTH)
        editor.setAccessibleName(self.tr("Title"))
        return editor

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        editor.setGeometry(option.rect)

    def setModelData(self, editor: QWidget, model: object, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        row = self._list.rows[index.row()]
        if editor.text().strip() not in ("", row.title):
            self._list.renamed.emit(row.chat, editor.text())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._list.rows[index.row()]
        rect = option.rect.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not row.is_heading:
            self._paint_chat(painter, option, row, rect)
        else:
            self._write(painter, rect.translated(0, 4), row.title, "muted", _small(bold=True))
        painter.restore()

    def _paint_chat(
        self, painter: QPainter, option: QStyleOptionViewItem, row: Row, rect: QRect
    ) -> None:
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        keys = QStyle.StateFlag.State_HasFocus | QStyle.StateFlag.State_KeyboardFocusChange
        focused = option.state & keys == keys
        is_open = row.chat is not None and row.chat == self._list.open_chat
        if hovered or focused or is_open:
            painter.setPen(theme().color("accent") if focused else Qt.PenStyle.NoPen)
            painter.setBrush(theme().color("selected" if is_open else "fill"))
            painter.drawRoundedRect(option.rect.toRectF().adjusted(0.5, 1.5, -0.5, -0.5), 8, 8)
        line = QRect(rect.topLeft(), QSize(rect.width(), self._list.fontMetrics().height()))
        if row.project:
            if not (row.chat or row.more):
                top = line.center().y() - GLYPH // 2 + 1
                icon("folder").paint(painter, QRect(line.left(), top, GLYPH, GLYPH))
            line.setLeft(line.left() + GLYPH + PADDING)
        if mark := Mark("more", "text", "") if hovered and not row.more else row.mark:
            place = QRect(line.right() - GLYPH, line.center().y() - GLYPH // 2 + 1, GLYPH, GLYPH)
            icon(mark.icon, mark.token).paint(painter, place)
            line.setRight(place.left() - 4)
        self._write(painter, line, row.title, "muted" if row.more else "text", self._list.font())
        if row.excerpt:
            rect.setTop(line.bottom() + 3)
            self._paint_excerpt(painter, rect, row.excerpt)

    def _paint_excerpt(self, painter: QPainter, rect: QRect, text: str) -> None:
        found = (span for term in self._list.terms for span in locate(term, text))
        start, end = next(found, (0, 0))
        metrics = QFontMetrics(_small())
        before = metrics.elidedText(text[:start], Qt.TextElideMode.ElideLeft, rect.width() // 3)
        for part, bold in ((before, False), (text[start:end], True), (text[end:], False)):
            self._write(painter, rect, part, "text" if bold else "muted", _small(bold=bold))
            rect.setLeft(rect.left() + painter.fontMetrics().horizontalAdvance(part))

    def _write(self, painter: QPainter, rect: QRect, text: str, token: str, font: QFont) -> None:
        painter.setFont(font)
        painter.setPen(theme().color(token))
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
        painter.drawText(rect, _LINE, shown)


def _small(*, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(theme().scaled(12))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font
