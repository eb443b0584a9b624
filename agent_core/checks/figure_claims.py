"""A verdict for each figure of a text: by its cell, by its sentence, or by arithmetic."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from agent_core.checks.arithmetic import (
    MOST_OPERANDS,
    by_formula,
    expected,
    reversed_change,
    work_out,
)
from agent_core.checks.binding import bind, held_to_named_cell, named_cells
from agent_core.checks.cells import Cells
from agent_core.checks.corpus import Corpus
from agent_core.checks.evidence import Evidence
from agent_core.checks.figures import Figure, figures_in
from agent_core.checks.findings import Finding, Operand
from agent_core.checks.formulas import CONSTANTS, formulas_in
from agent_core.checks.phrases import Phrase, phrases_in, years_in
from agent_core.checks.prose import AGREES, hold_to_prose
from agent_core.checks.scope import Scope
from agent_core.checks.statements import Statement
from agent_core.checks.terms import SLIGHT_WEIGHT, weight
from agent_core.workers.threads import checkpoint

PASSES = 3
"""A result may be worked out from other results."""
NOT_FOUND = Finding("unsupported", reason="It is in no source or result.", is_traced=False)

_LIKE_A_NAME = re.compile(r"\d[A-Z]")  # 3M
_BEFORE_A_PERIOD = re.compile(r"(?:fiscal|year|\d,?)\W*$", re.IGNORECASE)


class FigureChecker:
    """Each figure is looked up, then worked out if it was not found, and then settled."""

    def __init__(self, text: str, statements: Sequence[Statement], evidence: Evidence) -> None:
        self._evidence = evidence
        self._cells = Cells([*reversed(evidence.steps), *reversed(evidence.documents)])
        self._corpora = [Corpus(reversed(evidence.steps)), Corpus(reversed(evidence.documents))]
        self._said, self._noted = Corpus([evidence.said]), Corpus([evidence.noted])
        self._scope = Scope(text, evidence)
        figures = [one for one in figures_in(text) if not self._is_label(text, one)]
        self._formulas = list(formulas_in(text, figures))
        self._formula_of = {one.start: whole for whole in self._formulas for one in whole.operands}
        self._phrases = [
            replace(phrase, is_operand=phrase.figure.start in self._formula_of)
            for statement in statements
            if (own := [one for one in figures if statement.start <= one.start < statement.end])
            for phrase in phrases_in(statement, own, evidence.question)
        ]
        self._found: dict[int, Finding] = {}
        """By where the figure starts."""

    def findings(self) -> Iterator[tuple[Phrase, Finding]]:
        """Of the figures that claim something. The user's own, and a formula's, mostly don't."""
        phrases = list(filter(self._needs_source, self._phrases))
        for phrase in phrases:
            checkpoint()
            self._found[phrase.figure.start] = self._look_up(phrase)
        for _ in range(PASSES):
            before = dict(self._found)
            for phrase in phrases:
                checkpoint()
                if phrase.figure.is_amount and (worked := self._work_out(phrase)):
                    self._found[phrase.figure.start] = worked
            if self._found == before:
                break
        for phrase in phrases:
            if self._is_a_claim(phrase, found := self._found[phrase.figure.start]):
                yield phrase, self._settle(phrase, found)

    def _is_label(self, text: str, figure: Figure) -> bool:
        before, after = text[max(figure.start - 24, 0) : figure.start], text[figure.end :][:24]
        if _LIKE_A_NAME.fullmatch(figure.text) and before[-1:] not in ("$", "€", "£"):
            return any(f" {figure.text.lower()} " in corpus.folded for corpus in self._corpora)
        may_be = figure.is_amount or (figure.is_year and not _BEFORE_A_PERIOD.search(before))
        return may_be and self._cells.is_in_a_name(before, figure.text, after)

    def _needs_source(self, phrase: Phrase) -> bool:
        figure, formula = phrase.figure, self._formula_of.get(phrase.figure.start)
        if formula and formula.is_certain and figure.numbers[0].unscaled.value in CONSTANTS:
            return False
        # From its own knowledge a model may state any figure, but none that it only remembers.
        return self._evidence.used_sources or self._noted.holds(figure)

    # Looking up

    def _look_up(self, phrase: Phrase) -> Finding:
        held = partial(self._scope.hold, phrase)
        in_cells = list(map(held, bind(phrase, self._cells))) if phrase.figure.is_amount else []
        found = cell = _best_cell(in_cells)
        if not (found and found.verdict == "supported"):
            in_prose = filter(None, (hold_to_prose(phrase, corpus) for corpus in self._corpora))
            prose = max(map(held, in_prose), key=_support_first, default=None)
            found = _cell_or_prose(phrase, cell, prose)
        names_nothing = not phrase.is_asserted or phrase.is_operand
        if found.verdict == "contradicted" and names_nothing:
            known = (one.operand for one in in_cells if one.operand)
            return Finding("unchecked", operand=next(known, _as_written(phrase)))
        return found

    # Working out

    def _work_out(self, phrase: Phrase) -> Finding | None:
        if backwards := self._reversed_change(phrase):
            return backwards
        found = self._found[phrase.figure.start]
        formulas = [(one, all(map(self._is_supported, one.operands))) for one in self._formulas]
        if found.verdict == "supported":  # its own formula may still be wrong
            own = [one for one in formulas if one[0].result is phrase.figure]
            worked = by_formula(phrase, own)
            return worked if worked and worked.verdict != "unchecked" else None
        worked = by_formula(phrase, formulas)
        # What is another cell's figure is not excused by a sum that happens to match.
        is_mixed_up = found.verdict == "contradicted" and found.is_traced and not phrase.is_change
        if worked or (is_mixed_up and found.by != "arithmetic"):
            return worked
        beside = self._operands(phrase, in_its_sentence=True)
        worked = work_out(phrase, self._operands(phrase), len(beside))
        return worked or work_out(phrase, self._its_row(phrase))

    def _reversed_change(self, phrase: Phrase) -> Finding | None:
        """Of a formula's result, wherever the text states it."""
        for formula in self._formulas:
            result = formula.result
            if formula.starts_with_difference and result and _are_twins(result, phrase.figure):
                first, second = map(self._cell_of, formula.operands[:2])
                stated = (p.statement.text for p in self._phrases if _are_twins(p.figure, result))
                if first and second:
                    return reversed_change(
                        first, second, " ".join([self._evidence.question, *stated])
                    )
        return None

    def _cell_of(self, figure: Figure) -> Operand | None:
        twins = (one.figure for one in self._phrases if _are_twins(one.figure, figure))
        found = (self._found.get(one.start, NOT_FOUND) for one in twins)
        return next((one.operand for one in found if one.verdict == "supported"), None)

    def _is_supported(self, figure: Figure) -> bool:
        """In a formula it has no words of its own, so the same figure elsewhere vouches for it."""
        twins = (one.figure for one in self._phrases if _are_twins(one.figure, figure))
        # A constant is not looked up, unless the text also states it as a fact.
        found = [self._found[one.start] for one in twins if one.start in self._found]
        is_given = not found or self._said.holds(figure)
        return is_given or any(one.verdict == "supported" for one in found)

    def _operands(self, phrase: Phrase, *, in_its_sentence: bool = False) -> list[Operand]:
        """The text's other figures that have a source: its sentence's, those it names, the rest."""

        def distance(other: Phrase) -> tuple[bool, bool, int]:
            is_named = weight(other.own & phrase.own) >= 1 and not other.figure.is_percentage
            return (
                other.statement is not phrase.statement,
                not is_named,
                abs(other.figure.start - start),
            )

        start, operands = phrase.figure.start, dict[float, Operand]()
        # An operand can't be worked out from its own result.
        result = own.result if (own := self._formula_of.get(start)) else None
        is_in_a_cell = self._found.get(start, NOT_FOUND).is_near
        for other in sorted(self._phrases, key=distance):
            if is_in_a_cell and self._found.get(other.figure.start, NOT_FOUND).by == "arithmetic":
                continue
            if len(operands) == MOST_OPERANDS or (in_its_sentence and distance(other)[0]):
                break
            is_circular = any(
                _are_twins(other.figure, one) for one in (phrase.figure, result) if one
            )
            if not is_circular and (operand := self._operand(other)):
                is_beside = other.statement is phrase.statement
                span = (other.figure.start, other.figure.end) if is_beside else None
                operands.setdefault(abs(operand.amount), replace(operand, span=span))
        return list(operands.values())

    def _operand(self, phrase: Phrase) -> Operand | None:
        figure, found = phrase.figure, self._found.get(phrase.figure.start)
        if not (found and figure.is_amount and (found.is_traced or self._said.holds(figure))):
            return None
        operand = found.operand or _as_written(phrase)
        return replace(operand, is_supported=self._is_supported(figure))

    def _its_row(self, phrase: Phrase) -> list[Operand]:
        """A change or an average need not state what it is of, if its words name the row."""
        years = years_in(phrase.statement.text) or years_in(self._evidence.question)
        for other in sorted(self._beside(phrase), key=partial(_remoteness, phrase)):
            found = self._found.get(other.figure.start, NOT_FOUND)
            is_placed = found.verdict == "supported" or found.names_its_row
            if is_placed and found.operand and found.neighbours:
                wanted = years | {found.operand.year - 1}
                row = [found.operand, *(one for one in found.neighbours if one.year in wanted)]
                return [replace(one, is_supported=found.verdict == "supported") for one in row]
        if len(years) < 2 and not phrase.is_change:
            return []
        wanted = years | {max(years) - 1} if len(years) == 1 else years
        named = named_cells(replace(phrase, is_change=True), self._cells)
        spots = [one for one in named if one.years & wanted]
        return [one.operand for one in spots if one.row is spots[0].row]

    def _beside(self, phrase: Phrase) -> Iterator[Phrase]:
        others = (one for one in self._phrases if one is not phrase)
        return (one for one in others if one.statement is phrase.statement)

    # Settling

    def _is_a_claim(self, phrase: Phrase, found: Finding) -> bool:
        is_decided = found.verdict == "supported" or (
            found.verdict == "contradicted" and found.is_traced
        )
        if not is_decided and self._said.holds(phrase.figure):
            return False
        if phrase.figure.is_year and found.verdict == "unchecked" and not found.evidence:
            return False  # its sentence is the claim
        return not ((found.is_traced and self._dates_others(phrase)) or self._repeats(phrase))

    def _settle(self, phrase: Phrase, found: Finding) -> Finding:
        """Of a figure that is still unexplained, the words may say what it should have been."""
        figure = phrase.figure
        is_explained = found.is_traced and (
            found.verdict != "unchecked" or found.strength >= AGREES
        )
        names_a_value = figure.is_amount and phrase.is_asserted and not phrase.is_operand
        if found.by == "arithmetic" or not names_a_value:
            return found
        named = held_to_named_cell(phrase, named_cells(phrase, self._cells))
        if is_explained:
            is_outdone = found.by == "table" and found.verdict != "contradicted"
            # "Sales" elsewhere is no better a name for revenue than "Net sales" here.
            to_beat = found.strength + SLIGHT_WEIGHT * (
                found.verdict == "supported" or found.is_near
            )
            return named if named and is_outdone and named.strength > to_beat else found
        working = expected(phrase, self._operands(phrase, in_its_sentence=True))
        if not working and phrase.is_change:
            working = expected(phrase, self._its_row(phrase))
        if working and not (found.evidence and found.is_traced and found.strength):
            return Finding("contradicted", "arithmetic", working, is_traced=False)
        return named or found

    def _dates_others(self, phrase: Phrase) -> bool:
        """A year or a date that says when an amount holds is checked along with that amount."""
        is_period = phrase.figure.is_year or bool(phrase.figure.dates)
        in_header = phrase.statement.header == () or phrase.statement.is_heading
        beside_amounts = any(one.figure.is_amount for one in self._beside(phrase))
        return is_period and (in_header or beside_amounts)

    def _repeats(self, phrase: Phrase) -> bool:
        """A formula's operand that the text also states."""
        stated = (one.figure for one in self._phrases if not one.is_operand)
        return phrase.is_operand and any(_are_twins(one, phrase.figure) for one in stated)


