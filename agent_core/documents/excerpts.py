"""A document as the model reads it: places, notices, and what is left to read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from agent_core.documents.blocks import Block
from agent_core.documents.document import Document
from agent_core.documents.outline import shortened
from agent_core.events import SourceShown

Numbered = tuple[int, Block]

OVERVIEW_BLOCKS = 6
LONGEST_NOTICES = 2000

_LABELS = {"ocr": " (OCR)", "vision": " (as a vision model saw it)"}
_TO_READ_THE_REST = {
    "table": "Never judge by these rows: to count, sum or filter use query_tables, and to "
    "find a row use grep.",
    "pdf": "Use inspect_pdf or grep to find the pages you need, or read_file to read on.",
}
_TO_READ_THE_REST["workbook"] = _TO_READ_THE_REST["table"]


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
    if members := document.facts.members:
        notices.append(f"A file inside it opens by its path, as in {document.name}/{members[0]}")
    return [f"{document.name}: {document.facts.summary}", *notices]


def lines(blocks: Iterable[Numbered]) -> Iterator[str]:
    """Each block, led by its place, and how it was obtained, where that is new."""
    last = None
    for _, block in blocks:
        lead = f"[{block.place}]{_LABELS.get(block.via, '')}"
        yield block.text if lead == last else f"{lead} {block.text}"
        last = lead


def page(document: Document, budget: int, start: int = 0, stop: int | None = None) -> Excerpt:
    """As much from block `start` up to block `stop` as fits in `budget` characters."""
    waiting = {one.place for one in document.facts.unread if one.deferred}
    # Reading on from a page that waits for OCR has it recognised, so a page ends before one.
    ready = takewhile(
        lambda one: one[0] == start or one[1].place not in waiting, document.blocks(start)
    )
    blocks = fitting(islice(ready, stop and stop - start), budget)
    end = blocks[-1][0] + 1 if blocks else start
    if end < document.length:
        following = next(document.blocks(end))[1].place
        lead = "That is all of the range." if stop and end >= stop else "More follows."
        footer = (
            f"{lead} Read on with offset={end} (of {document.length} passages), at {following}."
        )
    else:
        footer = "That is the end of the file." if start else ""
    return excerpt(document, blocks, footer)


def fits_whole(document: Document, budget: int) -> bool:
    return document.characters + 4 * document.length <= budget


def first_look(document: Document, budget: int) -> Excerpt:
    """A small document whole; of a large one, the outline, the start and the end."""
    if fits_whole(document, budget):
        return excerpt(document, list(document.blocks()))
    share = min(budget, 4000) // 3
    start = fitting(document.blocks(), share)[:OVERVIEW_BLOCKS]
    tail_from = max(document.length - OVERVIEW_BLOCKS // 2, len(start))
    end = fitting(reversed(list(document.blocks(tail_from))), share)[::-1]
    usual = "Use grep to find a term, or read_file to read on."
    footer = (
        f"That is only the start and the end. {_TO_READ_THE_REST.get(document.facts.kind, usual)}"
    )
    shown = {block.text for _, block in start}
    outline = [line for line in document.facts.outline if line not in shown]
    return excerpt(document, start + end, footer, outline_within(outline, budget // 3))


def outline_within(outline: list[str], budget: int) -> list[str]:
    return _within(shortened(outline, budget * 9 // 10), budget, "outline")


def excerpt(
    document: Document,
    blocks: list[Numbered],
    footer: str = "",
    outline: Iterable[str] = (),
    clipped: bool = False,
) -> Excerpt:
    """`blocks`, in order, with a mark at each gap between them."""
    runs: list[list[Numbered]] = []
    for block in blocks:
        if runs and runs[-1][-1][0] + 1 == block[0]:
            runs[-1].append(block)
        else:
            runs.append([block])
    body = "\n[…]\n".join("\n".join(lines(run)) for run in runs)
    head = _within(heading(document), LONGEST_NOTICES, "notices")
    notes = (*head, *outline)
    text = as_data("\n".join([*notes, body]), document.name)
    shown = SourceShown(
        name=document.name,
        origin=document.origin,
        document=document.id,
        blocks=tuple((run[0][0], run[-1][0] + 1) for run in runs),
        notes=notes,
        clipped=clipped,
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


def _within(texts: list[str], budget: int, what: str) -> list[str]:
    taken: list[str] = []
    for text in texts:
        if len(text) > budget:
            cut = [f"{text[:budget]}…"] if budget > 100 else []
            return [*taken, *cut, f"[… the {what} cut short here, of {len(texts):,} lines]"]
        taken.append(text)
        budget -= len(text) + 1
    return taken
