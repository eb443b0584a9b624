"""What can be done to a whole chat: rename, pin, export and delete."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QMenu

from desktop.history.sidebar import Sidebar
from desktop.history.transfers import Transfers
from desktop.session import Session
from desktop.theme import icon
from desktop.toasts import Toast, Toasts
from desktop.widgets import popup_menu

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.storage.chats import Chat


class ChatActions(QObject):
    sidebar_needed = Signal()
    undo_changed = Signal(bool)
    """Whether there is a deletion to take back."""
    menu_made = Signal(QMenu, object)
    """A chat's menu, for others to add to, and the `Chat`."""

    def __init__(
        self, session: Session, sidebar: Sidebar, toasts: Toasts, transfers: Transfers
    ) -> None:
        super().__init__(sidebar)
        self._session = session
        self._bridge = session.bridge
        self._sidebar = sidebar
        self._toasts = toasts
        self._transfers = transfers
        self._deleted: dict[str, tuple[Toast, bool]] = {}
        """By chat: the toast that offers Undo, and whether the chat was in view."""
        sidebar.list.menu_requested.connect(self.show_menu)
        sidebar.list.renamed.connect(self._set_title)
        sidebar.list.delete_requested.connect(self.delete)

    def show_menu(self, chat: str, place: QPoint) -> None:
        self._bridge.call(
            lambda runtime: runtime.chats.get(chat), self, lambda one: self._menu(one).popup(place)
        )

    def rename(self, chat: str) -> None:
        self.sidebar_needed.emit()
        self._sidebar.rename(chat)

    def toggle_pin(self, chat: str) -> None:
        def toggle(runtime: "Runtime") -> None:
            runtime.chats.set_pinned(chat, not runtime.chats.get(chat).pinned)

        self._bridge.call(toggle, self)
        self._sidebar.refresh()

    def delete(self, chat: str) -> None:
        """It is gone for good, with all that it holds, once Undo is no longer offered."""

        def move_to_trash(runtime: "Runtime") -> str:
            runtime.cancel(chat)
            runtime.trash.put(chat)
            return runtime.chats.get(chat).title

        def offer_undo(title: str) -> None:
            undo = (self.tr("Undo"), partial(self._restore, chat))
            toast = self._toasts.say(self.tr("Deleted “{0}”").format(title), undo)
            toast.ended.connect(partial(self._delete_for_good, chat))
            in_view = chat == self._session.chat_id
            self._deleted[chat] = toast, in_view
            if in_view:
                self._session.start_new()
            self._sidebar.refresh()
            self.undo_changed.emit(True)

        self._bridge.call(move_to_trash, self, offer_undo)

    def undo_delete(self) -> None:
        if chat := next(reversed(self._deleted), None):
            toast, _ = self._deleted[chat]
            self._restore(chat)
            toast.end()

    def _menu(self, chat: "Chat") -> QMenu:
        menu = popup_menu(self._sidebar.window())
        if not chat.incognito:
            menu.addAction(icon("pencil"), self.tr("Rename"), lambda: self.rename(chat.id))
            pin = self.tr("Unpin") if chat.pinned else self.tr("Pin")
            menu.addAction(icon("pin"), pin, lambda: self.toggle_pin(chat.id))
            self.menu_made.emit(menu, chat)
        self._transfers.add_exports(
            menu.addMenu(icon("export"), self.tr("Export")), lambda: chat.id
        )
        menu.addSeparator()
        menu.addAction(icon("trash", "danger"), self.tr("Delete"), lambda: self.delete(chat.id))
        return menu

    def _set_title(self, chat: str, title: str) -> None:
        def rename(runtime: "Runtime") -> str:
            runtime.chats.rename(chat, title)
            return runtime.chats.get(chat).title

        self._bridge.call(rename, self, partial(self._session.retitle, chat))
        self._sidebar.refresh()

    def _restore(self, chat: str) -> None:
        _, was_in_view = self._deleted.pop(chat)
        self._bridge.call(lambda runtime: runtime.trash.take_back(chat), self)
        if was_in_view:
            self._session.open(chat)
        self._sidebar.refresh()

    def _delete_for_good(self, chat: str) -> None:
        if self._deleted.pop(chat, None):
            self._bridge.call(lambda runtime: runtime.trash.empty(chat), self)
        self.undo_changed.emit(bool(self._deleted))
