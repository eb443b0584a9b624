"""What the user types during a run. It waits here for the start of the next step."""

import asyncio

from agent_core.events import Steered
from agent_core.storage.run_log import RunLog


class Steering:
    """Between steps is the only place where a message can't come between a call and its result."""

    def __init__(self) -> None:
        self._waiting: list[tuple[str, asyncio.Future[bool]]] = []

    def offer(self, text: str) -> asyncio.Future[bool]:
        """Whether the run took `text` up before it ended."""
        taken: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append((text, taken))
        return taken

    def deliver(self, log: RunLog) -> None:
        for text, taken in self._waiting:
            if not taken.done():
                log.emit(Steered(text=text))
                taken.set_result(True)

    def close(self) -> None:
        for _, taken in self._waiting:
            if not taken.done():
                taken.set_result(False)
