"""An empty chat: an invitation, or on first launch the choice of a model."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.chat.samples import samples
from desktop.chat.transcript import reading_column
from desktop.widgets import STRETCH, Glyph, button, column, frame, label, row, set_tip


class Welcome(QScrollArea):
    sample_chosen = Signal(object)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(widgetResizable=True)
        self._bridge = bridge
        self.setup: QWidget | None = None
        title = label(self.tr("Drop in any file, and ask"), "display", wrap=True)
        self._subtitle = label(role="muted", wrap=True)
        for text in (title, self._subtitle):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        offers = column(label(self.tr("Or try it on sample files:"), "small"))
        for sample in samples():
            offer = button(
                sample.title, partial(self.sample_chosen.emit, sample), "offer", sample.icon
            )
            set_tip(offer, sample.question)
            offers.addWidget(offer)
        self.samples = frame(row(STRETCH, offers, STRETCH))
        self._body = column(self.samples, margins=(0, 16, 0, 0))
        logo = row(STRETCH, Glyph("app", size=48), STRETCH, margins=(0, 0, 0, 8))
        content = frame(column(STRETCH, logo, title, self._subtitle, self._body, STRETCH))
        self.setWidget(frame(reading_column(content, (24, 0, 24, 16))))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._show_ready(True)
        bridge.settings_changed.connect(self._settings_changed)

    def _settings_changed(self, settings: Settings) -> None:
        if not settings.tiers.any and self.setup is None:
            from desktop.settings.first_run import FirstRun

            self.setup = FirstRun(self._bridge)
            self._body.addWidget(self.setup)
        self._show_ready(settings.tiers.any)

    def _show_ready(self, ready: bool) -> None:
        invitation = self.tr(
            "Spreadsheets, PDFs, recordings or whole folders. Each answer shows its work."
        )
        self._subtitle.setText(
            invitation if ready else self.tr("First, choose a model to answer with.")
        )
        self.samples.setVisible(ready)
        if self.setup:
            self.setup.setVisible(not ready)
