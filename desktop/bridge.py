"""The only link between the window's thread and the core's."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from agent_core.errors import DeskhandError, explain

if TYPE_CHECKING:
    from agent_core.config.settings import Settings
    from agent_core.runtime import Runtime
    from agent_core.workers.worker import Worker

SHUTDOWN_SECONDS = 5


class Bridge(QObject):
    """Work goes in as functions of the runtime; results and events come back in order."""

    happened = Signal(object)
    """An `Event`, once it is stored."""
    happened_in_child = Signal(object)
    settings_changed = Signal(object)
    failed = Signal(object)
    """A `DeskhandError` that nobody else asked to hear of."""

    _arrived = Signal(object)

    def __init__(self, litellm: "Worker | None" = None) -> None:
        super().__init__()
        self._litellm = litellm
        self._runtime: Runtime | None = None
        self._opening = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="core", daemon=True)
        self._arrived.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        """Calls made before this wait for it, so the window can be drawn first."""
        self._thread.start()

    def call(
        self,
        work: Callable[["Runtime"], object],
        owner: QObject,
        on_done: Callable[[Any], object] | None = None,
        on_error: Callable[[DeskhandError], object] | None = None,
    ) -> Future[None]:
        """Run, or await, `work` in the core's thread. It may touch widgets only by `relay`.

        The callbacks run in the window's thread, unless `owner` is gone by then.
        """

        async def run() -> None:
            try:
                result: Any = work(await self._open())
                result = await result if inspect.isawaitable(result) else result
            except Exception as error:
                if not isinstance(error, DeskhandError):
                    logging.getLogger(__name__).exception("A call to the core failed")
                known = error if isinstance(error, DeskhandError) else DeskhandError(explain(error))
                self.relay(owner, on_error or self.failed.emit)(known)
            else:
                if on_done:
                    self.relay(owner, on_done)(result)

        return asyncio.run_coroutine_threadsafe(run(), self._loop)

    def after_pending(self, owner: QObject, act: Callable[[], object]) -> None:
        """Run `act` after the callbacks of the calls so far, except those that await something."""
        self.call(lambda _: None, owner, lambda _: act(), lambda _: None)

    def relay(self, owner: QObject, callback: Callable[..., object]) -> Callable[..., None]:
        """`callback` in a form that the core may call."""

        def relayed(*values: object, **named: object) -> None:
            self._arrived.emit((owner, partial(callback, *values, **named)))

        return relayed

    def refresh_settings(self) -> None:
        self.call(lambda runtime: runtime.settings.load(), self, self.settings_changed.emit)

    def change_settings(self, change: Callable[["Settings"], dict[str, object]]) -> None:
        self.call(lambda runtime: runtime.settings.update(change), self, self.settings_changed.emit)

    def redact(self, text: str) -> str:
        """Safe in any thread."""
        return self._runtime.keys.redact(text) if self._runtime else text

    def close(self) -> None:
        """Stop the runs, let them log their ends, and end the helpers."""
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop)
            self._thread.join(SHUTDOWN_SECONDS)
        if not self._thread.is_alive():
            self._loop.close()

    async def _open(self) -> "Runtime":
        """On first use, and again after a failure, so that a mended profile needs no restart."""
        async with self._opening:
            if self._runtime is None:
                from agent_core.runtime import Runtime

                tell = self.relay(
                    self, lambda text: self.failed.emit(DeskhandError(text, "notice"))
                )
                self._runtime = await Runtime(litellm=self._litellm, on_notice=tell).__aenter__()
                self._runtime.subscribe(self.relay(self, self.happened.emit))
                in_child = self.relay(self, self.happened_in_child.emit)
                self._runtime.subscribe(in_child, children=True)
        return self._runtime

    async def _shut_down(self) -> None:
        try:
            if self._runtime:
                self._runtime.interrupt()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            if self._runtime:
                await self._runtime.__aexit__()
        finally:
            self._loop.stop()

    def _run(self, delivery: tuple[QObject, Callable[[], object]]) -> None:
        owner, callback = delivery
        if isValid(owner) and not self._loop.is_closed():
            callback()
