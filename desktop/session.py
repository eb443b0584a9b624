"""The chat in view: its events, and what can be done to it. Views listen, and hold no copy."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Signal

from agent_core.commands import Answer, RunOptions, RunSpec, Send
from agent_core.errors import DeskhandError
from agent_core.events import Event, Extraction, RunFinished, RunStarted, Steered, Titled, Usage
from agent_core.results import usage_of
from desktop.bridge import Bridge

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.storage.branches import Branch


@dataclass(eq=False)
class _Queued:
    chat: str
    text: str
    delivery: Future[None] | None = None
    withdrawn: bool = False


class Session(QObject):
    switched = Signal()
    """`events` is another list now."""
    added = Signal(object)
    """An event of this chat, which is in `events` or `streamed` by now."""
    changed = Signal()
    """The title, a mark, or whether it is running."""
    returned = Signal(str, str)
    """A chat, and what was typed during its run, which then stopped without it."""

    def __init__(self, bridge: Bridge, parent: QObject) -> None:
        super().__init__(parent)
        self.bridge = bridge
        self.chat_id: str | None = None
        """None until a new chat's first message."""
        self.title = ""
        self.local_only = False
        self.incognito = False
        self.project: str | None = None
        self.kept_by_project = False
        """Its project is kept on this computer, so the chat's own mark can't be taken off."""
        self.running = False
        self.events: list[Event] = []
        self.streamed: list[Event] = []
        """What the run under way has streamed since the chat was opened."""
        self.versions: dict[int, list[int]] = {}
        """As in `Branch`."""
        self.spent_elsewhere: Usage | None = None
        """On the chat's other branches."""
        self.opened_at: int | None = None
        """The event to show first. None for the end."""
        self._steering: list[_Queued] = []
        # Counts switches, so that a reply meant for an earlier chat is recognised.
        self._generation = 0
        bridge.happened.connect(self._notice)

    @property
    def waiting(self) -> list[str]:
        """What was typed during the run, and has not been taken up yet."""
        return [one.text for one in self._steering if one.chat == self.chat_id]

    def start_new(self, *, incognito: bool = False, project: str | None = None) -> None:
        self._generation += 1
        self.project = project
        self.chat_id, self.title, self.events, self.streamed = None, "", [], []
        self.versions, self.opened_at, self.spent_elsewhere = {}, None, None
        self.local_only, self.incognito, self.running = False, incognito, False
        self.switched.emit()
        self.changed.emit()

    def open(self, chat: str, at: int | None = None) -> None:
        """With `at`, the branch through that event, and the place where it is."""
        self._generation += 1
        generation = self._generation

        def load(runtime: "Runtime") -> "Branch":
            try:
                return runtime.branch(chat, at)
            except DeskhandError as error:
                if error.code != "busy":  # a running chat stays on its branch
                    raise
                return runtime.branch(chat)

        self.bridge.call(load, self, lambda branch: self._show(generation, branch, at))

    def send(
        self,
        text: str = "",
        files: tuple[str, ...] = (),
        options: RunOptions | None = None,
        on_refused: Callable[[], object] | None = None,
        after: int | Literal["head"] | None = "head",
        draft: str | None = None,
        extraction: Extraction | None = None,
    ) -> None:
        """With no text and no files, carry on. `on_refused` runs if the run could not begin."""
        chat, generation, project = self.chat_id, self._generation, self.project
        marks = {"local_only": self.local_only, "incognito": self.incognito}
        options = (options or RunOptions()).model_copy(update={"interactive": True})
        show, was_running = self.bridge.relay(self, self._show), self.running

        async def run(runtime: "Runtime") -> None:
            target = chat
            if target is None:
                created = runtime.new_chat(**marks)
                target = created.id
                runtime.projects.move(target, project)
                show(generation, runtime.branch(target))
            spec = RunSpec(
                text=text, files=files, options=options, draft=draft, extraction=extraction
            )
            await runtime.send(Send(chat=target, after=after, **dict(spec)))

        def refused(error: DeskhandError) -> None:
            self.bridge.failed.emit(error)
            if generation == self._generation and not was_running:
                self._set_running(False)
            if on_refused:
                on_refused()

        self._set_running(True)
        self.bridge.call(run, self, on_error=refused)

    def steer(self, text: str, options: RunOptions) -> None:
        """The run takes `text` up at its next step. If it has none, `text` starts the next run."""
        assert self.chat_id
        options = options.model_copy(update={"interactive": True})
        command = Send(chat=self.chat_id, text=text, options=options)
        queued = _Queued(self.chat_id, text)

        async def interject(runtime: "Runtime") -> bool:
            try:
                return await runtime.interject(command)
            except asyncio.CancelledError:
                if queued.withdrawn:  # otherwise the app is quitting
                    raise
                said = runtime.history(command.chat)
                if not any(isinstance(e, RunStarted) and e.text == text for e in said):
                    runtime.drafts.put_back(command.chat, text)
                raise

        def settled(taken: bool) -> None:
            if not (taken or queued.withdrawn):
                self._stop_waiting(queued)
                self.returned.emit(command.chat, text)

        def refused(error: DeskhandError) -> None:
            self.bridge.failed.emit(error)
            settled(False)

        self._steering.append(queued)
        self.changed.emit()
        queued.delivery = self.bridge.call(interject, self, settled, refused)

    def withdraw(self, text: str) -> None:
        """Drop a `waiting` text. It is neither sent nor kept."""
        for queued in self._steering:
            if (queued.chat, queued.text) == (self.chat_id, text) and queued.delivery:
                queued.withdrawn = True
                queued.delivery.cancel()
                self._stop_waiting(queued)
                return

    def retitle(self, chat: str, title: str) -> None:
        if chat == self.chat_id:
            self.title = title
            self.changed.emit()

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

    def set_project(self, project: str | None) -> None:
        """The chat in view has been moved."""
        self.project = project
        self.changed.emit()

    def _show(self, generation: int, branch: "Branch", at: int | None = None) -> None:
        if generation != self._generation:
            return
        chat, events = branch.chat, branch.events
        self.versions, self.opened_at, self.streamed = branch.versions, at, []
        self.spent_elsewhere = branch.spent_elsewhere
        self.chat_id, self.title, self.events = chat.id, chat.title, events
        self.local_only, self.incognito = chat.local_only, chat.incognito
        self.project = chat.project
        self.running = chat.open_run is not None or (self.running and not events)
        self.switched.emit()
        self.changed.emit()

    def _stop_waiting(self, queued: _Queued) -> None:
        if queued in self._steering:
            self._steering.remove(queued)
            self.changed.emit()

    def _notice(self, event: Event) -> None:
        if isinstance(event, Steered | RunStarted):
            waiting = [one for one in self._steering if one.chat == event.chat]
            # The log has it with any key redacted.
            for one in [one for one in waiting if self.bridge.redact(one.text) == event.text][:1]:
                self._stop_waiting(one)
        if event.chat != self.chat_id:
            return
        if isinstance(event, RunStarted):
            self._count_version(event)
            self._cut_back_to(event.parent or 0)
        elif isinstance(event, RunFinished):
            self.streamed = []
        (self.events if event.on_branch else self.streamed).append(event)
        self.added.emit(event)
        if isinstance(event, Titled):
            self.title = event.title
            self.changed.emit()
        elif isinstance(event, RunStarted | RunFinished):
            self.title = self.title or getattr(event, "text", "")
            self._set_running(isinstance(event, RunStarted))

    def _count_version(self, started: RunStarted) -> None:
        is_fork = not any(
            isinstance(e, RunFinished) and e.seq == started.parent for e in self.events
        )
        for other in self.events:
            if (is_fork or isinstance(other, RunStarted)) and other.parent == started.parent:
                seqs = [*self.versions.get(other.seq, [other.seq]), started.seq]
                self.versions.update(dict.fromkeys(seqs, seqs))

    def _cut_back_to(self, seq: int) -> None:
        """A run that begins before the end of the branch in view makes a new one."""
        ends = {e.run: e.seq for e in self.events if isinstance(e, RunFinished)}
        if max(ends.values(), default=0) > seq:
            kept = {e.seq: e for e in self.events if min(e.seq, ends.get(e.run, e.seq)) <= seq}
            left = usage_of(e for e in self.events if e.seq not in kept)
            self.spent_elsewhere = left + (self.spent_elsewhere or Usage())
            self.events = list(kept.values())
            self.opened_at = None
            self.switched.emit()

    def _set_running(self, running: bool) -> None:
        self.running = running
        self.changed.emit()
