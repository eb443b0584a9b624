"""Showing the model a source that was fetched: a part at a time, or where a phrase is."""

import asyncio
import unicodedata
from collections.abc import Iterable
from copy import copy
from datetime import date
from itertools import takewhile
from pathlib import Path

from agent_core.documents.document import Document
from agent_core.documents.excerpts import Numbered, excerpt, fitting, outline_within
from agent_core.errors import DeskhandError
from agent_core.events import SourceFetched
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, advice
from agent_core.web.links import without_links


def kept_source(
    context: AgentContext, address: str, as_of: str | None, *, continuing: bool
) -> SourceFetched | None:
    """Within a run, and when reading on, the version already fetched is the one meant."""
    for source in reversed(context.log.of_type(SourceFetched)):
        same = (source.address, source.as_of) == (address, as_of)
        if "#" not in source.address:  # a fragment marks what is not the page: captions, a frame
            same |= source.origin == address and as_of in (None, source.as_of)
        if same and (continuing or source.run == context.log.run):
            return source if not source.file or Path(source.file).exists() else None
    return None


def fetched_on(source: SourceFetched) -> str:
    return date.fromtimestamp(source.at).isoformat()


async def show_source(
    context: AgentContext, source: SourceFetched, offset: int = 0, find: str | None = None
) -> str:
    about = [f"Fetched on {fetched_on(source)}.", *source.notices]
    if source.file:
        about.append(f"Saved as {context.paths.name_of(Path(source.file))}, for other tools.")
    try:
        document = await _document(context, source)
    except DeskhandError as error:
        return " ".join([*about, str(error)])
    if offset and offset >= document.length:
        raise DeskhandError(f"There is nothing at offset {offset}: it ends at {document.length}.")
    budget = await context.reading_budget()
    if find:
        blocks, footer = await asyncio.to_thread(_matches, document, find, offset, budget)
    else:
        blocks, footer = _part(document, source.aside, offset, budget)
    partial = not offset and not find and len(blocks) < document.length
    outline = outline_within(document.facts.outline, budget // 3) if partial else ()
    return ToolResult(
        context.show(excerpt(document, blocks, outline=outline)), " ".join(about), footer
    )


async def _document(context: AgentContext, source: SourceFetched) -> Document:
    """Named by its address, so that citations are."""
    if source.file:
        document = copy(await context.open_document(Path(source.file)))
        document.name = document.origin = source.origin
        return document
    store = context.services.library.folder / f"{source.document}.sqlite"
    return Document(store, source.origin, source.origin)


def _part(
    document: Document, aside: str | None, start: int, budget: int
) -> tuple[list[Numbered], str]:
    main_end = (aside and document.number_of(aside)) or document.length
    end = main_end if start < main_end else document.length
    blocks = fitting(takewhile(lambda block: block[0] < end, document.blocks(start)), budget)
    reached = blocks[-1][0] + 1 if blocks else start
    if reached < end:
        return blocks, advice(f"More follows. Read on with offset={reached} (of {end}).")
    if reached < document.length:
        rest = f"The main text ends here. For menus and other links, use offset={end}."
        return blocks, advice(rest)
    return blocks, "That is the end." if start else ""


def _matches(
    document: Document, phrase: str, start: int, budget: int
) -> tuple[list[Numbered], str]:
    """Each matching block between its neighbours. The phrase is not echoed: it is no source."""
    wanted = _folded(phrase)

    def holds(text: str) -> bool:
        return wanted in _folded(without_links(text)) or wanted in _folded(text)

    near: dict[int, Numbered] = {}
    hits: list[int] = []
    previous: Iterable[Numbered] = ()
    for block in document.blocks(start):
        number, text = block[0], block[1].text
        # A long paragraph is stored in pieces, and the phrase may lie across a cut.
        follows_a_hit = hits[-1:] == [number - 1]
        cut = [one.text for _, one in previous if one.place == block[1].place and not follows_a_hit]
        if holds(text) or any(holds(start + gap + text) for start in cut for gap in (" ", "")):
            hits.append(number)
            near |= {one[0]: one for one in (*previous, block) if len(near) < budget}
        elif hits and hits[-1] == number - 1 and len(near) < budget:
            near[number] = block
        previous = [block]
    if not hits:
        return [], "The phrase is not in it. Try one shorter word, or read it without find."
    blocks = fitting(near.values(), budget)
    later = [number for number in hits if number > blocks[-1][0]]
    more = f"For the other {len(later):,}, repeat with offset={later[0]}." if later else ""
    return blocks, ToolResult(f"Passages that match: {len(hits):,}.", advice(more))


def _folded(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    plain = (
        text.casefold()
        if text.isascii()
        else "".join(c for c in decomposed if not unicodedata.combining(c))
    )
    return " ".join(plain.split())
