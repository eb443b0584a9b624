"""From a citation to the version of its source that was read."""

import asyncio
import base64
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent_core.changes.moving import is_online_only
from agent_core.documents.document import CONTENT_DIGITS, Document
from agent_core.documents.library import STALL_SECONDS, Library, split_member, watched
from agent_core.documents.places import Unit, number_in
from agent_core.documents.tables.model import Correction
from agent_core.errors import DeskhandError
from agent_core.events import Citation, Event, SourceFetched, SourceShown
from agent_core.file_names import unescaped
from agent_core.viewing.passages import Passage, passage_of
from agent_core.workers.threads import checkpoint, in_thread
from agent_core.workers.worker import OnProgress, WorkerPool

MOST_MATCHES = 500

FileState = Literal["same", "changed", "gone", "unknown"]
Boxes = dict[int, list[list[float]]]
"""By page: left, top, right and bottom, in shares of its size."""


@dataclass(frozen=True)
class OpenedSource:
    citation: Citation
    document: Document
    passage: Passage = field(default_factory=Passage)
    read_at: float | None = None
    fetched: SourceFetched | None = None

    @property
    def quote(self) -> str:
        """What to highlight. To mark a near miss would pass it off as a match."""
        return self.citation.quote if self.citation.verified else ""

    @property
    def is_web(self) -> bool:
        return self.document.origin.startswith(("http://", "https://"))

    @property
    def has_file(self) -> bool:
        """A page, or a video's captions, were never a file."""
        return not self.is_web or bool(self.fetched and self.fetched.file)

    def position(self, unit: Unit) -> float | None:
        """The cited page, line or second."""
        return number_in(self.citation.place, unit)


class Drawing(NamedTuple):
    jpeg: bytes
    number: int
    pages: int


class Viewer:
    """It only reads what a run has read or made, and nothing that it finds goes to a model."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._helpers = WorkerPool("agent_core.viewing.helper", size=2)

    async def open(self, citation: Citation, events: Sequence[Event]) -> OpenedSource:
        document = self._library.stored(
            citation.document or "", citation.source, citation.origin or ""
        )
        if document is None:
            raise DeskhandError("The copy that was read is no longer kept. Ask again to renew it.")
        shown = (e for e in events if isinstance(e, SourceShown) and e.document == document.id)
        read_at = next((event.at for event in shown), None)
        fetches = [e for e in events if isinstance(e, SourceFetched) and e.at <= (read_at or 0)]
        fetched = next((e for e in reversed(fetches) if e.origin == document.origin), None)
        quote = citation.quote if citation.verified else ""
        passage = await asyncio.to_thread(passage_of, document, citation.place, quote)
        return OpenedSource(citation, document, passage, read_at, fetched)

    async def matches(self, opened: OpenedSource, words: str) -> list[Citation]:
        """A citation for each place of the source that has `words`, whatever their case."""
        return await in_thread(_matches, opened, " ".join(words.split()))

    async def citation_of(self, path: Path) -> Citation:
        """Read a file that a run made, so that it opens as a source does."""
        document = await self._library.open(path)
        return Citation(source=document.name, origin=document.origin, document=document.id)

    async def state(self, opened: OpenedSource) -> FileState:
        """Judged by content, so a file that was only touched or saved again is the same."""
        document = opened.document
        file, member = split_member(Path(unescaped(document.origin)))
        if opened.is_web:
            return "unknown"
        if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises on a closed folder)
            return "gone"
        if is_online_only(file):
            return "unknown"
        try:
            content = await self._call("content", opened, file, member)
        except DeskhandError as error:
            if error.code == "missing":
                return "gone"
            locked = error.code == "password" or not os.access(file, os.R_OK)
            return "unknown" if locked else "changed"
        return "same" if content == document.id[:CONTENT_DIGITS] else "changed"

    async def original(self, opened: OpenedSource) -> Path:
        """The bytes that were read: our copy, or the file itself if it is still that version."""
        if kept := opened.document.original:
            return kept
        fetched = opened.fetched and opened.fetched.file
        path = Path(fetched or unescaped(opened.document.origin))
        if os.path.exists(path) and (fetched or await self.state(opened) == "same"):
            return path
        raise DeskhandError("no copy of the file was kept")

    async def draw(self, opened: OpenedSource, number: int) -> Drawing:
        path = await self.original(opened)
        drawn = await self._call("draw", opened, path, number=number)
        return Drawing(base64.b64decode(drawn["jpeg"]), drawn["number"], drawn["of"])

    async def find(self, opened: OpenedSource, on_progress: OnProgress | None = None) -> Boxes:
        """On a scan this takes seconds, since OCR has to say where each line is."""
        number, via = opened.position("page"), opened.citation.via
        if not (opened.quote and number) or via not in ("", "ocr"):
            return {}
        sought = {"number": int(number), "quote": opened.quote, "scanned": via == "ocr"}
        path = await self.original(opened)
        found = await self._call("find", opened, path, "", on_progress, **sought)
        return {int(page): boxes for page, boxes in found.items()}

    async def corrected(self, opened: OpenedSource) -> tuple[Document, dict[int, Correction]]:
        """The reading that the next question would get, and the corrections that shape it."""
        document = opened.document
        was_corrected = document.id[:CONTENT_DIGITS] in self._library.all_corrections()
        if not was_corrected or await self.state(opened) != "same":
            return document, {}
        again = await self._library.open(_path_of(opened), document.name)
        return again, self._library.corrections(document)

    async def correct(
        self, opened: OpenedSource, table: int, correction: Correction
    ) -> tuple[Document, dict[int, Correction]]:
        """Returns as `corrected` does. One with which the file can't be read is not kept."""
        if await self.state(opened) != "same":
            raise DeskhandError("Only a file that is still as it was read can be corrected.")
        before = self._library.corrections(opened.document).get(table, Correction())
        self._library.correct(opened.document, table, correction)
        try:
            return await self.corrected(opened)
        except DeskhandError:
            self._library.correct(opened.document, table, before)
            raise

    def unlock(self, opened: OpenedSource, password: str) -> None:
        self._library.choose(split_member(_path_of(opened))[0], password=password)

    def close(self) -> None:
        self._helpers.close()

    async def _call(
        self,
        function: str,
        opened: OpenedSource,
        path: Path,
        member: str = "",
        on_progress: OnProgress | None = None,
        **given: Any,
    ) -> Any:
        given |= {"path": str(path), "member": member, "scratch": str(self._library.scratch)}
        given["password"] = self._library.choices(_path_of(opened)).password
        return await watched(self._helpers, function, on_progress, STALL_SECONDS, **given)


def _path_of(opened: OpenedSource) -> Path:
    """Where the file was when it was read."""
    return Path((opened.fetched and opened.fetched.file) or unescaped(opened.document.origin))


def _matches(opened: OpenedSource, words: str) -> list[Citation]:
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
    found: dict[str, Citation] = {}
    for _, block in opened.document.whole_blocks() if words else ():
        checkpoint()
        if block.place not in found and (match := pattern.search(block.text)):
            # Only whole words can be highlighted.
            whole = re.compile(rf"\w*{re.escape(match[0])}\w*").findall(block.text)[0]
            there = {"place": block.place, "quote": whole, "via": block.via, "verified": True}
            found[block.place] = opened.citation.model_copy(update={**there, "problem": None})
        if len(found) == MOST_MATCHES:
            break
    return list(found.values())
