"""One running helper process and its pipes.

The pipes are served by threads, so a helper belongs to no event loop and behaves the same on
every system.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from agent_core.workers.child import WORKER_FLAG

LONGEST_MESSAGE = 256 * 2**20
STDERR_TAIL = 2000

Popen = subprocess.Popen[bytes]
Deliver = Callable[[dict[str, Any]], None]


def worker_command(module: str) -> list[str]:
    """A frozen app has no `python`, so there a helper is the app itself, run again."""
    if getattr(sys, "frozen", False):
        return [sys.executable, WORKER_FLAG, module]
    # -P: nothing is imported from the current folder.
    return [sys.executable, "-P", "-m", "agent_core.workers", module]


def spawn(command: Sequence[str], env: Mapping[str, str] | None = None, **options: Any) -> Popen:
    """Start `command` with pipes, in a group of its own so that its whole tree can be ended."""
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options["start_new_session"] = True
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, **options)


class HelperProcess:
    def __init__(self, popen: Popen, longest_message: int = LONGEST_MESSAGE) -> None:
        self.pid = popen.pid
        self.alive = True
        self._popen = popen
        self._longest_message = longest_message
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._waiting: dict[int, Deliver] = {}
        self._lock = threading.Lock()
        self._stderr = b""
        self._exit_message: dict[str, Any] | None = None
        self._stderr_reader = _in_thread(self._keep_stderr, popen.stderr)
        _in_thread(self._write, popen.stdin)
        _in_thread(self._read, popen.stdout)

    def expect(self, call: int, deliver: Deliver) -> None:
        """Have each message about `call` delivered, or an error if the process ends first."""
        with self._lock:
            if self._exit_message:
                deliver(self._exit_message)
            self._waiting[call] = deliver

    def forget(self, call: int) -> None:
        with self._lock:
            del self._waiting[call]

    def send(self, **message: Any) -> None:
        self._outbox.put(json.dumps(message).encode() + b"\n")

    def kill(self) -> None:
        """End the process and all that it started."""
        with self._lock:
            if not self.alive:
                return
            self.alive = False
        if sys.platform == "win32":
            _kill_tree(self.pid)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self._outbox.put(None)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (line := self._outbox.get()) is not None:
                pipe.write(line)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        # Anything but the protocol means that the helper can no longer be trusted.
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError), pipe:
            while line := pipe.readline(self._longest_message):
                message = json.loads(line)
                with self._lock:
                    if deliver := self._waiting.get(message["id"]):
                        deliver(message)
        self.kill()
        exit_code = self._popen.wait()
        self._stderr_reader.join(timeout=1)
        stderr = self._stderr.decode(errors="replace").strip()
        cause = stderr.splitlines()[-1] if stderr else f"exit code {exit_code}"
        error = {
            "message": f"A helper process stopped unexpectedly ({cause}).",
            "code": "helper_died",
            "exit_code": exit_code,
            "stderr": stderr,
        }
        with self._lock:
            self._exit_message = {"error": error}
            for deliver in self._waiting.values():
                deliver(self._exit_message)

    def _keep_stderr(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while chunk := os.read(pipe.fileno(), 65536):
                self._stderr = (self._stderr + chunk)[-STDERR_TAIL:]


def _kill_tree(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        for process in (leader, *leader.children(recursive=True)):
            with suppress(psutil.Error):
                process.kill()


def _in_thread(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=work, args=(pipe,), daemon=True)
    thread.start()
    return thread
