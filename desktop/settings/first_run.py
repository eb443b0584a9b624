"""Three ways to a first answer: a key, a running Ollama, or the embedded model."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QWidget

from agent_core.config.models import HOSTED_PROVIDERS, ModelSpec, Tiers
from agent_core.errors import DeskhandError
from agent_core.models.embedded.catalog import CATALOG, DEFAULT
from desktop.bridge import Bridge
from desktop.settings.connection import ConnectionTest
from desktop.widgets import STRETCH, Glyph, Part, button, column, frame, label, named, row

if TYPE_CHECKING:
    from agent_core.models.probe import Probe


class FirstRun(QWidget):
    def __init__(self, bridge: Bridge, open_settings: Callable[[str], object]) -> None:
        super().__init__()
        self._bridge = bridge
        self.key_test, self.ollama_test, self.local_test = (
            ConnectionTest(bridge) for _ in range(3)
        )
        self.provider = named(QComboBox(), self.tr("Provider"))
        for name, provider in HOSTED_PROVIDERS.items():
            self.provider.addItem(provider.label, name)
        self.key = QLineEdit(
            echoMode=QLineEdit.EchoMode.Password, placeholderText=self.tr("Paste your key")
        )
        self.key.setAccessibleName(self.tr("API key"))
        self.key.returnPressed.connect(self._use_key)
        self.ollama_models = named(QComboBox(), self.tr("Ollama model"))
        self.ollama_models.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.ollama_models.hide()
        self.ollama = button(self.tr("Find Ollama"), self._use_ollama)
        self.download = button(self.tr("Download"), self._use_embedded)
        other = button(
            self.tr("Another server or model file…"), lambda: open_settings("models"), "quiet"
        )
        self.setLayout(
            column(
                _option(
                    "key",
                    self.tr("Use an API key"),
                    self.tr("The best answers. Your questions and files go to that provider."),
                    below=row(
                        self.provider,
                        self.key,
                        button(self.tr("Connect"), self._use_key, "primary"),
                    ),
                    test=self.key_test,
                ),
                _option(
                    "server",
                    self.tr("Use Ollama"),
                    self.tr("If it is running on this computer already."),
                    self.ollama_models,
                    self.ollama,
                    test=self.ollama_test,
                ),
                _option(
                    "chip",
                    self.tr("Use the built-in model"),
                    self.tr("No key, and nothing leaves this computer. {0}").format(
                        CATALOG[DEFAULT].size_warning
                    ),
                    self.download,
                    test=self.local_test,
                ),
                row(STRETCH, other, STRETCH),
            )
        )

    def _use_key(self) -> None:
        name = self.provider.currentData()
        suggested = HOSTED_PROVIDERS[name].suggested
        specs = {tier: ModelSpec(model=f"{name}/{model}") for tier, model in suggested.items()}
        # With nothing typed, a key in the environment may still serve.
        key = (name, self.key.text()) if self.key.text().strip() else None
        self.key_test.start(specs["strong"], lambda _: self._save(Tiers(**specs)), key)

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
            advice = self.tr("Ollama is running, but has no model. Fetch one with `ollama pull`.")
            self.ollama_test.fail(DeskhandError(advice))
            return
        self.ollama_test.cancel()
        self.ollama_models.addItems(models)
        self.ollama_models.show()
        self.ollama.setText(self.tr("Use"))

    def _use_embedded(self) -> None:
        self._adopt(ModelSpec(model=DEFAULT), self.local_test)

    def _adopt(self, spec: ModelSpec, test: ConnectionTest) -> None:
        def save(found: "Probe") -> None:
            self._save(Tiers(strong=found.applied_to(spec)))

        test.start(spec, save)

    def _save(self, tiers: Tiers) -> None:
        self.key.clear()
        # What the test had to say, such as that the model is weak, outlives this page.
        for test in (self.key_test, self.ollama_test, self.local_test):
            if test.notice.text():
                self._bridge.failed.emit(DeskhandError(test.notice.text(), "notice"))
        self._bridge.change_settings(lambda _: {"tiers": tiers})


def _option(
    icon_name: str, title: str, about: str, *beside: Part, below: Part = None, test: ConnectionTest
) -> QFrame:
    top = row(*beside, spacing=12)
    top.insertLayout(
        0, column(label(title, "strong"), label(about, "small", wrap=True), spacing=2), 1
    )
    layout = row(spacing=12, margins=16)
    layout.addWidget(Glyph(icon_name, "accent", 22), alignment=Qt.AlignmentFlag.AlignTop)
    layout.addLayout(column(top, *([below] if below else []), test, spacing=10))
    return frame(layout, "card")
