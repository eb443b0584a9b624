"""A document cut into the passages that a search ranks, each with what it stands under."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_core.documents.blocks import Block
from agent_core.documents.outline import Heading, headings_in

PASSAGE_CHARACTERS = 500
CELLS_APART = " | "
_CAPTION_LINES = 2
_LONGEST_CAPTION, _LONGEST_CONTEXT = 160, 400
_LONGEST_SECTION = 50
_LEAST_UNDER = 120
_SHORTEST_WRAPPED = 20
_SECTION_ROWS = 3
"""This many lines with no cells end a table."""


class Passage(NamedTuple):
    first: int
    length: int
    """Its blocks."""
    place: str
    text: str
    context: str
    """The headings over it and in it, and its table's caption and header."""
    section: str
    """The outermost and the innermost heading over most of it."""

    @property
    def table_share(self) -> float:
        lines = self.text.split("\n")
        return sum(CELLS_APART in line for line in lines) / len(lines)


def passages_of(pieces: Iterable[Block], outline: Iterable[str] = ()) -> Iterator[Passage]:
    """`pieces` are the blocks as they are stored."""
    position = _Position(outline)
    for first, group in _groups(pieces):
        under: Counter[_Context] = Counter()
        for block in group:
            for line, context in position.through(block):
                under[context] += len(line)
        # A page's first line or two, such as a running head, still stand under the last page's.
        main, *_ = [one for one, _ in under.most_common(1)] or [_Context((), ())]
        telling = [one for one in under if one == main or under[one] > _LEAST_UNDER or one.caption]
        lines = dict.fromkeys(line for one in telling for line in (*one.headings, *one.caption))
        ends = dict.fromkeys((*main.headings[:1], *main.headings[-1:]))
        section = " › ".join(map(_shortened, ends))
        text, about = "\n".join(block.text for block in group), "\n".join(lines)
        yield Passage(first, len(group), group[0].place, text, about[:_LONGEST_CONTEXT], section)


class _Context(NamedTuple):
    headings: tuple[str, ...]
    caption: tuple[str, ...]


class _Position:
    """Where in its document's structure each line stands."""

    def __init__(self, outline: Iterable[str]) -> None:
        self._coming: defaultdict[str, list[Heading]] = defaultdict(list)
        for heading in headings_in(outline):
            self._coming[heading.place].append(heading)
        self._open: list[Heading] = []
        self._after_heading = ""
        """The place, if the last line was a heading."""
        self._since_row: list[str] = []
        self._caption: tuple[str, ...] = ()

    def through(self, block: Block) -> Iterator[tuple[str, _Context]]:
        coming = self._coming.get(block.place, [])
        for line in block.text.splitlines():
            bare = line.lstrip("# ").casefold() if coming else ""
            if heading := next((one for one in coming if _begins(one, bare)), None):
                coming.remove(heading)
                self._enter(heading)
            self._after_heading = block.place if heading else ""
            if CELLS_APART in line:
                self._caption = self._caption or (*self._since_row[-_CAPTION_LINES:], line)
                self._since_row = []
            else:
                self._since_row = [*self._since_row[-_SECTION_ROWS:], line[-_LONGEST_CAPTION:]]
                if heading or len(self._since_row) >= _SECTION_ROWS:
                    self._caption = ()
            caption = self._caption if CELLS_APART in line else ()
            yield line, _Context(tuple(one.text for one in self._open), caption)

    def _enter(self, heading: Heading) -> None:
        """The lines of one title don't close each other."""
        lowest = heading.level + (self._after_heading == heading.place)
        self._open = [*(one for one in self._open if one.level < lowest), heading][-5:]


def _shortened(heading: str) -> str:
    return heading if len(heading) <= _LONGEST_SECTION else f"{heading[:_LONGEST_SECTION]}…"


def _begins(heading: Heading, line: str) -> bool:
    """A heading may be cut short in the outline, or wrapped in the text."""
    text = heading.text.casefold()
    return line.startswith(text) or (len(line) > _SHORTEST_WRAPPED and text.startswith(line))


def _groups(blocks: Iterable[Block]) -> Iterator[tuple[int, list[Block]]]:
    group: list[Block] = []
    first = size = 0
    for number, block in enumerate(blocks):
        paged = block.place.startswith(("page=", "slide="))
        if group and (size > PASSAGE_CHARACTERS or (paged and block.place != group[0].place)):
            yield first, group
            group, size, first = [], 0, number
        group.append(block)
        size += len(block.text)
    if group:
        yield first, group
