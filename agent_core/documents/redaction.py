"""Keeping known keys out of what is stored of a file. This runs in helper processes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from agent_core.config.keys import redact
from agent_core.documents.blocks import Block
from agent_core.documents.source import Source

PIECE = 2**20


def redacted(blocks: Iterable[Block], source: Source) -> Iterator[Block]:
    """Before blocks are cut to length, which could cut a key in two."""
    if not source.options.secrets:
        yield from blocks
        return
    clean = partial(redact, secrets=source.options.secrets)
    yield from (Block(place, clean(text), via) for place, text, via in blocks)
    facts = source.facts
    facts.outline, facts.notices = list(map(clean, facts.outline)), list(map(clean, facts.notices))
    for mapping in (source.extras, *facts.columns.values()):
        mapping.update({name: clean(text) for name, text in mapping.items()})


def holds_any(file: Path, texts: Sequence[str]) -> bool:
    """Whether the file's bytes spell one of `texts`, in UTF-8 or UTF-16."""
    codecs = ("utf-8", "utf-16-le", "utf-16-be")
    if not (spellings := [text.encode(codec, "replace") for text in texts for codec in codecs]):
        return False
    overlap, window = max(map(len, spellings)), b""
    with file.open("rb") as opened:
        while piece := opened.read(PIECE):
            window = window[-overlap:] + piece
            if any(spelling in window for spelling in spellings):
                return True
    return False
