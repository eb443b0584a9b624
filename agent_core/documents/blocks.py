"""What every reader produces."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Via = Literal["", "ocr", "speech", "vision", "note"]

LISTED_RANGES = 30


class Block(NamedTuple):
    """A piece of text and its place, as citations spell it: `page=3`, `line=12`."""

    place: str
    text: str
    via: Via = ""
    """Empty for the file's own text. A machine's reading may be wrong; a `note` is the reader's."""


class Unread(NamedTuple):
    """Something in the file that no block holds. `place` is empty where it has none."""

    place: str
    cause: str
    deferred: bool = False
    """It is slow to read, and was left until it is asked for."""


@dataclass
class Facts:
    """What a reader learns about the file as a whole, filled in while it yields blocks."""

    kind: str = ""
    summary: str = ""
    """What was really read, for the attachment's chip: "3 pages"."""
    outline: list[str] = field(default_factory=list)
    """Lines for the overview of a large file: its columns, its headings."""
    notices: list[str] = field(default_factory=list)
    """What could not be read, and what was guessed, as sentences."""
    unread: list[Unread] = field(default_factory=list)
    extent: dict[str, float] = field(default_factory=dict)
    """The last place of each unit, read or not: {"page": 200}."""
    encoding: str = ""
    """Set where the file is plain text, so that another could be chosen."""
    members: list[str] = field(default_factory=list)
    """The files inside this one. Each opens as `this file's path/member`."""
    sheets: list[str] = field(default_factory=list)
    """The names of its grids."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each sheet's column names, by letter. A CSV file's sheet has no name."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "Facts":
        return cls(**{**fields, "unread": [Unread(*one) for one in fields.get("unread", ())]})

    def not_read(self, unit: str, numbers: list[int], cause: str, deferred: bool = False) -> None:
        """Record these pages or slides, and say so."""
        if numbers:
            self.unread += [Unread(f"{unit}={number}", cause, deferred) for number in numbers]
            self.notices.append(f"{numbered(unit, numbers).capitalize()}: {cause}.")

    def left_out(self, cause: str, place: str = "", deferred: bool = False) -> None:
        self.unread.append(Unread(place, cause, deferred))
        self.notices.append(f"{cause}.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """As in "page 7", or "pages" and their ranges."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][1] + 1 >= number:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    listed = ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in runs[:LISTED_RANGES])
    rest = sum(b - a + 1 for a, b in runs[LISTED_RANGES:])
    one = len(runs) == 1 and runs[0][0] == runs[0][1]
    return f"{noun}{'' if one else 's'} {listed}{f' and {rest:,} more' if rest else ''}"


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
