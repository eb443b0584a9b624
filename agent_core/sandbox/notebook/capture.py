"""Collecting what is printed, by Python, by native code and by child processes alike."""

import codecs
import contextvars
import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from functools import cache
from typing import Self

from agent_core.sandbox.output import BothEnds
from agent_core.workers.child import report

REPORT_INTERVAL = 0.25
# A child that is still running holds the pipe open, so its end may never come.
DRAIN_SECONDS = 0.5


class Capture:
    """The text so far is reported now and then, so that a timeout does not lose it."""

    def __init__(self) -> None:
        self._kept = BothEnds()
        self._appended = ""
        self._discarder = _discarder()
        self._changed, self._over = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        source, sink = os.pipe()
        _point_output_at(sink)
        self._stream = open(1, "w", 1, "utf-8", "backslashreplace", "\n", closefd=False)
        sys.stdout = sys.stderr = self._stream
        self._reader = threading.Thread(target=self._read, args=(source,), daemon=True)
        self._reader.start()
        in_this_call = contextvars.copy_context().run
        threading.Thread(target=in_this_call, args=(self._report,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError, ValueError):
            self._stream.flush()
        _point_output_at(os.dup(self._discarder))
        self._reader.join(DRAIN_SECONDS)
        self._over.set()
        self._changed.set()
        if self._appended and str(self._kept)[-1:] not in ("", "\n"):
            self._kept.add("\n")
        self._kept.add(self._appended)

    def add(self, text: str) -> None:
        """Put `text` last, whatever the code has done to its streams."""
        self._appended += text

    @property
    def text(self) -> str:
        return str(self._kept)

    def _read(self, source: int) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with suppress(OSError), open(source, "rb", 0) as pipe:
            while piece := pipe.read(2**16):
                self._kept.add(decoder.decode(piece))
                self._changed.set()

    def _report(self) -> None:
        while self._changed.wait() and not self._over.is_set():
            self._changed.clear()
            report(printed=self.text)
            time.sleep(REPORT_INTERVAL)


@contextmanager
def without_logs() -> Iterator[None]:
    """Drop what libraries write to standard error, from Python or from native code."""
    before = os.dup(2)
    os.dup2(_discarder(), 2)
    try:
        with redirect_stderr(io.StringIO()):
            yield
    finally:
        os.dup2(before, 2)
        os.close(before)


@cache
def _discarder() -> int:
    """A descriptor that discards what it is given. An AppContainer may not open the null device."""
    source, sink = os.pipe()

    def drain() -> None:
        with suppress(OSError):
            while os.read(source, 2**16):
                pass

    threading.Thread(target=drain, daemon=True).start()
    return sink


def _point_output_at(descriptor: int) -> None:
    for standard in (1, 2):
        os.dup2(descriptor, standard)
    if descriptor > 2:
        os.close(descriptor)
