"""A PDF's headings, told by their type, since few reports have bookmarks for all of them."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

from agent_core.documents.outline import LONGEST_HEADING, Heading
from agent_core.documents.readers.geometry import Fragment

_NUMBERED = re.compile(
    r"(?:[^\W\d]{3,9}\.? |§ ?)?(?:\d{1,2}[A-Z]?|[IVX]{1,4})(?P<sub>(?:\.\d+)*)(?:[.:]? |\.?$)"
)
_CAPTION = re.compile(r"(?i)(tab[el]|fig|chart|graph|abb)\w*\.? \d")
_LARGER, _MUCH_LARGER = 1.15, 1.45
_MOST_REPEATS = 3
_MOST_ON_A_PAGE = 14
_TITLE_LINES = 5
_FULL_LINE = 40


class Headings:
    def __init__(self) -> None:
        self._found: list[Heading] = []

    def add_page(
        self, place: str, fragments: list[Fragment], bold: set[int], lines: list[str | None]
    ) -> None:
        """`bold` has the orders of words. `lines` are in reading order, with None for a table."""
        usual = median([one.height for one in fragments for _ in one.words] or [0])
        sizes = {
            one.text: one.height / usual
            for one in fragments
            if one.words
            and _could_head(one.text)
            and (one.height > usual * _LARGER or {one.words[0].order, one.words[-1].order} <= bold)
        }
        # The lines over a table that opens the page are its title, as in a financial statement.
        opening = lines[: lines.index(None)] if None in lines[: _TITLE_LINES + 1] else []
        found: list[Heading] = []
        for before, line in pairwise([None, *lines]):
            if not line or line not in sizes:
                continue
            wraps = before and len(before) > _FULL_LINE and before in sizes
            if (
                wraps
                and abs(sizes[before or ""] - sizes[line]) < 0.02
                and not _NUMBERED.match(line)
            ):
                found[-1] = found[-1]._replace(text=f"{found[-1].text} {line}")
            else:
                level = _level(line, sizes[line])
                found.append(Heading(place, min(level, 2) if line in opening else level, line))
        self._found += found if len(found) <= _MOST_ON_A_PAGE else found[:1]

    def with_bookmarks(self, bookmarks: list[Heading]) -> list[Heading]:
        """In the order of the pages. A running head is no heading."""
        repeats = Counter(one.text for one in self._found)
        marked = {(one.place, one.text.casefold()) for one in bookmarks}
        own = [
            one
            for one in self._found
            if repeats[one.text] <= _MOST_REPEATS and (one.place, one.text.casefold()) not in marked
        ]
        return sorted(bookmarks + own, key=lambda one: int(one.place.partition("=")[2]))


def _could_head(text: str) -> bool:
    if not 3 < len(text) <= LONGEST_HEADING or text[0].islower() or text[0] in "($[":
        return False
    is_sentence = text.endswith((".", ",", ";")) and not _NUMBERED.match(text)
    return not is_sentence and sum(map(str.isalpha, text)) * 2 > len(text)


def _level(text: str, size: float) -> int:
    if _CAPTION.match(text):
        return 4
    if numbered := _NUMBERED.match(text):
        return 1 + min(numbered["sub"].count("."), 2)
    if size > _MUCH_LARGER:
        return 2
    return 3 if text.isupper() or size > _LARGER else 4
