"""Binding a figure to its cell: its row, column, period, sign, unit and scale."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from agent_core.checks.cells import Cells, IndexedRow, Name, Spot
from agent_core.checks.findings import Finding, Operand
from agent_core.checks.near_misses import (
    is_in_an_unnamed_column,
    is_one_of_several,
    takes_part_for_year,
    words_not_there,
)
from agent_core.checks.numbers import Reading
from agent_core.checks.phrases import Phrase, currency_in, years_in
from agent_core.checks.signs import has_wrong_sign, is_debit
from agent_core.checks.terms import (
    FULLY_NAMED,
    NAMED,
    OF_A_CHANGE,
    OF_A_WORKING,
    Terms,
    share_of,
    terms_in,
    weight,
)
from agent_core.documents.tables.scales import scale_name

SPOTS_WEIGHED = 200

T = TypeVar("T")

# Each makes another line of a statement out of the one that it stands before.
_QUALIFIERS = terms_in("deferred gross operating accrued adjusted diluted basic average other")
_SHARE_OF = re.compile(r"(?:%|percent\w*) of\b", re.I)
_NOT = re.compile(r"\bnot\b", re.I)
_EARLY_YEAR_END = re.compile(r"\b(?:jan|feb)", re.I)


def bind(phrase: Phrase, cells: Cells) -> list[Finding]:
    """What each cell that holds the figure makes of the claim."""
    return [
        _judge(phrase, spot, rescaled, cells)
        for spot, rescaled in islice(_spots(phrase, cells), SPOTS_WEIGHED)
    ]


def named_cells(phrase: Phrase, cells: Cells) -> list[Spot]:
    """The cells of the row that the claim's words name, if those say nothing else."""
    for subject in (phrase.own, *phrase.earlier):
        subject -= OF_A_WORKING if phrase.is_change else frozenset()
        rows = [
            row
            for row in cells.rows_naming(subject)
            if share_of(row.name.terms, subject) >= FULLY_NAMED
        ]
        rows = [
            row
            for row in rows
            if weight(_unexplained(subject, row)) <= weight(subject & row.name.wider) / 2
        ]
        if rows:
            best = max(_fit(row.name, subject) for row in rows)
            chosen = (row for row in rows if _fit(row.name, subject) == best)
            return [spot for row in chosen for spot in _in_named_columns(row, subject | phrase.own)]
        if weight(subject) >= 1:
            break
    return []


def held_to_named_cell(phrase: Phrase, named: list[Spot]) -> Finding | None:
    """For a figure that is not in the cell that its words name."""
    alike = [one for one in named if (one.cell.unit == "%") == phrase.figure.is_percentage]
    spots = [one for one in alike if not phrase.years or one.years & phrase.years]
    amounts = Counter(abs(one.amount) for one in spots)
    if not spots or phrase.is_change or (not phrase.years and len(amounts) > 1):
        return None
    spot = max(spots, key=lambda one: amounts[abs(one.amount)])
    sizes = [
        size for one in spots for size in (abs(one.amount), abs(one.amount) / one.operand.scale)
    ]
    stated = phrase.figure.numbers[0]
    if any(map(stated.is_rounding_of, sizes)):
        return None
    if phrase.limit and any((size - stated.value) * phrase.limit >= 0 for size in sizes):
        reason = f"The source has {_value(spot)}."
        return Finding("unchecked", "table", reason, spot.citation, spot.heading)
    strength = _fit(spot.row.name, phrase.own) + bool(phrase.years) - 0.1
    doubt = _doubt(spot, f"{_what(spot)} is {_value(spot)}.")
    return replace(doubt, is_traced=False, strength=strength)


def _spots(phrase: Phrase, cells: Cells) -> Iterator[tuple[Spot, bool]]:
    """Each with whether only the digits agree, and not the scale word that follows them."""
    seen: set[tuple[IndexedRow, int]] = set()
    readings = [(one, one) for one in phrase.figure.numbers]
    readings += [
        (Reading(one.value * phrase.scale, one.unit * phrase.scale, phrase.scale),) * 2
        for one in phrase.figure.numbers
        if one.scale == 1 != phrase.scale
    ]
    readings += [(one.unscaled, one) for one in phrase.figure.numbers if one.scale != 1]
    for sought, reading in readings:
        for spot in cells.holding(sought):
            at_scale = reading.is_rounding_of(abs(spot.amount))
            is_bare = reading.scale == 1 or (reading.scale == 0.01 and spot.cell.scale == 1)
            if (spot.row, spot.index) not in seen and (
                at_scale or sought.unit >= 1 or sought.unit <= 0.1
            ):
                seen.add((spot.row, spot.index))
                yield spot, not (at_scale or is_bare)


