"""What a model can do decides its prompt, its tools and how much it is given to read."""

from dataclasses import dataclass
from typing import Self

from agent_core.models.gateway import Endpoint

SMALL_WINDOW = 8192
LONGEST_READING, LONGEST_GUIDED_READING = 32_000, 6_000
GUIDED_SIDE_CALL_TOKENS = 400


@dataclass(frozen=True)
class Capabilities:
    """Ask for it at each step, since a rescue changes the model and an overflow its window."""

    context_window: int
    native_tools: bool
    vision: bool
    reading_budget: int
    """How many characters one result may take: about a quarter of the window."""
    lean: bool
    """It gets the short prompt, and only the tools that the chat needs."""
    guided: bool
    """It chooses and copies, and code computes. Its steps are short, and name only what exists."""
    can_judge: bool
    """Its reviews, titles and memories are worth their time."""
    side_call_tokens: int | None
    """A limit for a model that would go on until its window is full."""

    @classmethod
    def of(cls, endpoint: Endpoint) -> Self:
        guided, window = endpoint.guided, endpoint.context_window
        longest = LONGEST_GUIDED_READING if guided else LONGEST_READING
        return cls(
            context_window=window,
            native_tools=endpoint.native_tools,
            vision=endpoint.vision,
            reading_budget=min(window * 2 // 3, longest),
            lean=guided or window <= SMALL_WINDOW,
            guided=guided,
            can_judge=not guided,
            side_call_tokens=GUIDED_SIDE_CALL_TOKENS if guided else None,
        )
