"""What the chats are doing, for when the user is looking at another, or at another program."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from agent_core.events import ApprovalAnswered, ApprovalAsked, Event, RunFinished, RunStarted
from desktop.bridge import Bridge

if TYPE_CHECKING:
    from agent_core.storage.chats import Chat


class Activity(QObject):
    changed = Signal()
    news = Signal(str, str, str)
    """A chat that nobody is watching, what happened in it, and its title."""

    def __init__(self, bridge: Bridge, is_watched: Callable[[str], bool], parent: QObject) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self._is_watched = is_watched
        self.running: set[str] = set()
        self.unread: set[str] = set()
        self.asking: set[str] = set()
        self._approvals: dict[str, str] = {}
        bridge.happened.connect(self._notice)
        bridge.call(
            lambda runtime: runtime.chats.awaiting_reply(), self, self._remember, lambda _: None
        )

    def seen(self, chat: str | None) -> None:
        if chat in self.unread:
            self.unread.remove(chat)
            self.changed.emit()

    def _remember(self, chats: list["Chat"]) -> None:
        self.asking.update(chat.id for chat in chats)
        self.changed.emit()

    def _notice(self, event: Event) -> None:
        chat = event.chat
        match event:
            case RunStarted():
                self.running.add(chat)
                self.asking.discard(chat)
            case ApprovalAsked():
                self._approvals[event.request] = chat
                self.asking.add(chat)
                self._notify(chat, self.tr("Needs your answer"))
            case ApprovalAnswered():
                self._approvals.pop(event.request, None)
                if chat not in self._approvals.values():
                    self.asking.discard(chat)
            case RunFinished():
                self._finished(event)
            case _:
                return
        self.changed.emit()

    def _finished(self, event: RunFinished) -> None:
        self.running.discard(event.chat)
        if event.status == "needs_input":
            self.asking.add(event.chat)
        outcomes = {
            "completed": self.tr("Answered"),
            "partial": self.tr("Partly answered"),
            "needs_input": self.tr("Needs your answer"),
            "failed": self.tr("Failed"),
        }
        if outcome := outcomes.get(event.status):
            self._notify(event.chat, outcome)

    def _notify(self, chat: str, what: str) -> None:
        if self._is_watched(chat):
            return
        self.unread.add(chat)
        # The system keeps notifications, so an incognito chat goes unnamed.
        unnamed = self.tr("Incognito chat")
        self._bridge.call(
            lambda runtime: runtime.chats.get(chat),
            self,
            lambda found: self.news.emit(chat, what, unnamed if found.incognito else found.title),
            on_error=lambda _: None,
        )