def _remoteness(change: Phrase, other: Phrase) -> tuple[bool, int]:
    """Of what is it a change? "Rent fell 6% to 7" looks ahead, and "7, down 6%" looks back."""
    ahead = other.figure.start - change.figure.start
    return (ahead > 0) != (weight(change.own) >= 1), abs(ahead)


def _support_first(finding: Finding) -> tuple[bool, float]:
    return finding.verdict == "supported", finding.strength


def _best_cell(findings: Sequence[Finding]) -> Finding | None:
    """A doubt stands only if its cell fits the claim's words better than any that bears it out."""
    decided = [one for one in findings if one.verdict != "unchecked"]
    if not any(one.verdict == "supported" for one in decided):
        near = [one for one in findings if one.is_near]
        decided = [*near, *decided] if near else list(findings)
    return max(decided, key=lambda one: (one.strength, one.verdict == "supported"), default=None)


def _cell_or_prose(phrase: Phrase, cell: Finding | None, prose: Finding | None) -> Finding:
    """Against a cell that says otherwise, a sentence must have all of the claim's words."""
    if not cell:
        return prose or NOT_FOUND
    is_against = cell.verdict == "contradicted"
    if prose and prose.verdict == "supported" and (prose.strength >= 1 or not is_against):
        return prose
    if is_against or (cell.strength >= 1 and cell.names_its_row):
        return cell
    if prose and prose.evidence:
        return prose
    # A short figure in a row that the claim doesn't name is there by chance.
    return cell if phrase.figure.digits > 2 else replace(cell, evidence=None, heading="")


def _are_twins(figure: Figure, other: Figure) -> bool:
    both = figure.is_amount and other.is_amount
    return both and abs(figure.numbers[0].unscaled.value - other.numbers[0].unscaled.value) < 1e-9


def _as_written(phrase: Phrase) -> Operand:
    figure = phrase.figure
    value, scale = (figure.numbers[0].value, figure.numbers[0].scale) if figure.numbers else (0, 1)
    return Operand(value * (phrase.sign or 1), figure.text, scale, is_supported=False)