def _judge(phrase: Phrase, spot: Spot, rescaled: bool, cells: Cells) -> Finding:
    row = spot.row
    subject = _subject(phrase, row.table.rows)
    fit = weight(subject & row.name.wider) + weight((subject | phrase.own) & spot.column.terms)
    found = Finding(
        "unchecked",
        "table",
        "",
        spot.citation,
        spot.heading,
        operand=spot.operand,
        neighbours=tuple(_neighbours(spot)),
        names_its_row=bool(subject & row.name.terms) or not row.name.terms,
        strength=fit,
    )
    is_named = _is_named(spot, subject, phrase)
    if phrase.is_change and not OF_A_CHANGE & (row.name.wider | spot.column.wider):
        is_named = False
    elif _has_its_unit(phrase, spot) and (
        rival := _rival(phrase, spot, subject) or _whole_meant(phrase, spot)
    ):
        strength = _fit(rival.row.name, subject) + bool(rival.years & phrase.years) - 0.1
        return replace(_doubt(rival, _mix_up(phrase, spot, rival)), strength=strength)
    if not is_named:
        return found
    strength = _fit(row.name, subject) + bool(spot.years & phrase.years)
    if reason := _fault(phrase, spot, rescaled):
        return replace(_doubt(spot, reason), strength=strength - 0.1)
    if reason := _wrong_way(phrase, spot):  # a table with one period only can't speak against it
        return replace(_doubt(spot, reason), strength=strength + 1)
    if reason := _open_question(phrase, spot, subject, rescaled):
        return replace(found, reason=reason, strength=strength - 0.2)
    if words := words_not_there(phrase, subject, spot, cells):
        reason = f"The source has it as {_what(spot)}, and does not say “{words}” there."
        return replace(found, reason=reason, strength=strength, is_near=True)
    return replace(found, verdict="supported", reason=_value(spot), strength=strength)


def _has_its_unit(phrase: Phrase, spot: Spot) -> bool:
    """A percentage may stand bare in its own row. In another, the same digits are chance."""
    return spot.cell.unit == "%" or not phrase.figure.is_percentage


def _subject(phrase: Phrase, rows: list[IndexedRow]) -> Terms:
    """The nearest words that touch any row. "…, up from 5" has none of its own."""
    for terms in (phrase.own, *phrase.earlier):
        if any(terms & row.name.terms for row in rows):
            return terms | phrase.own
    return phrase.own


def _fit(name: Name, subject: Terms) -> float:
    """The label's own words count for more than its section's."""
    around = weight(subject & name.wider - name.terms) * 0.75
    return weight(name.terms & subject) + around - weight(name.terms - subject) / 2


def _is_named(spot: Spot, subject: Terms, phrase: Phrase) -> bool:
    name, rows = spot.row.name, spot.row.table.rows
    if not name.terms or name.years:  # the rows are periods, or there is only one
        by_column = share_of(spot.column.terms, subject.union(*phrase.earlier)) >= NAMED
        if by_column and (name.years & phrase.years or len(rows) == 1):
            return True
    if share_of(name.terms, subject) >= NAMED:
        return True
    others = (
        _fit(row.name, subject) for row in rows if row is not spot.row and row.name.terms & subject
    )
    return (
        weight(name.wider & subject) >= 1
        and all(other < _fit(name, subject) for other in others)
        and weight(name.terms & subject) > 0
    )


