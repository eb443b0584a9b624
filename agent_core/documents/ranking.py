"""One order of passages, from their words, their meaning and their structure.

The weights were tuned with `benchmarks/finding.py`.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_MEANING = 2
_TABLE = 0.7
"""For each unit of the other weights. A table has few words, so both measures underrate it."""
_LEAST_SIMILAR = 0.68
"""For a passage with none of the words. The model gives unrelated texts about 0.6."""
_REPEAT = 0.85
"""Each further passage of a page keeps this share of its score."""


class Candidate(NamedTuple):
    key: int
    place: tuple[object, str]
    """With its file."""
    table_share: float
    words: float
    """By BM25, and 0 if it has none of them."""
    meaning: float | None = None
    """None if it has no vector."""


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Of all the passages that were searched, those that match."""
    words = _standardised([one.words for one in candidates])
    meanings = _standardised([one.meaning for one in candidates])
    scored = []
    for one, by_words, by_meaning in zip(candidates, words, meanings, strict=True):
        if one.words or (one.meaning or 0) >= _LEAST_SIMILAR:
            bonus = _TABLE * one.table_share * (1 if one.meaning is None else 1 + _MEANING)
            scored.append((by_words + _MEANING * by_meaning + bonus, one))
    least, seen, spread = min((score for score, _ in scored), default=0), Counter[object](), []
    for score, one in sorted(scored, key=lambda pair: -pair[0]):
        spread.append(((score - least) * _REPEAT ** seen[one.place], one))
        seen[one.place] += 1
    return [one for _, one in sorted(spread, key=lambda pair: -pair[0])]


def _standardised(values: Sequence[float | None]) -> list[float]:
    """In standard deviations from the mean, so that measures can be added. None is average."""
    known = [value for value in values if value is not None] or [0]
    mean = sum(known) / len(known)
    deviation = (sum((value - mean) ** 2 for value in known) / len(known)) ** 0.5 or 1
    return [0 if value is None else (value - mean) / deviation for value in values]
