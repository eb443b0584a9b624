"""A document as the model reads it: places, notices, and what is left to read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_core.documents.blocks import Block
from agent_core.documents.document import Document
from agent_core.events import SourceShown

Numbered = tuple[int, Block]

OVERVIEW_BLOCKS = 6


@dataclass(frozen=True)
class Excerpt:
    text: str
    shown: SourceShown
    """Emit this when the model is given `text`: it is the evidence that answers are held to."""


def as_data(text: str, source: str) -> str:
    """Fence off text that came from a file or a page, so it is not taken for instructions."""
    text = re.sub(r"<(?=\s*/?\s*data\b)", "&lt;", text, flags=re.IGNORECASE)
    source = re.sub(r'["<>\n]', " ", source)
    return f'<data source="{source}">\n{text}\n</data>'


def heading(document: Document) -> list[str]:
    notices = [f"Notice: {notice}" for notice in document.facts.notices]
    return [f"{document.name}: {document.facts.summary}", *notices]


def lines(blocks: Iterable[Numbered]) -> Iterator[str]:
    """Each block, led by its place where that is new."""
    place = None
    for _, block in blocks:
        yield block.text if block.place == place else f"[{block.place}] {block.text}"
        place = block.place


def page(document: Document, budget: int, start: int = 0) -> Excerpt:
    """As much from block `start` on as fits in `budget` characters."""
    blocks = fitting(document.blocks(start), budget)
    end = blocks[-1][0] + 1 if blocks else start
    if end < document.length:
        footer = f"More follows. Read on with offset={end} (of {document.length})."
    else:
        footer = "That is the end of the file." if start else ""
    return excerpt(document, blocks, footer)


def first_look(document: Document, budget: int) -> Excerpt:
    """A small document whole; of a large one, the outline, the start and the end."""
    if document.characters + 4 * document.length <= budget:
        return excerpt(document, list(document.blocks()))
    share = min(budget, 4000) // 3
    start = fitting(document.blocks(), share)[:OVERVIEW_BLOCKS]
    tail_from = max(document.length - OVERVIEW_BLOCKS // 2, len(start))
    end = fitting(reversed(list(document.blocks(tail_from))), share)[::-1]
    footer = "That is only the start and the end. Use grep to find a term, or read_file to read on."
    return excerpt(document, start + end, footer, document.facts.outline)


def excerpt(
    document: Document, blocks: list[Numbered], footer: str = "", outline: Iterable[str] = ()
) -> Excerpt:
    """`blocks`, in order, with a mark at each gap between them."""
    runs: list[list[Numbered]] = []
    for block in blocks:
        if runs and runs[-1][-1][0] + 1 == block[0]:
            runs[-1].append(block)
        else:
            runs.append([block])
    body = "\n[…]\n".join("\n".join(lines(run)) for run in runs)
    text = as_data("\n".join([*heading(document), *outline, body]), document.name)
    shown = SourceShown(
        name=document.name,
        origin=document.origin,
        document=document.id,
        blocks=tuple((run[0][0], run[-1][0] + 1) for run in runs),
    )
    return Excerpt(f"{text}\n{footer}".strip(), shown)


def fitting(blocks: Iterable[Numbered], budget: int) -> list[Numbered]:
    """At least one block, so that reading always moves on."""
    taken: list[Numbered] = []
    for number, block in blocks:
        budget -= len(block.text) + len(block.place) + 4
        if budget < 0 and taken:
            break
        taken.append((number, block))
    return taken
