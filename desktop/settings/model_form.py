"""All that one model needs, in one form: provider, address, key, name and limits."""

import asyncio
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import ValidationError
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QComboBox,
    QCompleter,
    QLineEdit,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from agent_core.config.models import EMBEDDED_PREFIX, HOSTED_PROVIDERS, ModelSpec, Tier
from agent_core.errors import DeskhandError
from agent_core.models.embedded.catalog import CATALOG
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_file
from desktop.settings.connection import ConnectionTest
from desktop.settings.page import cause_of, form
from desktop.settings.providers import EMBEDDED, NONE, OTHER, Entry, entries, entry_of
from desktop.theme import icon
from desktop.widgets import STRETCH, button, column, ignore_wheel, label, named, row

if TYPE_CHECKING:
    from agent_core.models.listing import ListedModel, Listing
    from agent_core.models.probe import Probe

_NO_ENTRY = Entry("", "", key="no")


class ModelForm(QWidget):
    changed = Signal(object)
    """The fields make a whole `ModelSpec`, or None, other than `saved`."""
    passed = Signal(object)
    """The `ModelSpec` that has answered the test."""

    def __init__(self, bridge: Bridge, unset: str = "", tier: Tier = "strong") -> None:
        """`unset` names the choice of no model, if there is one. `tier` picks the suggestion."""
        super().__init__()
        self._bridge = bridge
        self._tier = tier
        self._entries = entries()
        self._listed: dict[str, ListedModel] = {}
        self.saved: ModelSpec | None = None
        self.provider = QComboBox()
        if unset:
            self.provider.addItem(unset, NONE)
        for name, entry in self._entries.items():
            self.provider.addItem(entry.label, name)
        self.provider.setMaxVisibleItems(self.provider.count())
        self.address = QLineEdit()
        self.region = QLineEdit(placeholderText="us-east-1")
        self.api_version = QLineEdit(placeholderText=self.tr("Automatic"))
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.model = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        search = QCompleter(self.model.model(), self.model)
        search.setFilterMode(Qt.MatchFlag.MatchContains)
        search.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.model.setCompleter(search)
        self.context = self._number(10**8, self.tr(" tokens"))
        self.timeout = self._number(24 * 3600, self.tr(" s of silence"))
        self.vision = QComboBox()
        self.vision.addItem(self.tr("Automatic"), None)
        self.vision.addItem(self.tr("It can see them"), True)
        self.vision.addItem(self.tr("Text only"), False)
        self.test = ConnectionTest(bridge)
        self.test_button = button(self.tr("Test"), self._test)
        self._list = button(self.tr("List models"), self._list_models)
        self._browse = button(self.tr("Model file…"), self._pick_file)
        self._more = button(self.tr("More options"), self._fold, "quiet", "chevron-right")
        self._is_unfolded = False
        self._hint = label(role="small", wrap=True)
        self._unsaved = label(role="danger", wrap=True)
        self._lay_out()

        self.provider.activated.connect(self._provider_chosen)
        self.model.activated.connect(self._save)
        self.vision.activated.connect(self._save)
        self.model.currentTextChanged.connect(self._model_edited)
        self.key.editingFinished.connect(self._save_key)
        texts = (self.model.lineEdit(), self.address, self.region, self.api_version)
        for field in (*texts, self.context, self.timeout):
            if field:
                field.editingFinished.connect(self._save)
        self._reset()

    def show_spec(self, spec: ModelSpec | None) -> None:
        if spec != self.saved:  # leave alone whatever is being typed
            self.saved = spec
            self._show_saved()

    def hideEvent(self, event: QHideEvent) -> None:
        """What was left half done gives way to what is in use."""
        if not event.spontaneous():
            self.key.clear()
            if self._unsaved.text():
                self._show_saved()

    @property
    def _entry(self) -> Entry:
        return self._entries.get(self.provider.currentData(), _NO_ENTRY)

    def _number(self, most: int, unit: str) -> QSpinBox:
        box = QSpinBox(maximum=most, suffix=unit)
        box.setSpecialValueText(self.tr("Automatic"))
        box.setGroupSeparatorShown(True)
        return box

    def _lay_out(self) -> None:
        self._model_row = row(named(self.model, self.tr("Model")), self._list, self._browse)
        self._model_row.setStretch(0, 1)
        self._form = form(
            (self.tr("Provider"), self.provider),
            (self.tr("Address"), self.address),
            (self.tr("Region"), self.region),
            (self.tr("Key"), self.key),
            (self.tr("Model"), self._model_row),
            (self.tr("API version"), self.api_version),
            (self.tr("Context size"), self.context),
            (self.tr("Pictures"), self.vision),
            (self.tr("Timeout"), self.timeout),
        )
        for box in (self.provider, self.model, self.vision, self.context, self.timeout):
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.buttons = row(self._more, STRETCH, self.test_button)
        self.setLayout(column(self._form, self._hint, self._unsaved, self.buttons, self.test))
        ignore_wheel(self)

    def _reset(self) -> None:
        """Empty fields, for the provider that is chosen."""
        provider, entry = self.provider.currentData(), self._entry
        self._listed = {}
        for field in (self.address, self.region, self.api_version, self.key, self.model):
            field.clear()
        self._show_limits(None, None)
        self.timeout.setValue(0)
        if provider in HOSTED_PROVIDERS:
            suggested = HOSTED_PROVIDERS[provider].suggested
            self.model.addItems(list(dict.fromkeys([suggested[self._tier], *suggested.values()])))
        elif provider == EMBEDDED:
            self.model.addItems([name.removeprefix(EMBEDDED_PREFIX) for name in CATALOG])
        self.address.setPlaceholderText(entry.example_address or self.tr("Optional"))
        if typed := self.model.lineEdit():
            typed.setPlaceholderText(entry.example_model)
        self._say_unsaved("")
        self._model_edited()
        self._arrange()

    def _show_saved(self) -> None:
        spec = self.saved
        provider, name = entry_of(spec) if spec else (NONE, "")
        self.provider.setCurrentIndex(max(self.provider.findData(provider), 0))
        self._reset()
        if spec:
            self.model.setCurrentText(name)
            self.address.setText(spec.api_base or "")
            self.region.setText(spec.region or "")
            self.api_version.setText(spec.api_version or "")
            self.timeout.setValue(round(spec.silence_seconds or 0))
            self._show_limits(spec.context_window, spec.vision)
            self._arrange()

    def _show_limits(self, context: int | None, vision: bool | None) -> None:
        self.context.setValue(min(context or 0, self.context.maximum()))
        self.vision.setCurrentIndex((None, True, False).index(vision))

    def _fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._more.setIcon(icon("chevron-down" if self._is_unfolded else "chevron-right"))
        self._arrange()

    def _arrange(self) -> None:
        provider, entry = self.provider.currentData(), self._entry
        more = self._is_unfolded and provider != NONE
        for field, need in ((self.address, entry.address), (self.key, entry.key)):
            rare = need == "rarely" and (more or bool(field.text()))
            self._form.setRowVisible(field, rare or need in ("yes", "optional"))
        self._form.setRowVisible(self.region, provider == "bedrock")
        self._form.setRowVisible(self._model_row, provider != NONE)
        self._form.setRowVisible(self.api_version, more and provider == "azure")
        for limit in (self.context, self.vision, self.timeout):
            self._form.setRowVisible(limit, more)
        self._list.setVisible(entry.lists_models)
        self._browse.setVisible(provider == EMBEDDED)
        for control in (self._more, self.test_button):
            control.setVisible(provider != NONE)
        self._show_key_state()

    def _show_key_state(self) -> None:
        name, needed = self._key_name(), self._entry.key == "yes"
        missing = self.tr("Paste your key") if needed else self.tr("Optional")
        self.key.setPlaceholderText(missing)

        def show(is_there: bool) -> None:
            if is_there and name == self._key_name():
                self.key.setPlaceholderText(self.tr("You have one. Paste another to replace it"))

        if name:
            self._bridge.call(
                lambda runtime: asyncio.to_thread(lambda: bool(runtime.keys.find(name))),
                self,
                show,
                lambda _: None,  # the test reports a locked keyring
            )

    def _model_edited(self) -> None:
        name = self.model.currentText().strip()
        if self._listed or (self.saved and name != entry_of(self.saved)[1]):
            # One model's limits are not another's.
            facts = self._listed.get(name)
            self._show_limits(*((facts.context_window, facts.vision) if facts else (None, None)))
        provider = self.provider.currentData()
        hint = ""
        if listed := provider == EMBEDDED and CATALOG.get(EMBEDDED_PREFIX + name):
            hint = listed.size_warning + (self.tr(" It is a weak model.") if listed.weak else "")
        elif provider == "bedrock":
            hint = self.tr("With no Bedrock API key, this computer's AWS sign-in is used.")
        self._hint.setText(hint)
        self._hint.setVisible(bool(hint))

    def _provider_chosen(self) -> None:
        self.test.cancel()
        if self.saved and self.provider.currentData() == entry_of(self.saved)[0]:
            self._show_saved()
            return
        self._reset()
        self._save()

    def _key_name(self) -> str | None:
        try:
            spec = self._spec(self.model.currentText().strip() or "unnamed")
        except DeskhandError:
            return None
        if spec is None or self._entry.key == "no":
            return None
        return spec.key_name or (spec.model.partition("/")[0] if "/" in spec.model else None)

    def _typed_key(self) -> tuple[str, str] | None:
        name, key = self._key_name(), self.key.text().strip()
        return (name, key) if name and key else None

    def _save_key(self) -> None:
        if self.key.isModified() and (key := self._typed_key()):
            self.key.setModified(False)
            self._save()
            self.test.start(None, key=key)

    def _spec(self, name: str) -> ModelSpec | None:
        """Raises while the fields are incomplete or wrong."""
        provider, entry = self.provider.currentData(), self._entry
        if provider == NONE:
            return None
        address = self.address.text().strip().rstrip("/") or None
        if entry.address == "yes" and not address:
            raise DeskhandError(self.tr("Fill in the address."), "incomplete")
        if not name:
            raise DeskhandError(self.tr("Choose a model."), "incomplete")
        if 0 < self.context.value() < 1024:
            raise DeskhandError(self.tr("The context size must be 1,024 tokens or more."))
        # OpenRouter's own models, and those that LM Studio has from OpenAI, begin like a prefix.
        whole = entry.prefix + (name if entry.lists_models else name.removeprefix(entry.prefix))
        fields: dict[str, Any] = {}
        saved = self.saved
        is_new = not (saved and (entry_of(saved)[0], saved.api_base) == (provider, address))
        if saved and not is_new:
            # What only the settings file can say is kept.
            same = entry_of(saved)[1] == name
            kept = None if same else set() if provider == OTHER else {"key_name", "local"}
            fields = saved.model_dump(include=kept, exclude_none=True)
        fields = {"model": whole, **fields} | {
            "api_base": address,
            "region": self.region.text().strip() or None,
            "api_version": self.api_version.text().strip() or None,
            "context_window": self.context.value() or None,
            "vision": self.vision.currentData(),
            "silence_seconds": self.timeout.value() or None,
        }
        try:
            spec = ModelSpec(**fields)
        except ValidationError as error:
            cause = cause_of(error)
            raise DeskhandError(f"{cause[:1].upper()}{cause[1:]}.") from error
        if entry.key_by_address and not spec.key_name and (is_new or self.key.text()):
            server = urlsplit(spec.api_base or "").netloc.rpartition("@")[2]
            return spec.model_copy(update={"key_name": server})
        return spec

    def _save(self) -> None:
        try:
            self._store(self._spec(self.model.currentText().strip()))
        except DeskhandError as error:
            if self.saved:
                in_use = self.tr("{0} Until then, {1} stays in use.")
                self._say_unsaved(in_use.format(error, self.saved.short_name))
            else:
                self._say_unsaved("" if error.code == "incomplete" else str(error))

    def _say_unsaved(self, text: str) -> None:
        self._unsaved.setText(text)
        self._unsaved.setVisible(bool(text))

    def _store(self, spec: ModelSpec | None) -> None:
        self._say_unsaved("")
        if spec != self.saved:
            self.saved = spec
            self.changed.emit(spec)

    def _list_models(self) -> None:
        try:
            server = self._spec("unnamed")
        except DeskhandError as error:
            self.test.fail(error)
            return
        if server:
            self.test.list_models(server, self._offer, self._typed_key())

    def _offer(self, listing: "Listing") -> None:
        if self.address.text().strip():
            self.address.setText(listing.address)
        chosen, limits = self.model.currentText(), (self.context.value(), self.vision.currentData())
        self._listed = {one.name: one for one in listing.models}
        self.model.clear()
        self.model.addItems(list(self._listed))
        if chosen:
            self.model.setCurrentText(chosen)
            if limits != (0, None):
                self._show_limits(*limits)
        elif len(self._listed) > 1:
            self.model.setCurrentIndex(-1)  # the first of hundreds is nobody's choice
            self.model.showPopup()
        self._save()

    def _test(self) -> None:
        try:
            spec = self._spec(self.model.currentText().strip())
        except DeskhandError as error:
            self.test.fail(error)
            return
        if spec is None:
            return

        def adopt(found: "Probe") -> None:
            if self.saved == spec:
                self._store(found.applied_to(spec))
                if spec.is_embedded:
                    self.model.setCurrentText(found.name.removeprefix(EMBEDDED_PREFIX))
                self.key.clear()
                self._show_key_state()
                self.passed.emit(self.saved)

        def retry_at_suggested_address(error: DeskhandError) -> None:
            if self.saved == spec and (address := error.details.get("address")):
                self.address.setText(address)
                self._test()

        self._store(spec)
        untried = spec.model_copy(update={"native_tools": None})
        self.test.start(untried, adopt, self._typed_key(), retry_at_suggested_address)

    def _pick_file(self) -> None:
        title = self.tr("Choose a model file")
        if path := choose_file(self, title, "GGUF (*.gguf)"):
            self.model.setCurrentText(path)
            self._save()
