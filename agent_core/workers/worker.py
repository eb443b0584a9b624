"""The caller's side: await a function in a helper process."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from contextvars import ContextVar
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.workers.process import LONGEST_MESSAGE, HelperProcess, Popen, spawn, worker_command

OnProgress = Callable[..., None]
"""Called with the keyword arguments that the helper gave to `report`."""

Launch = Callable[[list[str]], Popen]

request_listener: ContextVar[Callable[..., object] | None] = ContextVar("requests", default=None)
"""Hears each `report_request` from the helpers that this task calls, however deep the call."""


def ignore(*arguments: object, **progress: object) -> None:
    """For progress and notices that nobody is to see."""


class Worker:
    """Serves the functions of `module` from a process that starts, and restarts, on demand.

    Arguments and results are JSON. Cancelling a call kills the process, since nothing else stops
    native code. A `shared` worker serves many coroutines at once, and cancels only the one.
    """

    def __init__(
        self,
        module: str,
        *,
        shared: bool = False,
        launch: Launch = spawn,
        longest_message: int = LONGEST_MESSAGE,
    ) -> None:
        self._longest_message = longest_message
        self._module = module
        self._shared = shared
        self._launch = launch
        self._process: HelperProcess | None = None
        self._call_ids = itertools.count()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.alive

    def start(self) -> HelperProcess:
        if self._process is None or not self._process.alive:
            popen = self._launch(worker_command(self._module))
            self._process = HelperProcess(popen, self._longest_message)
        return self._process

    async def call(
        self, function: str, /, on_progress: OnProgress | None = None, **arguments: Any
    ) -> Any:
        process, call = self.start(), next(self._call_ids)
        loop = asyncio.get_running_loop()
        inbox: deque[dict[str, Any]] = deque()
        arrived = asyncio.Semaphore(0)

        def deliver(message: dict[str, Any]) -> None:
            inbox.append(message)
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(arrived.release)

        process.expect(call, deliver)
        try:
            process.send(id=call, function=function, arguments=arguments)
            while await arrived.acquire() and "progress" in (message := inbox.popleft()):
                _dispatch_progress(message["progress"], on_progress)
        except BaseException:
            if self._shared:
                process.send(cancel=call)
            else:
                process.kill()
            while inbox:  # a request that has left is recorded, though its call was stopped
                _dispatch_progress(inbox.popleft().get("progress", {}), on_progress=None)
            raise
        finally:
            process.forget(call)
        if "error" in message:
            raise DeskhandError(**message["error"])
        return message["result"]

    def close(self) -> None:
        if self._process:
            self._process.kill()


async def call_once(
    module: str, function: str, /, on_progress: OnProgress | None = None, **arguments: Any
) -> Any:
    """In a process of its own, which ends with the call."""
    with closing(Worker(module)) as worker:
        return await worker.call(function, on_progress, **arguments)


def _dispatch_progress(progress: dict[str, Any], on_progress: OnProgress | None) -> None:
    if request := progress.get("request_sent"):
        if listener := request_listener.get():
            listener(**request)
    elif on_progress:
        on_progress(**progress)


class WorkerPool:
    """Up to `size` workers, each serving one call at a time. They start only when needed."""

    def __init__(self, module: str, size: int, launch: Launch = spawn) -> None:
        self._workers = [Worker(module, launch=launch) for _ in range(size)]
        # Last in, first out: the warm worker is used again.
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        for worker in self._workers:
            self._idle.put_nowait(worker)

    async def call(
        self, function: str, /, on_progress: OnProgress | None = None, **arguments: Any
    ) -> Any:
        worker = await self._idle.get()
        try:
            return await worker.call(function, on_progress, **arguments)
        finally:
            self._idle.put_nowait(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
