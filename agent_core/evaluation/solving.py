"""What passes between the runner and a solver. A solver never sees the true answer."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Question(str):
    """The question's text, which is all that many solvers need, and what goes with it."""

    task_id: str = ""
    files: tuple[Path, ...] = ()
    home: Path | None = None
    local_only: bool = False
    max_cost: float | None = None
    """What is left for it under the money cap."""


class Solution(BaseModel):
    model_config = ConfigDict(from_attributes=True, coerce_numbers_to_str=True)

    final_answer: str | None
    is_solvable: bool = True
    unsolvable_reason: str | None = None
    reasoning_trace: str = ""
    cost_usd: float | None = None

    @classmethod
    def of(cls, output: object) -> Self:
        """From an answer alone, or from any object or dict with these fields."""
        alone = output is None or isinstance(output, str | int | float)
        return cls.model_validate({"final_answer": output} if alone else output)


Solve = Callable[[str, Question], Awaitable[Any]]


@dataclass(frozen=True)
class Contestant:
    model: str
    solve: Solve
    agent: str = ""
    setup: Mapping[str, str] = field(default_factory=dict)
    """The settings that its results depend on."""
    row_details: Callable[[str], Mapping[str, Any]] = lambda task_id: {}
    """Fields of `Row` that it knows of a task, however that ended."""
    is_local: bool = False
    """Only such a one is given the tasks that are kept on this computer."""

    @property
    def provider(self) -> str:
        prefix, slash, _ = self.model.partition("/")
        makers = {"claude": "anthropic", "gemini": "gemini"}
        return prefix if slash else makers.get(prefix.partition("-")[0], "openai")
