"""Which model serves each tier."""

from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import ValidationError
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QSizePolicy, QWidget

from agent_core.config.models import (
    EMBEDDED_PREFIX,
    HOSTED_PROVIDERS,
    ModelSpec,
    Tier,
    ollama_address,
)
from agent_core.config.settings import Settings, describe_invalid
from agent_core.errors import DeskhandError
from agent_core.models.addons import ADDONS
from agent_core.models.embedded.catalog import CATALOG
from desktop.bridge import Bridge
from desktop.settings.addons import AddonRow
from desktop.settings.connection import ConnectionTest
from desktop.settings.page import Page, form, section
from desktop.widgets import button, column, label, named, row

if TYPE_CHECKING:
    from agent_core.models.probe import Probe

NONE, COMPATIBLE, OLLAMA, EMBEDDED, OTHER = "", "compatible", "ollama", "local", "other"


class ModelsPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(
            bridge, self.tr("Models"), self.tr("Each tier can have its own provider and model.")
        )
        self.editors: dict[Tier, TierEditor] = {}
        described: dict[Tier, tuple[str, str]] = {
            "strong": (self.tr("Standard (strong)"), self.tr("Does the work.")),
            "cheap": (self.tr("Fast (cheap)"), self.tr("Writes summaries, titles and memories.")),
            "extra_strong": (
                self.tr("Best (extra_strong)"),
                self.tr("Takes over when a run stalls."),
            ),
        }
        for tier, (title, about) in described.items():
            self.editors[tier] = TierEditor(bridge, tier)
            self.body.addWidget(section(title, about, self.editors[tier]))
        self.addons = {name: AddonRow(bridge, name) for name in ADDONS}
        about = self.tr("Small models that run on this computer, whichever model answers.")
        self.body.addWidget(section(self.tr("Add-ons"), about, *self.addons.values()))

    def show_settings(self, settings: Settings) -> None:
        for tier, editor in self.editors.items():
            editor.show_spec(settings.tiers.get(tier))


