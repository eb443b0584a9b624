"""Which model serves each tier, and which others a chat can be given."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from agent_core.config.models import ModelSpec, Tier
from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError
from agent_core.models.addons import ADDONS
from desktop.bridge import Bridge
from desktop.formats import tier_name
from desktop.settings.addons import AddonRow
from desktop.settings.model_form import ModelForm
from desktop.settings.page import Page, section
from desktop.widgets import STRETCH, button, column, discard, icon_button, row

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class ModelsPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr("Each can have its own provider. Keys go into the system's keyring.")
        super().__init__(bridge, self.tr("Models"), about)
        self._saves_under_way = 0
        self.editors: dict[Tier, ModelForm] = {}
        described: dict[Tier, str] = {
            "strong": self.tr("Does the work."),
            "cheap": self.tr("Writes summaries, titles and memories."),
            "extra_strong": self.tr("Takes over when a run stalls."),
        }
        for tier, about in described.items():
            unset = self.tr("Not set") if tier == "strong" else self.tr("Same as Standard")
            self.editors[tier] = editor = ModelForm(bridge, unset, tier)
            editor.changed.connect(partial(self._save_tier, tier))
            self.body.addWidget(section(tier_name(tier), about, editor))
        self.others: list[ModelForm] = []
        self._other_forms = column(spacing=24)
        add = row(button(self.tr("Add a model"), self._add_other, icon_name="plus"), STRETCH)
        about = self.tr("Pick any of them for a chat, under the message box.")
        self.body.addWidget(section(self.tr("More models"), about, self._other_forms, add))
        self.addons = {name: AddonRow(bridge, name) for name in ADDONS}
        about = self.tr("Small models that run on this computer, whichever model answers.")
        self.body.addWidget(section(self.tr("Add-ons"), about, *self.addons.values()))

    def show_settings(self, settings: Settings) -> None:
        if self._saves_under_way:
            return  # these settings are older than the forms
        for tier, editor in self.editors.items():
            editor.show_spec(settings.tiers.get(tier))
        if settings.models != self._other_specs:
            while self.others:
                discard(self.others.pop())
            for spec in settings.models:
                self._add_other().show_spec(spec)

    @property
    def _other_specs(self) -> tuple[ModelSpec, ...]:
        return tuple(one.saved for one in self.others if one.saved)

    def _add_other(self) -> ModelForm:
        added = ModelForm(self.bridge, self.tr("Choose…"))
        added.changed.connect(self._save_others)
        remove = icon_button("trash", self.tr("Remove this model"), lambda: self._remove(added))
        added.buttons.addWidget(remove)
        self.others.append(added)
        self._other_forms.addWidget(added)
        return added

    def _remove(self, other: ModelForm) -> None:
        other.test.cancel()
        self.others.remove(other)
        discard(other)
        self._save_others()

    def _save_tier(self, tier: Tier, spec: ModelSpec | None) -> None:
        self._save(lambda runtime: runtime.settings.set_tier(tier, spec))

    def _save_others(self) -> None:
        specs = self._other_specs
        self._save(lambda runtime: runtime.settings.update(lambda _: {"models": specs}))

    def _save(self, change: Callable[["Runtime"], Settings]) -> None:
        def saved(settings: Settings) -> None:
            self._saves_under_way -= 1
            self.bridge.settings_changed.emit(settings)

        def failed(error: DeskhandError) -> None:
            self._saves_under_way -= 1
            self.bridge.failed.emit(error)
            self.bridge.refresh_settings()

        self._saves_under_way += 1
        self.bridge.call(change, self, saved, failed)
