"""What a model can do decides its prompt, its tools and how much it is given to read."""

from dataclasses import dataclass
from typing import Self

from agent_core.models.gateway import Endpoint

SMALL_WINDOW = 8192
LONGEST_READING, LONGEST_WEAK_READING = 32_000, 2_400
WEAK_SIDE_CALL_TOKENS = 400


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
    terse_steps: bool
    """Its steps have one short thought, only the required arguments, and bounded strings."""
    needs_pointers: bool
    """It is shown the lines that match, each cell's column, and the question again."""
    can_judge: bool
    """Its reviews, titles and memories are worth their time."""
    side_call_tokens: int | None
    """A limit for a model that would go on until its window is full."""

    @classmethod
    def of(cls, endpoint: Endpoint) -> Self:
        weak, window = endpoint.weak, endpoint.context_window
        return cls(
            context_window=window,
            native_tools=endpoint.native_tools,
            vision=endpoint.vision,
            reading_budget=min(window * 2 // 3, LONGEST_WEAK_READING if weak else LONGEST_READING),
            lean=weak or window <= SMALL_WINDOW,
            terse_steps=weak,
            needs_pointers=weak,
            can_judge=not weak,
            side_call_tokens=WEAK_SIDE_CALL_TOKENS if weak else None,
        )
