"""Whether the code that gave a figure is about the rows and the column that its claim names.

A bare result has no words, so it would bear out "the South's cost" for the North's revenue.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import islice

from agent_core.checks.cells import Name, is_year
from agent_core.checks.evidence import Evidence, Source
from agent_core.checks.findings import Finding
from agent_core.checks.phrases import Phrase, Years, years_in
from agent_core.checks.terms import FULLY_NAMED, NAMED, Terms, share_of, terms_in, weight
from agent_core.documents.tables.model import Cell, Table
from agent_core.workers.threads import checkpoint

ROWS_READ = 1000

Choice = Sequence[Name]
"""What code may pick from: the values of one column, or a table's columns of numbers."""

_LITERAL = re.compile(r"""(['"])%?(.+?)%?\1""")
_AN_AVERAGE = re.compile(r"\b(?:average|mean|median)\b", re.I)
_AVERAGES = re.compile(r"avg|average|mean|median|quantile|percentile|/", re.I)


class Scope:
    def __init__(self, text: str, evidence: Evidence) -> None:
        self._evidence = evidence
        self._said = "\n".join([text, *(block.text for block in evidence.said.extra)])
        self._steps = {step.step: step for step in evidence.steps if step.computed}

    def hold(self, phrase: Phrase, found: Finding) -> Finding:
        """Without its tick, if the code may have computed another figure than the claim's."""
        step = self._steps.get(found.evidence.step) if found.evidence else None
        is_ticked = found.verdict == "supported" and not phrase.is_operand
        if step and is_ticked and (reason := self._mismatch(phrase, step)):
            return replace(found, verdict="unchecked", reason=reason, is_near=True)
        return found

    def _mismatch(self, phrase: Phrase, step: Source) -> str:
        printed = step.extra[0].text
        known = "\n".join([*step.code, printed])
        subject = "The query" if step.name == "query_tables" else "The code"
        if _AN_AVERAGE.search(phrase.wording) and not _AVERAGES.search(known):
            return f"{subject} takes no average."
        for choice in self._choices:
            if name := _named_but_not_used(phrase, choice, known):
                return f"{subject} does not mention “{name.text}”."
        for choice in self._choices:
            if name := _used_but_not_named(step.code[-1], choice, f"{self._said}\n{printed}"):
                return f"{subject} picks rows by “{name.text}”, which the answer does not say."
        return ""

    @cached_property
    def _choices(self) -> list[Choice]:
        tables = (table for source in self._evidence.documents for table, _ in source.tables)
        return [choice for table in tables for choice in _choices_in(table) if len(choice) > 1]


def _choices_in(table: Table) -> Iterator[Choice]:
    checkpoint()
    rows = [row for row in islice(table.rows, ROWS_READ) if row.role == "data"]
    amounts = []
    for index, column in enumerate(table.columns):
        cells = [row.cells[index] for row in rows if row.cells[index].text.strip()]
        keys = [cell for cell in cells if cell.amount is None or is_year(cell, column)]
        if len(keys) * 2 < len(cells):
            amounts.append(column.name)
        else:
            yield _names(list(map(_key, keys)))
    yield _names(amounts)


def _key(cell: Cell) -> str:
    return str(cell.value.year) if isinstance(cell.value, date) else cell.text


def _names(texts: list[str]) -> Choice:
    names = map(Name.of, dict.fromkeys(texts))
    return [name for name in names if weight(name.terms) >= 1 or name.years]


def _named_but_not_used(phrase: Phrase, choice: Choice, known: str) -> Name | None:
    """To name them all is to pick none."""
    named = [name for name in choice if _is_in(name, phrase.subject, phrase.years, FULLY_NAMED)]
    if len(named) in (0, len(choice)):
        return None
    terms, years = terms_in(known), years_in(known)
    return next((name for name in named if not _is_in(name, terms, years, NAMED)), None)


def _used_but_not_named(code: str, choice: Choice, said: str) -> Name | None:
    literals, years = {text.casefold() for _, text in _LITERAL.findall(code)}, years_in(code)
    used = [
        name
        for name in choice
        if (name.text.casefold() in literals if name.terms else name.years <= years)
    ]
    if len(used) in (0, len(choice)):
        return None
    terms, years = terms_in(said), years_in(said)
    return None if any(_is_in(name, terms, years, NAMED) for name in used) else used[0]


def _is_in(name: Name, terms: Terms, years: Years, share: float) -> bool:
    return share_of(name.terms, terms) >= share if name.terms else name.years <= years
