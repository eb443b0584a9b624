"""Where the model's Python runs, and whether that really isolates it."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QSpinBox

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.chat.cards import Card
from desktop.settings.page import Page, form, on_edit, section, show_number
from desktop.widgets import STRETCH, Status, button, clear, column, row

if TYPE_CHECKING:
    from agent_core.runtime import Health


class PythonPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "Deskhand computes with Python. In a sandbox, the code sees only the chat's files, and "
            "has no network."
        )
        super().__init__(bridge, self.tr("Python"), about)
        self._tests = 0
        self.backend = QComboBox()
        backends = {
            "auto": self.tr("Automatic: the first that passes the self-test"),
            "native": self.tr("This system's own sandbox"),
            "docker": self.tr("Docker"),
            "process": self.tr("A plain process: not isolation"),
        }
        for name, text in backends.items():
            self.backend.addItem(text, name)
        self.backend.activated.connect(self._choose)
        self.status = Status()
        self._verdict = column()
        self.memory = QSpinBox(minimum=256, maximum=2**20, suffix=" MB")
        self.disk = QSpinBox(minimum=1, maximum=2**20, suffix=" MB")
        on_edit(self.memory, lambda size: self._save(memory_mb=size))
        on_edit(self.disk, lambda size: self._save(disk_mb=size))
        again = row(button(self.tr("Run the self-test"), self._test), STRETCH)
        choice = form((self.tr("Run in"), self.backend))
        limits = form((self.tr("Memory"), self.memory), (self.tr("Disk"), self.disk))
        self.body.addWidget(
            section(self.tr("Sandbox"), "", choice, self._verdict, self.status, again)
        )
        about = self.tr("A change here restarts Python, so its variables are lost.")
        self.body.addWidget(section(self.tr("Limits for each chat"), about, limits))

    def show_settings(self, settings: Settings) -> None:
        self.backend.setCurrentIndex(self.backend.findData(settings.sandbox.backend))
        show_number(self.memory, settings.sandbox.memory_mb)
        show_number(self.disk, settings.sandbox.disk_mb)

    def refresh(self) -> None:
        if not self._tests:
            self._test()

    def _choose(self) -> None:
        self._save(backend=self.backend.currentData())
        self._test()

    def _save(self, **fields: object) -> None:
        self.bridge.change_settings(
            lambda now: {"sandbox": {**now.sandbox.model_dump(exclude_unset=True), **fields}}
        )

    def _test(self) -> None:
        self._tests += 1
        test = self._tests
        clear(self._verdict)
        self.status.say(self.tr("Testing…"))
        self.bridge.call(
            lambda runtime: runtime.check_sandbox(),
            self,
            lambda health: self._show(health) if test == self._tests else None,
            self.status.failed,
        )

    def _show(self, health: "Health") -> None:
        if health.isolated:
            self.status.say(health.detail, "success")
        else:
            self.status.say("")
            self._verdict.addWidget(Card("warning" if health.backend else "danger", health.detail))