class TierEditor(QWidget):
    def __init__(self, bridge: Bridge, tier: Tier) -> None:
        super().__init__()
        self._bridge = bridge
        self._tier = tier
        self._saved: ModelSpec | None = None
        self.provider = QComboBox()
        self.provider.addItem(
            self.tr("Not set") if tier == "strong" else self.tr("Same as Standard"), NONE
        )
        for name, provider in HOSTED_PROVIDERS.items():
            self.provider.addItem(provider.label, name)
        self.provider.addItem("Ollama", OLLAMA)
        self.provider.addItem(self.tr("OpenAI-compatible server"), COMPATIBLE)
        self.provider.addItem(self.tr("Built-in, on this computer"), EMBEDDED)
        self.provider.addItem(self.tr("Other, by litellm id"), OTHER)
        self.model = named(QComboBox(editable=True), self.tr("Model"))
        self.model.setCompleter(None)  # type: ignore[arg-type]
        self.model.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.model.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.address = QLineEdit()
        self.test = ConnectionTest(bridge)
        self.test_button = button(self.tr("Test"), self._test)
        self._browse = button(self.tr("GGUF file…"), self._pick_file)
        self._hint = label(role="small", wrap=True)
        self._model_row = row(self.model, self._browse, self.test_button)
        self._model_row.setStretch(0, 1)
        self._form = form(
            (self.tr("Provider"), self.provider),
            (self.tr("Address"), self.address),
            (self.tr("Model"), self._model_row),
        )
        self.setLayout(column(self._form, self._hint, self.test))
        for box in (self.provider, self.model):
            box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.provider.activated.connect(self._provider_chosen)
        self.model.activated.connect(self._save)
        self.model.currentTextChanged.connect(self._show_hint)
        for field in (self.model.lineEdit(), self.address):
            if field:
                field.editingFinished.connect(self._save)
        self._arrange()

    def show_spec(self, spec: ModelSpec | None) -> None:
        if spec == self._saved:
            return  # leave alone whatever is being typed
        self._saved = spec
        provider, name = _split(spec) if spec else (NONE, "")
        self.provider.setCurrentIndex(self.provider.findData(provider))
        self._arrange()
        self.model.setCurrentText(name)
        self.address.setText(spec.api_base or "" if spec else "")

    def _provider_chosen(self) -> None:
        self.address.clear()
        self.test.cancel()
        self._arrange()
        if self.provider.currentData() == OLLAMA:
            self._bridge.call(
                lambda runtime: runtime.ollama_models(),
                self,
                self._offer,
                self.test.fail,
            )
        self._save()

    def _offer(self, names: list[str]) -> None:
        if self.provider.currentData() == OLLAMA:
            self.model.addItems(names)
            self._save()

    def _arrange(self) -> None:
        provider = self.provider.currentData()
        self._form.setRowVisible(self.address, provider in (OLLAMA, COMPATIBLE, OTHER))
        self._form.setRowVisible(self._model_row, provider != NONE)
        self._browse.setVisible(provider == EMBEDDED)
        examples = {OLLAMA: ollama_address(), COMPATIBLE: "http://localhost:8080/v1"}
        self.address.setPlaceholderText(examples.get(provider, self.tr("Optional")))
        self.model.clear()
        if provider in HOSTED_PROVIDERS:
            suggested = HOSTED_PROVIDERS[provider].suggested
            self.model.addItems(list(dict.fromkeys([suggested[self._tier], *suggested.values()])))
        elif provider == EMBEDDED:
            self.model.addItems([name.removeprefix(EMBEDDED_PREFIX) for name in CATALOG])
        self._show_hint()

    def _show_hint(self) -> None:
        embedded = self.provider.currentData() == EMBEDDED
        listed = CATALOG.get(EMBEDDED_PREFIX + self.model.currentText()) if embedded else None
        weak = self.tr(" It is a weak model.") if listed and listed.weak else ""
        self._hint.setText(listed.size_warning + weak if listed else "")
        self._hint.setVisible(listed is not None)

    def _spec(self) -> ModelSpec | None:
        """Raises while the fields are incomplete or wrong."""
        provider, name = self.provider.currentData(), self.model.currentText().strip()
        if provider == NONE:
            return None
        address = self.address.text().strip() or None
        if not name or (provider == COMPATIBLE and not address):
            raise DeskhandError(
                self.tr("Fill in the model, and the address if it needs one."), "incomplete"
            )
        prefix = {COMPATIBLE: "openai/", OTHER: ""}.get(provider, f"{provider}/")
        fields: dict[str, Any] = {"model": prefix + name.removeprefix(prefix), "api_base": address}
        try:
            spec = ModelSpec(**fields)
        except ValidationError as error:
            raise DeskhandError(describe_invalid(error)) from error
        if self._saved and (self._saved.model, self._saved.api_base) == (spec.model, spec.api_base):
            return self._saved
        if provider == COMPATIBLE:  # its key is its own: OpenAI's must not be sent there
            return spec.model_copy(update={"key_name": urlsplit(spec.api_base or "").netloc})
        return spec

    def _save(self) -> None:
        try:
            self._store(self._spec())
        except DeskhandError as error:
            if error.code != "incomplete":
                self.test.fail(error)

    def _store(self, spec: ModelSpec | None) -> None:
        if spec != self._saved:
            self._saved, tier = spec, self._tier
            announce = self._bridge.settings_changed.emit
            self._bridge.call(
                lambda runtime: runtime.settings.set_tier(tier, spec),
                self,
                announce,
                self.test.fail,
            )

    def _test(self) -> None:
        try:
            spec = self._spec()
        except DeskhandError as error:
            self.test.fail(error)
            return
        if spec is None:
            return

        def adopt(found: "Probe") -> None:
            if self._saved == spec:
                self._store(found.applied_to(spec))
                self.model.setCurrentText(_split(found.applied_to(spec))[1])

        self._store(spec)
        self.test.start(spec.model_copy(update={"native_tools": None}), adopt)

    def _pick_file(self) -> None:
        title = self.tr("Choose a model file")
        if path := QFileDialog.getOpenFileName(self, title, filter="GGUF (*.gguf)")[0]:
            self.model.setCurrentText(path)
            self._save()


def _split(spec: ModelSpec) -> tuple[str, str]:
    """The provider to show for `spec`, and the model's name there."""
    provider, _, name = spec.model.partition("/")
    if spec.is_ollama:
        return OLLAMA, name
    if provider == "openai" and spec.api_base:
        return COMPATIBLE, name
    if spec.is_embedded or (provider in HOSTED_PROVIDERS and not spec.api_base):
        return provider, name
    return OTHER, spec.model
