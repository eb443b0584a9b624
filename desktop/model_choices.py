"""The models that a question can be put to: those of the tiers, and the others in Settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_core.commands import RunOptions
from agent_core.config.models import PROVIDER_NAMES, TIERS, ModelSpec, Tier, Tiers
from agent_core.config.settings import Settings
from agent_core.events import Event, ModelStarted
from desktop.formats import model_name, tier_name


@dataclass(frozen=True)
class ModelChoice:
    spec: ModelSpec
    tier: Tier | None = None

    @property
    def label(self) -> str:
        name = model_name(self.spec.model)
        if self.tier:
            return f"{tier_name(self.tier)} · {name}"
        provider = self.spec.model.partition("/")[0]
        is_private = provider == "openai" and self.spec.api_base
        served_by = self.spec.key_name if is_private else PROVIDER_NAMES.get(provider)
        return f"{name} · {served_by}" if served_by else name

    def options(self, agent: str | None) -> RunOptions:
        if self.tier:
            return RunOptions(tier=self.tier, agent=agent)
        return RunOptions(tier="strong", tiers=Tiers(strong=self.spec), agent=agent)


def model_choices(settings: Settings) -> dict[str, ModelChoice]:
    """By a key that outlasts a change of the settings: the tier, or the model and its address."""
    of_tiers = {t: ModelChoice(spec, t) for t in TIERS if (spec := settings.tiers.get(t))}
    others = {f"{spec.model} {spec.api_base}": ModelChoice(spec) for spec in settings.models}
    return {**{str(tier): one for tier, one in of_tiers.items()}, **others}


def last_used(choices: dict[str, ModelChoice], events: Sequence[Event]) -> str | None:
    """The key of the one with which the chat's last run began. A later call may be a rescue."""
    steps = [e for e in events if type(e) is ModelStarted and e.purpose == "step"]
    if first := next((step for step in steps if step.run == steps[-1].run), None):
        same = [key for key, choice in choices.items() if choice.spec.model == first.model]
        return first.tier if first.tier in (same or choices) else next(iter(same), None)
    return None
