"""Asking about a picture, down the chain of models that can see."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from agent_core.assets import asset_text
from agent_core.config.models import ModelSpec, Tier
from agent_core.errors import DeskhandError
from agent_core.models.client import ModelClient
from agent_core.models.pictures import PICTURE

# Another model is waiting, so one is not retried for long.
ATTEMPTS = 2
FIRST_PAUSE, LONGEST_PAUSE = 60.0, 900.0


class Breaker:
    """Passes over a model that failed, for twice as long each time that it fails again."""

    def __init__(self) -> None:
        self._pauses: dict[str, tuple[float, float]] = {}

    def is_open(self, spec: ModelSpec) -> bool:
        return time.monotonic() < self._pauses.get(spec.model_dump_json(), (0, 0))[0]

    def failed(self, spec: ModelSpec) -> None:
        _, last = self._pauses.get(spec.model_dump_json(), (0, 0))
        pause = min(max(last * 2, FIRST_PAUSE), LONGEST_PAUSE)
        self._pauses[spec.model_dump_json()] = time.monotonic() + pause, pause

    def succeeded(self, spec: ModelSpec) -> None:
        self._pauses.pop(spec.model_dump_json(), None)


@dataclass
class Sight:
    model: str | None = None
    """The one that answered, if any did."""
    text: str = ""
    failures: list[str] = field(default_factory=list)


async def ask_about(models: ModelClient, breaker: Breaker, picture: Path, question: str) -> Sight:
    sight = Sight()
    content = f"{asset_text('prompts/vision.md').strip()}\n\n{question}"
    message = {"role": "user", "content": content, PICTURE: str(picture)}
    for tier, spec in _chain(models):
        if breaker.is_open(spec):
            sight.failures.append(f"{spec.model} was passed over, having failed a moment ago.")
            continue
        try:
            # A tier that was handed back has a model that the chain holds already.
            if not (await models.endpoint(tier)).vision or models.specs[tier] != spec:
                continue
            reply = await models.complete(
                [message], purpose="vision", tier=tier, most_attempts=ATTEMPTS
            )
        except DeskhandError as error:
            sight.failures.append(f"{spec.model} failed: {error}")
            if error.code != "over_budget":
                breaker.failed(spec)
            continue
        breaker.succeeded(spec)
        if reply.refused:
            sight.failures.append(f"{spec.model} declined.")
            continue
        sight.model = spec.model
        sight.text = reply.text.strip() + (" [cut short]" if reply.truncated else "")
        break
    return sight


def _chain(models: ModelClient) -> list[tuple[Tier, ModelSpec]]:
    """Each model once. An embedded one is not loaded just to learn that it can't see."""
    chain: list[tuple[Tier, ModelSpec]] = []
    tiers: tuple[Tier, ...] = (models.tier, "strong", "cheap", "extra_strong")
    for tier in tiers:
        spec = models.specs[tier]
        blind = spec.vision is False or (spec.is_embedded and not spec.vision)
        if not blind and all(spec != earlier for _, earlier in chain):
            chain.append((tier, spec))
    return chain
