"""Downloading and removing the small models that each add one ability."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from agent_core.models.addons import ADDONS
from desktop.bridge import Bridge
from desktop.formats import file_size
from desktop.widgets import Status, button, column, label
from desktop.wrapping import SideBySide

if TYPE_CHECKING:
    from concurrent.futures import Future


class AddonRow(QWidget):
    def __init__(self, bridge: Bridge, name: str) -> None:
        super().__init__()
        self._bridge, self._name = bridge, name
        self._download: Future[None] | None = None
        self.is_installed = False
        self.action = button("", self._act)
        self.status = Status()
        addon = ADDONS[name]
        words = column(
            label(addon.title, wrap=True), label(addon.purpose, "small", wrap=True), spacing=2
        )
        self.setLayout(column(SideBySide(words, self.action), self.status))
        self._refresh()

    def _act(self) -> None:
        name = self._name
        if self._download:
            self._download.cancel()
            self._refresh()
        elif self.is_installed:
            self._bridge.call(lambda runtime: runtime.addons.remove(name), self, self._refresh)
        else:
            progress = self._bridge.relay(self, self.status.progress)
            self.action.setText(self.tr("Stop"))
            self._download = self._bridge.call(
                lambda runtime: runtime.addons.install(name, progress),
                self,
                self._refresh,
                self._failed,
            )

    def _failed(self, error: Exception) -> None:
        self._refresh()
        self.status.failed(error)

    def _refresh(self, _: None = None) -> None:
        name, self._download = self._name, None
        self.status.say("")
        self._bridge.call(lambda runtime: runtime.addons.is_installed(name), self, self._show)

    def _show(self, is_installed: bool) -> None:
        self.is_installed = is_installed
        download = self.tr("Download ({0})").format(file_size(ADDONS[self._name].size))
        self.action.setText(self.tr("Remove") if is_installed else download)
