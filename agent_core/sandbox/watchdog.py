"""Holding a whole tree of processes to its limits, from outside.

The system's own limits bind each process and each file apart, and differ between systems.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agent_core.sandbox.cell import MEGABYTE, Cell

BUSY_INTERVAL = 0.2
POLLS_SKIPPED_WHEN_IDLE = 10
IDLE_CPU_SECONDS = 5.0
IDLE_SECONDS = 3600.0
MOST_FILES = 50_000
# An empty file takes room too.
SMALLEST_FILE = 512


class Watchdog:
    """A thread that calls `on_breach` with the reason, at most once."""

    def __init__(self, pid: int, cell: Cell, on_breach: Callable[[str], None]) -> None:
        self.idle_since: float | None = time.monotonic()
        """None during a call."""
        self._pid = pid
        self._cell = cell
        self._on_breach = on_breach
        self._ended = threading.Event()
        self._cpu_at_rest: tuple[float, float] | None = None
        self._members: set[Any] = set()
        threading.Thread(target=self._run, daemon=True).start()

    @contextmanager
    def busy(self) -> Iterator[None]:
        self.idle_since = None
        try:
            yield
        finally:
            self.idle_since = time.monotonic()

    def kill_all(self, *, leader_alive: bool) -> None:
        """Also those that left the helper's group, which a signal to the group would miss."""
        import psutil

        self._ended.set()
        # A dead leader's id may be another program's by now. Known members are checked for that.
        for process in self._tree() if leader_alive else self._members:
            with suppress(psutil.Error):
                process.kill()

    def _run(self) -> None:
        polls = 0
        while not self._ended.wait(BUSY_INTERVAL):
            polls += 1
            due = self.idle_since is None or polls % POLLS_SKIPPED_WHEN_IDLE == 0
            if due and (reason := self._breach()):
                self._on_breach(reason)
                return

    def _breach(self) -> str | None:
        import psutil

        limits, tree = self._cell.limits, self._tree()
        if not tree:
            return None if self.idle_since is None else "ended"
        if len(tree) > limits.processes:
            return f"started more than {limits.processes} processes"
        memory, cpu = 0, 0.0
        for process in tree:
            with suppress(psutil.Error):
                memory += process.memory_info().rss
                cpu += sum(process.cpu_times()[:4])
        if memory > limits.memory_mb * MEGABYTE:
            return f"used more than {limits.memory_mb:,} MB of memory"
        if self._fills_disk(tree):
            return f"wrote more than {limits.disk_mb:,} MB or {MOST_FILES:,} files"
        return self._breach_at_rest(cpu)

    def _breach_at_rest(self, cpu: float) -> str | None:
        if (since := self.idle_since) is None:
            return None
        if self._cpu_at_rest is None or self._cpu_at_rest[0] != since:
            self._cpu_at_rest = since, cpu
        if cpu - self._cpu_at_rest[1] > IDLE_CPU_SECONDS:
            return "kept working between calls"
        return "was not used for an hour" if time.monotonic() - since > IDLE_SECONDS else None

    def _tree(self) -> set[Any]:
        import psutil

        tree = {process for process in self._members if process.is_running()}
        with suppress(psutil.Error):
            leader = psutil.Process(self._pid)
            if leader in tree or not self._members:
                tree |= {leader, *leader.children(recursive=True)}
        if tree and sys.platform != "win32":
            for pid in psutil.pids():  # orphans have no parent to be found by
                with suppress(OSError, psutil.Error):
                    if os.getsid(pid) == self._pid:
                        tree.add(psutil.Process(pid))
        self._members = tree or self._members
        return tree

    def _fills_disk(self, tree: set[Any]) -> bool:
        room = self._cell.limits.disk_mb * MEGABYTE
        for count, size in enumerate(self._sizes(tree)):
            room -= max(size, SMALLEST_FILE)
            if room < 0 or count > MOST_FILES:
                return True
        return False

    def _sizes(self, tree: set[Any]) -> Iterator[int]:
        for folder, folders, files in os.walk(self._cell.writable):
            for name in (*folders, *files):
                with suppress(OSError):
                    yield Path(folder, name).lstat().st_size
        # Temporary files have no name, and show only among a process's open files.
        unnamed = {}
        for process in tree if sys.platform == "linux" else ():
            with suppress(OSError):
                for opened in Path(f"/proc/{process.pid}/fd").iterdir():
                    if not (status := opened.stat()).st_nlink:
                        unnamed[status.st_ino] = status.st_size
        yield from unnamed.values()
