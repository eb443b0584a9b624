"""A small window for one question. Its chat is kept like any other."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QCursor,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeySequence,
    QShortcut,
)
from PySide6.QtWidgets import QWidget

from desktop.bridge import Bridge
from desktop.chat.editor import holds_attachments
from desktop.chat.view import ChatView
from desktop.widgets import STRETCH, Glyph, bring_forward, button, column, label, row

WIDTH, HEIGHT_WITH_AN_ANSWER = 640, 520


class QuickWindow(QWidget):
    expanded = Signal(str)
    """Its chat is wanted in the main window."""
    closed = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(None, Qt.WindowType.Dialog | Qt.WindowType.WindowStaysOnTopHint)
        self.chat = ChatView(bridge, compact=True)
        self.session = self.chat.session
        self._expand = button(self.tr("Open in Deskhand"), self.expand, "quiet", "expand")
        name = label(self.tr("Quick ask"), "muted")
        top = row(Glyph("app"), name, STRETCH, self._expand, margins=(24, 8, 20, 8))
        self.setLayout(column(top, self.chat, spacing=0))
        self.setWindowTitle(self.tr("Quick ask"))
        self.setAcceptDrops(True)
        shortcuts = {
            "Esc": self._escape,
            "Ctrl+W": self.close,
            "Ctrl+N": self.chat.start_new,
            "Ctrl+O": self.chat.composer.pick_files,
            "Ctrl+D": self.chat.composer.dictation.toggle,
            "Ctrl+Shift+C": self.chat.copy_last,
        }
        for keys, act in shortcuts.items():
            QShortcut(QKeySequence(keys), self, act)
        self.session.switched.connect(self._fit)
        bridge.refresh_settings()

    def present(self) -> None:
        if self.isHidden():
            if self.session.chat_id:
                self.chat.start_new()
            self._fit()
            screen = QGuiApplication.screenAt(QCursor.pos()) or self.screen()
            room = screen.availableGeometry()
            self.move(room.center().x() - self.width() // 2, room.top() + room.height() // 5)
        bring_forward(self)
        self.chat.composer.setFocus()

    def expand(self) -> None:
        self.expanded.emit(self.session.chat_id or "")
        self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(holds_attachments(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.chat.composer.take_drop(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.chat.composer.dictation.cancel()
        self.hide()
        self.closed.emit()

    def _escape(self) -> None:
        if self.session.running:
            self.session.stop()
        else:
            self.close()

    def _fit(self) -> None:
        self.chat.show_page()
        for part in (self.chat, self):
            if layout := part.layout():
                layout.activate()
        height = HEIGHT_WITH_AN_ANSWER if self.session.chat_id else self.minimumSizeHint().height()
        self.resize(max(self.width(), WIDTH), height)
