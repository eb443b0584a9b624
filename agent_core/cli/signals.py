"""Being told to end: by a closed terminal, by logging out, or by `kill`."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

ENDING = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def ending_by(stop: Callable[[], object]) -> Iterator[None]:
    """A signal calls `stop`, and takes its usual effect once the block has cleaned up."""
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a closing terminal sends two
            stop()

    handled = [one for one in ENDING if signal.getsignal(one) == signal.SIG_DFL]  # not under nohup
    for one in handled:
        signal.signal(one, handle)
    try:
        yield
    finally:
        for one in handled:
            signal.signal(one, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def ending_by_cancelling() -> AbstractContextManager[None]:
    """`ending_by`, for the current task."""
    task = asyncio.current_task()
    assert task
    return ending_by(lambda: task.get_loop().call_soon_threadsafe(task.cancel))
