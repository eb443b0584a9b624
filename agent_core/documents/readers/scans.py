"""Which of a file's pictured pages are recognised now, and what is said about each."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from agent_core.config.atomic import replacing
from agent_core.config.keys import redact
from agent_core.documents.blocks import Block, numbered
from agent_core.documents.readers.geometry import Fragment, Frame, Rules
from agent_core.documents.readers.layout import Layout
from agent_core.documents.readers.ocr import Recognition, with_words
from agent_core.documents.readers.ocr_lines import LineReader
from agent_core.documents.source import PAGES_AT_ONCE, PROVISIONAL, Source
from agent_core.workers.child import report

Recognise = Callable[[LineReader], Recognition]


class Scans:
    def __init__(self, source: Source, layout: Layout) -> None:
        self._source, self._layout = source, layout
        self._reader = LineReader(source.options.models)
        self.recognised: list[int] = []
        self._tried = 0
        self._unread: defaultdict[str, list[int]] = defaultdict(list)
        self._deferred: list[int] = []

    def read(self, number: int, pages: int, recognise: Recognise) -> Iterator[Block]:
        options, place = self._source.options, f"page={number}"
        early = self._tried < PAGES_AT_ONCE
        wanted = options.effort == "usual" and (early or number in options.ocr_pages)
        if not (wanted or options.effort == "full"):
            self._deferred.append(number)
            yield Block(place, "A picture that has not been read yet.", "note")
            return
        report(label=f"Recognising page {number} of {pages}", fraction=(number - 1) / pages)
        self._tried += 1
        found = self._remembered(number, recognise)
        if found.unread or not found.lines:
            self._unread[found.unread or "a picture in which OCR found no text"].append(number)
        if text := text_of(found, self._layout, place):
            self.recognised.append(number)
            yield Block(place, text, "ocr")

    def finish(self) -> None:
        facts = self._source.facts
        if self._reader.download_failed:
            self._source.extras[PROVISIONAL] = "true"
        if self.recognised:
            pages = numbered("page", self.recognised).capitalize()
            facts.notices.append(f"{pages}: read by OCR, which can mistake letters and digits.")
        for cause, numbers in self._unread.items():
            facts.not_read("page", numbers, cause)
        later = "not read yet, being pictures. Reading from one of them runs OCR"
        facts.not_read("page", self._deferred, later, deferred=True)

    def _lacks_model(self, found: Recognition) -> bool:
        return bool(found.unread) and self._reader.download_failed

    def _remembered(self, number: int, recognise: Recognise) -> Recognition:
        if self._source.recognised is None:
            return recognise(self._reader)
        kept = self._source.recognised / f"{number}.json"
        kept.with_suffix(".txt").unlink(missing_ok=True)  # as 0.1.0 kept it
        earlier = None
        with suppress(FileNotFoundError, ValueError, TypeError):
            lines, strokes, frame, unread = json.loads(kept.read_bytes())
            earlier = Recognition(
                [Fragment(*it[:5]) for it in lines], strokes, Frame(*frame), unread
            )
        found, secrets = earlier or recognise(self._reader), self._source.options.secrets
        lines = [line._replace(text=redact(line.text, secrets)) for line in found.lines]
        if (found := found._replace(lines=lines)) != earlier and not self._lacks_model(found):
            with replacing(kept) as draft:
                draft.write_text(json.dumps(found), encoding="utf-8")
        return found


def text_of(found: Recognition, layout: Layout, place: str) -> str:
    lines = [with_words(line) for line in found.lines]
    return layout.page(place, found.frame, lines, Rules.of(found.strokes))
