"""The headings in `Facts.outline`, whose lines read `[page=3] ## Title`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

LONGEST_HEADING = 100
_THINNEST = 3
_LINE = re.compile(r"\[(\w+=[^\]]+)\] (#*) ?(.+)", re.S)


class Heading(NamedTuple):
    place: str
    level: int
    text: str

    def __str__(self) -> str:
        return f"[{self.place}] {'#' * self.level} {self.text[:LONGEST_HEADING]}"


def headings_in(outline: Iterable[str]) -> Iterator[Heading]:
    for found in filter(None, map(_LINE.fullmatch, outline)):
        yield Heading(found[1], len(found[2]) or 1, found[3])


def shortened(outline: list[str], budget: int) -> list[str]:
    """From end to end of the document. Low levels go first, and a page's first heading last."""
    tiers: defaultdict[tuple[int, bool], list[int]] = defaultdict(list)
    place = ""
    for number, line in enumerate(outline):
        heading = next(headings_in([line]), Heading("", 0, line))
        tiers[heading.level, heading.level > 1 and heading.place == place].append(number)
        place = heading.place
    kept: list[int] = []
    for (level, _), numbers in sorted(tiers.items()):
        size = sum(len(outline[number]) + 1 for number in numbers)
        step = -(-size // max(budget, 1)) if level else 1
        kept += numbers[::step] if step <= _THINNEST or level < 2 else []
        if (budget := budget - size) <= 0 and level:
            break
    left_out = len(outline) - len(kept)
    rest = [f"[{left_out:,} more headings are not listed]"] if left_out else []
    return [outline[number] for number in sorted(kept)] + rest
