"""What a reader is shown of the passages that a search found, within a budget of characters."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, islice
from typing import NamedTuple

from agent_core.documents.blocks import Block
from agent_core.documents.document import Document
from agent_core.documents.excerpts import Excerpt, Numbered, excerpt, heading
from agent_core.documents.index import Hit
from agent_core.documents.passages import CELLS_APART
from agent_core.documents.tables.model import Table
from agent_core.documents.words import rank, squeezed

SHOWN_WHOLE = 3
"""Later hits of a search keep only the lines that match, so that more places fit."""
_CLIPPED_CHARACTERS = 350
_GAP = "[…]"
_SPARE_GAPS = re.compile(r"(?:\[…\]\n)+(?=\[…\])")
_OVERHEAD = 12
"""What an excerpt adds to a block: the brackets of its place, and a gap's mark."""
_FENCE = 40


class _Piece(NamedTuple):
    block: Block
    lines: set[int]

    @property
    def is_whole(self) -> bool:
        return len(self.lines) > self.block.text.count("\n")

    @property
    def shown(self) -> Block:
        lines = (text if n in self.lines else _GAP for n, text in enumerate(_lines(self.block)))
        return self.block._replace(text=_SPARE_GAPS.sub("", "\n".join(lines)))

    @property
    def size(self) -> int:
        return len(self.shown.text) + len(self.block.place) + _OVERHEAD


class Selection:
    """One document's part of a result. Its places stand in the order of their best hits."""

    def __init__(self, document: Document, query: str) -> None:
        self._document, self._query = document, query
        self._pieces: dict[int, _Piece] = {}
        self._positions: dict[str, int] = {}
        self._order: dict[int, int] = {}
        self._sections: dict[str, str] = {}

    def add(self, hit: Hit, position: int, budget: int, clipping: bool = True) -> int:
        """Returns the characters that it took: none, if it would take more than `budget`."""
        blocks = _blocks_of(self._document, hit)
        tries = (False,) if clipping and position >= SHOWN_WHOLE else (True, False)
        for whole in tries if blocks else ():
            pieces = self._pieces_for(blocks, whole)
            cost = sum(piece.size for piece in pieces.values()) + self._lead_size(hit)
            cost -= sum(self._pieces[n].size for n in pieces if n in self._pieces)
            if cost <= budget or not (position or whole):  # the best hit is always shown
                self._pieces |= pieces
                first = self._positions.setdefault(hit.place, position)
                self._order = dict.fromkeys(pieces, first) | self._order
                self._sections.setdefault(hit.place, hit.section)
                return cost
        return 0

    @property
    def places(self) -> list[str]:
        """Of the hits. A table's header may stand at another."""
        return list(self._positions)

    @property
    def blocks(self) -> list[Numbered]:
        order = sorted(self._pieces, key=lambda number: (self._order[number], number))
        return [(number, self._pieces[number].shown) for number in order]

    def excerpt(self) -> Excerpt:
        sections = [f"[{place}] is under: {name}" for place, name in self._sections.items() if name]
        clipped = not all(piece.is_whole for piece in self._pieces.values())
        found = excerpt(self._document, self.blocks, outline=sections, clipped=clipped)
        return replace(found, text=_SPARE_GAPS.sub("", found.text))

    def _lead_size(self, hit: Hit) -> int:
        section = 0 if hit.place in self._sections else len(hit.place + hit.section) + _OVERHEAD + 2
        head = "\n".join([self._document.name, *heading(self._document)])
        return section * bool(hit.section) + (0 if self._pieces else len(head) + _FENCE)

    def _pieces_for(self, blocks: list[Numbered], whole: bool) -> dict[int, _Piece]:
        tables = self._document.table_rows([(blocks[0][0], blocks[-1][0] + 1)])
        pieces = {number: _Piece(block, set()) for number, block in blocks}
        lines = {
            (number, n): line for number, block in blocks for n, line in enumerate(_lines(block))
        }
        for number, n in lines if whole else _best_lines(lines, self._query):
            pieces[number].lines.add(n)
        shown = squeezed("".join(piece.shown.text for piece in pieces.values()))
        for table, rows in tables:
            texts = (squeezed("".join(cell.text for cell in row.cells)) for row in rows)
            # A sheet's rows are shown with their addresses, so their text can't tell.
            if not (
                whole
                or self._document.facts.columns
                or any(text and text in shown for text in texts)
            ):
                continue
            for number, block, line in _head_lines(self._document, table):
                pieces.setdefault(number, _Piece(block, set())).lines.add(line)
        for number, piece in pieces.items():
            piece.lines.update(self._pieces.get(number, piece).lines)
        return {number: piece for number, piece in pieces.items() if piece.lines}


def _best_lines(lines: dict[tuple[int, int], str], query: str) -> list[tuple[int, int]]:
    """Rows that match, and running text with the lines around it. If none does, the first."""
    texts, kept, size = list(lines.values()), dict[int, None](), 0
    matching = rank(texts, query)
    # A caption that matches speaks for the rows under it.
    following = range(min(matching, default=0), len(texts))
    for best in (*matching, *following):
        near = (best,) if CELLS_APART in texts[best] else (best, best + 1, best - 1)
        for n in near:
            if 0 <= n < len(texts) and n not in kept and size < _CLIPPED_CHARACTERS:
                kept[n], size = None, size + len(texts[n])
    return [key for n, key in enumerate(lines) if n in kept]


def _blocks_of(document: Document, hit: Hit) -> list[Numbered]:
    blocks = list(islice(document.blocks(hit.first), hit.length))
    if blocks and blocks[0][1].text.startswith(hit.start):
        return blocks
    # The document is a fuller reading than the one that was indexed.
    later = document.blocks(document.number_of(hit.place) or 0)
    return list(
        islice(dropwhile(lambda one: not one[1].text.startswith(hit.start), later), hit.length)
    )


def _head_lines(document: Document, table: Table) -> Iterator[tuple[int, Block, int]]:
    """Where its title and its header stand: each block with its number, and the line in it."""
    numbers = [row.block for row in table.head if row.block is not None]
    if not numbers:
        return
    start = max(min(numbers) - 1, 0)
    rows = [[squeezed(cell.text) for cell in row.cells if cell.text] for row in table.head]
    title, place = squeezed(table.title), table.head[0].place
    for number, block in islice(document.blocks(start), max(numbers) + 1 - start):
        if number not in numbers and block.place.startswith("page=") and block.place != place:
            continue
        for n, line in enumerate(map(squeezed, _lines(block))):
            is_header = number in numbers and any(
                row and all(c in line for c in row) for row in rows
            )
            if line and (is_header or line in title):
                yield number, block, n


def _lines(block: Block) -> list[str]:
    return block.text.split("\n")