def _rival(phrase: Phrase, spot: Spot, subject: Terms) -> Spot | None:
    """The cell that the claim's words name, if that is another one, with another value."""
    row = spot.row
    rival_row = (
        _better_named(
            row.name, subject, phrase, ((one.name, one) for one in row.table.rows if one.spots)
        )
        or row
    )
    if rival_row is not row and _says_more(subject, rival_row):
        return None
    if rival_row is row and not (_is_named(spot, subject, phrase) or _has_one_subject(spot)):
        return None
    rivals = [one for one in rival_row.spots if (one.cell.unit == "%") == (spot.cell.unit == "%")]
    if not rivals and (spot.cell.unit == "%" or _SHARE_OF.search(rival_row.name.text)):
        # One is a share of the other, and so has its name.
        return None
    rivals = rivals or rival_row.spots
    own = (subject | phrase.own) - rival_row.name.wider
    if other := _better_named(spot.column, own, phrase, ((one.column, one) for one in rivals)):
        rivals = [one for one in rivals if one.column.terms == other.column.terms]
    elif rival_row is row and not _is_other_period(phrase, spot):
        return None
    if _is_other_period(phrase, spot):
        if not spot.column.years:
            rivals = [
                one
                for other in row.table.rows
                if other.name.terms == rival_row.name.terms
                for one in other.spots
            ]
        rivals = [one for one in rivals if one.years & phrase.years]
    rivals.sort(key=lambda one: (one.column.terms != spot.column.terms, one.years != spot.years))
    if not rivals:
        return (
            rival_row.spots[0]
            if rival_row is not row and not _is_other_period(phrase, spot)
            else None
        )
    return None if abs(rivals[0].amount) == abs(spot.amount) else rivals[0]


def _whole_meant(phrase: Phrase, spot: Spot) -> Spot | None:
    """The total, where a part's figure is given under the column's name alone."""
    row, column, said = spot.row, spot.column, phrase.own.union(*phrase.earlier)
    is_part = row.row.role == "data" and row.name.terms and not row.name.years
    # After the first sentence, an earlier one may have said which part is meant.
    if not is_part or phrase.statement.start or (said | phrase.sentence) & row.name.wider:
        return None
    if share_of(column.terms, said) < FULLY_NAMED or weight(_unexplained(said, row)) >= 1:
        return None
    totals = (other for other in row.table.rows if other.row.role == "total")
    spots = [one for other in totals for one in other.spots if one.index == spot.index]
    is_plain = len(spots) == 1 and not _is_other_period(phrase, spot)
    return spots[0] if is_plain and spots[0].amount != spot.amount else None


def _better_named(
    name: Name, subject: Terms, phrase: Phrase, others: Iterable[tuple[Name, T]]
) -> T | None:
    shared = name.terms & subject
    candidates = [
        (fit, other, thing)
        for other, thing in others
        if (fit := _fit(other, subject)) > _fit(name, subject)
        and share_of(other.terms - name.terms or other.terms, subject) >= FULLY_NAMED
        # Of two long labels that differ in a word, people say that word and a few more.
        and (share_of(other.terms, subject) >= NAMED or weight(shared & other.terms) >= 2)
    ]
    if not candidates:
        return None
    _, best, thing = max(candidates, key=lambda one: one[0])
    # Both may be named, as in "Sensors, a part of Transportation".
    apart = name.terms - best.wider
    named_too = (
        weight(apart & subject) >= 1 and share_of(name.terms, subject | phrase.sentence) >= NAMED
    )
    return None if named_too else thing


def _has_one_subject(spot: Spot) -> bool:
    return sum(bool(row.spots) for row in spot.row.table.rows) == 1


def _is_other_period(phrase: Phrase, spot: Spot) -> bool:
    if not (phrase.years and spot.years) or phrase.years & spot.years:
        return False
    # A year that ends in January is often named for the one before.
    return not (
        _EARLY_YEAR_END.search(spot.column.text)
        and {min(spot.years) - 1} == phrase.years
        and re.search(r"(?i)fiscal|FY", phrase.statement.text)
    )


def _fault(phrase: Phrase, spot: Spot, rescaled: bool) -> str:
    """What is wrong with a claim that names the right row."""
    cell, label = spot.cell, spot.row.name.text
    if _is_other_period(phrase, spot):
        return f"{phrase.figure.text} is {_what(spot)}."
    if rescaled and cell.scale != 1:
        return f"{_what(spot)} is {_value(spot)}."
    if phrase.currency and currency_in(cell.unit) not in ("", phrase.currency):
        return f"{_what(spot)} is in {cell.unit}, not {phrase.currency}."
    if is_debit(phrase, spot.amount, spot.column.text):
        return ""
    if has_wrong_sign(phrase, spot.amount, label, [one.amount for one in spot.row.spots]):
        return f"{_what(spot)} is {'negative' if spot.amount < 0 else 'positive'}: {_value(spot)}."
    return ""


