"""A stretch of a document's text around a place, since the whole may be hundreds of megabytes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from agent_core.checks.quotes import Stretch
from agent_core.documents.blocks import Block
from agent_core.documents.document import Document
from agent_core.viewing.locating import locate
from agent_core.web.links import without_links

BLOCKS_EACH_WAY = 300
CHARACTERS_EACH_WAY = 30_000


@dataclass(frozen=True)
class Passage:
    blocks: list[Block] = field(default_factory=list)
    first: int = 0
    """The number of the first of them in the document."""
    more_follows: bool = False
    cited: int | None = None
    """Which of `blocks` is at the cited place."""
    marks: list[Stretch] = field(default_factory=list)


def passage_of(document: Document, place: str, quote: str, around: int | None = None) -> Passage:
    """Around the block numbered `around`, or else around `place`."""
    cited = document.number_of(place) if place else None
    middle = (cited or 0) if around is None else around
    start = max(middle - BLOCKS_EACH_WAY, 0)
    blocks = [
        block for _, block in islice(document.blocks(start), middle + BLOCKS_EACH_WAY - start)
    ]
    before = _fitting(reversed(blocks[: middle - start]))[::-1]
    blocks, first = before + _fitting(blocks[middle - start :]), middle - len(before)
    if document.facts.kind == "page":
        blocks = [block._replace(text=without_links(block.text)) for block in blocks]
    more = first + len(blocks) < document.length
    if cited is None or not first <= cited < first + len(blocks):
        return Passage(blocks, first, more)
    marks = locate([block.text for block in blocks], without_links(quote), cited - first)
    return Passage(blocks, first, more, cited - first, marks)


def passage_from(text: str, quote: str) -> Passage:
    """For what is no document, such as a tool's result."""
    return Passage([Block("", text)], marks=locate([text], quote))


def _fitting(blocks: Iterable[Block]) -> list[Block]:
    kept, room = [], CHARACTERS_EACH_WAY
    for block in blocks:
        if (room := room - len(block.text)) < 0:
            break
        kept.append(block)
    return kept
