"""The main window: chats, the conversation and the inspector, side by side."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSplitter, QTabWidget

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.chat.composer import holds_attachments
from desktop.chat.view import ChatView
from desktop.sidebar import Sidebar
from desktop.theme import theme
from desktop.trace.outbound import OutboundPanel
from desktop.trace.panel import TracePanel
from desktop.widgets import STRETCH, Glyph, column, frame, label, row

if TYPE_CHECKING:
    from desktop.settings.dialog import SettingsDialog

SIDEBAR_WIDTH = 248
INSPECTOR_WIDTH = 400


class MainWindow(QMainWindow):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge = bridge
        self.sidebar = Sidebar(bridge)
        self.chat = ChatView(bridge)
        self.trace = TracePanel(self.chat.session)
        self.outbound = OutboundPanel(self.chat.session)
        self.settings_dialog: SettingsDialog | None = None
        self._tabs = QTabWidget()
        self._tabs.addTab(self.trace, self.tr("Trace"))
        self._tabs.addTab(self.outbound, self.tr("Sent out"))
        self.inspector = frame(column(self._tabs, margins=(8, 8, 8, 8)), "panel")
        self._lay_out()
        self._build_menus()

        self.sidebar.chosen.connect(self.chat.session.open)
        self.sidebar.new_requested.connect(self.chat.start_new)
        self.sidebar.settings_requested.connect(self.show_settings)
        self.chat.session.switched.connect(lambda: self.sidebar.select(self.chat.session.chat_id))
        self.chat.settings_requested.connect(self.show_settings)
        self.chat.trace_requested.connect(self.show_trace)
        self.chat.header.sidebar_toggled.connect(self._toggle_sidebar)
        self.chat.header.inspector_toggled.connect(self._toggle_inspector)
        bridge.settings_changed.connect(self._apply_settings)
        bridge.failed.connect(self.chat.show_problem)
        self.chat.reload_requested.connect(self._load)
        self._load()
        bridge.call(
            lambda runtime: runtime.services.gateway.warm_up(), self, on_error=lambda _: None
        )

    def show_settings(self, page: str = "") -> None:
        if self.settings_dialog is None:
            from desktop.settings.dialog import SettingsDialog

            self.settings_dialog = SettingsDialog(self.bridge, self)
            self.settings_dialog.chat_requested.connect(self.chat.session.open)
        self.settings_dialog.show_page(page)

    def show_trace(self, span: str = "") -> None:
        self.inspector.show()
        self._tabs.setCurrentWidget(self.trace)
        self.trace.select(span)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if holds_attachments(event.mimeData()):
            event.acceptProposedAction()
            self._drop_hint.setGeometry(self.chat.rect().adjusted(16, 16, -16, -16))
            self._drop_hint.show()
            self._drop_hint.raise_()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._drop_hint.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._drop_hint.hide()
        self.chat.composer.attach_from(event.mimeData())
        # Never the proposed action: told that it was a move, a file manager deletes the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._load()  # the command line may have used the profile meanwhile
        super().changeEvent(event)

    def _load(self) -> None:
        self.bridge.refresh_settings()
        self.sidebar.refresh()

    def _lay_out(self) -> None:
        self.setWindowTitle("Deskhand")
        self.setAcceptDrops(True)
        self.resize(1240, 800)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        for stretch, pane in ((0, self.sidebar), (1, self.chat), (0, self.inspector)):
            splitter.addWidget(pane)
            splitter.setStretchFactor(splitter.count() - 1, stretch)
        splitter.setSizes(
            [SIDEBAR_WIDTH, self.width() - SIDEBAR_WIDTH - INSPECTOR_WIDTH, INSPECTOR_WIDTH]
        )
        self.setCentralWidget(splitter)
        self.inspector.hide()
        hint = row(
            STRETCH,
            Glyph("file", "accent", 28),
            label(self.tr("Drop to attach"), "heading"),
            STRETCH,
        )
        self._drop_hint = frame(hint, "drop")
        self._drop_hint.setParent(self.chat)
        self._drop_hint.hide()
        self.chat.composer.setFocus()

    def _build_menus(self) -> None:
        def add(menu: QMenu, text: str, keys: str, action: Callable[[], object]) -> None:
            menu.addAction(text, QKeySequence(keys), lambda: action())

        file = self.menuBar().addMenu(self.tr("&File"))
        add(file, self.tr("&New chat"), "Ctrl+N", self.chat.start_new)
        add(file, self.tr("New &incognito chat"), "Ctrl+Shift+N", lambda: self.chat.start_new(True))
        file.addSeparator()
        add(file, self.tr("&Attach files…"), "Ctrl+O", self.chat.composer.pick_files)
        add(file, self.tr("Attach a &folder…"), "Ctrl+Shift+O", self.chat.composer.pick_folder)
        add(file, self.tr("Open a &trace…"), "", self._open_trace)
        file.addSeparator()
        add(file, self.tr("&Settings…"), "Ctrl+,", self.show_settings)
        add(file, self.tr("&Quit"), "Ctrl+Q", self.close)
        chat = self.menuBar().addMenu(self.tr("&Chat"))
        add(chat, self.tr("&Stop"), "Esc", self.chat.session.stop)
        view = self.menuBar().addMenu(self.tr("&View"))
        add(view, self.tr("&Chats"), "Ctrl+B", self._toggle_sidebar)
        add(view, self.tr("&Trace"), "Ctrl+J", self._toggle_inspector)

    def _open_trace(self) -> None:
        self.show_trace()
        self.trace.pick_file()

    def _toggle_sidebar(self) -> None:
        self.sidebar.setVisible(self.sidebar.isHidden())

    def _toggle_inspector(self) -> None:
        self.inspector.setVisible(self.inspector.isHidden())

    def _apply_settings(self, settings: Settings) -> None:
        theme().choose(settings.theme)
