"""The app's side of the web clients: the helper processes that they run in."""

import asyncio
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.safety.permit import Permit
from agent_core.workers.worker import OnProgress, Worker, WorkerPool

PARSE_SECONDS = 60


class WebHelpers:
    def __init__(self) -> None:
        self._network = Worker("agent_core.web.helper", shared=True)
        self._libraries = WorkerPool("agent_core.web.blocking_helper", size=3)
        self._parsers = WorkerPool("agent_core.web.page_helper", size=2)

    async def call(
        self, function: str, permit: Permit, on_progress: OnProgress, /, **arguments: Any
    ) -> Any:
        """One of our own clients. They keep to their own limits of time, side by side."""
        return await self._network.call(function, on_progress, permit=vars(permit), **arguments)

    async def call_library(
        self,
        function: str,
        permit: Permit,
        on_progress: OnProgress,
        seconds: float,
        /,
        **arguments: Any,
    ) -> Any:
        """A library that blocks. Its process is killed after `seconds`."""
        try:
            async with asyncio.timeout(seconds):
                return await self._libraries.call(
                    function, on_progress, permit=vars(permit), **arguments
                )
        except TimeoutError:
            raise DeskhandError(
                f"There was no result in {seconds:g} s. Try again, or try another source.",
                "timeout",
            ) from None

    async def parse(self, function: str, /, **arguments: Any) -> Any:
        try:
            async with asyncio.timeout(PARSE_SECONDS):
                return await self._parsers.call(function, **arguments)
        except TimeoutError:
            raise DeskhandError(
                f"The page could not be parsed in {PARSE_SECONDS} s. Try another source."
            ) from None

    def close(self) -> None:
        for workers in (self._network, self._libraries, self._parsers):
            workers.close()
