"""Holding an answer against another query for the same question.

The other checks show that a figure came from a query, and not that it was the right query.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agent_core.checks.figures import figures_in
from agent_core.checks.pipeline import claim_about
from agent_core.documents.tables.sheet import plain
from agent_core.events import Claim, Findings

MOST_ROWS = 12
MISREAD = "A query gives something else"
_UNCONFIRMED = "The figure is there, but no second query confirms that it is the one asked for."


@dataclass(frozen=True)
class SecondQuery:
    sql: str
    rows: Sequence[Sequence[Any]] = ()
    absent: tuple[str, ...] = ()
    """The texts that it sought, and that no cell has."""
    no_column: str = ""
    """The quantity that the question asks for, if no column seems to hold it."""
    guessed_column: str = ""
    """The one that was added up, if the question has none of its words."""

    def lacks(self, question: str) -> str:
        """What the question asks about, if that is in none of the tables."""
        return next((text for text in self.absent if has_words(question, text)), "")

    @property
    def says_anything(self) -> bool:
        has_values = all(any(cell is not None for cell in row) for row in self.rows)
        return has_values and 0 < len(self.rows) <= MOST_ROWS

    def has(self, figure: str) -> bool:
        return not figure or any(_holds(figure, cell) for row in self.rows for cell in row)

    def disputes(self, text: str) -> bool:
        return self.says_anything and not (self.agrees_with(text) or self._only_lists(text))

    def _only_lists(self, text: str) -> bool:
        """It gives the rows whose sum or count `text` has, and so neither agrees nor disagrees."""
        amounts = (one for one in zip(*self.rows, strict=True) if all(map(_is_amount, one)))
        totals = (len(self.rows), *map(sum, amounts))
        return len(self.rows) > 1 and any(_holds(text, total) for total in totals)

    def agrees_with(self, text: str) -> bool:
        """Whether `text` has what the query computed, or else one whole column of its result."""
        columns = list(zip(*self.rows, strict=True))
        amounts = [column for column in columns if all(map(_is_amount, column))]
        has_figures = any(figure.is_amount for figure in figures_in(text))
        wanted = amounts[-1:] if amounts and has_figures else columns
        return any(all(_holds(text, cell) for cell in column) for column in wanted)


def with_second_query(findings: Findings, second: SecondQuery) -> Findings:
    """A computed claim stays supported only if the second query agrees."""
    text, claims = findings.text, list(findings.claims)
    if second.no_column:
        claims = _doubting(findings, f"No column seems to hold “{second.no_column}”.")
    elif second.guessed_column and not second.disputes(text):
        # The same model would make the same guess twice.
        reason = f"It is from the column {second.guessed_column}, which the question does not name."
        claims = [_unconfirmed(one, reason) for one in claims]
    elif second.says_anything and second.agrees_with(text):
        reason = f"A second query gives the same: {second.sql}"
        claims = [
            _confirmed(one, reason) if second.has(one.figure) else _unconfirmed(one)
            for one in claims
        ]
    elif second.disputes(text):
        result = "; ".join(", ".join(plain(c) for c in row if c is not None) for row in second.rows)
        claims = _doubting(findings, f"A second query gives {result}: {second.sql}")
    else:
        claims = [_unconfirmed(one) if one.source == "query_tables" else one for one in claims]
    return findings.model_copy(update={"claims": tuple(claims)})


def _doubting(findings: Findings, reason: str) -> list[Claim]:
    """The claims, with a doubt on the computed one, or else on the first line."""
    line = findings.text.partition("\n")[0]
    computed = (one for one in findings.claims if one.source == "query_tables")
    about = next(computed, None) or claim_about(line, 0, len(line), None)
    doubt = about.model_copy(update={"verdict": "unsupported", "by": "review", "reason": reason})
    others = (one for one in findings.claims if one is not about and (one.figure or one.is_doubted))
    return sorted([doubt, *map(_unconfirmed, others)], key=lambda one: one.start)


def _confirmed(claim: Claim, reason: str) -> Claim:
    is_from_a_query = (
        claim.evidence and claim.source == "query_tables" and not claim.evidence.caveat
    )
    if claim.verdict != "unchecked" or claim.figure or not is_from_a_query:
        return claim
    return claim.model_copy(update={"verdict": "supported", "by": "computed", "reason": reason})


def _unconfirmed(claim: Claim, reason: str = _UNCONFIRMED) -> Claim:
    if claim.verdict != "supported":
        return claim
    return claim.model_copy(update={"verdict": "unchecked", "reason": reason})


def _is_amount(cell: Any) -> bool:
    return isinstance(cell, int | float) and not isinstance(cell, bool)


def _holds(text: str, cell: Any) -> bool:
    if not _is_amount(cell):
        return cell is not None and has_words(text, plain(cell))
    readings = (reading for figure in figures_in(text) for reading in figure.numbers)
    return any(form.is_rounding_of(abs(cell)) for one in readings for form in (one, one.unscaled))


def has_words(text: str, words: str) -> bool:
    return _words(words) in _words(text)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
