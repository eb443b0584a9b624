"""The main window: chats, the conversation and the inspector, side by side."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QSystemTrayIcon

from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError
from agent_core.events import Citation
from desktop.activity import Activity
from desktop.bridge import Bridge
from desktop.chat.drafts import DraftKeeper
from desktop.chat.editor import holds_attachments
from desktop.chat.view import ChatView
from desktop.history.actions import ChatActions
from desktop.history.sidebar import Sidebar
from desktop.history.transfers import Transfers
from desktop.inspector import Inspector
from desktop.instance import Launch
from desktop.menus import Menus
from desktop.panes import Panes
from desktop.projects.actions import ProjectActions
from desktop.remembered import Remembered
from desktop.tab_order import order_tabs
from desktop.theme import theme
from desktop.toasts import Toasts
from desktop.tray import Tray
from desktop.widgets import STRETCH, Glyph, below, bring_forward, frame, label, row

if TYPE_CHECKING:
    from desktop.compare.dialog import CompareDialog
    from desktop.quick import QuickWindow
    from desktop.settings.dialog import SettingsDialog
    from desktop.sources.panel import SourcesPanel
    from desktop.trace.outbound import OutboundPanel
    from desktop.trace.panel import TracePanel


class MainWindow(QMainWindow):
    finished = Signal()

    """The user is done, and the app is to end."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge = bridge
        self._is_quitting = False
        self._notifying, self._keep_in_tray = True, False
        self.activity = Activity(bridge, self._is_watched, self)
        self.sidebar = Sidebar(bridge, self.activity)
        self.chat = ChatView(bridge)
        self.drafts = DraftKeeper(self.chat.session, self.chat.composer)
        self.toasts = Toasts(self.chat.toast_slot)
        self.transfers = Transfers(bridge, self.toasts, self)
        self.chat_actions = ChatActions(
            self.chat.session, self.sidebar, self.toasts, self.transfers
        )
        self.projects = ProjectActions(self)
        self.quick: QuickWindow | None = None
        self.tray: Tray | None = None
        self.settings_dialog: SettingsDialog | None = None
        self.compare_dialog: CompareDialog | None = None
        self.inspector = Inspector(self.chat.session)
        self.panes = Panes(self.sidebar, self.chat, self.inspector)
        self._lay_out()
        self.menus = Menus(self)

        self.sidebar.chosen.connect(self.chat.session.open)
        self.sidebar.chosen.connect(lambda _: self.chat.composer.setFocus())
        self.sidebar.found.connect(self.chat.find_bar.open_at)
        self.sidebar.new_requested.connect(self.chat.start_new)
        self.sidebar.settings_requested.connect(self.show_settings)
        self.chat.session.switched.connect(self._switched)
        self.chat.header.menu_button.clicked.connect(self._show_chat_menu)
        self.chat_actions.sidebar_needed.connect(lambda: self.panes.reveal(self.sidebar))
        self.transfers.merged.connect(self._load)
        self.activity.news.connect(self._announce)
        self.chat.settings_requested.connect(self.show_settings)
        self.chat.trace_requested.connect(self.show_trace)
        self.chat.citation_clicked.connect(self.show_source)
        self.chat.header.sidebar_toggled.connect(self.toggle_sidebar)
        self.chat.header.inspector_toggled.connect(self.toggle_inspector)
        bridge.settings_changed.connect(self._apply_settings)
        bridge.failed.connect(self._show_problem)
        self.chat.reload_requested.connect(self._load)
        self._load()
        bridge.call(lambda runtime: runtime.warm_up(), self, on_error=lambda _: None)

    @property
    def trace(self) -> "TracePanel":
        return self.inspector.panels.trace

    @property
    def sources(self) -> "SourcesPanel":
        return self.inspector.panels.sources

    @property
    def outbound(self) -> "OutboundPanel":
        return self.inspector.panels.outbound

    def take(self, launch: Launch) -> None:
        """Do what the app was started for, the first time or again."""
        if launch.quick:
            view = self.show_quick().chat
        else:
            view = self.chat
            bring_forward(self)
            if launch.paths and view.session.chat_id:
                view.start_new()
        view.composer.attach(map(Path, launch.paths))

    def add_tray(self) -> None:
        self.tray = Tray(self)

    def show_chat(self, chat: str) -> None:
        bring_forward(self)
        if chat != self.chat.session.chat_id:
            self.chat.session.open(chat)

    def show_quick(self) -> "QuickWindow":
        if self.quick is None:
            from desktop.quick import QuickWindow

            self.quick = quick = QuickWindow(self.bridge)
            quick.expanded.connect(self._take_over_quick)
            quick.closed.connect(self._quit_if_unseen)
            quick.chat.settings_requested.connect(self.show_settings)
            quick.chat.trace_requested.connect(lambda _: quick.expand())
            quick.chat.trace_requested.connect(lambda _: self.show_trace())
            quick.chat.citation_clicked.connect(lambda _: quick.expand())
            quick.chat.citation_clicked.connect(self._show_source_once_open)
            self.destroyed.connect(quick.deleteLater)
        self.quick.present()
        return self.quick

    def search_chats(self) -> None:
        self.panes.reveal(self.sidebar)
        self.sidebar.search.setFocus()
        self.sidebar.search.selectAll()

    def toggle_sidebar(self) -> None:
        self.panes.toggle(self.sidebar)

    def toggle_inspector(self) -> None:
        self.panes.toggle(self.inspector)

    def open_trace(self) -> None:
        self.show_trace()
        self.trace.pick_file()

    def save(self) -> None:
        """What is not saved as it happens."""
        self.drafts.flush()
        if self.windowHandle():  # Quick ask alone never shows it
            self.panes.remember(self)

    def ask_to_quit(self) -> None:
        if not self.activity.running:
            return self.quit()
        text = self.tr("Deskhand is still working. If you quit, the work so far is kept.")
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Deskhand", text, parent=self)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setDefaultButton(
            box.addButton(self.tr("Keep working"), QMessageBox.ButtonRole.RejectRole)
        )
        box.addButton(self.tr("Quit"), QMessageBox.ButtonRole.DestructiveRole).clicked.connect(
            self.quit
        )
        bring_forward(self)
        return box.open()

    def quit(self) -> None:
        self._is_quitting = True
        self.close()
        if self.quick:
            self.quick.close()
        self.finished.emit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self.panes)
        to_request = not forward and self.chat.focus_request()
        moved = to_request or super().focusNextPrevChild(forward)
        self.chat.transcript.show_focus()
        return moved

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.activity.running and not (self._is_quitting or self._stays_open):
            event.ignore()
            self.ask_to_quit()
            return
        self.chat.composer.dictation.cancel()
        self.save()
        for dialog in filter(
            None, (self.settings_dialog, self.compare_dialog, self.menus.help_dialog)
        ):
            dialog.close()
        self.hide()
        self._quit_if_unseen()

    def show_settings(self, page: str = "") -> None:
        if self.settings_dialog is None:
            from desktop.settings.dialog import SettingsDialog

            self.settings_dialog = SettingsDialog(self.bridge, self.transfers, self)
            self.settings_dialog.chat_requested.connect(self.show_chat)
        self.settings_dialog.show_page(page)

    def show_compare(self) -> None:
        if self.compare_dialog is None:
            from desktop.compare.dialog import CompareDialog

            self.compare_dialog = CompareDialog(self.bridge, self)
        bring_forward(self.compare_dialog)

    def show_trace(self, span: str = "") -> None:
        self.panes.reveal(self.inspector)
        self.inspector.panels.tabs.setCurrentWidget(self.trace)
        self.trace.select(span)

    def open_find(self) -> None:
        """In the open source, if that is where the user is. Otherwise in the chat."""
        source, focus = self.sources.source, self.focusWidget()
        if source and source.isVisible() and (source.underMouse() or source.isAncestorOf(focus)):
            source.open_find()
        else:
            self.chat.find_bar.open()

    def show_source(self, citation: Citation) -> None:
        self.panes.widen_inspector()
        self.inspector.panels.tabs.setCurrentWidget(self.sources)
        self.sources.open(citation)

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
        self.chat.composer.take_drop(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._load()  # the command line may have used the profile meanwhile
            self.activity.seen(self.chat.session.chat_id)
        super().changeEvent(event)

    def _show_source_once_open(self, citation: Citation) -> None:
        self.bridge.after_pending(self, lambda: self.show_source(citation))

    def _take_over_quick(self, chat: str) -> None:
        assert self.quick
        typed = self.quick.chat.composer
        text, files = typed.editor.toPlainText(), tuple(typed.chips)
        typed.clear()
        if chat:
            self.show_chat(chat)
        else:
            bring_forward(self)
            self.chat.start_new()
        # After the chat has opened, or it would join the draft of the one before.
        self.bridge.after_pending(self, lambda: self.chat.composer.put_back(text, files))

    def _show_problem(self, error: DeskhandError) -> None:
        in_quick = self.quick and self.quick.isVisible() and not self.isActiveWindow()
        (self.quick.chat if self.quick and in_quick else self.chat).show_problem(error)

    def _load(self) -> None:
        self.bridge.refresh_settings()
        self.sidebar.refresh()

    def _lay_out(self) -> None:
        self.setWindowTitle("Deskhand")
        self.setAcceptDrops(True)
        self.setCentralWidget(self.panes)
        self.panes.restore(self)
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

    def _is_watched(self, chat: str) -> bool:
        if self.quick and self.quick.isActiveWindow() and chat == self.quick.session.chat_id:
            return True
        return self.isActiveWindow() and chat == self.chat.session.chat_id

    def _announce(self, chat: str, what: str, title: str) -> None:
        if not self._notifying:
            return
        if self.isActiveWindow():
            self.toasts.say(f"{what}: {title}", (self.tr("Open"), lambda: self.show_chat(chat)))
        else:
            QApplication.alert(self)
            if self.tray:
                self.tray.notify(chat, what, title)

    def _switched(self) -> None:
        self.sidebar.select(self.chat.session.chat_id)
        self.activity.seen(self.chat.session.chat_id)

    def _show_chat_menu(self) -> None:
        if chat := self.chat.session.chat_id:
            self.chat_actions.show_menu(chat, below(self.chat.header.menu_button))

    @property
    def _stays_open(self) -> bool:
        """Without this window, only Quick ask or a tray icon could lead back."""
        in_tray = self._keep_in_tray and QSystemTrayIcon.isSystemTrayAvailable()
        return in_tray or bool(self.quick and self.quick.isVisible())

    def _quit_if_unseen(self) -> None:
        if self.isHidden() and not self._stays_open:
            self.finished.emit()

    def _apply_settings(self, settings: Settings) -> None:
        self._notifying, self._keep_in_tray = settings.notifications, settings.keep_in_tray
        Remembered().keep_look(settings.theme, settings.text_size)
        theme().choose(settings.theme, settings.text_size)
