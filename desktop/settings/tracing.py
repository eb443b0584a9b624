"""Sending spans to an OpenTelemetry collector."""

from pydantic import ValidationError
from PySide6.QtWidgets import QLineEdit

from agent_core.config.network import TelemetrySettings
from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.settings.page import Page, cause_of, form, section
from desktop.widgets import STRETCH, Status, button, row


class TracingPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr("Every chat has a trace, which stays on this computer.")
        super().__init__(bridge, self.tr("Tracing"), about)
        self.endpoint = QLineEdit(placeholderText=self.tr("Off. For example, http://host:4318"))
        self.endpoint.editingFinished.connect(self._save)
        self.status = Status()
        sent = self.tr(
            "With an address here, each run is also sent to that collector: the names of models "
            "and tools, times, tokens and cost. No question, answer or file content is sent, and "
            "nothing at all from a chat that is incognito or kept on this computer."
        )
        test = row(button(self.tr("Test the collector"), self._test), STRETCH)
        fields = form((self.tr("Collector"), self.endpoint))
        self.body.addWidget(section(self.tr("OpenTelemetry"), sent, fields, test, self.status))

    def show_settings(self, settings: Settings) -> None:
        if not self.endpoint.hasFocus():
            self.endpoint.setText(settings.telemetry.endpoint or "")

    def _save(self) -> TelemetrySettings | None:
        try:
            chosen = TelemetrySettings(endpoint=self.endpoint.text())
        except ValidationError as error:
            self.status.say(self.tr("Not saved: {0}.").format(cause_of(error)), "danger")
            return None
        self.status.say("")
        self.bridge.change_settings(lambda _: {"telemetry": chosen})
        return chosen

    def _test(self) -> None:
        if not (chosen := self._save()):
            return
        if not (collector := chosen.endpoint):
            self.status.say(self.tr("Type the collector's address first."))
            return

        worked = self.tr("The collector answered.")
        self.status.say(self.tr("Testing…"))
        self.bridge.call(
            lambda runtime: runtime.check_collector(collector),
            self,
            lambda _: self.status.say(worked, "success"),
            self.status.failed,
        )
