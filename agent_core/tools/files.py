"""Reading and finding files."""

import os
from pathlib import Path, PurePath

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.document import Document
from agent_core.documents.excerpts import (
    page,
)
from agent_core.documents.library import split_member
from agent_core.documents.places import Place
from agent_core.documents.source import PAGES_AT_ONCE
from agent_core.errors import DeskhandError
from agent_core.events import Effects
from agent_core.safety.scratch import SCRATCH
from agent_core.schemas import Schema
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.glance import TABULAR, glance
from agent_core.tools.needs import attached_names, has_more_to_read, looks_beyond_attachments
from agent_core.tools.result import quoted
from agent_core.tools.search import SearchFilesTool
from agent_core.tools.walking import (
    list_folder,
    listing,
    walk,
)


class ReadFileTool(BaseTool):
    """Read a file of any kind, a part at a time. Takes an attachment's name or a path; ~ is the
    home folder."""

    read_only = True
    tool_effects = Effects(reads=True, origin="source")

    path: str
    place: str | None = Field(
        None, description="page=3, page=60-62, slide=2, line=120-180 or cell=Sheet1!A50:A90"
    )
    offset: int = Field(0, ge=0, description="Passages to skip, as the last result said")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return has_more_to_read(context)

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        return attached_names(context)

    @property
    def call_step(self) -> Step:
        return "read", PurePath(self.path).name or self.path

    @property
    def call_paths(self) -> tuple[str, ...]:
        return (self.path,)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        path = await locate_document(context, self.path)
        if os.path.isdir(path):  # noqa: PTH112
            return await list_folder(context, path, depth=1)
        document = await self._read_as_far_as_asked(context, await context.open_document(path))
        is_table = document.facts.kind in TABULAR and not (self.place or self.offset)
        if is_table and (await context.models.capabilities()).guided:
            return await glance(context, document, await context.reading_budget())
        first, last = self._range
        start = document.number_of(str(first)) if self.place and not self.offset else self.offset
        if start is None or (start and start >= document.length):
            raise DeskhandError(
                f"{document.name} has nothing at {self.place or f'offset {start}'}: it has "
                f"{document.facts.summary}. Leave the place out to read from the start."
            )
        end = _end_of(last, document, start) if last else None
        return context.show(page(document, await context.reading_budget(), start, end))

    @property
    def _range(self) -> tuple[Place, Place | None]:
        """A page or a slide alone is just that one. Any other place alone is where to start."""
        first, last = Place.of((self.place or "").strip()).ends()
        return first, last or (first if first.unit in ("page", "slide") else None)

    async def _read_as_far_as_asked(self, context: AgentContext, document: Document) -> Document:
        """Speech and long scans are left until they are wanted, which is now."""
        path, library = Path(document.origin), context.services.library
        waiting = [one.place for one in document.facts.unread if one.deferred]
        if waiting and document.facts.kind in ("audio", "video"):
            return await context.open_document(path, "full")
        at_offset = next(document.blocks(self.offset), None) if self.offset else None
        place = at_offset[1].place if at_offset else str(self._range[0])
        if place not in waiting:
            return document
        pages = [int(Place.of(one).value) for one in waiting[waiting.index(place) :]]
        library.choose(path, ocr_pages=[*library.choices(path).ocr_pages, *pages[:PAGES_AT_ONCE]])
        return await context.open_document(path)


def _end_of(last: Place, document: Document, start: int) -> int | None:
    """The first block after `last`. None if the document ends first, or `start` is past it."""
    if (number := document.number_of(str(last))) is None:
        return None
    blocks = document.blocks(number)
    final = next(blocks)[1].place
    end = next((n for n, block in blocks if block.place != final), None)
    return end if end and end > start else None


class LsTool(BaseTool):
    """List a folder, or with no path the places that you may use. ~ is the home folder."""

    read_only = True
    terse_arguments = ("path",)
    tool_effects = Effects(reads=True)

    path: str = ""

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return looks_beyond_attachments(context)

    @property
    def call_step(self) -> Step:
        return "list", self.path or "the allowed places"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        gate = context.paths
        if self.path:
            return await list_folder(context, await gate.readable(self.path), depth=1)
        places = [
            gate.location_of(place)
            + "/" * place.is_dir()
            + " (may be written)" * (gate.rules.judge(place, "write") == "allow")
            for place in gate.places
        ]
        return quoted("\n".join([*places, f"{SCRATCH}/ (may be written)"]), "file names")


class GlobFilesTool(BaseTool):
    """List files by pattern, such as ~/reports/**/*.pdf. ~ is the home folder."""

    tool_family = "organise"
    read_only = True
    tool_effects = Effects(reads=True)

    pattern: str = Field(min_length=1)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "look", f"for {self.pattern}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        parts = PurePath(self.pattern).parts
        wild = (index for index, part in enumerate(parts) if any(c in part for c in "*?["))
        fixed = next(wild, max(len(parts) - 1, 0))
        if fixed:
            root, rules = await context.paths.searchable(str(PurePath(*parts[:fixed])))
            roots = [root]
        else:
            roots, rules = _known_places(context), context.paths.rules
        rest = parts[fixed:]
        depth = None if "**" in rest else len(rest)
        found = await walk(context, "list_entries", roots, rules, glob="/".join(rest), depth=depth)
        return await listing(context, found, "Nothing matches. Use **/ to look in subfolders.")


class FindFilesTool(BaseTool):
    """Find files whose name contains `name`, under the folder `root`. ~ is the home folder. If
    nothing is found, shorten the name; never search /."""

    read_only = True
    tool_effects = Effects(reads=True)

    name: str = Field(min_length=1)
    root: str

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return looks_beyond_attachments(context)

    @property
    def call_step(self) -> Step:
        return "look", f"for “{self.name}” in {self.root}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        root, rules = await context.paths.searchable(self.root)
        found = await walk(context, "list_entries", [root], rules, name=self.name)
        if not found["entries"] and (await context.models.capabilities()).guided:
            # It often gives words of the content, and then gives up.
            return await SearchFilesTool(query=self.name, path=self.root)(context, config)
        return await listing(context, found, "No name contains that. Try a shorter part of it.")


def _known_places(context: AgentContext) -> list[Path]:
    if not context.paths.places:
        raise DeskhandError("Start the pattern with a folder, as in ~/Documents/**/*.pdf.")
    return context.paths.places


async def locate_document(context: AgentContext, text: str) -> Path:
    """Through the gate. For a member of an archive, it is the archive that must be allowed."""
    path = context.paths.locate(text)
    holder, member = split_member(path)
    if member and context.paths.rules.judge(holder) == "allow":
        return path
    if member and (text.startswith("~") or Path(text).anchor):
        return await context.paths.readable(str(holder)) / member
    return await context.paths.readable(text)
