"""A time limit that moves, since waiting for the user does not count."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

SHORTEST_CHECK = 0.05


@asynccontextmanager
async def deadline(seconds_left: Callable[[], float]) -> AsyncIterator[asyncio.Timeout]:
    """The block is cancelled when no time is left. Ask `expired()` afterwards."""
    loop = asyncio.get_running_loop()

    timer: asyncio.TimerHandle

    def check() -> None:
        nonlocal timer
        if (left := seconds_left()) > 0:
            timer = loop.call_later(max(left, SHORTEST_CHECK), check)
        else:
            limit.reschedule(loop.time())

    try:
        async with asyncio.timeout(None) as limit:
            timer = loop.call_later(max(seconds_left(), 0), check)
            try:
                yield limit
            finally:
                timer.cancel()
    except TimeoutError:
        if not limit.expired():
            raise
