"""Choosing where a figure came from.

Among thousands of numbers, almost any short figure is there somewhere. So where a match could well
be chance, it must also stand near the words of the claim, if those words pick out a place at all.
"""

import re
from itertools import islice

from agent_core.checks.corpus import Corpus, Match
from agent_core.checks.figures import Figure
from agent_core.checks.numbers import NUMBER, all_readings

FEW_NUMBERS = 100
"""In evidence with fewer than this, any match will do."""
ACCEPTED_CHANCE = 0.02
MATCHES_WEIGHED = 300
REACH = 160
"""How far to either side of a number in prose its context goes."""
RARE = 0.1
"""The share of contexts that a word may be in, and still pick out a place."""
PLACES_TRIED = 20

_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W_\u3040-\u9fff]+(?:[.,]\d+)*")
_MARK = re.compile(r"\[\^[^\]]*\]")
_STEM = 6


class Tracer:
    def __init__(self, corpus: Corpus, question: str) -> None:
        self._corpus = corpus
        self._question = _words(question)
        self._counts: dict[str, int] = {}

    def trace(self, figure: Figure) -> tuple[float, Match] | None:
        """The best match, with how likely it is that its words agree with the claim by chance."""
        lookup = self._corpus.look_up(figure)
        claim = _words(figure.claim)
        wider = claim | _words(figure.surroundings) | self._question
        weighed = []
        for match in islice(lookup.matches, MATCHES_WEIGHED):
            context = context_of(match)
            near = _words(context)
            own, any_ = (self._luck(near & words, len(context)) for words in (claim, wider))
            weighed.append((own * any_ * (1 if match.exact else 2), any_, match))
        if not weighed:
            return None
        _, luck, best = min(weighed, key=lambda one: one[0])
        crowded = lookup.chance * luck > ACCEPTED_CHANCE and self._corpus.size >= FEW_NUMBERS
        if crowded and self._points_elsewhere(figure, claim if len(claim) > 1 else wider, best):
            return None
        return luck, best

    def _luck(self, shared: set[str], length: int) -> float:
        """Only the two rarest count, since words go together."""
        first, second, *_ = [*sorted(self._share(word, length) for word in shared), 1.0, 1.0]
        return float(first * second**0.5)

    def _share(self, word: str, length: int) -> float:
        if word not in self._counts:
            self._counts[word] = self._corpus.folded.count(word)
        return min(self._counts[word] * length / len(self._corpus.folded), 1)

    def _points_elsewhere(self, figure: Figure, words: set[str], best: Match) -> bool:
        """Whether a rare word of the claim stands with a like figure, away from the match."""
        context = context_of(best)
        for word in words - _words(context):
            if self._share(word, len(context)) <= RARE:
                for place in islice(self._corpus.occurrences(word), PLACES_TRIED):
                    there = context_of(place)
                    if word in _words(there) and _has_its_like(figure, there):
                        return True
        return False


def context_of(match: Match) -> str:
    """Its row, if it is in a table, and otherwise the text around it."""
    text = match.passage.text
    start = text.rfind("\n", 0, match.start) + 1
    line = text[start:].partition("\n")[0]
    if len(line) < 4 * REACH and ("|" in line or len(NUMBER.findall(line)) > 3):
        return line
    return text[max(match.start - REACH, 0) : match.end + REACH]


def _words(text: str) -> set[str]:
    """Long words are cut short, so that their endings may differ."""
    words = _WORD.findall(_MARK.sub("", text).lower())
    return {word[:_STEM] if word.isalpha() else word for word in words if len(word) > 1}


def _has_its_like(figure: Figure, context: str) -> bool:
    tokens = NUMBER.findall(context)
    years = [token for token in tokens if re.search(r"\b(?:19|20)\d\d\b", token)]
    if figure.dates or re.fullmatch(r"(?:19|20)\d\d", figure.text):
        return bool(years)
    found = [one for token in tokens if token not in years for one in all_readings(token)]
    theirs = [form.value for one in found for form in (one, one.unscaled)]
    ours = [form.value for one in figure.numbers for form in (one, one.unscaled)]
    return any(value / 10 <= other <= value * 10 for value in ours for other in theirs)
