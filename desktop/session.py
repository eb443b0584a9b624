"""The chat in view: its events, and what can be done to it. Views listen, and hold no copy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Signal

from agent_core.commands import Answer, RunOptions, Send
from agent_core.errors import DeskhandError
from agent_core.events import Event, RunFinished, RunStarted, Titled
from desktop.bridge import Bridge

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.storage.chats import Chat


class Session(QObject):
    switched = Signal()
    """`events` is another list now."""
    added = Signal(object)
    """An event of this chat. Those that last are in `events` by now."""
    changed = Signal()
    """The title, a mark, or whether it is running."""

    def __init__(self, bridge: Bridge, parent: QObject) -> None:
        super().__init__(parent)
        self.bridge = bridge
        self.chat_id: str | None = None
        """None until a new chat's first message."""
        self.title = ""
        self.local_only = False
        self.incognito = False
        self.running = False
        self.events: list[Event] = []
        # Counts switches, so that a reply meant for an earlier chat is recognised.
        self._visit = 0
        bridge.happened.connect(self._notice)

    def start_new(self, *, incognito: bool = False) -> None:
        self._visit += 1
        self.chat_id, self.title, self.events = None, "", []
        self.local_only, self.incognito, self.running = False, incognito, False
        self.switched.emit()
        self.changed.emit()

    def open(self, chat: str) -> None:
        def load(runtime: "Runtime") -> "tuple[Chat, list[Event]]":
            events = runtime.history(chat)
            return runtime.chats.get(chat), events

        self._visit += 1
        visit = self._visit
        self.bridge.call(load, self, lambda loaded: self._show(visit, *loaded))

    def send(
        self,
        text: str = "",
        files: tuple[str, ...] = (),
        options: RunOptions | None = None,
        on_refused: Callable[[], object] | None = None,
        after: int | Literal["head"] | None = "head",
    ) -> None:
        """With no text and no files, carry on. `on_refused` runs if the run could not begin."""
        chat, visit = self.chat_id, self._visit
        marks = {"local_only": self.local_only, "incognito": self.incognito}
        options = (options or RunOptions()).model_copy(update={"interactive": True})
        adopt = self.bridge.relay(self, self._show)

        async def run(runtime: "Runtime") -> None:
            target = chat
            if target is None:
                created = runtime.new_chat(**marks)
                target = created.id
                adopt(visit, created, [])
            await runtime.send(
                Send(chat=target, text=text, files=files, options=options, after=after)
            )

        def refused(error: DeskhandError) -> None:
            self.bridge.failed.emit(error)
            if visit == self._visit:
                self._set_running(False)
            if on_refused:
                on_refused()

        self._set_running(True)
        self.bridge.call(run, self, on_error=refused)

    def stop(self) -> None:
        if chat := self.chat_id:
            self.bridge.call(lambda runtime: runtime.cancel(chat), self)

    def answer(self, answer: Answer) -> None:
        self.bridge.call(lambda runtime: runtime.answer(answer), self)

    def set_local_only(self, local_only: bool) -> None:
        self.local_only = local_only
        if chat := self.chat_id:
            self.bridge.call(lambda runtime: runtime.chats.set_local_only(chat, local_only), self)
        self.changed.emit()

    def _show(self, visit: int, chat: "Chat", events: list[Event]) -> None:
        if visit != self._visit:
            return
        self.chat_id, self.title, self.events = chat.id, chat.title, events
        self.local_only, self.incognito = chat.local_only, chat.incognito
        self.running = chat.open_run is not None or (self.running and not events)
        self.switched.emit()
        self.changed.emit()

    def _notice(self, event: Event) -> None:
        if event.chat != self.chat_id:
            return
        if isinstance(event, RunStarted):
            self._cut_back_to(event.parent or 0)
        if event.on_branch:
            self.events.append(event)
        self.added.emit(event)
        if isinstance(event, Titled):
            self.title = event.title
            self.changed.emit()
        elif isinstance(event, RunStarted | RunFinished):
            self.title = self.title or getattr(event, "text", "")
            self._set_running(isinstance(event, RunStarted))

    def _cut_back_to(self, seq: int) -> None:
        """A run that begins before the end of the branch in view makes a new one."""
        ends = {e.run: e.seq for e in self.events if isinstance(e, RunFinished)}
        if max(ends.values(), default=0) > seq:
            self.events = [e for e in self.events if min(e.seq, ends.get(e.run, e.seq)) <= seq]
            self.switched.emit()

    def _set_running(self, running: bool) -> None:
        self.running = running
        self.changed.emit()
