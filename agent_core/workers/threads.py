"""File work that must not block the loop, and must not be killed halfway either."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """Raised by `checkpoint`."""


async def in_thread(work: Callable[..., T], *arguments: Any) -> T:
    """Like `asyncio.to_thread`, but a cancel waits for `work` to reach a `checkpoint` or its end.

    So nothing happens after the caller has gone on.
    """
    stop = threading.Event()

    def run() -> T:
        _stop.set(stop)
        return work(*arguments)

    running = asyncio.ensure_future(asyncio.to_thread(run))
    try:
        await asyncio.wait([running])
    except asyncio.CancelledError:
        stop.set()
        while not running.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([running])
        if not running.cancelled():
            running.exception()  # taken, so that it is not logged as forgotten
        raise
    return running.result()


def checkpoint() -> None:
    """Mark a place where work run by `in_thread` can safely be given up."""
    if (stop := _stop.get()) and stop.is_set():
        raise Stopped
