"""Working a figure out again: a difference, sum, average, share, ratio or growth.

Only the figures that the text names are tried, and only in the ways that its words suggest. Among
all the numbers of a source, anything would match.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

from agent_core.checks.findings import Finding, Operand
from agent_core.checks.formulas import Formula
from agent_core.checks.phrases import Phrase
from agent_core.checks.statements import Statement

MOST_OPERANDS = 8
"""For a figure of three digits or more. A shorter one gets half as many."""

_CUES = {
    "average": r"averag|\bmean\b",
    "sum": r"\btotal|\bsum\b|combined|together|in all|\bplus\b|\badd|overall|\bboth\b"
    r"|\band .* of (?!\d{4} )\S*\d(?: \w+)? (?:came|come|amount(?:ed)?) to\b",
    "ratio": r"\b(?:ratio|times|per)\b|\dx\b|multiple|proportion|fraction|margin|(?:share|%|ge) of",
    "product": r"\btimes\b|\beach\b|\bat\b|% of|multipl",
}
_DIVIDED = re.compile(r" [/÷] |\bdivided by\b")
_LESS = re.compile(r"\b(?:less(?! than)|minus)\b")
_A_CHANGE = re.compile(r"\b(?:chang\w+|gr[eo]w\w*|increas\w+|rose|rise)\b", re.I)
_EITHER_WAY = re.compile(
    r"(?<![(/])\b(?:decreas\w+|declin\w+|fell|fall|drop\w*|down|reduc\w+|difference|than)\b", re.I
)


@dataclass(frozen=True)
class Working:
    amount: float
    text: str
    operands: Sequence[Operand]
    is_share: bool = False
    is_in_time: bool = False
    """It is the later period's less the earlier one's, so its sign says which way things went."""


def work_out(phrase: Phrase, operands: Sequence[Operand], beside: int = 0) -> Finding | None:
    """`operands` come nearest first, and the first `beside` of them are in its own sentence."""
    most = MOST_OPERANDS if phrase.figure.digits > 2 else MOST_OPERANDS // 2
    workings = list(_workings(phrase, operands[:most]))
    workings += [_total(operands[:beside], average=False)] if beside > 1 else []
    matches = [w for w in workings if _gives(phrase, w) and _is_as_worded(w, phrase.statement)]
    if not matches:
        return None
    working = next((one for one in matches if not _goes_the_other_way(phrase, one)), matches[0])
    if _goes_the_other_way(phrase, working):
        reason = f"It {'rose' if working.amount > 0 else 'fell'}: {working.text}."
        return Finding("contradicted", "arithmetic", reason)
    return _worked_out(phrase, working.text, all(one.is_supported for one in working.operands))


def expected(phrase: Phrase, operands: Sequence[Operand]) -> str:
    """What the figure should be, if the words say how it is worked out, and from what."""
    alike = [one for one in operands if one.scale != 0.01]
    cues = _cues(phrase)
    if phrase.is_change and len(alike) == 2:
        if _are_of_one_period(*alike):
            return ""
        later, earlier = sorted(alike, key=lambda one: -one.year)
        changes = list(_changes(later, earlier))
        working = changes[-1] if phrase.figure.is_percentage else changes[0]
    elif len(alike) > 1 and cues & {"sum", "average"} and not phrase.figure.is_percentage:
        working = _total(alike, average="average" in cues)
    else:
        return ""
    shown = (
        f"{working.amount:.1%}"
        if working.is_share
        else f"{round(working.amount / alike[0].scale, 4):,.10g}"
    )
    return f"{working.text} is {shown}."


def by_formula(phrase: Phrase, formulas: Sequence[tuple[Formula, bool]]) -> Finding | None:
    """Each formula comes with whether all of its operands are supported."""
    for formula, is_supported in formulas:
        if phrase.figure not in formula.operands and any(
            _is_value(phrase, one) for one in (*formula.values, *formula.steps)
        ):
            signs = {value < 0 for value in formula.values if _is_value(phrase, value)}
            if formula.result is phrase.figure and signs == {False} and phrase.sign < 0:
                break
            return _worked_out(phrase, formula.text, is_supported)
    for formula, _ in formulas:
        if formula.result is phrase.figure:
            reason = f"{formula.text} is {round(formula.values[-1], 4):,.10g}."
            return Finding("contradicted", "arithmetic", reason, is_traced=False)
    return None


def reversed_change(first: Operand, second: Operand, wording: str) -> Finding | None:
    """For `first - second`. Only a fall or a difference may be stated the other way round."""
    is_backwards = (
        first.row is not None and first.row == second.row and 0 < first.year < second.year
    )
    if not is_backwards or not _A_CHANGE.search(wording) or _EITHER_WAY.search(wording):
        return None
    reason = f"A change is the later figure less the earlier one: {second.text} − {first.text}."
    return Finding("contradicted", "arithmetic", reason)


def _are_of_one_period(first: Operand, second: Operand) -> bool:
    """Neither can then be what the other changed from."""
    return 0 < first.year == second.year


def _is_as_worded(working: Working, statement: Statement) -> bool:
    """Where the sentence says "a less b" or "a / b", no other working of the two counts."""
    spans = [one.span for one in working.operands if one.span]
    if not len(spans) == len(working.operands) == 2:
        return True
    first, second = sorted(working.operands, key=lambda one: one.span or (0, 0))
    between = statement.text[min(spans)[1] - statement.start : max(spans)[0] - statement.start]
    if re.search(r"\d", re.sub(r"\b(?:19|20)\d\d\b", "", between)):
        return True
    if _DIVIDED.search(between):
        return working.is_share and working.operands[0] is first
    if _LESS.search(between) and not working.is_share:
        return math.isclose(abs(working.amount), abs(abs(first.amount) - abs(second.amount)))
    return True


def _worked_out(phrase: Phrase, working: str, is_supported: bool) -> Finding:
    reading = phrase.figure.numbers[0]
    amount = reading.value * (phrase.sign or 1)
    operand = Operand(amount, phrase.figure.text, reading.scale, is_supported=is_supported)
    return Finding(
        "supported" if is_supported else "unchecked", "arithmetic", working, operand=operand
    )


def _cues(phrase: Phrase) -> set[str]:
    text = f"{phrase.statement.lead} {phrase.statement.text}"
    return {name for name, cue in _CUES.items() if re.search(cue, text, re.IGNORECASE)}


def _workings(phrase: Phrase, operands: Sequence[Operand]) -> Iterator[Working]:
    cues, is_percentage = _cues(phrase), phrase.figure.is_percentage
    # With three digits, chance is slight enough to try what the words don't suggest.
    anything = phrase.figure.digits > 2
    pairs = sorted(
        permutations(operands, 2),
        key=lambda pair: (
            pair[0].row is None or pair[0].row != pair[1].row,
            pair[0].year < pair[1].year,
        ),
    )
    for first, second in pairs:
        if phrase.is_change or anything or is_percentage:
            backwards = (
                first.row is not None and first.row == second.row and first.year < second.year
            )
            yield from () if backwards else _changes(first, second)
        if second.amount and (is_percentage or anything or "ratio" in cues):
            yield Working(
                first.amount / second.amount,
                f"{first.text} ÷ {second.text}",
                (first, second),
                is_share=True,
            )
        if "product" in cues:
            yield Working(
                first.amount * second.amount, f"{first.text} × {second.text}", (first, second)
            )
    for size in range(2, len(operands) + 1):
        for chosen in combinations(operands, size):
            is_run = chosen[0] is operands[0] and chosen[-1] is operands[size - 1]
            if size < 4 or is_run or cues & {"sum", "average"}:
                if "sum" in cues or anything:
                    yield _total(chosen, average=False)
                if "average" in cues:
                    yield _total(chosen, average=True)


def _changes(new: Operand, old: Operand) -> Iterator[Working]:
    in_time = (
        new.row is not None
        and new.row == old.row
        and new.year > old.year
        and min(new.amount, old.amount) > 0
    )
    difference, text = new.amount - old.amount, f"{new.text} − {old.text}"
    if new.amount < 0 and old.amount < 0:  # costs in brackets
        text = text.replace("(", "").replace(")", "") if "(" in text else text
    yield Working(difference, text, (new, old), is_in_time=in_time)
    if new.amount * old.amount < 0:  # one table may have a cost in brackets, and another not
        yield from _changes(*(replace(one, amount=abs(one.amount), row=None) for one in (new, old)))
    if old.amount:
        base = old.text.strip("()")
        yield Working(difference / old.amount, f"({text}) ÷ {base}", (new, old), True, in_time)


def _total(operands: Sequence[Operand], *, average: bool) -> Working:
    if all(one.amount < 0 and "(" in one.text for one in operands):  # costs in brackets
        operands = [replace(one, amount=-one.amount, text=one.text.strip("()")) for one in operands]
    total, text = sum(one.amount for one in operands), " + ".join(one.text for one in operands)
    if average:
        return Working(total / len(operands), f"({text}) ÷ {len(operands)}", operands)
    return Working(total, text, operands)


def _gives(phrase: Phrase, working: Working) -> bool:
    size, scales = abs(working.amount), {one.scale for one in working.operands}
    for reading in phrase.figure.numbers:
        if working.is_share:
            sizes = [size] if reading.scale in (1, 0.01) else []
            sizes += (
                [size * 100]
                if reading.scale == 1
                and "%" in f"{phrase.statement.header}{phrase.wording}".replace("percent", "%")
                else []
            )
        elif 0.01 in scales and len(scales) == 1:  # points, or basis points
            sizes = [size, size * 100, size * 10_000]
        elif reading.scale == 1:
            sizes = [size / scale for scale in {1, phrase.scale, *scales}]
        else:  # the source may state no scale, or no percent sign
            sizes = [size, *([size * reading.scale] if scales == {1} else [])]
        if size and any(map(reading.is_rounding_of, sizes)):
            return True
    return False


def _is_value(phrase: Phrase, value: float) -> bool:
    sizes = [abs(value), abs(value) * 100] if "percent" in phrase.statement.text else [abs(value)]
    forms = (form for reading in phrase.figure.numbers for form in (reading, reading.unscaled))
    # A last digit may have been cut off, and not rounded.
    return any(
        form.is_rounding_of(size) or (form.unit < 1 and 0 < size - form.value < form.unit)
        for form in forms
        for size in sizes
    )


def _goes_the_other_way(phrase: Phrase, working: Working) -> bool:
    said = phrase.sign or phrase.direction
    compares = re.search(r"\b(?:than|difference|between)\b", phrase.statement.text)
    return working.is_in_time and said * working.amount < 0 and not compares
