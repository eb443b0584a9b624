"""Which characters to highlight for a quote that the checks have already verified."""

import re
from collections.abc import Iterator, Sequence

from agent_core.checks.quotes import Found, Haystack, Stretch

LONGEST_QUOTE = 400
"""In words. A highlight any longer would show nothing more."""

_OMISSION = re.compile(r"\.\.\.|…")


def locate(texts: Sequence[str], quote: str, near: int = 0) -> list[Stretch]:
    """Whole if it can be. A page may draw in several pieces what its reader gave as one line."""
    haystack = Haystack(texts)
    stretches: list[Stretch] = []
    for part in _OMISSION.split(quote):
        whole = next(haystack.find(part, near), None)
        for found in [whole] if whole else _pieces(haystack, part, near):
            stretches += haystack.stretches(found)
            near = found.last
    return stretches


def _pieces(haystack: Haystack, quote: str, near: int) -> Iterator[Found]:
    for cell in quote.split("|"):
        words = [word for word in cell.split() if any(map(str.isalnum, word))][:LONGEST_QUOTE]
        start = 0
        while start < len(words):
            found, count = _longest_start(haystack, words[start:], near)
            # One common word on its own would be found anywhere.
            if found and (count > 1 or len(words) == 1 or re.search(r"\d", words[start])):
                near = found.last
                yield found
            start += max(count, 1)


def _longest_start(haystack: Haystack, words: list[str], near: int) -> tuple[Found | None, int]:
    best, count = None, 0
    while count < len(words):
        if not (found := next(haystack.find(" ".join(words[: count + 1]), near), None)):
            break
        best, count = found, count + 1
    return best, count
