"""Three ways to a first answer: a provider, a running Ollama, or the embedded model."""

from typing import TYPE_CHECKING

import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from agent_core.config.models import HOSTED_PROVIDERS, ModelSpec, Tiers
from agent_core.errors import DeskhandError
from agent_core.models.embedded.catalog import CATALOG, suggested
from desktop.bridge import Bridge
from desktop.settings.connection import ConnectionTest
from desktop.settings.model_form import ModelForm
from desktop.widgets import Glyph, button, column, frame, label, named, row, set_role
from desktop.wrapping import SideBySide

if TYPE_CHECKING:
    from agent_core.models.probe import Probe


class FirstRun(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._built_in = suggested(psutil.virtual_memory().total)
        self.ollama_test, self.local_test = ConnectionTest(bridge), ConnectionTest(bridge)
        self.form = ModelForm(bridge)
        self.form.test_button.setText(self.tr("Connect"))
        set_role(self.form.test_button, "primary")
        self.form.key.returnPressed.connect(
            self.form.test_button.click, Qt.ConnectionType.QueuedConnection
        )
        self.form.passed.connect(self._use_provider)
        self.ollama_models = named(QComboBox(), self.tr("Ollama model"))
        self.ollama_models.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.ollama_models.hide()
        self.ollama = button(self.tr("Find Ollama"), self._use_ollama)
        self.download = button(self.tr("Download"), self._use_embedded)
        self.setLayout(
            column(
                _option(
                    "key",
                    self.tr("Use a provider or a server"),
                    self.tr("The best answers. Your questions and files go there."),
                    below=self.form,
                ),
                _option(
                    "server",
                    self.tr("Use Ollama"),
                    self.tr("If it is running on this computer already."),
                    self.ollama_models,
                    self.ollama,
                    below=self.ollama_test,
                ),
                _option(
                    "chip",
                    self.tr("Use the built-in model"),
                    self.tr("No key, and nothing leaves this computer. {0}").format(
                        CATALOG[self._built_in].size_warning
                    ),
                    self.download,
                    below=self.local_test,
                ),
            )
        )

    def _use_provider(self, spec: ModelSpec) -> None:
        usual = None if spec.api_base else HOSTED_PROVIDERS.get(spec.provider)
        others = usual.suggested if usual else {}
        specs = {tier: ModelSpec(model=f"{spec.provider}/{m}") for tier, m in others.items()}
        self._save(Tiers(**specs | {"strong": spec}))

    def _use_ollama(self) -> None:
        if self.ollama_models.count():
            self._adopt(
                ModelSpec(model=f"ollama/{self.ollama_models.currentText()}"), self.ollama_test
            )
        else:
            self._bridge.call(
                lambda runtime: runtime.ollama_models(),
                self,
                self._offer_ollama,
                self.ollama_test.fail,
            )

    def _offer_ollama(self, models: list[str]) -> None:
        if not models:
            advice = self.tr("Ollama is running, but has no model. Download one there first.")
            self.ollama_test.fail(DeskhandError(advice))
            return
        self.ollama_test.cancel()
        self.ollama_models.addItems(models)
        self.ollama_models.show()
        self.ollama.setText(self.tr("Use"))

    def _use_embedded(self) -> None:
        self._adopt(ModelSpec(model=self._built_in), self.local_test)

    def _adopt(self, spec: ModelSpec, test: ConnectionTest) -> None:
        def save(found: "Probe") -> None:
            self._save(Tiers(strong=found.applied_to(spec)))

        test.start(spec, save)

    def _save(self, tiers: Tiers) -> None:
        # What the test had to say, such as that the model is weak, outlives this page.
        for test in (self.form.test, self.ollama_test, self.local_test):
            if test.notice.text():
                self._bridge.failed.emit(DeskhandError(test.notice.text(), "notice"))
        self._bridge.change_settings(lambda _: {"tiers": tiers})


def _option(icon_name: str, title: str, about: str, *beside: QWidget, below: QWidget) -> QFrame:
    words = column(label(title, "strong", wrap=True), label(about, "small", wrap=True), spacing=2)
    layout = row(spacing=12, margins=16)
    layout.addWidget(Glyph(icon_name, "accent", 22), alignment=Qt.AlignmentFlag.AlignTop)
    layout.addLayout(column(SideBySide(words, *beside), below, spacing=10))
    return frame(layout, "card")
