"""Model calls as events: what was sent, and the text as it arrives."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from agent_core.events import Event, Message, ModelStarted, ReasoningDelta, TextDelta
from agent_core.models.thinking import split_thinking
from agent_core.storage.run_log import RunLog

DELTA_INTERVAL = 0.04

Request = tuple[list[Message], dict[str, Any]]
Visible = Callable[[str], str]
"""From a reply so far to the part of it that is meant for the user."""


def request_of(started: ModelStarted, events: Iterable[Event]) -> Request:
    """Exactly the messages and parameters of a call, given the events before it."""
    calls = {event.seq: event for event in events if isinstance(event, ModelStarted)}
    chain = [started]
    while chain[-1].base is not None:
        chain.append(calls[chain[-1].base])
    messages: list[Message] = []
    parameters: dict[str, Any] = {}
    for call in reversed(chain):
        messages[call.kept :] = call.messages
        parameters = parameters if call.parameters is None else call.parameters
    return messages, parameters


class RequestRecorder:
    """Stores each request as its difference from the last one with the same purpose."""

    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._last: dict[str, tuple[int, Request]] = {}

    def record(self, started: ModelStarted, request: Request) -> None:
        messages, parameters = request
        base, (old_messages, old_parameters) = self._previous(started.purpose)
        pairs = enumerate(zip(messages, old_messages, strict=False))
        shared = min(len(messages), len(old_messages))
        kept = next((index for index, (new, old) in pairs if new != old), shared)
        difference = {
            "base": base,
            "kept": kept,
            "messages": tuple(messages[kept:]),
            "parameters": None if parameters == old_parameters else parameters,
        }
        stored = self._log.emit(started.model_copy(update=difference))
        self._last[started.purpose] = stored.seq, request

    def _previous(self, purpose: str) -> tuple[int | None, Request]:
        if purpose in self._last:
            return self._last[purpose]
        calls = self._log.of_type(ModelStarted)
        for call in reversed(calls):
            if call.purpose == purpose:
                return call.seq, request_of(call, calls)
        return None, ([], {})


class TextStream:
    """Gathers a reply's pieces and emits them a few at a time."""

    def __init__(self, log: RunLog, visible: Visible | None) -> None:
        """Without `visible`, the call is not the user's to watch."""
        self._log = log
        self._visible = visible
        self._received = self._reasoning = ""
        self._emitted = {ReasoningDelta: 0, TextDelta: 0}
        self._timer: asyncio.TimerHandle | None = None
        self._failure: Exception | None = None

    def add(self, text: str, reasoning: str = "") -> None:
        if self._failure:
            raise self._failure
        self._received += text
        self._reasoning += reasoning
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(DELTA_INTERVAL, self._on_timer)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._visible:
            tagged, text = split_thinking(self._received)
            self._emit(ReasoningDelta, self._reasoning + tagged)
            self._emit(TextDelta, self._visible(text))

    def _emit(self, kind: type[ReasoningDelta | TextDelta], so_far: str) -> None:
        if fresh := so_far[self._emitted[kind] :]:
            self._emitted[kind] += len(fresh)
            self._log.emit(kind(text=fresh))

    def _on_timer(self) -> None:
        try:
            self.flush()
        except Exception as error:  # a timer has no caller to tell, so the next piece does
            self._failure = error
