"""File locks, which the system releases however their process ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agent_core.errors import DeskhandError


@contextmanager
def exclusive(path: Path, if_taken: DeskhandError) -> Iterator[None]:
    """Hold the lock for the block, or raise `if_taken` at once."""
    try:
        lock = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise if_taken from None
    with lock:
        yield
