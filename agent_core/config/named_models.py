"""Models that are named for one run, on the command line or by a script."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from agent_core.config.models import TIERS, ModelSpec, Tier, Tiers
from agent_core.config.settings import describe_invalid
from agent_core.errors import DeskhandError


def tiers_named(names: Mapping[Tier, str | None], api_base: str | None, saved: Tiers) -> Tiers:
    """What the settings know of a model still holds when it is named."""
    named = {tier: name for tier, name in names.items() if name}
    if api_base and not named:
        raise DeskhandError("--api-base needs a model. Add --model.", "usage")
    known = {spec.model: spec.model_dump() for tier in TIERS if (spec := saved.get(tier))}
    specs = {}
    for tier, name in named.items():
        fields: dict[str, Any] = {**known.get(name, {}), "model": name}
        if api_base and api_base.rstrip("/") != fields.get("api_base"):
            fields |= {"api_base": api_base, "key_name": None, "local": None}
        try:
            specs[tier] = ModelSpec(**fields)
        except ValidationError as error:
            raise DeskhandError(describe_invalid(error), "usage") from error
    return Tiers(**specs)
