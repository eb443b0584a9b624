"""Words whose letters PDFium gives in a way that would be misread."""

import re
from itertools import groupby
from typing import Any

from agent_core.documents.readers.geometry import RIGHT_TO_LEFT, Fragment
from agent_core.documents.readers.prose import raised

_BEFORE_PUNCTUATION = re.compile(r"\d\d[.,;:)]+$")
_LATIN = re.compile(r"[^\W\d_]")
_LEADING_PUNCTUATION = re.compile(r"[.,;:!?]+(?=[^.,;:!?])")
_DIGIT = re.compile(r"\d")
# In shares of the tallest letter's height.
_LIFT, _SMALLER = 0.18, 0.92


def may_mislead(word: str, first: Any, last: Any) -> bool:
    """Judged by the boxes of its ends, since asking for each letter's is slow."""
    if _DIGIT.search(word):
        level = abs(first.bottom - last.bottom) < 1 or abs(first.left - last.left) < 1
        return not level or bool(_BEFORE_PUNCTUATION.search(word))
    return False


def spelt(letters: list[Fragment]) -> str:
    if any(RIGHT_TO_LEFT.match(one.text) for one in letters):
        # PDFium turns the whole word round, and with it the letters within a ligature.
        glyphs = groupby(letters, key=lambda one: one[:4])
        return "".join(one.text for _, glyph in glyphs for one in reversed([*glyph]))
    tallest = max(letters, key=lambda one: one.height)

    def is_raised(one: Fragment) -> bool:
        lifted = tallest.bottom - one.bottom > _LIFT * tallest.height
        return lifted and one.height < _SMALLER * tallest.height

    text = ""
    for up, run in groupby(letters, key=is_raised):
        part = "".join(one.text for one in run)
        apart = " " * (not up and text[-1:].isdigit() and part[0].isdigit())
        text += raised(part) if up else apart + part
    return text


def from_the_left(letters: list[Fragment]) -> str:
    """A Latin word or a number in a right-to-left line, whose parts PDFium may have swapped."""
    text = "".join(one.text for one in sorted(letters, key=lambda one: one.left))
    # Punctuation that follows it stands on its left.
    if (marks := _LEADING_PUNCTUATION.match(text)) and not text[marks.end()].isdigit():
        text = text[marks.end() :] + marks[0][::-1]
    return text


def in_reading_order(words: list[Fragment], page_from_right: bool) -> list[Fragment]:
    """The reverse of what a typesetter does with mixed directions. `words` come from the left."""
    runs = [(rtl, [*run]) for rtl, run in groupby(words, key=_is_right_to_left)]
    if not any(rtl for rtl, _ in runs):
        return words
    share = sum(len(word.text) for rtl, run in runs if rtl for word in run) / len(
        "".join(word.text for word in words)
    )
    # A line with Latin words at both ends starts on the left, whatever its page does.
    framed = all(_LATIN.search(w.text) and not _is_right_to_left(w) for w in (words[0], words[-1]))
    if share > 0.5 or (page_from_right and not framed):
        # Numbers take the direction of Latin words beside them, and else the line's.
        runs = [(rtl or not any(_LATIN.search(w.text) for w in run), run) for rtl, run in runs]
        runs.reverse()
    return [word for backwards, run in runs for word in (run[::-1] if backwards else run)]


def _is_right_to_left(word: Fragment) -> bool:
    return bool(RIGHT_TO_LEFT.search(word.text))
