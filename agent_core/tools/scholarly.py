"""Finding, counting and sifting papers."""

import asyncio
import hashlib
import json
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Effects, SourceFetched
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.conditions import Entity, matching
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, quoted
from agent_core.tools.sources import kept_source
from agent_core.tools.web import OnlineTool
from agent_core.web.dates import span

MOST_RECORDS = 5000
LARGEST_LIST_BYTES = 30_000_000
AUTHORS_SHOWN = 8
ABSTRACTS_SHOWN = 10


class _DatedTool(OnlineTool):
    from_date: str | None = None
    until_date: str | None = None

    async def _ask(
        self, context: AgentContext, service: str, function: str, **query: Any
    ) -> dict[str, Any]:
        first, last = span(self.from_date, self.until_date)
        words = [
            value for value in (*query.values(), first, last) if value and isinstance(value, str)
        ]
        permit = await context.web.search(", ".join(words), service)
        found: dict[str, Any] = await context.services.web.call(
            function, permit, context.log.progress, first=first, last=last, **query
        )
        return found


class ArxivSearchTool(_DatedTool):
    """Search arXiv by words, or by fields such as au:, ti:, cat:. Dates are YYYY[-MM[-DD]]."""

    tool_family = "scholarly"
    tool_effects = Effects(sends=True, origin="source")

    query: str
    max_results: int = Field(10, ge=1, le=MOST_RECORDS)

    @property
    def call_step(self) -> Step:
        return "search", f"arXiv for “{self.query}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        found = await self._ask(
            context, "arXiv", "arxiv_search", query=self.query, count=self.max_results
        )
        return await _results(context, "arXiv", "https://arxiv.org/", found)


class CrossrefSearchTool(_DatedTool):
    """Search published papers and books."""

    tool_family = "scholarly"
    tool_effects = Effects(sends=True, origin="source")

    query: str = ""
    author: str | None = None
    journal: str | None = None
    max_results: int = Field(10, ge=1, le=MOST_RECORDS)

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.query.strip() or self.author or self.journal):
            raise ValueError("give a query, an author or a journal")
        return self

    @property
    def call_step(self) -> Step:
        return "search", f"Crossref for “{self.query or self.author or self.journal}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        query = self.model_dump(include={"query", "author", "journal"})
        found = await self._ask(
            context, "Crossref", "crossref_search", count=self.max_results, **query
        )
        return await _results(context, "Crossref", "https://search.crossref.org/", found)


class CountJournalArticlesTool(_DatedTool):
    """Count a journal's articles in a period. Takes its title or ISSN."""

    tool_family = "scholarly"
    tool_effects = Effects(sends=True)

    journal: str = Field(pattern=r"\S")

    @property
    def call_step(self) -> Step:
        return "count", f"the articles of {self.journal}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        found = await self._ask(context, "Crossref", "count_articles", journal=self.journal)
        first, last = span(self.from_date, self.until_date)
        period = f"from {first or 'its start'} to {last or 'today'}, inclusive"
        counted = quoted(f"{found['journal']}: {found['count']} articles {period}.", "Crossref")
        return ToolResult(
            counted, "That includes any editorials, news and corrections filed as articles."
        )


class FilterEntitiesTool(BaseTool):
    """Count and list the records that meet every condition, such as "date >= 2020" or "title
    !contains review". Takes a saved list's path, or entities."""

    tool_family = "scholarly"
    read_only = True
    tool_effects = Effects(reads=True)

    where: list[str]
    path: str | None = None
    entities: list[Entity] | None = None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "filter", f"by {' and '.join(self.where)}"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return () if self.path is None else (self.path,)

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        if (self.path is None) == (self.entities is None):
            raise DeskhandError("Give either path or entities.", "invalid_call")
        entities = self.entities or []
        if self.path is not None:
            entities = await asyncio.to_thread(_load, await context.paths.readable(self.path))
        kept, lacking = await asyncio.to_thread(matching, entities, self.where)
        lines = _fitting(kept, await context.reading_budget())
        parts = [f"{len(kept):,} of {len(entities):,} records meet the conditions."]
        if lacking:
            parts.append(f"{lacking:,} were left out because they lack a field that was compared.")
        if len(lines) < len(kept):
            parts.append(f"The first {len(lines)} follow.")
        return ToolResult(" ".join(parts), quoted("\n".join(lines), "records") if lines else "")


async def _results(context: AgentContext, service: str, origin: str, found: dict[str, Any]) -> str:
    records, total = found["records"], found["total"]
    if not records and total:
        raise DeskhandError(f"{service} counts {total:,} matches, but listed none. Try again.")
    if not records:
        return f"{service} has no match. Try fewer words, or a wider period."
    saved = _saved(context, service, origin, records)
    lines = _fitting(records, await context.reading_budget())
    notes = [f"{total:,} match. The first {len(records):,} are in {context.paths.name_of(saved)}."]
    if len(lines) < len(records):
        notes.append(f"Only {len(lines)} are shown: use filter_entities on that file.")
    if found.get("broke_off"):
        notes.append(f"{service} stopped listing early, so the list is incomplete. Try again.")
    elif len(records) < total:
        notes.append("Raise max_results for more.")
    return ToolResult(quoted("\n".join(lines), service), " ".join(notes))


def _saved(context: AgentContext, service: str, origin: str, records: list[Entity]) -> Path:
    """The same list keeps its file, so that a repeated search is seen to be one."""
    content = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records).encode(
        errors="replace"
    )
    address = f"{origin}#{hashlib.sha256(content).hexdigest()[:16]}"
    if (source := kept_source(context, address, None, continuing=True)) and source.file:
        return Path(source.file)
    file = context.paths.new_scratch_file(f"{service.lower()}-results.jsonl")
    file.write_bytes(content)
    context.log.emit(SourceFetched(address=address, origin=origin, file=str(file)))
    return file


def _fitting(records: list[Entity], budget: int) -> list[str]:
    """A line for each record. A long list goes without its abstracts."""
    lines: list[str] = []
    for record in records:
        shown = {field: value for field, value in record.items() if value not in ("", [], None)}
        if len(records) > ABSTRACTS_SHOWN:
            shown.pop("abstract", None)
        if isinstance(authors := shown.get("authors"), list) and len(authors) > AUTHORS_SHOWN:
            shown["authors"] = [*authors[:AUTHORS_SHOWN], f"{len(authors) - AUTHORS_SHOWN} more"]
        line = json.dumps(shown, ensure_ascii=False)
        if (budget := budget - len(line)) < 0 and lines:
            break
        lines.append(line)
    return lines


def _load(path: Path) -> list[Entity]:
    """JSON Lines, or one JSON list."""
    problem = f"{path.name} is not a JSON list of records under {LARGEST_LIST_BYTES // 10**6} MB."
    try:
        if path.stat().st_size <= LARGEST_LIST_BYTES:
            text = path.read_text(encoding="utf-8-sig").strip()
            lines = filter(str.strip, text.split("\n"))
            records = json.loads(text) if text.startswith("[") else list(map(json.loads, lines))
            if all(isinstance(record, dict) for record in records):
                return list(records)
    except (ValueError, RecursionError):
        pass
    raise DeskhandError(f"{problem} Use run_python for other files.")
