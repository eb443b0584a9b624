"""The time that does not count against a run's limit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Pauses:
    def __init__(self) -> None:
        self._ended = 0.0
        self._since = 0.0
        self._open = 0

    @property
    def seconds(self) -> float:
        """With one that is still going on. Those that overlap count once."""
        return self._ended + (time.monotonic() - self._since if self._open else 0)

    @contextmanager
    def pause(self) -> Iterator[None]:
        self._ended, self._since, self._open = self.seconds, time.monotonic(), self._open + 1
        try:
            yield
        finally:
            self._ended, self._since, self._open = self.seconds, time.monotonic(), self._open - 1
