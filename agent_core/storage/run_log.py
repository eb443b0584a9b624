"""Writing one run's events to a branch of a chat."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TypeVar

from agent_core.errors import DeskhandError
from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    Event,
    MessageAdded,
    ModelFinished,
    ModelStarted,
    Progress,
    RunFinished,
    TextDelta,
    ToolFinished,
    ToolStarted,
)
from agent_core.storage.chats import ChatStore, branch_to, new_id

E = TypeVar("E", bound=Event)

PROGRESS_INTERVAL = 0.25
UNFINISHED_CALL = "The run ended before this call finished. Its effects, if any, are unknown."

# Per task, so that calls running side by side each stamp their own span on what they emit.
_open_spans: ContextVar[tuple[str, ...]] = ContextVar("open_spans", default=())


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
    ) -> None:
        self.chat = chat
        self.run = run or new_id()
        self.closed = False
        self._store = store
        self._last_progress = 0.0
        leaf = store.get(chat).head if after == "head" else after
        self.events = branch_to(leaf, store.events(chat, passing=False))

    @property
    def own_events(self) -> list[Event]:
        return [event for event in self.events if event.run == self.run]

    def of_type(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def emit(self, event: E) -> E:
        """Store and publish `event`, and return it as stored."""
        advance = event.on_branch and not self.closed
        stored = self._store.append(self._placed(event), advance=advance)
        if advance:
            self.events.append(stored)
        return stored

    def progress(self, label: str, fraction: float | None = None) -> None:
        """Emit `Progress`, a few times a second at most."""
        if time.monotonic() - self._last_progress >= PROGRESS_INTERVAL:
            self._last_progress = time.monotonic()
            self.emit(Progress(label=label, fraction=fraction))

    @contextmanager
    def span(self) -> Iterator[None]:
        """Events emitted in this block, and by tasks that it starts, share a new span."""
        token = _open_spans.set((*_open_spans.get(), new_id()))
        try:
            yield
        finally:
            _open_spans.reset(token)

    def close(self, closing: RunFinished) -> None:
        """End whatever is still open, then the run. Stop and crash recovery both come here.

        If the log can't be written, listeners are still told; the next start closes the run.
        """
        try:
            cut_off = self._end_open_spans()
            if cut_off and not closing.answer:
                closing = closing.model_copy(update={"answer": cut_off})
            self.emit(closing)
        except DeskhandError as error:
            failure = {"status": "failed", "error": str(error), "error_code": error.code}
            self.events.append(self._placed(closing.model_copy(update=failure)))
            self._store.publish(self.events[-1])
        self.closed = True

    def _placed(self, event: E) -> E:
        spans = (None, self.run, *_open_spans.get())
        place = {
            "chat": self.chat,
            "run": self.run,
            "parent": self.events[-1].seq if self.events else None,
        }
        if not event.span:
            place |= {"span": spans[-1], "within": spans[-2]}
        return event.model_copy(update=place)

    def _end_open_spans(self) -> str:
        """Emit the missing ends, and return the text of a reply that was cut off."""
        cut_off = ""
        for ending, start in reversed(_missing_ends(self.own_events)):
            if isinstance(start, ModelStarted) and (text := self._streamed_text(start)):
                cut_off = text
                message = {"role": "assistant", "content": text}
                ending = ending.model_copy(update={"message": message})
            self.emit(ending.model_copy(update={"span": start.span, "within": start.within}))
        return cut_off

    def _streamed_text(self, start: ModelStarted) -> str:
        later = self._store.events(self.chat, after=start.seq)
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
