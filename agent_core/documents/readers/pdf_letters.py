"""Words whose letters PDFium gives in a way that would be misread."""

import re
from itertools import groupby
from typing import Any

from agent_core.documents.readers.layout import RIGHT_TO_LEFT, Fragment
from agent_core.documents.readers.prose import raised

_BEFORE_PUNCTUATION = re.compile(r"\d\d[.,;:)]+$")
_DIGIT = re.compile(r"\d")
# In shares of the tallest letter's height.
_LIFT, _SMALLER = 0.18, 0.92


def may_mislead(word: str, first: Any, last: Any) -> bool:
    """Judged by the boxes of its ends, since asking for each letter's is slow."""
    if _DIGIT.search(word):
        level = abs(first.bottom - last.bottom) < 1 or abs(first.left - last.left) < 1
        return not level or bool(_BEFORE_PUNCTUATION.search(word))
    return bool(RIGHT_TO_LEFT.search(word))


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


def in_reading_order(words: list[Fragment]) -> list[Fragment]:
    """Amid Latin text, PDFium leaves Hebrew and Arabic words as they stand, from the left."""
    if all(word.text.isascii() for word in words):
        return words
    ordered: list[Fragment] = []
    for backwards, run in groupby(words, key=lambda word: bool(RIGHT_TO_LEFT.search(word.text))):
        ordered += sorted(run, key=lambda word: -word.left if backwards else word.order)
    return ordered
