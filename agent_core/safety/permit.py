"""What the web gate hands to a helper."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Permit:
    """Permission for one tool call to use the network. The web helpers send nothing without one."""

    purpose: str
    network: dict[str, Any] = field(repr=False)
    allowed_hosts: list[str]
    seconds: float
    contact: str | None
    stand_in: str | None
    """A server on loopback that is sent every request meant for the internet."""
