"""Finding a pattern in files."""

import os
from pathlib import Path, PurePath
from typing import Any, Literal

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.blocks import Block, counted
from agent_core.documents.document import Document
from agent_core.documents.excerpts import (
    excerpt,
    fitting,
    heading,
)
from agent_core.documents.library import split_member
from agent_core.documents.source import Effort
from agent_core.errors import DeskhandError
from agent_core.events import Effects
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.files import locate_document
from agent_core.tools.result import ToolResult, advice, quoted
from agent_core.tools.walking import (
    SEARCH_SECONDS,
    each_file,
    not_searched,
    note_search,
    shortfalls,
    time_limit,
    walk,
)

MOST_SHEETS = 5
MOST_HITS = 200


class GrepTool(BaseTool):
    """Find a word or regular expression inside a file or a folder's files, PDFs included. Ignores
    case. ~ is the home folder."""

    read_only = True
    terse_arguments = ()
    tool_effects = Effects(reads=True, origin="source")

    pattern: str = Field(min_length=1)
    path: str
    output: Literal["passages", "files", "count"] = "passages"
    around: int | None = Field(None, ge=0, description="Characters to show on each side of a match")
    offset: int = Field(0, ge=0, description="Passages, or files, to skip")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "search", f"{PurePath(self.path).name or self.path} for “{self.pattern}”"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return (self.path,)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        path = context.paths.locate(self.path)
        is_member = bool(split_member(path)[1])
        if is_member or os.path.isfile(path):  # noqa: PTH113
            document = await context.open_document(await locate_document(context, self.path))
            if is_member or document.facts.kind not in ("archive", "mail"):
                total = (await self._find(context, document, skip=0, most=0))["total"]
                unread = heading(document) if document.facts.unread and not total else ()
                found = await self._report(context, {document.origin: total}, "usual")
                return ToolResult(
                    found, quoted("\n".join(unread), "what was not read") if unread else ""
                )
        root, rules = await context.paths.searchable(self.path)
        listed = await walk(context, "list_files", [root], rules)
        files = listed["files"]
        results, gaps = await each_file(
            context, "count_matches", files, SEARCH_SECONDS, pattern=self.pattern
        )
        waiting = len(files) - len(results) - len(gaps)
        listed["timed_out"] |= waiting > 0
        counts = {path: n for one in results for path, n in one["counts"].items()}
        gaps |= {path: cause for one in results for path, cause in one["gaps"].items()}
        note_search(context, [root], files, gaps, waiting)
        text = await self._report(context, counts, "quick")
        return ToolResult(text, *not_searched(context, gaps), *shortfalls(listed))

    async def _report(self, context: AgentContext, counts: dict[str, int], effort: Effort) -> str:
        """`counts` has the number of matching passages in each file that was searched."""
        matching = {path: count for path, count in counts.items() if count}
        total, files = sum(matching.values()), counted(len(counts), "file")
        if not total:
            return f"No match in {files}. Try a shorter word."
        if self.output == "passages":
            return await self._passages(context, matching, effort)
        summary = f"{counted(total, 'matching passage')}, in {len(matching):,} of {files}."
        return ToolResult(
            summary, await self._names(context, matching) if self.output == "files" else ""
        )

    async def _names(self, context: AgentContext, counts: dict[str, int]) -> str:
        budget, lines = await context.reading_budget(), []
        for path in list(counts)[self.offset :]:
            lines.append(f"{context.paths.name_of(Path(path))}: {counts[path]}")
            if (budget := budget - len(lines[-1]) - 1) < 0:
                break
        return ToolResult(
            quoted("\n".join(lines), "file names"), self._going_on(len(lines), len(counts))
        )

    async def _passages(self, context: AgentContext, counts: dict[str, int], effort: Effort) -> str:
        """Only the files that are shown are kept as documents."""
        budget, skip = await context.reading_budget(), self.offset
        parts: list[str] = []
        shown = 0
        for path, count in counts.items():
            if skip >= count:
                skip -= count
                continue
            document = await context.open_document(Path(path), effort)
            found = await self._find(context, document, skip, MOST_HITS)
            if hits := fitting(((n, Block(*block)) for n, *block in found["hits"]), budget):
                # A row means little without the names of its columns.
                columns = document.facts.outline[:MOST_SHEETS] if document.facts.columns else ()
                clipped = self.around is not None
                parts.append(context.show(excerpt(document, hits, "", columns, clipped)))
                budget -= len(parts[-1])
            shown += len(hits)
            if budget <= 0 or len(hits) < found["total"] - skip:  # the offset must leave no gap
                break
            skip = 0
        return ToolResult(*parts, self._going_on(shown, sum(counts.values())))

    async def _find(self, context: AgentContext, document: Document, skip: int, most: int) -> Any:
        wanted: dict[str, Any] = {
            "pattern": self.pattern,
            "skip": skip,
            "most": most,
            "around": self.around,
        }
        async with time_limit():
            return await context.services.walkers.call(
                "matching_blocks", store=str(document.store), **wanted
            )

    def _going_on(self, shown: int, total: int) -> str:
        if not shown:
            raise DeskhandError(f"There are only {total:,}, so none at offset {self.offset}.")
        if (end := self.offset + shown) >= total:
            return ""
        rest = advice(f"Narrow the pattern, or go on with offset={end}.")
        return ToolResult(f"Showing {shown} of {total:,} matches.", rest)
