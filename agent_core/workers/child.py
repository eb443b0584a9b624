"""The helper's side: answer calls to one module's functions, as JSON lines on standard streams.

Only the lightest parts of the standard library are imported, because start-up time is paid for
every helper.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from agent_core.errors import DeskhandError, explain

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import Future

WORKER_FLAG = "--worker"

_reporter: ContextVar[Callable[[dict[str, Any]], None] | None] = ContextVar("report", default=None)


def report(**progress: Any) -> None:
    """Send progress to the caller of the function being served. Elsewhere it does nothing."""
    if reporter := _reporter.get():
        reporter(progress)


def report_request(**request: Any) -> None:
    """Say that something is about to leave this computer, in the fields of `RequestSent`."""
    report(request_sent=request)


def serve(module_name: str, *launch_arguments: str) -> None:
    """Run until the parent closes our input or dies.

    Arguments that a launcher added go to the module's `before_serving`, while there is one thread.
    """
    if not module_name.startswith(("agent_core.", "desktop.")):
        raise SystemExit(f"{module_name} is not one of Deskhand's helpers.")
    if launch_arguments:
        import_module(module_name).before_serving(*launch_arguments)
    _Server().run(module_name)


class _Server:
    """Plain functions run in turn on the main thread; coroutines run side by side on a loop."""

    def __init__(self) -> None:
        # Libraries print and prompt, so the protocol moves off the standard descriptors.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        empty, unused = os.pipe()  # not the null device, which an AppContainer may not open
        os.dup2(empty, 0)
        os.close(empty)
        os.close(unused)
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._loop: AbstractEventLoop | None = None
        self._running: dict[int, Future[None]] = {}

    def run(self, module_name: str) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        module = import_module(module_name)
        while True:
            request = self._requests.get()
            if "cancel" in request:
                if running := self._running.get(request["cancel"]):
                    running.cancel()
            else:
                self._call(module, request)

    def _listen(self) -> None:
        for line in self._input:
            self._requests.put(json.loads(line))
        # The parent is gone, perhaps killed: take along whatever this helper started.
        if sys.platform != "win32" and os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(0)

    def _call(self, module: object, request: dict[str, Any]) -> None:
        call = request["id"]
        _reporter.set(lambda progress: self._send(id=call, progress=progress))
        try:
            result = getattr(module, request["function"])(**request["arguments"])
            if hasattr(result, "__await__"):
                self._start(call, result)
            else:
                self._send(id=call, result=result)
        except Exception as error:
            self._fail(call, error)

    def _start(self, call: int, coroutine: Any) -> None:
        import asyncio

        async def finish() -> None:
            try:
                self._send(id=call, result=await coroutine)
            except Exception as error:
                self._fail(call, error)

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        running = self._running[call] = asyncio.run_coroutine_threadsafe(finish(), self._loop)
        running.add_done_callback(lambda _: self._running.pop(call))

    def _fail(self, call: int, error: Exception) -> None:
        known = error if isinstance(error, DeskhandError) else DeskhandError(explain(error))
        self._send(id=call, error={"message": str(known), "code": known.code, **known.details})

    def _send(self, **message: Any) -> None:
        line = json.dumps(message).encode() + b"\n"
        with self._writing:
            self._output.write(line)
            self._output.flush()
