"""What a front end can ask of the core."""

from typing import Any, Literal

from pydantic import Field, SecretStr

from agent_core.config.models import Tier, Tiers
from agent_core.config.settings import Grant
from agent_core.events import Choice, Extraction, Record


class Confinement(Record):
    """For an evaluation: the grants in the settings don't hold."""

    home: str | None = None
    """A folder that may be read, and stands for `~`."""
    closed: tuple[str, ...] = ()


class RunOptions(Record):
    """What holds for one run, ahead of the settings."""

    tiers: Tiers = Field(default_factory=Tiers)
    tier: Tier | None = None
    """The tier that does the work."""
    agent: str | None = None
    instructions: str = ""
    """They follow the agent's own: the system messages of a request to the API."""
    grants: tuple[Grant, ...] = ()
    standing_grants: bool = True
    """Whether those of the settings and the project hold too. For a saved job they don't."""
    confinement: Confinement | None = None
    execution: dict[str, Any] = Field(default_factory=dict)
    """Fields of `ExecutionConfig`."""
    memory: bool | Literal["isolated"] = True
    """`isolated` is an empty store that lasts for this run, as an evaluation needs."""
    local_only: bool = False
    """Switches the chat to "Keep on this computer", for this run and those after it."""
    project: str | None = None
    """Moves the chat into the project with this name or id, for this run and those after it."""
    interactive: bool = False
    """Whether anyone is there to answer approvals. If not, they are refused."""


class RunSpec(Record):
    """All that a run is made from. It holds no key, so it can be stored as JSON."""

    text: str = ""
    files: tuple[str, ...] = ()
    options: RunOptions = Field(default_factory=RunOptions)
    draft: str | None = None
    """One of `files`, to hold against the others. Such a run calls no chat model."""
    extraction: Extraction | None = None
    """In place of an agent's work. Its paths count as attached."""


class Send(RunSpec):
    """A run in a chat."""

    chat: str
    after: int | Literal["head"] | None = "head"
    """The event to continue from. Any but the head starts a branch; None, one from the start."""


class Answer(Record):
    request: str
    choice: Choice
    secret: SecretStr | None = None
    extraction: Extraction | None = None
    """The one that was asked about, as the user has edited it."""
    values: dict[str, Any] = Field(default_factory=dict)
    """For a form."""
