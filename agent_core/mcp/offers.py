"""What a server offers the user, besides its tools: prompts and resources."""

from typing import Any, Literal

from pydantic import Field

from agent_core.events import Record


class Offer(Record):
    server: str
    kind: Literal["prompt", "resource"]
    name: str
    description: str = ""
    uri: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """A prompt's, as the schema of a form."""
