"""Ranked search across files."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.blocks import counted
from agent_core.documents.document import LONGEST_BLOCK
from agent_core.documents.hits import Selection
from agent_core.documents.index import Hit, Meaning
from agent_core.documents.words import without_name
from agent_core.errors import DeskhandError
from agent_core.events import Effects
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.needs import has_more_to_read
from agent_core.tools.result import ToolResult
from agent_core.tools.walking import each_file, not_searched, note_search, shortfalls, walk

INDEXING_SECONDS = 60.0
OCR_SECONDS = 20.0
MOST_CHARACTERS = 10_000
FOOTER_CHARACTERS = 200


class SearchFilesTool(BaseTool):
    """Find the passages that best match some keywords, in the attached files and folders or
    under `path`."""

    read_only = True
    tool_effects = Effects(reads=True, origin="source")

    query: str = Field(min_length=1)
    path: str | None = None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return bool(context.paths.places) and has_more_to_read(context)

    @property
    def call_step(self) -> Step:
        return "search", f"the files for “{self.query}”"

    @property
    def call_paths(self) -> tuple[str, ...] | None:
        return (self.path,) if self.path else None

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        if self.path:
            root, rules = await context.paths.searchable(self.path)
            roots = [root]
        elif not (roots := context.paths.places):
            raise DeskhandError("Nothing is attached. Give a folder as path, such as ~/Documents.")
        else:
            rules = context.paths.rules
        listed = await walk(context, "list_files", roots, rules)
        files = listed["files"]
        search = partial(self._search, context, roots, files)
        meant = without_name(self.query, Path(files[0]).name) if len(files) == 1 else self.query
        found = await context.services.finder.run(search, meant, on_progress=context.log.progress)
        parts = await self._passages(context, found["hits"]) or ["No passage has those words."]
        parts += found["notes"]
        parts.append(f"Searched {found['searched']:,} of {counted(len(files), 'file')}.")
        if waiting := found["waiting"]:
            parts.append(f"Time ran out with {waiting:,} to go. Search again to carry on.")
        gaps = found["gaps"]
        note_search(context, roots, files, gaps, waiting)
        return ToolResult(*parts, *not_searched(context, gaps), *shortfalls(listed))

    async def _search(
        self, context: AgentContext, roots: list[Path], files: list[str], meaning: Meaning | None
    ) -> dict[str, Any]:
        walkers, index = context.services.walkers, str(context.services.library.search_index)
        failed: dict[str, str] = {}
        # All the text first. Scans take seconds each, so each search reads a few more of them.
        for effort, seconds in (("quick", INDEXING_SECONDS), ("usual", OCR_SECONDS)):
            plan: dict[str, Any] = {"index": index, "effort": effort}
            stale = await walkers.call(
                "stale_files", files=files, roots=list(map(str, roots)), **plan
            )
            _, crashed = await each_file(context, "index_file", stale, seconds, **plan)
            failed |= crashed
            await walkers.call("index_failures", index=index, causes=crashed)
        found = await walkers.call(
            "search_index", index=index, files=files, query=self.query, meaning=meaning
        )
        return {**found, "gaps": found["gaps"] | failed}

    async def _passages(self, context: AgentContext, hits: list[Hit]) -> list[str]:
        """Only the files that are shown are kept as documents. The best file comes first."""
        budget = min(await context.reading_budget(), MOST_CHARACTERS) - FOOTER_CHARACTERS
        chosen: dict[str, Selection] = {}
        for position, hit in enumerate(hits):
            if hit.path not in chosen:
                if chosen and budget < LONGEST_BLOCK:
                    continue
                try:
                    document = await context.open_document(Path(hit.path), hit.effort)
                except DeskhandError:
                    continue
                chosen[hit.path] = Selection(document, self.query)
            budget -= chosen[hit.path].add(hit, position, budget)
        return [context.show(one.excerpt()) for one in chosen.values() if one.blocks]
