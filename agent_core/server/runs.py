"""The runs that the server starts, and any stored run as a client sees it."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent_core.agents.base import BaseAgent
from agent_core.agents.streaming import Chunk, completion_id, place_of
from agent_core.commands import Send
from agent_core.errors import DeskhandError
from agent_core.events import Event, RunFinished, RunStarted
from agent_core.results import RunResult
from agent_core.runtime import Runtime
from agent_core.server.errors import ApiError

# Another process's run tells no listener of ours.
POLL_SECONDS = 1


@dataclass(frozen=True)
class StoredRun:
    started: RunStarted
    events: list[Event]
    """Without the deltas and the progress."""

    @property
    def closing(self) -> RunFinished | None:
        return next((event for event in self.events if isinstance(event, RunFinished)), None)

    @property
    def state(self) -> dict[str, Any]:
        started = self.started
        head = {"id": completion_id(started.chat, started.run), "object": "run"}
        outcome = {"status": "running", "chat": started.chat}
        if self.closing:
            outcome = RunResult.of(self.events).model_dump(mode="json")
        return head | {"model": started.agent, "run": started.run} | outcome


class Runs:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._live: dict[str, asyncio.Task[RunResult]] = {}

    async def start(self, command: Send, agent: BaseAgent) -> tuple[str, AsyncIterator[Chunk]]:
        """The run's id and its chunks. This raises if it could not begin."""
        work = asyncio.create_task(self._runtime.send(command, agent))
        work.add_done_callback(lambda _: agent.streaming_generator._end())
        first = await anext(agent.streaming_generator, None)
        if first is None:
            await work
            raise DeskhandError("The run ended before it began.")
        run_id = first["id"]
        self._live[run_id] = work
        work.add_done_callback(lambda _: self._live.pop(run_id))

        async def chunks() -> AsyncIterator[Chunk]:
            yield first
            async for chunk in agent.streaming_generator:
                yield chunk

        return run_id, chunks()

    def abandon(self, run_id: str) -> None:
        if (work := self._live.get(run_id)) and not work.done():
            self._runtime.cancel(place_of(run_id)[0])

    def abandon_all(self) -> None:
        for run_id in self._live:
            self.abandon(run_id)

    async def cancel(self, run_id: str) -> None:
        """Return once it has ended. One that had ended already is left as it is."""
        if work := self._live.get(run_id):
            self.abandon(run_id)
            await asyncio.wait([work])
        elif not self.find(run_id).closing:
            raise ApiError(409, "not_ours", "Another process has this run. Stop it there.")

    def find(self, run_id: str) -> StoredRun:
        chat, run = place_of(run_id)
        self._runtime.recover()
        events = [e for e in self._runtime.chats.events(chat, passing=False) if e.run == run]
        if not (events and isinstance(events[0], RunStarted)):
            message = f"There is no run {run_id}. Use the id of a completion or a chunk."
            raise ApiError(404, "run_not_found", message)
        return StoredRun(events[0], events)

    async def follow(self, stored: StoredRun, after: int) -> AsyncGenerator[Event]:
        """The run's events that are numbered above `after`, to its closing one."""
        chats, chat, run = self._runtime.chats, stored.started.chat, stored.started.run
        # Read from no later than what is known to be stored, so that the end is not skipped.
        seen = max(
            stored.started.seq - 1, min(after, (stored.closing or stored.events[-1]).seq - 1)
        )
        news = asyncio.Event()
        unsubscribe = chats.subscribe(lambda event: news.set() if event.run == run else None)
        try:
            while True:
                news.clear()
                for event in chats.events(chat, after=seen):
                    seen = event.seq
                    if event.run == run and event.seq > after:
                        yield event
                    if event.run == run and isinstance(event, RunFinished):
                        return
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), POLL_SECONDS)
                if not news.is_set():
                    self._runtime.recover()
                    if not chats.events(chat, after=seen - 1):  # the chat has been deleted
                        return
        finally:
            unsubscribe()
