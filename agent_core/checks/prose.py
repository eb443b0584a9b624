"""Holding a figure against the sentence, or the line of a result, that has it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from agent_core.checks.citations import citation_of
from agent_core.checks.corpus import Corpus, Match
from agent_core.checks.figures import Figure, figures_in
from agent_core.checks.findings import Finding, Operand
from agent_core.checks.near_misses import fits_its_neighbour, lacking, swaps_a_word, time_unit
from agent_core.checks.phrases import Phrase, phrases_in, years_in
from agent_core.checks.rows import cell_place
from agent_core.checks.statements import Statement, is_row, sentence_around
from agent_core.checks.terms import Terms, share_of, terms_in, weight
from agent_core.events import Citation

MATCHES_WEIGHED, PLACES_TRIED = 200, 20
REACH = 200
AGREES, SAYS_THE_SAME, SAYS_ANOTHER_THING = 0.6, 0.8, 0.25
"""Shares of the claim's words."""
FEW_NUMBERS, ACCEPTED_CHANCE = 100, 0.05
LONGEST_QUOTE = 240


@dataclass(frozen=True)
class Sentence:
    """The one around a match."""

    match: Match

    @cached_property
    def statement(self) -> Statement:
        text, at = self.match.passage.text, self.match.start
        if self.match.passage.source.document:
            start, end = sentence_around(text, at)
        else:
            start = text.rfind("\n", 0, at) + 1
            end = start + len(text[start:].partition("\n")[0])
        return Statement(text[start:end], start)

    @cached_property
    def phrases(self) -> list[Phrase]:
        alone = Statement(self.statement.text, 0)
        return phrases_in(alone, figures_in(alone.text))

    @property
    def phrase(self) -> Phrase | None:
        at = self.match.start - self.statement.start
        return next((one for one in self.phrases if one.figure.start <= at < one.figure.end), None)

    @property
    def is_tabular(self) -> bool:
        """Its figures follow one another, with no words to say which is which."""
        return is_row(self.statement.text) or (
            not self.match.passage.source.document
            and sum(one.figure.is_amount for one in self.phrases) > 1
        )

    @property
    def citation(self) -> Citation:
        source, block, text = self.match.passage
        start, end = self.statement.start, self.statement.end
        if end - start > LONGEST_QUOTE:
            start = max(
                start, text.rfind(" ", 0, max(self.match.start - LONGEST_QUOTE // 2, 0)) + 1
            )
            end = min(end, text.find(" ", self.match.end + LONGEST_QUOTE // 2) % (len(text) + 1))
        place = cell_place(block.place, block.text, text.count(" | ", 0, self.match.start))
        quote = " ".join(text[start:end].split())
        return citation_of(source, block, place=place, quote=quote, verified=True, inferred=True)


def hold_to_prose(phrase: Phrase, corpus: Corpus) -> Finding | None:
    """None if the figure is not there at all."""
    lookup = corpus.look_up(phrase.figure)
    subject = phrase.subject
    matches = sorted(
        islice(lookup.matches, MATCHES_WEIGHED),
        key=lambda one: (-share_of(subject, _near(one)), not one.exact),
    )
    if not matches:
        return None
    findings = [_judge(phrase, subject, Sentence(match)) for match in matches[:4]]
    best = max(findings, key=lambda one: (one.verdict == "supported", one.strength))
    if best.verdict == "contradicted" or best.strength == 1:
        return best
    if rival := _said_of_another_figure(phrase, subject, corpus, best.strength):
        return replace(rival, is_traced=best.strength > SAYS_ANOTHER_THING)
    is_rare = lookup.chance < ACCEPTED_CHANCE or corpus.size < FEW_NUMBERS
    is_long = phrase.figure.clock or (phrase.figure.digits > 2 and not phrase.figure.is_year)
    is_telling = is_rare and (best.strength or is_long or not phrase.own)
    is_cited = best.verdict == "supported" or best.strength > SAYS_ANOTHER_THING or is_telling
    return best if is_cited else replace(best, evidence=None)


def _near(match: Match) -> Terms:
    return terms_in(match.passage.text[max(match.start - REACH, 0) : match.end + REACH])


def _judge(phrase: Phrase, subject: Terms, sentence: Sentence) -> Finding:
    source, theirs = sentence.match.passage.source, sentence.phrase
    there = terms_in(sentence.statement.text)
    if sentence.is_tabular:  # its other figures are not what it is about
        there = frozenset(term for term in there if not term.isdigit())
    agreement = share_of(subject, there)
    found = Finding("unchecked", "computed" if source.computed else "text", "", sentence.citation)
    found = replace(found, operand=_operand(phrase), strength=agreement)
    if sentence.is_tabular and phrase.figure.is_amount:
        # Nothing says which column is which. Where something does, the cells have decided.
        if source.tables or sum(one.figure.is_amount for one in sentence.phrases) > 1:
            return found
    elif (
        theirs and agreement >= AGREES and (reason := _conflict(phrase, subject, theirs, sentence))
    ):
        return replace(found, verdict="contradicted", reason=reason, operand=None)
    if source.computed and not any(term.isalpha() for term in there):
        agreement = 1  # a bare result has no words to differ in
    # A sentence may have several dates, and a date has no words of its own.
    agrees = agreement >= (AGREES if phrase.figure.is_amount else 1)
    their_years = years_in(sentence.statement.text)
    is_in_time = not their_years or phrase.years <= their_years
    if (
        agrees
        and is_in_time
        and source.is_declared
        and not _may_be_another_figure(phrase, subject, sentence)
        and (not theirs or _has_same_sense(phrase, theirs))
    ):
        return replace(found, verdict="supported", strength=agreement)
    return found


def _may_be_another_figure(phrase: Phrase, subject: Terms, sentence: Sentence) -> bool:
    source, theirs, text = sentence.match.passage.source, sentence.phrase, sentence.statement.text
    if phrase.is_operand or not source.document:
        return False
    if theirs and fits_its_neighbour(subject, theirs, sentence.phrases):
        return True
    there = terms_in(f"{text} {source.name}")
    # The sentence need not say whose figure it is, but then it must name nobody else.
    owners = frozenset() if terms_in(text) & source.names - subject else source.names
    return bool(lacking(phrase, subject, there) - owners) or swaps_a_word(phrase.wording, text)


def _has_same_sense(phrase: Phrase, theirs: Phrase) -> bool:
    """Neither a "not", an "if" nor a minus sign is on one side only."""
    if phrase.is_negated != theirs.is_negated or (phrase.is_asserted and not theirs.is_asserted):
        return False
    if phrase.sign < 0:
        return theirs.sign < 0 or theirs.direction < 0 or theirs.bracketed
    return theirs.sign >= 0 or phrase.direction < 0


def _conflict(phrase: Phrase, subject: Terms, theirs: Phrase, sentence: Sentence) -> str:
    """How a sentence that is about the same thing says otherwise."""
    if (
        phrase.years
        and theirs.years
        and not phrase.years & theirs.years
        and _are_named_apart(phrase, sentence)
    ):
        right = [
            one.figure.text
            for one in sentence.phrases
            if one.years & phrase.years and _is_alike(phrase.figure, one.figure)
        ]
        then = f" In {min(phrase.years)} it is {right[0]}." if right else ""
        return f"The source has {theirs.figure.text} for {min(theirs.years)}.{then}"
    if phrase.is_change and theirs.is_change and phrase.direction * theirs.direction < 0:
        return f"The source says that it {'rose' if theirs.direction > 0 else 'fell'}."
    if phrase.currency and theirs.currency not in ("", phrase.currency):
        return f"The source has it in {theirs.currency}."
    if (stated := time_unit(phrase)) and (unit := time_unit(theirs)) not in ("", stated):
        return f"In the source, the unit of time is the {unit}."
    if theirs.own and not subject & theirs.own:
        for other in sentence.phrases:
            if (
                share_of(subject, other.own) >= SAYS_THE_SAME
                and _is_alike(phrase.figure, other.figure)
                and weight(theirs.own) >= 1
                and share_of(other.own, subject) >= AGREES
            ):
                return f"The source has {other.figure.text} for that."
    return ""


def _are_named_apart(phrase: Phrase, sentence: Sentence) -> bool:
    """The claim's year may stand in the sentence as another's, but not as this figure's too."""
    same = (one for one in sentence.phrases if one.figure.text == phrase.figure.text)
    return not any(one.years & phrase.years for one in same)


def _said_of_another_figure(
    phrase: Phrase, subject: Terms, corpus: Corpus, to_beat: float
) -> Finding | None:
    """A sentence elsewhere that has more of the claim's words, and a like figure in its place."""
    rivals = list(_closer_sentences(subject, corpus, to_beat)) if phrase.figure.is_amount else []
    if any(_rounds_to(phrase.figure, one.figure) for rival in rivals for one in rival.phrases):
        return None
    for sentence in rivals:
        for other in sentence.phrases:
            is_of_its_time = not (phrase.years and other.years - phrase.years)
            if (
                _is_alike(phrase.figure, other.figure)
                and other.is_change == phrase.is_change
                and is_of_its_time
            ):
                given = sentence.citation.quote if sentence.is_tabular else other.figure.text
                return Finding(
                    "contradicted", "text", f"For that, the source has {given}.", sentence.citation
                )
    return None


def _closer_sentences(subject: Terms, corpus: Corpus, to_beat: float) -> Iterator[Sentence]:
    for sentence in _sentences_with(subject, corpus):
        text = sentence.statement.text
        agreement = share_of(subject, terms_in(text))
        if sentence.is_tabular and share_of(terms_in(text.partition("|")[0]), subject) == 1:
            agreement = max(agreement, SAYS_THE_SAME * (to_beat <= SAYS_ANOTHER_THING))
        if agreement >= SAYS_THE_SAME and agreement > to_beat:
            yield sentence


def _rounds_to(figure: Figure, other: Figure) -> bool:
    return other.is_amount and figure.numbers[0].is_rounding_of(other.numbers[0].value)


def _sentences_with(subject: Terms, corpus: Corpus) -> Iterator[Sentence]:
    counts = {term: corpus.folded.count(term) for term in subject if weight([term]) == 1}
    if rare := [term for term in sorted(counts) if 0 < counts[term] <= PLACES_TRIED]:
        yield from map(Sentence, corpus.occurrences(min(rare, key=counts.__getitem__)))


def _is_alike(figure: Figure, other: Figure) -> bool:
    if not (figure.is_amount and other.is_amount) or figure.is_percentage != other.is_percentage:
        return False
    ours, theirs = figure.numbers[0], other.numbers[0]
    return (
        not ours.is_rounding_of(theirs.value) and ours.value / 10 <= theirs.value <= ours.value * 10
    )


def _operand(phrase: Phrase) -> Operand | None:
    if not phrase.figure.is_amount:
        return None
    reading = phrase.figure.numbers[0]
    return Operand(
        reading.value * (phrase.sign or 1),
        phrase.figure.text,
        reading.scale,
        max(phrase.years, default=0),
    )
