"""Writing to the terminal, and reading from it."""

import asyncio
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def printable(text: str) -> str:
    """Text from a file or a model must not be able to drive the terminal."""
    return _CONTROL.sub("", text)


def tell(text: str) -> None:
    clear = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(clear + printable(text), file=sys.stderr, flush=True)


class ProgressLine:
    """Rewrites one line on a terminal. In a log it writes a line for each tenth."""

    def __init__(self) -> None:
        self._last: object = None

    def __call__(self, label: str, fraction: float | None = None) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{printable(label)[:78]}", end="", file=sys.stderr, flush=True)
        elif (stage := label if fraction is None else int(fraction * 10)) != self._last:
            self._last = stage
            tell(label)


async def read_line(read: Callable[[], str]) -> str | None:
    """Wait for typing without blocking the loop, or the exit. None means the input ended."""
    loop = asyncio.get_running_loop()
    typed: asyncio.Queue[str | None] = asyncio.Queue()

    def wait() -> None:
        line = None
        with suppress(EOFError):
            line = read()
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(typed.put_nowait, line)

    threading.Thread(target=wait, daemon=True).start()
    return await typed.get()
