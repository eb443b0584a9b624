"""Provider keys. A key goes into the keyring, and is never shown again."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QWidget

from agent_core.config.keys import key_variable
from agent_core.config.models import HOSTED_PROVIDERS, PROVIDER_NAMES, ModelSpec
from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.settings.connection import ConnectionTest
from desktop.settings.page import Page, section
from desktop.widgets import button, column, icon_button, label, row

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class KeysPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr("Keys are kept in the system's keyring, never in Deskhand's own files.")
        super().__init__(bridge, self.tr("Keys"), about)
        self.editors: dict[str, KeyEditor] = {}

    def show_settings(self, settings: Settings) -> None:
        tested_on = {
            name: ModelSpec(model=f"{name}/{provider.suggested['cheap']}")
            for name, provider in HOSTED_PROVIDERS.items()
        }
        # The last one wins. A free key may have no quota for the best model.
        tiers = settings.tiers
        for spec in filter(None, (*settings.models, tiers.extra_strong, tiers.cheap, tiers.strong)):
            if not (spec.is_embedded or spec.is_ollama) and (spec.key_name or "/" in spec.model):
                tested_on[spec.key_name or spec.model.partition("/")[0]] = spec
        for name, spec in tested_on.items():
            if name not in self.editors:
                self.editors[name] = KeyEditor(self.bridge, name)
                title = PROVIDER_NAMES.get(name, name)
                self.body.addWidget(section(title, "", self.editors[name]))
            self.editors[name].spec = spec
            self.editors[name].refresh()


class KeyEditor(QWidget):
    """Tests the key on `spec`, if there is one."""

    def __init__(self, bridge: Bridge, name: str) -> None:
        super().__init__()
        self._bridge = bridge
        self._name = name
        self.spec: ModelSpec | None = None
        self.field = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.field.setAccessibleName(self.tr("Key for {0}").format(name))
        self.field.returnPressed.connect(self._save)
        self.state = label(role="small")
        self.test = ConnectionTest(bridge)
        self.save = button(self.tr("Save and test"), self._save)
        self.remove = icon_button("trash", self.tr("Remove this key"), self._remove)
        self.setLayout(
            column(row(self.field, self.save, self.remove), self.state, self.test, spacing=6)
        )

    def refresh(self) -> None:
        async def source(runtime: "Runtime") -> str:
            found = await asyncio.to_thread(runtime.keys.find, self._name)
            return found[1] if found else ""

        self._bridge.call(
            source, self, self._show_source, lambda error: self.state.setText(str(error))
        )

    def _show_source(self, source: str) -> None:
        states = {
            "keyring": self.tr("Stored in the keyring."),
            "memory": self.tr("Kept until you quit."),
            "environment": self.tr("Taken from {0}, which comes first.").format(
                key_variable(self._name)
            ),
        }
        self.state.setText(states.get(source, self.tr("No key yet.")))
        self.field.setPlaceholderText(
            self.tr("Paste a new key") if source else self.tr("Paste a key")
        )
        self.remove.setEnabled(source in ("keyring", "memory"))

    def _save(self) -> None:
        key = self.field.text().strip()
        self.field.clear()
        if key or self.spec:
            self.test.start(self.spec, key=(self._name, key) if key else None)

    def _remove(self) -> None:
        self.test.cancel()
        self._bridge.call(
            lambda runtime: asyncio.to_thread(runtime.keys.delete, self._name),
            self,
            lambda _: self.refresh(),
            self.test.fail,
        )
