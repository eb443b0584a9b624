"""What makes an agent: a class, its tools, and its own layer of configuration."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_validator

from agent_core.config.agent import AgentConfig

DEFAULT_AGENT = "assistant"


class AgentDefinition(AgentConfig):
    """Classes are given as themselves, or by registered name, import path or entry point."""

    name: str = Field(pattern=r"^\w[\w. -]*$", max_length=60)
    title: str = ""
    """For the picker. Unset, it is made from the name."""
    description: str = ""
    hidden: bool = False
    """Left out of the picker."""
    base_class: str | type[Any] = "Assistant"
    tools: Sequence[str | type[Any]] | None = None
    """Unset, the agent has the general assistant's."""

    @field_validator("tools", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        return re.findall(r"[^\s,;]+", given) if isinstance(given, str) else given

    @property
    def shown_name(self) -> str:
        words = re.sub(r"[_-]+", " ", self.name)
        return self.title or words[:1].upper() + words[1:]
