"""Searching the web, and reading what is on it."""

import asyncio
import re
from datetime import date as Date
from typing import Any

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.config.network import KEYED_SEARCH
from agent_core.errors import DeskhandError
from agent_core.events import Effects, Notice
from agent_core.safety.addresses import clean_address
from agent_core.safety.permit import Permit
from agent_core.safety.provenance import user_wrote
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.fetching import LATEST, fetch_source
from agent_core.tools.result import ToolResult, advice, quoted
from agent_core.tools.sources import kept_source, show_source
from agent_core.web.dates import period
from agent_core.web.videos import video_in

RESULTS = 8
LONGEST_SNIPPET = 400

_USE_TRANSCRIPT = "This is a video. For what is said, use youtube_transcript (tools: recordings)."
_KEYLESS = "ddgs"
_LABELS = {**KEYED_SEARCH, "searxng": "SearXNG", _KEYLESS: "public search engines"}
_ADDRESS = re.compile(r"https?://|\bwww\.")


class OnlineTool(BaseTool):
    """A tool that only reads, from the web."""

    read_only = True

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False


class WebSearchTool(OnlineTool):
    """Search the web. Read a result with fetch_url before relying on it."""

    tool_effects = Effects(sends=True, origin="source")

    query: str = Field(pattern=r"\S")

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return context.searches_used < config.search.max_searches

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        named = user_wrote(_ADDRESS, context.log.own_events)
        return context.web.is_open and not (named or context.paths.places)

    @property
    def call_step(self) -> Step:
        return "search", f"the web for “{self.query}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        engines = await _engines(context)
        names = ", or else ".join(_LABELS[engine] for engine in engines)
        own_server = filter(None, [context.scope.settings.web.searxng_url])
        permit = await context.web.search(self.query, names, *own_server)
        # Checked here too: one step may hold several searches.
        if context.searches_used >= config.search.max_searches:
            raise DeskhandError(
                f"The limit of {config.search.max_searches} searches is reached. Work with what "
                "you have; fetch_url still works."
            )
        context.searches_used += 1
        problems: list[str] = []
        silent: list[str] | None = None
        for engine, setting in engines.items():
            try:
                found = await self._ask(context, permit, engine, setting)
            except DeskhandError as error:
                cause = context.services.redact(str(error)).rstrip(".")
                problems.append(f"{_LABELS[engine]}: {cause}.")
                context.log.emit(Notice(topic="search", text=problems[-1]))
                continue
            if found["hits"]:
                return _listing(found, await context.reading_budget())
            silent = [*(silent or ()), *found["silent"]]
        if silent is None:
            raise DeskhandError(
                f"The search could not be made, which does not mean that nothing exists. "
                f"{' '.join(problems)} Try again shortly, or fetch a site that you know.",
                "search_failed",
            )
        return " ".join(
            ["No results. Try fewer or other words.", *problems, _doubt(silent)]
        ).strip()

    async def _ask(self, context: AgentContext, permit: Permit, engine: str, setting: str) -> Any:
        web, progress = context.services.web, context.log.progress
        asked = {"query": " ".join(self.query.split()), "count": RESULTS}
        if engine == _KEYLESS:
            return await web.call_library("search", permit, progress, permit.seconds + 30, **asked)
        return await web.call("search", permit, progress, engine=engine, setting=setting, **asked)


class ExtractPageContentTool(OnlineTool):
    """Read a web page or an online file, a part at a time."""

    tool_name = "fetch_url"
    tool_effects = Effects(sends=True, origin="source")

    url: str
    find: str | None = Field(None, description="Show only passages with this phrase")
    offset: int = Field(0, ge=0)
    date: str | None = Field(
        None, description="As it was on YYYY-MM-DD, from Wikipedia's history or the Wayback Machine"
    )

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return context.web.is_open and (
            context.mentions(_ADDRESS.pattern) or not context.paths.places
        )

    @property
    def call_step(self) -> Step:
        address = re.sub(r"^https?://(www\.)?", "", self.url.strip()).rstrip("/")
        shown = address if len(address) <= 70 else f"{address[:69]}…"
        return "read", f"{shown} as of {self.date}" if self.date else shown

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        address, as_of, find = clean_address(self.url), self._as_of(), (self.find or "").strip()
        is_video = video_in(address) and not as_of
        hint = _USE_TRANSCRIPT if is_video else ""
        source = kept_source(context, address, as_of, continuing=bool(self.offset or find))
        try:
            source = source or await fetch_source(context, address, as_of)
        except DeskhandError as error:
            error.args = (f"{error}\n{hint}".strip(),)
            raise
        return ToolResult(await show_source(context, source, self.offset, find), advice(hint))

    def _as_of(self) -> str | None:
        text = (self.date or "").strip().lower()
        if text in ("", LATEST):
            return text or None
        last = period(text)[1]
        return last.isoformat() if last < Date.today() else None


async def _engines(context: AgentContext) -> dict[str, str]:
    """Those that are set up, each with its key or address, in the order in which to try them."""
    engines = {}
    for name in KEYED_SEARCH:
        try:
            engines[name] = await asyncio.to_thread(context.services.search_key, name)
        except DeskhandError as error:  # a locked keyring must not stop the keyless search
            context.log.emit(Notice(topic="search", text=f"{KEYED_SEARCH[name]}: {error}"))
    engines["searxng"] = context.scope.settings.web.searxng_url
    return {**{name: setting for name, setting in engines.items() if setting}, _KEYLESS: ""}


def _listing(found: dict[str, Any], budget: int) -> str:
    hits = list({hit["url"]: hit for hit in found["hits"]}.values())
    length = min(LONGEST_SNIPPET, budget // len(hits) // 2)
    entries = [
        f"{number}. {hit['title'][:150]}\n{hit['url']}\n{hit['snippet'][:length]}".strip()
        for number, hit in enumerate(hits, 1)
    ]
    return ToolResult(quoted("\n".join(entries), "search results"), advice(_doubt(found["silent"])))


def _doubt(silent: list[str]) -> str:
    names = ", ".join(silent)[:200]
    return f"Some engines were throttled or down ({names}), so more may exist." if silent else ""
