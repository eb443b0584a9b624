"""Writing one run's events to a branch of a chat."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Literal, TypeVar

from agent_core.errors import DeskhandError, StorageError
from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    ChildFinished,
    ChildStarted,
    Event,
    FileChecked,
    FileProduced,
    FilesChanged,
    MessageAdded,
    ModelFinished,
    ModelStarted,
    Progress,
    RunFinished,
    RunStarted,
    TextDelta,
    ToolFinished,
    ToolStarted,
)
from agent_core.results import usage_of
from agent_core.storage.chats import ChatStore, branch_to, new_id

E = TypeVar("E", bound=Event)

PROGRESS_INTERVAL = 0.25
UNFINISHED_CALL = "The run ended before this call finished. Its effects, if any, are unknown."
INTERRUPTED = RunFinished(
    status="failed",
    error="Deskhand closed during this run. The work so far is kept; continue to pick it up.",
    error_code="interrupted",
)

# Per task, so that calls running side by side each stamp their own span on what they emit.
_open_spans: ContextVar[Mapping[str, tuple[str, ...]]] = ContextVar(
    "open_spans", default=MappingProxyType({})
)
"""Each run's, the innermost last."""


class RunLog:
    """Extends one branch of a chat, and keeps that branch in memory as `events`.

    What is emitted after `close`, by work in the background, hangs off the closing event and
    leaves the branch alone.
    """

    def __init__(
        self,
        store: ChatStore,
        chat: str,
        after: int | Literal["head"] | None = "head",
        run: str | None = None,
        parent: "RunLog | None" = None,
    ) -> None:
        """With a `parent`, it is a child's log, which starts empty and is no part of a branch."""
        self.parent = parent
        self.chat = chat
        self.run = run or new_id()
        self.closed = False
        self._store = store
        self._last_progress = 0.0
        self._within = (parent.run, *_open_spans.get().get(parent.run, ()))[-1] if parent else None
        if parent:
            self.events = store.events(chat, passing=False, child=self.run)
        else:
            leaf = store.get(chat).head if after == "head" else after
            self.events = branch_to(leaf, store.events(chat, passing=False))

    @property
    def lineage(self) -> list[Event]:
        """With the events of its ancestors first. The privacy rules go by these."""
        return [*self.parent.lineage, *self.events] if self.parent else self.events

    @property
    def own_events(self) -> list[Event]:
        return [event for event in self.events if event.run == self.run]

    def with_sub_agents(self) -> list[Event]:
        """`events`, with the work of its sub-agents among them as if their parents had done it.

        Their tasks and answers are left out, being a model's words.
        """
        theirs = [
            event.model_copy(update={"run": started.run})
            for started in self.events
            if type(started) is ChildStarted and started.is_agent
            for event in self._store.events(self.chat, passing=False, child=started.child)
            if not isinstance(event, RunStarted | RunFinished)
        ]
        return sorted([*self.events, *theirs], key=lambda event: event.seq)

    def of_type(self, kind: type[E]) -> list[E]:
        """`isinstance` is far slower on pydantic's classes, and every step asks many times."""
        return [event for event in self.events if type(event) is kind]

    def emit(self, event: E) -> E:
        """Store and publish `event`, and return it as stored."""
        if self.parent and isinstance(event, RunStarted):
            self.parent.emit(ChildStarted(child=self.run, is_agent=not event.extraction))
        advance = event.on_branch and not self.closed
        try:
            stored = self._store.append(self._placed(event), advance=advance and not self.parent)
        except DeskhandError as error:
            raise StorageError(str(error), error.code) from error
        if advance:
            self.events.append(stored)
        if self.parent and isinstance(event, FileProduced | FileChecked | FilesChanged):
            self.parent.emit(event)  # the user's cards and Undo are in the chat
        return stored

    def child(self) -> "RunLog":
        return RunLog(self._store, self.chat, parent=self)

    def progress(self, label: str, fraction: float | None = None) -> None:
        """Emit `Progress`, a few times a second at most."""
        if time.monotonic() - self._last_progress >= PROGRESS_INTERVAL:
            self._last_progress = time.monotonic()
            self.emit(Progress(label=label, fraction=fraction))

    @contextmanager
    def span(self) -> Iterator[None]:
        """Events emitted in this block, and by tasks that it starts, share a new span."""
        spans = _open_spans.get()
        token = _open_spans.set({**spans, self.run: (*spans.get(self.run, ()), new_id())})
        try:
            yield
        finally:
            _open_spans.reset(token)

    def close(self, closing: RunFinished, *, holds_local_content: bool = True) -> None:
        """End whatever is still open, then the run. Stop and crash recovery both come here.

        If the log can't be written, listeners are still told; the next start closes the run.
        """
        try:
            cut_off = self.end_open_spans()
            if cut_off and not closing.answer:
                closing = closing.model_copy(update={"answer": cut_off})
            self.emit(closing)
            self._report_to_parent(closing, holds_local_content)
        except (DeskhandError, StorageError) as error:
            failure = {"status": "failed", "error": str(error), "error_code": error.code}
            self.events.append(self._placed(closing.model_copy(update=failure)))
            self._store.publish(self.events[-1])
        self.closed = True

    def _placed(self, event: E) -> E:
        spans = (self._within, self.run, *_open_spans.get().get(self.run, ()))
        place = {
            "chat": self.chat,
            "run": self.run,
            "parent_run": self.parent and self.parent.run,
            "parent": self.events[-1].seq if self.events else None,
        }
        if not event.span:
            place |= {"span": spans[-1], "within": spans[-2]}
        return event.model_copy(update=place)

    def _report_to_parent(self, closing: RunFinished, holds_local_content: bool) -> None:
        if self.parent:
            self.parent.emit(
                ChildFinished(
                    child=self.run,
                    status=closing.status,
                    usage=usage_of(self.events),
                    holds_local_content=holds_local_content,
                )
            )

    def _end_open_children(self) -> None:
        """Only a crash leaves any. It may have come before a child began, or after it ended."""
        ended = {event.child for event in self.of_type(ChildFinished)}
        for started in self.of_type(ChildStarted):
            if started.run == self.run and started.child not in ended:
                child = RunLog(self._store, self.chat, run=started.child, parent=self)
                closings = child.of_type(RunFinished)
                if child.events and not closings:
                    child.close(INTERRUPTED)
                else:
                    child._report_to_parent([INTERRUPTED, *closings][-1], bool(child.events))

    def end_open_spans(self) -> str:
        """Emit the missing ends, and return the text of a reply that was cut off."""
        self._end_open_children()
        cut_off = ""
        for ending, start in reversed(_missing_ends(self.own_events)):
            if isinstance(start, ModelStarted) and (text := self._streamed_text(start)):
                cut_off = text
                message = {"role": "assistant", "content": text}
                ending = ending.model_copy(update={"message": message})
            self.emit(ending.model_copy(update={"span": start.span, "within": start.within}))
        return cut_off

    def _streamed_text(self, start: ModelStarted) -> str:
        later = self._store.events(
            self.chat, after=start.seq, child=self.run if self.parent else ""
        )
        return "".join(e.text for e in later if isinstance(e, TextDelta) and e.span == start.span)


def _missing_ends(events: list[Event]) -> list[tuple[Event, Event]]:
    """For each thing begun and not ended: an event to end it, and the one that began it."""
    missing: dict[tuple[str, str], tuple[Event, Event]] = {}

    def call_began(call_id: str, name: str, start: Event) -> None:
        ending = ToolFinished(
            call_id=call_id,
            name=name,
            status="error",
            output=UNFINISHED_CALL,
            error_code="interrupted",
        )
        missing["tool", call_id] = ending, start

    for event in events:
        match event:
            case MessageAdded():
                for call in event.message.get("tool_calls") or ():
                    call_began(call["id"], call["function"]["name"], event)
            case ToolStarted():
                call_began(event.call_id, event.name, event)
            case ToolFinished():
                missing.pop(("tool", event.call_id), None)
            case ModelStarted():
                missing["model", event.span] = ModelFinished(error="Cut off."), event
            case ModelFinished():
                missing.pop(("model", event.span), None)
            case ApprovalAsked():
                withdrawn = ApprovalAnswered(request=event.request, choice="withdrawn")
                missing["approval", event.request] = withdrawn, event
            case ApprovalAnswered():
                missing.pop(("approval", event.request), None)
    return list(missing.values())
