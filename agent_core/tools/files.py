"""Reading and finding files."""

import asyncio
from pathlib import Path, PurePath
from typing import Any

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.blocks import Block, counted
from agent_core.documents.document import Document
from agent_core.documents.excerpts import as_data, excerpt, fitting, page
from agent_core.errors import DeskhandError
from agent_core.safety.path_rules import PathRules
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext

SEARCH_SECONDS = 20.0
# The helper keeps to its time between files; this is for one that is stuck inside a file.
GRACE_SECONDS = 10.0


class ReadFileTool(BaseTool):
    """Read a file, a part at a time. Takes an attachment's name or a path; ~ is the home folder."""

    read_only = True

    path: str
    place: str | None = Field(None, description="Where to start, such as page=3 or line=120")
    offset: int = Field(0, ge=0, description="To read on, as the last result said")

    @property
    def label(self) -> str:
        return f"Read {PurePath(self.path).name or self.path}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        path = await context.paths.readable(self.path)
        if path.is_dir():
            return await list_folder(context, path, depth=1)
        document = await context.open_document(path)
        start = document.number_of(self.place) if self.place and not self.offset else self.offset
        if start is None or (start and start >= document.length):
            raise DeskhandError(
                f"{document.name} has nothing at {self.place or f'offset {start}'}: it has "
                f"{document.facts.summary}. Leave the place out to read from the start."
            )
        return context.show(page(document, await context.reading_budget(), start))


class LsTool(BaseTool):
    """List a folder. ~ is the home folder."""

    read_only = True

    path: str

    @property
    def label(self) -> str:
        return f"Listed {self.path}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return await list_folder(context, await context.paths.readable(self.path), depth=1)


class GrepTool(BaseTool):
    """Find a word or regular expression inside a file or a folder's files, PDFs included. Ignores
    case. ~ is the home folder."""

    read_only = True

    pattern: str = Field(min_length=1)
    path: str

    @property
    def label(self) -> str:
        return f"Searched {PurePath(self.path).name or self.path} for “{self.pattern}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        root, rules = await context.paths.searchable(self.path)
        if root.is_file():
            await context.open_document(root)  # so that its own failure is what gets reported
        library = str(context.services.library.folder)
        found = await _walk(context, "grep", [root], rules, pattern=self.pattern, library=library)
        budget = await context.reading_budget()
        parts, shown = [], 0
        for file in found["files"]:
            if budget <= 0:
                break
            name = context.paths.name_of(Path(file["path"]))
            hits = fitting(((n, Block(place, text)) for n, place, text in file["hits"]), budget)
            document = Document(Path(file["store"]), name, file["path"])
            parts.append(context.show(excerpt(document, hits)))
            budget -= len(parts[-1])
            shown += len(hits)
        total = sum(file["total"] for file in found["files"])
        if not total:
            parts.append(f"No match in {counted(found['searched'], 'file')}. Try a shorter word.")
        elif shown < total:
            parts.append(f"Showing {shown} of {total:,} matches. Narrow the pattern for the rest.")
        if unread := found["unread"]:
            names = ", ".join(context.paths.name_of(Path(path)) for path in unread[:5])
            parts.append(f"{counted(len(unread), 'file')} could not be read, such as {names}.")
        return "\n".join([*parts, *_shortfalls(found)])


class GlobFilesTool(BaseTool):
    """List files by pattern, such as ~/reports/**/*.pdf. ~ is the home folder."""

    read_only = True

    pattern: str = Field(min_length=1)

    @classmethod
    def suits_weak_model(cls, context: AgentContext) -> bool:
        return False

    @property
    def label(self) -> str:
        return f"Looked for {self.pattern}"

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
        found = await _walk(context, "list_entries", roots, rules, glob="/".join(rest), depth=depth)
        return await _listing(context, found, "Nothing matches. Use **/ to look in subfolders.")


class FindFilesTool(BaseTool):
    """Find files whose name contains `name`, under the folder `root`. ~ is the home folder. If
    nothing is found, shorten the name; never search /."""

    read_only = True

    name: str = Field(min_length=1)
    root: str

    @property
    def label(self) -> str:
        return f"Looked for “{self.name}” in {self.root}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        root, rules = await context.paths.searchable(self.root)
        found = await _walk(context, "list_entries", [root], rules, name=self.name)
        return await _listing(context, found, "No name contains that. Try a shorter part of it.")


async def list_folder(
    context: AgentContext, folder: Path, depth: int | None, budget: int | None = None
) -> str:
    """`folder` has passed the gate."""
    rules = context.paths.rules.also_reading(folder)
    found = await _walk(context, "list_entries", [folder], rules, depth=depth)
    return await _listing(context, found, "The folder is empty.", budget)


def _known_places(context: AgentContext) -> list[Path]:
    if not context.paths.places:
        raise DeskhandError("Start the pattern with a folder, as in ~/Documents/**/*.pdf.")
    return context.paths.places


async def _walk(
    context: AgentContext, function: str, roots: list[Path], rules: PathRules, **arguments: Any
) -> dict[str, Any]:
    try:
        async with asyncio.timeout(SEARCH_SECONDS + GRACE_SECONDS):
            found: dict[str, Any] = await context.services.walkers.call(
                function,
                context.log.progress,
                roots=[str(root) for root in roots],
                rules={field: [str(path) for path in paths] for field, paths in rules},
                seconds=SEARCH_SECONDS,
                **arguments,
            )
    except TimeoutError:
        raise DeskhandError(
            "The search took too long and was stopped. Try a simpler pattern or a smaller folder."
        ) from None
    return found


async def _listing(
    context: AgentContext, found: dict[str, Any], if_empty: str, budget: int | None = None
) -> str:
    budget = budget or await context.reading_budget()
    lines = []
    for path, size in found["entries"]:
        name = context.paths.name_of(Path(path))
        line = f"{name}/" if size is None else f"{name} ({size:,} bytes)"
        if (budget := budget - len(line) - 1) < 0:
            break
        lines.append(line)
    parts = [as_data("\n".join(lines), "file names") if found["total"] else if_empty]
    if len(lines) < found["total"]:
        parts.append(f"Showing {len(lines)} of {found['total']:,} entries. Narrow the search.")
    return "\n".join([*parts, *_shortfalls(found)])


def _shortfalls(found: dict[str, Any]) -> list[str]:
    notes = []
    if found["timed_out"]:
        notes.append("Time ran out before everything was searched. Try a smaller folder.")
    if found["unlisted"]:
        notes.append(f"The system would not open {counted(found['unlisted'], 'folder')}.")
    return notes
