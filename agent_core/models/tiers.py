"""Which model a run really uses for each tier."""

from agent_core.config.models import TIERS, ModelSpec, Tier, Tiers
from agent_core.errors import DeskhandError, in_terminal


def assign_tiers(tiers: Tiers, working: Tier, *, local_only: bool) -> dict[Tier, ModelSpec]:
    """A tier with no model takes the working one.

    So does a hosted tier where the working model is local: such a chat never falls back to a
    hosted model, not even for a title.
    """
    specs = [spec for tier in (working, "strong", *TIERS) if (spec := tiers.get(tier))]
    if not specs:
        raise DeskhandError(
            "No model is set up yet. Choose one in Settings."
            + in_terminal("pass --model (local/default needs no key)"),
            "no_model",
        )
    main = next((spec for spec in specs if spec.is_local or not local_only), None)
    if main is None:
        raise DeskhandError(
            f"This chat is kept on this computer, and {specs[0].short_name} is a hosted model. "
            "Choose a local one." + in_terminal("pass --model local/default"),
            "no_model",
        )
    return {
        tier: spec if (spec := tiers.get(tier)) and (spec.is_local or not main.is_local) else main
        for tier in TIERS
    }
