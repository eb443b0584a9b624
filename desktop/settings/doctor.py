"""`deskhand doctor`, as a page."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from agent_core import __version__
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from desktop.bridge import Bridge
from desktop.chat.cards import Card
from desktop.formats import plain
from desktop.settings.page import Page
from desktop.widgets import Status, button, clear, column, label
from desktop.wrapping import flow

if TYPE_CHECKING:
    from agent_core.doctor.examination import Finding


class DoctorPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "Deskhand {0} can try each of its parts on samples of its own. It takes about a "
            "minute, and nothing leaves this computer."
        )
        super().__init__(bridge, self.tr("Check-up"), about.format(__version__))
        self.titles = {
            "storage": self.tr("Chats and settings"),
            "keyring": self.tr("Keyring"),
            "window": self.tr("Window and sound"),
            "readers": self.tr("Reading files"),
            "ocr": self.tr("Scans and photos"),
            "speech": self.tr("Speech"),
            "sandbox": self.tr("Python"),
            "web": self.tr("Web"),
            "mcp": self.tr("MCP"),
            "engine": self.tr("Running models"),
            "model": self.tr("Your models"),
        }
        self.findings: list[Finding] = []
        self._start = button(self.tr("Check everything"), self._examine, "primary")
        self._copy = button(self.tr("Copy the results"), self._copy_results)
        self._copy.setEnabled(False)
        self._status = Status()
        self._problems, self._passes = column(), column()
        self.body.addLayout(flow(self._start, self._copy))
        self.body.addLayout(column(self._status, self._problems, self._passes))

    def _examine(self) -> None:
        self.findings = []
        clear(self._problems)
        clear(self._passes)
        self._start.setEnabled(False)
        self._status.progress(self.tr("Checking…"), 0)
        show = self.bridge.relay(self, self._show)

        async def work(_: object) -> None:
            from agent_core.doctor.examination import examine

            async for finding in examine(Profile.current()):
                show(finding)

        self.bridge.call(work, self, lambda _: self._finish(), self._failed)

    def _show(self, finding: "Finding") -> None:
        self.findings.append(finding)
        self._copy.setEnabled(True)
        self._status.progress(self.tr("Checking…"), len(self.findings) / len(self.titles))
        title = self.titles[finding.name]
        card = Card("card", title, icon_name="check") if finding.ok else Card("danger", title)
        card.body.setSpacing(2)
        card.body.addWidget(label(plain(finding.detail), "small", wrap=True))
        (self._passes if finding.ok else self._problems).addWidget(card)

    def _finish(self) -> None:
        self._start.setEnabled(True)
        if failed := sum(not finding.ok for finding in self.findings):
            text = self.tr("Checks that failed: {0} of {1}.").format(failed, len(self.findings))
            self._status.say(text, "danger")
        else:
            self._status.say(self.tr("Everything works."), "success")

    def _failed(self, error: DeskhandError) -> None:
        self._start.setEnabled(True)
        self._status.failed(error)

    def _copy_results(self) -> None:
        lines = (f"{'ok' if ok else 'FAILED'} {name}: {text}" for name, ok, text in self.findings)
        QApplication.clipboard().setText("\n".join([f"Deskhand {__version__}", *lines]))
