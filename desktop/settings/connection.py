"""Testing a model from the window, and saving a key on the way."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from agent_core.config.models import ModelSpec
from agent_core.errors import DeskhandError
from desktop.bridge import Bridge
from desktop.widgets import STRETCH, Status, button, column, label, row

if TYPE_CHECKING:
    from agent_core.models.listing import Listing
    from agent_core.models.probe import Probe
    from agent_core.runtime import Runtime


class ConnectionTest(QWidget):
    """Shows a test's progress and outcome. A download can be stopped, and later carries on."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._running: Future[None] | None = None
        self.status = Status()
        self.notice = label(role="small", wrap=True)
        self._cancel = button(self.tr("Stop"), self.cancel, "quiet")
        self.setLayout(column(self.notice, self.status, row(self._cancel, STRETCH), spacing=4))
        self.cancel()

    def start(
        self,
        spec: ModelSpec | None,
        on_success: Callable[["Probe"], object] | None = None,
        key: tuple[str, str] | None = None,
        on_failure: Callable[[DeskhandError], object] | None = None,
    ) -> None:
        """Save `key`, a name and a value, and then test `spec`. Either may be None."""
        progress = self._bridge.relay(self, self.status.progress)
        notify = self._bridge.relay(self, self._notify)

        async def test(runtime: "Runtime") -> "Probe | None":
            return await runtime.check_model(spec, progress, notify) if spec else None

        def succeeded(found: "Probe | None") -> None:
            self.status.say(found.summary if found else self.tr("The key is saved."), "success")
            if found and on_success:
                on_success(found)

        self._run(key, test, succeeded, on_failure)

    def list_models(
        self,
        server: ModelSpec,
        on_listed: Callable[["Listing"], object],
        key: tuple[str, str] | None = None,
    ) -> None:
        def listed(listing: "Listing") -> None:
            if count := len(listing.models):
                self.status.say(self.tr("Models found: {0}.").format(count), "success")
                on_listed(listing)
            else:
                self.status.say(self.tr("The server has no model yet. Download one there first."))

        self._run(key, lambda runtime: runtime.list_models(server), listed)

    def _run(
        self,
        key: tuple[str, str] | None,
        work: Callable[["Runtime"], Awaitable[object]],
        on_success: Callable[[Any], object],
        on_failure: Callable[[DeskhandError], object] | None = None,
    ) -> None:
        self.cancel()
        notify = self._bridge.relay(self, self._notify)
        kept_for_now = self.tr("{0} The key is kept only until you quit.")

        async def run(runtime: "Runtime") -> object:
            if key:
                try:
                    await asyncio.to_thread(runtime.keys.save, *key)
                except DeskhandError as error:
                    if error.code != "no_keyring":
                        raise
                    runtime.keys.hold(*key)
                    notify(kept_for_now.format(error))
            return await work(runtime)

        def succeeded(result: object) -> None:
            if self._running is running:
                self._end()
                on_success(result)

        def failed(error: DeskhandError) -> None:
            if self._running is running:
                self.fail(error)
                if on_failure:
                    on_failure(error)

        self.show()
        self._cancel.show()
        self.status.progress(self.tr("Connecting…"))
        self._running = running = self._bridge.call(run, self, succeeded, failed)

    def fail(self, error: Exception) -> None:
        self._end()
        self.show()
        self.status.failed(error)

    def cancel(self) -> None:
        if self._running:
            self._running.cancel()
        self._running = None  # an outcome that is on its way is no longer wanted
        self.notice.clear()
        self.notice.hide()
        self.hide()

    def _end(self) -> None:
        self._cancel.hide()
        self._bridge.refresh_settings()

    def _notify(self, text: str) -> None:
        self.notice.setText(f"{self.notice.text()} {text}".strip())
        self.notice.show()
