"""PDF pages, pictures and recordings."""

import re
from pathlib import Path, PurePath

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.blocks import Block, numbered
from agent_core.documents.document import Document, companion
from agent_core.documents.excerpts import first_look, page
from agent_core.documents.finding import selected
from agent_core.documents.library import Picture
from agent_core.errors import DeskhandError
from agent_core.events import Effects, FileAttached, Notice
from agent_core.file_names import unescaped
from agent_core.models.vision import ask_about
from agent_core.schemas import Schema
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.files import locate_document
from agent_core.tools.glance import glance
from agent_core.tools.needs import attached_names
from agent_core.tools.result import ToolResult, advice
from agent_core.tools.search import FOOTER_CHARACTERS, MOST_CHARACTERS

DESCRIBE = "Describe the picture, and copy out all of its text."
DRAWN_BY_LIBREOFFICE = (".docx", ".pptx", ".xlsx", ".xlsm")


class InspectPdfTool(BaseTool):
    """Find the pages of a PDF that are about `query`. With no query, give its outline."""

    read_only = True
    tool_effects = Effects(reads=True, origin="source")

    path: str
    query: str | None = None
    ocr_all: bool = Field(False, description="Also read all scanned pages; slow")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        name = PurePath(self.path).name
        if self.query:
            return "search", f"{name} for “{self.query}”"
        return "look", f"through {name}"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return (self.path,)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        path = await locate_document(context, self.path)
        document = await context.open_document(path, "full" if self.ocr_all else "usual")
        if document.facts.kind != "pdf":
            raise DeskhandError(f"{document.name} is not a PDF. Use read_file or grep.")
        budget = await context.reading_budget()
        if not self.query or not self.query.strip():
            return context.show(first_look(document, budget))
        finder, room = context.services.finder, min(budget, MOST_CHARACTERS) - FOOTER_CHARACTERS
        found = await finder.in_document(document, self.query, on_progress=context.log.progress)
        shown = selected(document, self.query, found["hits"], room).excerpt()
        footer = " ".join([_where(found["with_all"], found["with_some"]), *found["notes"]])
        if any(one.deferred for one in document.facts.unread):
            footer += " Some scanned pages were not searched; set ocr_all to include them."
        return ToolResult(context.show(shown), footer)


class TranscribeAudioTool(BaseTool):
    """Transcribe the speech in an audio or video file, with times in seconds."""

    tool_family = "recordings"
    read_only = True
    tool_effects = Effects(reads=True, origin="source")

    path: str
    language: str | None = Field(None, description="Such as de; detected if left out")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return _has_attached(context, "audio", "video")

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return attached_names(context)

    @property
    def call_step(self) -> Step:
        return "transcribe", PurePath(self.path).name

    @property
    def call_paths(self) -> tuple[str, ...]:
        return (self.path,)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        path = await locate_document(context, self.path)
        listed = await context.open_document(path, "quick")
        if listed.facts.kind not in ("audio", "video"):
            raise DeskhandError(f"{listed.name} is not a recording. Use read_file.")
        library = context.services.library
        before = library.choices(path).language
        if self.language:
            library.choose(path, language=self.language.lower().partition("-")[0])
        try:
            document = await context.open_document(path, "full")
        except DeskhandError:
            library.choose(path, language=before)
            raise
        if (await context.models.capabilities()).guided:
            return await glance(context, document, await context.reading_budget())
        return context.show(page(document, await context.reading_budget()))


class InspectVisualContentTool(BaseTool):
    """Look at an image, plot, page, slide or video frame, and answer a question about it."""

    read_only = True
    tool_effects = Effects(reads=True)

    path: str
    question: str = ""
    page: int | None = Field(None, ge=1)
    second: float | None = Field(None, ge=0, allow_inf_nan=False)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return _has_attached(context, "image", "video")

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return attached_names(context)

    @property
    def call_step(self) -> Step:
        return "look", f"at {PurePath(self.path).name}"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return (self.path,)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        document = await context.open_document(await locate_document(context, self.path), "quick")
        question, path = self.question.strip() or DESCRIBE, Path(unescaped(document.origin))
        if path.suffix.lower() in DRAWN_BY_LIBREOFFICE and path.is_file():
            number = self.page or 1
            drawn, pages = await context.services.office.call(
                "draw_page",
                path=str(path),
                number=number,
                target=str(companion(document.store, "pictures") / f"page-{number}"),
                scratch=str(context.services.library.scratch),
            )
            picture = Picture(Path(drawn), f"page={number}")
            seen = await look(context, document, question, ocr=False, picture=picture)
            return ToolResult(seen, advice(f"That is page {number} of {pages} in LibreOffice."))
        at = self.second if document.facts.kind == "video" else self.page
        return await look(context, document, question, at or 0)


async def look(
    context: AgentContext,
    document: Document,
    question: str,
    at: float = 0,
    *,
    ocr: bool = True,
    picture: Picture | None = None,
) -> str:
    """What the first model that can see says of the picture. Failing all, its text by OCR."""
    library, progress = context.services.library, context.log.progress
    picture = picture or await library.picture(document, at, progress)
    sight = await ask_about(context.models, context.services.vision, picture.path, question)
    if sight.model:
        block, summary = Block(picture.place, sight.text, "vision"), f"answered by {sight.model}"
        notes = sight.failures
    else:
        why = "No vision model answered" if sight.failures else "No vision model is set"
        notes = [*sight.failures, f"{why}, so only the text in {document.name} could be read."]
        context.log.emit(Notice(topic="vision", text=notes[-1], for_user=True))
        if not ocr:
            return advice(" ".join(notes))
        summary = "answered by local OCR"
        if text := await library.recognise(document, at, progress):
            block = Block(picture.place, text, "ocr")
        else:
            block = Block(picture.place, "OCR found no text in it.", "note")
    seen = library.derive(document, block, summary)
    return ToolResult(context.show(page(seen, await context.reading_budget())), *map(advice, notes))


def _has_attached(context: AgentContext, *kinds: str) -> bool:
    return any(file.kind in kinds for file in context.log.of_type(FileAttached))


def _where(with_all: list[str], with_some: list[str]) -> str:
    def pages(places: list[str]) -> str:
        return numbered("page", {int(re.sub(r"\D", "", place)) for place in places})

    if with_all:
        return f"All of the words are on {pages(with_all)}. read_file reads a page whole."
    if with_some:
        return f"No page has all of the words. Some are on {pages(with_some)}."
    return "No page has those words. Try others."
