"""Holding a footnote against the source that it names."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from agent_core.checks.evidence import Evidence, Source
from agent_core.checks.footnotes import Footnote
from agent_core.checks.numbers import NUMBER, all_readings
from agent_core.checks.quotes import Found, Haystack
from agent_core.checks.rows import as_displayed, as_stored, cell_place
from agent_core.documents.blocks import Block
from agent_core.events import Citation
from agent_core.web.links import without_links
from agent_core.workers.threads import checkpoint

View = Callable[[str], str]

OCCURRENCES_WEIGHED = 50

# What a model may copy along with the text.
_PLACE_LABEL = re.compile(r"\[[a-z]+=[^\]]*\](?: \((?:OCR|as a vision model saw it)\))?|\\n")


class Verified(NamedTuple):
    citation: Citation
    counts: bool = False
    """The quote lies in what the model was shown, and so is evidence for the figures in it."""
    typed: Sequence[float] = ()
    """Those that the model may have put into the source itself."""


def citation_of(source: Source, block: Block | None = None, **fields: object) -> Citation:
    via = "computed" if source.computed else block.via if block else ""
    document = source.document.id if source.document else None
    return Citation.model_validate(
        {"source": source.name, "origin": source.origin, "document": document, "step": source.step}
        | {"via": via, "caveat": source.caveat, **fields}
    )


class Verifier:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._blocks: dict[Source, list[Block]] = {}
        self._haystacks: dict[tuple[Source, View], Haystack] = {}

    def verify(self, note: Footnote) -> Verified:
        if not (sources := self._evidence.named(note.source)):
            return Verified(Citation(**note._asdict(), problem="not_opened"))
        sources.sort(key=lambda source: all(one.place != note.place for one in source.extra))
        problem = "not_found" if any(map(str.isalnum, note.quote)) else "no_quote"
        for source in sources if problem == "not_found" else ():
            if verdict := self._search(source, note):
                if not _echoes(source, note.quote):
                    return verdict
                problem = "typed"
        return Verified(
            citation_of(sources[0], problem=problem, place=note.place, quote=note.quote)
        )

    def _search(self, source: Source, note: Footnote) -> Verified | None:
        if source not in self._blocks:
            whole = source.document.blocks() if source.document else enumerate(source.extra)
            self._blocks[source] = [block for _, block in whole]
        blocks = self._blocks[source]
        cited = source.document.number_of(note.place) if source.document and note.place else None
        found = list(islice(self._occurrences(source, note.quote, cited), OCCURRENCES_WEIGHED))
        if not found:
            return None

        def is_cited(one: Found) -> bool:
            spanned = blocks[one.first : one.last + 1]
            return cited is not None and any(b.place == blocks[cited].place for b in spanned)

        def was_shown(one: Found) -> bool:
            return not source.document or {one.first, one.last} <= source.shown.keys()

        best = max(found, key=lambda one: (is_cited(one), was_shown(one)))
        block = blocks[best.first]
        place = cell_place(block.place, block.text, best.cell)
        if is_cited(best) and _names_a_quoted_cell(note, block, best):
            place = note.place
        citation = citation_of(source, block, place=place, quote=note.quote, verified=True)
        return Verified(citation, was_shown(best) or source.is_read_by_code, source.typed)

    def _occurrences(self, source: Source, quote: str, near: int | None) -> Iterator[Found]:
        """In the first view of the source that has any."""
        for view in _views(source):
            if (source, view) not in self._haystacks:
                checkpoint()
                self._haystacks[source, view] = Haystack(
                    [view(b.text) for b in self._blocks[source]]
                )
            for wording in dict.fromkeys([quote, _PLACE_LABEL.sub(" ", quote)]):
                occurrences = self._haystacks[source, view].find(view(wording), near or 0)
                if first := next(occurrences, None):
                    yield first
                    yield from occurrences
                    return


def _views(source: Source) -> list[View]:
    """A model may quote a row as it was given it, or as the spreadsheet shows it."""
    if source.document and source.document.facts.kind == "workbook":
        return [str, as_stored, as_displayed]
    return [str, without_links] if source.is_web else [str]


def _names_a_quoted_cell(note: Footnote, block: Block, found: Found) -> bool:
    """A quote of several cells may be cited by any one of them."""
    cells = range(found.cell, found.cell + note.quote.count("|") + 1)
    return note.place in (cell_place(block.place, block.text, cell) for cell in cells)


def _echoes(source: Source, quote: str) -> bool:
    """Whether all of the quote's numbers are the model's own. Some may well be, as labels."""
    tokens = NUMBER.findall(quote) if source.typed else []
    return bool(tokens) and all(any(map(source.echoes, all_readings(one))) for one in tokens)
