"""Collecting what is printed, by Python, by native code and by child processes alike."""

import codecs
import contextvars
import os
import sys
import threading
import time
from contextlib import suppress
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
        self._afterword = ""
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
        _point_output_at(os.open(os.devnull, os.O_WRONLY))
        self._reader.join(DRAIN_SECONDS)
        self._over.set()
        self._changed.set()
        if self._afterword and str(self._kept)[-1:] not in ("", "\n"):
            self._kept.add("\n")
        self._kept.add(self._afterword)

    def add(self, text: str) -> None:
        """Put `text` last, whatever the code has done to its streams."""
        self._afterword += text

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


def _point_output_at(descriptor: int) -> None:
    for standard in (1, 2):
        os.dup2(descriptor, standard)
    if descriptor > 2:
        os.close(descriptor)
