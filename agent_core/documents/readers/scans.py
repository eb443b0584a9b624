"""Which of a file's pictured pages are recognised now, and what is said about each."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from agent_core.config.atomic import replacing
from agent_core.config.keys import redact
from agent_core.documents.blocks import Block, numbered
from agent_core.documents.source import PAGES_AT_ONCE, Source
from agent_core.workers.child import report


class Scans:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.recognised: list[int] = []
        self._textless: list[int] = []
        self._deferred: list[int] = []

    def read(self, number: int, pages: int, recognise: Callable[[], str]) -> Iterator[Block]:
        options, place = self._source.options, f"page={number}"
        early = len(self.recognised) + len(self._textless) < PAGES_AT_ONCE
        wanted = options.effort == "usual" and (early or number in options.ocr_pages)
        if not (wanted or options.effort == "full"):
            self._deferred.append(number)
            yield Block(place, "A picture that has not been read yet.", "note")
            return
        report(label=f"Recognising page {number} of {pages}", fraction=(number - 1) / pages)
        text = self._remembered(number, recognise)
        (self.recognised if text else self._textless).append(number)
        if text:
            yield Block(place, text, "ocr")

    def finish(self) -> None:
        facts = self._source.facts
        if self.recognised:
            pages = numbered("page", self.recognised).capitalize()
            facts.notices.append(f"{pages}: read by OCR, which can mistake letters and digits.")
        facts.not_read("page", self._textless, "a picture in which OCR found no text")
        later = "not read yet, being pictures. Reading from one of them runs OCR"
        facts.not_read("page", self._deferred, later, deferred=True)

    def _remembered(self, number: int, recognise: Callable[[], str]) -> str:
        if self._source.recognised is None:
            return recognise()
        kept = self._source.recognised / f"{number}.txt"
        earlier = None
        with suppress(FileNotFoundError, UnicodeError):
            earlier = kept.read_text(encoding="utf-8")
        text = redact(recognise() if earlier is None else earlier, self._source.options.secrets)
        if text != earlier:
            with replacing(kept) as draft:
                draft.write_text(text, encoding="utf-8")
        return text