def _wrong_way(phrase: Phrase, spot: Spot) -> str:
    """ "It fell to 5", where it rose to that."""
    before = next((one for one in _neighbours(spot) if one.year == spot.operand.year - 1), None)
    moved = not phrase.is_change and re.search(r"\bto\b", phrase.wording)
    if not (moved and before) or min(before.amount, spot.amount) <= 0:
        return ""
    if (spot.amount - before.amount) * phrase.direction >= 0:
        return ""
    went = "fell" if phrase.direction > 0 else "rose"
    return f"It {went}, from {before.text} to {spot.operand.text}."


def _open_question(phrase: Phrase, spot: Spot, subject: Terms, rescaled: bool) -> str:
    """Why a claim that nothing contradicts is still not known to be right."""
    if phrase.is_negated and not _NOT.search(spot.row.name.text):
        return f"The source has {_value(spot)}."
    if rescaled:
        return "The source has these digits, and states no scale."
    years = years_in(phrase.statement.text) or phrase.years
    if (
        years
        and spot.years
        and not (phrase.years or (years if len(years) == 1 else frozenset())) & spot.years
    ):
        return f"The source has it for {max(spot.years)}."
    others = [one for one in spot.row.spots if one.amount != spot.amount]
    if (
        phrase.years
        and not spot.years
        and others
        and not phrase.years & years_in(spot.row.table.table.title)
    ):
        return "The source does not say for which period."
    said = subject.union(*phrase.earlier, OF_A_CHANGE if phrase.is_change else ())
    has_rivals = any(not one.years and one.column.terms - spot.column.terms for one in others)
    is_unnamed = has_rivals and not spot.years and not spot.column.terms & said
    if is_unnamed or is_in_an_unnamed_column(said | phrase.sentence, spot):
        return f"The source has it under {spot.column.text}."
    if is_one_of_several(phrase, said, spot):
        return f"The source has it for {spot.row.name.text}, which is one of several such rows."
    if takes_part_for_year(phrase, said, spot):
        return f"The source has it for part of the year: {_what(spot)}."
    if _qualifiers(spot.column.terms - said) and any(
        one.column.terms < spot.column.terms for one in others
    ):
        return f"The source has it under {spot.column.text}."
    if _qualifiers(_unexplained(subject, spot.row)) or _says_more(subject, spot.row):
        return "The claim says more than the row's label does."
    return ""


def _qualifiers(terms: Terms) -> Terms:
    return frozenset(term for term in terms if term in _QUALIFIERS or term.startswith("non"))


def _says_more(subject: Terms, row: IndexedRow) -> bool:
    extra = _unexplained(subject, row)
    return weight(extra) > weight(subject - extra) + 1


def _unexplained(subject: Terms, row: IndexedRow) -> Terms:
    columns = (column.wider for column in row.table.columns)
    return subject.difference(row.name.wider, row.table.title, *columns)


def _in_named_columns(row: IndexedRow, subject: Terms) -> list[Spot]:
    best = max((weight(spot.column.terms & subject) for spot in row.spots), default=0)
    return [spot for spot in row.spots if weight(spot.column.terms & subject) == best]


def _neighbours(spot: Spot) -> Iterator[Operand]:
    for other in spot.row.spots if spot.column.years else ():
        if (
            other.years - spot.years
            and other.column.terms == spot.column.terms
            and other.operand.scale == spot.operand.scale
        ):
            yield other.operand


def _doubt(spot: Spot, reason: str) -> Finding:
    return Finding("contradicted", "table", reason, spot.citation, spot.heading)


def _mix_up(phrase: Phrase, spot: Spot, rival: Spot) -> str:
    stated = f"{phrase.figure.text} is {_what(spot)}."
    if rival.row is spot.row and rival.column.years:
        return f"{stated} In {rival.column.text} it is {_value(rival)}."
    return f"{stated} {_what(rival)} is {_value(rival)}."


def _what(spot: Spot) -> str:
    row, column = spot.row.name.text, spot.column.text
    return (
        f"{row} {'in' if spot.column.years else 'under'} {column}"
        if row and column
        else row or column
    )


def _value(spot: Spot) -> str:
    cell = spot.cell
    text = (
        f"{cell.value:,}" if re.fullmatch(r"-?\d{4,}", cell.text) else " ".join(cell.text.split())
    )
    return f"{text}, in {scale_name(cell.scale)}" if cell.scale > 1 else text
