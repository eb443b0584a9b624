"""What one check makes of one figure."""

from dataclasses import dataclass
from typing import Literal

from agent_core.events import Citation, Verdict


@dataclass(frozen=True)
class Operand:
    """A number that others may be worked out from."""

    amount: float
    text: str
    scale: float = 1
    """In which it is written. A result may be written in the same, without saying so."""
    year: int = 0
    row: object = None
    """Equal for the cells of one row."""
    is_supported: bool = True
    span: tuple[int, int] | None = None
    """Where it is in the text, if that is in the sentence of the figure being worked out."""


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    by: Literal["", "table", "text", "computed", "arithmetic", "quote"] = ""
    reason: str = ""
    evidence: Citation | None = None
    heading: str = ""
    is_traced: bool = True
    """The figure itself was found in the evidence, or was worked out."""
    operand: Operand | None = None
    neighbours: tuple[Operand, ...] = ()
    """The same row in other periods, from which a change may be worked out."""
    names_its_row: bool = False
    """The claim has a word of the label of the cell's row."""
    is_near: bool = False
    """Only a word of the claim that the source lacks keeps it from being supported."""
    strength: float = 0
    """How well the claim's words fit the place."""
