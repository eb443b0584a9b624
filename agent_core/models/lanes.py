"""How hard each provider may be pressed. All tiers and chats share one lane per provider."""

import asyncio
import random
import time

from agent_core.config.settings import ProviderLimits

LONGEST_BACKOFF = 60.0


def backoff(failures: int, base: float, retry_after: float | None) -> float:
    """Exponential with full jitter, capped, and never sooner than the provider asked."""
    ceiling = min(LONGEST_BACKOFF, base * 2 ** min(failures, 32))
    return max(random.uniform(0, ceiling), retry_after or 0)


class Lane:
    def __init__(self, concurrency: int) -> None:
        self.concurrency = concurrency
        self.slots = asyncio.Semaphore(concurrency)
        self.reason = ""
        """Why the lane is cooling down."""
        self._open_at = 0.0
        self._failures = 0

    @property
    def seconds_to_wait(self) -> float:
        return max(self._open_at - time.monotonic(), 0)

    def cool_down(self, reason: str, base: float, retry_after: float | None) -> None:
        # Calls that were under way together fail together; that is one failure, not thirty.
        if not self.seconds_to_wait:
            self._failures += 1
        delay = backoff(self._failures, base, retry_after)
        self._open_at = max(self._open_at, time.monotonic() + delay)
        self.reason = reason

    def succeeded(self) -> None:
        self._failures = 0


class Lanes:
    def __init__(self) -> None:
        self._lanes: dict[tuple[str, str | None], Lane] = {}

    def get(self, provider: str, api_base: str | None, limits: ProviderLimits) -> Lane:
        # The built-in engine works on one prompt at a time.
        usual = 1 if provider == "embedded" else limits.default_concurrency
        concurrency = limits.concurrency.get(provider, usual)
        lane = self._lanes.get((provider, api_base))
        if lane is None or lane.concurrency != concurrency:
            lane = self._lanes[provider, api_base] = Lane(concurrency)
        return lane
