"""Finding a quote in a source.

The letters and digits must be the same, in a row. That is a plain substring search, and so is fast.
What lies between them is then compared gap by gap, where the allowances are made.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

LONGEST_OMISSION = 3000
MOST_TRIES = 5000

_ASCII_GAPS = bytes(code for code in range(128) if not chr(code).isalnum())
_WIDE_GAPS = re.compile(r"[^\w\x00-\x7f]+")
_LETTER = re.compile(r"([^\W_])")
_RAISED_AFTER_DIGIT = re.compile("[²³¹⁰⁴-⁹¼-¾⅐-⅞](?<=[0-9].)")
_IGNORED = dict.fromkeys(map(ord, "\"'`´‘’‚‛“”„‟«»‹›′*_\\\u00ad\u200b\u200c\u200d\u2060\ufeff\x02"))
_GAP = _IGNORED | dict.fromkeys(map(ord, "‐‑‒–—―−"), "-")
_SEPARATORS = dict.fromkeys(map(ord, "|,;:"))
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
_CUT_END = re.compile(r"^\s*\[(?:\.\.\.|…)\]|\[(?:\.\.\.|…)\]\s*$")
# Scripts that put no space between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af]")


class Found(NamedTuple):
    first: int
    last: int
    """The texts in which the quote starts and ends."""
    cell: int
    """How many cells of its row come before it."""
    start: int = 0
    end: int = 0


class Stretch(NamedTuple):
    """Characters of the text numbered `text`."""

    text: int
    start: int
    end: int


class Haystack:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        skeletons = [_skeleton(text) for text in texts]
        self._starts = [0, *accumulate(map(len, skeletons))]
        self._skeleton = "".join(skeletons)

    def find(self, quote: str, near: int = 0) -> Iterator[Found]:
        """Each occurrence, from the text numbered `near` to the end and then from the start."""
        pivot = self._starts[min(near, len(self._texts))]
        quote = _CUT_END.sub("", quote)
        parts = [part for part in _ELLIPSIS.split(quote) if _skeleton(part)]
        for start, end in ((pivot, len(self._skeleton)), (0, pivot)):
            yield from self._occurrences(quote, start, end)
            if len(parts) > 1:
                firsts = self._occurrences(parts[0], start, end)
                yield from filter(None, (self._continued(one, parts[1:]) for one in firsts))

    def stretches(self, found: Found) -> Iterator[Stretch]:
        for number in range(found.first, found.last + 1):
            text, offset = self._texts[number], self._starts[number]
            ends = list(accumulate(len(_skeleton(character)) for character in text))
            start = bisect_right(ends, found.start - offset) if number == found.first else 0
            end = bisect_left(ends, found.end - offset) + 1 if number == found.last else len(text)
            yield Stretch(number, start, min(end, len(text)))

    def _continued(self, found: Found, parts: list[str]) -> Found | None:
        for part in parts:
            later = next(self._occurrences(part, found.end, found.end + LONGEST_OMISSION), None)
            if later is None:
                return None
            found = found._replace(last=later.last, end=later.end)
        return found

    def _occurrences(self, quote: str, start: int, end: int) -> Iterator[Found]:
        wanted = _LETTER.split(_fold(quote))
        needle = "".join(wanted[1::2])
        for at in islice(self._positions(needle, start, end), MOST_TRIES):
            first = bisect_right(self._starts, at) - 1
            last = bisect_right(self._starts, at + len(needle) - 1) - 1
            held = _LETTER.split(_fold("\n".join(self._texts[first : last + 1])))
            skipped = 2 * (at - self._starts[first])
            if _agrees(wanted, held, skipped):
                cell = "".join(held[: skipped + 1]).count(" | ")
                yield Found(first, last, cell, at, at + len(needle))

    def _positions(self, needle: str, start: int, end: int) -> Iterator[int]:
        while needle and (at := self._skeleton.find(needle, start, end + len(needle) - 1)) >= 0:
            yield at
            start = at + 1


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    if not unicodedata.is_normalized("NFKC", text):
        # Or 10² would become 102.
        text = unicodedata.normalize("NFKC", _RAISED_AFTER_DIGIT.sub(r" \g<0>", text))
    return text.casefold()


def _skeleton(text: str) -> str:
    kept = _fold(text).encode(errors="replace").translate(None, _ASCII_GAPS).decode()
    return kept if kept.isascii() else _WIDE_GAPS.sub("", kept)


def _agrees(wanted: list[str], held: list[str], skipped: int) -> bool:
    """Both lists have a gap, then a letter or digit, and so on, and end with a gap."""
    end = skipped + len(wanted) - 1
    before = held[skipped - 1] if skipped else ""
    after = held[end + 1] if end + 1 < len(held) else ""
    return (
        not _runs_on(before, held[skipped], wanted[1])
        and not _runs_on(wanted[-2], held[end], after)
        and _starts_alike(wanted[0], held[skipped], before, wanted[1])
        and _bare(held[end]).startswith(_bare(wanted[-1]).rstrip(".,;:!?…|。"))
        and all(
            _same_gap(wanted[at], held[skipped + at], wanted[at - 1], wanted[at + 1])
            for at in range(2, len(wanted) - 1, 2)
        )
    )


def _runs_on(left: str, gap: str, right: str) -> bool:
    """Whether a quote that ends here has cut a number or a word in two."""
    if left.isdigit() and right.isdigit():
        return gap in ("", ".", ",", "'", "’")
    inside_word = left.isalpha() and right.isalpha() and not gap
    return inside_word and not (_UNSPACED.match(left) or _UNSPACED.match(right))


def _starts_alike(wanted: str, held: str, before: str, first: str) -> bool:
    """A quote may leave off what comes before it, but not a minus sign or the "non-" of a word."""
    given, tight = _bare(wanted).lstrip(".…|"), held.translate(_GAP)
    if first.isdigit() and (tight != "-" or not before):
        signed = tight.rstrip("$€£¥").endswith("-") and not tight.endswith("--")
        if signed and "-" not in given:
            return False
    elif tight == "-" and before.isalpha() and first.isalpha():
        return False
    return _bare(held).endswith(given)


def _same_gap(wanted: str, held: str, left: str, right: str) -> bool:
    if wanted == held:
        return True
    given, there = _bare(wanted), _bare(held)
    digits = left.isdigit() and right.isdigit()
    if "|" in held:  # between cells, where the file itself has a comma, a semicolon or nothing
        same = given.translate(_SEPARATORS) == there.translate(_SEPARATORS)
        return same and not (digits and not wanted.translate(_GAP))
    if digits and given in ("", ".", ","):
        return given == there and _is_spaced(wanted) == _is_spaced(held)
    if left.isalpha() and right.isalpha():
        return given.strip("-") == there.strip("-")
    return given == there


def _bare(gap: str) -> str:
    return "".join(gap.translate(_GAP).split())


def _is_spaced(gap: str) -> bool:
    return any(map(str.isspace, gap))
