"""Keeping to a service's rate limit, across all the chats of one app."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.web.client import Client, Reply
from agent_core.workers.child import report

LONGEST_WAIT = 60.0


@dataclass
class RateLimiter:
    """One request at a time, and at most `requests` of them in any `seconds`."""

    service: str
    requests: int
    seconds: float
    is_throttled: Callable[[Reply], bool] = lambda reply: reply.status in (429, 503)
    limit_in: Callable[[Reply], int | None] = lambda reply: None
    """Reads `requests` from a reply, for a service that states it."""
    attempts: int = 3
    _ends: deque[float] = field(default_factory=lambda: deque(maxlen=500))
    _paused_until: float = 0.0
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def get(
        self,
        client: Client,
        address: str,
        query: Mapping[str, Any],
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """Being throttled is waited out, within reason."""
        headers = {"Accept": "*/*", **(headers or {})}
        for attempt in range(1, self.attempts + 1):
            async with self._one_at_a_time:
                await self._wait()
                try:
                    reply = await client.request(address, query, headers=headers)
                finally:
                    # From the end: only then is it certain that the server has counted it.
                    self._ends.append(time.monotonic())
                self.requests = self.limit_in(reply) or self.requests
                if not self.is_throttled(reply):
                    return reply
                self._paused_until = time.monotonic() + (retry_after(reply) or attempt)
        raise self._throttled()

    async def _wait(self) -> None:
        free = self._ends[-self.requests] + self.seconds if len(self._ends) >= self.requests else 0
        if (seconds := max(free, self._paused_until) - time.monotonic()) > LONGEST_WAIT:
            raise self._throttled()
        if seconds > 0:
            report(label=f"Waiting {seconds:.0f} s for {self.service}'s rate limit")
            await asyncio.sleep(seconds)

    def _throttled(self) -> DeskhandError:
        return DeskhandError(
            f"{self.service} is limiting requests, so this says nothing about what it holds. Try "
            "again in a few minutes, or try another source.",
            "throttled",
        )


def retry_after(reply: Reply) -> float | None:
    value = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None
