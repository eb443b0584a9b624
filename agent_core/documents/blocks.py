"""What every reader produces."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Block(NamedTuple):
    """A piece of text and its place, as citations spell it: `page=3`, `line=12`."""

    place: str
    text: str


@dataclass
class Facts:
    """What a reader learns about the file as a whole, filled in while it yields blocks."""

    kind: str = ""
    summary: str = ""
    """What was really read, for the attachment's chip: "3 pages"."""
    outline: list[str] = field(default_factory=list)
    """Lines for the overview of a large file: its columns, its headings."""
    notices: list[str] = field(default_factory=list)
    """What could not be read, and what was guessed."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
