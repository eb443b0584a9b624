"""The search services that the user sets up: Tavily, Brave and SearXNG."""

import html
import json
import re
from collections.abc import Iterable
from typing import Any, TypedDict

from agent_core.errors import DeskhandError
from agent_core.web.client import Client, Reply
from agent_core.web.rate_limiter import RateLimiter

TAVILY = "https://api.tavily.com/search"
BRAVE = "https://api.search.brave.com/res/v1/web/search"
_USED_UP = "says that the plan's limit is reached"


class Found(TypedDict):
    hits: list[dict[str, str]]
    """Each has a `title`, a `url` and a `snippet`."""
    silent: list[str]
    """Engines that did not answer, so that the hits may be incomplete."""


async def tavily(client: Client, query: str, count: int, key: str) -> Found:
    reply = await client.request(
        TAVILY,
        method="POST",
        headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
        content=json.dumps({"query": query[:400], "max_results": count}).encode(),
    )
    used_up = dict.fromkeys((403, 432, 433), _USED_UP)
    return found(_answer(reply, used_up)["results"], "url", "content")


def _brave_limit(reply: Reply) -> int | None:
    """The header has the plan's limit for a second, and then that for a month."""
    first = reply.headers.get("X-RateLimit-Limit", "").partition(",")[0]
    return int(first) if first.isdecimal() else None


_brave_limiter = RateLimiter(
    "Brave",
    requests=1,
    seconds=1,
    is_throttled=lambda reply: reply.status == 429 and "QUOTA_LIMITED" not in reply.text,
    limit_in=_brave_limit,
)


async def brave(client: Client, query: str, count: int, key: str) -> Found:
    fitted = " ".join(query.split()[:50])[:400]
    headers = {"X-Subscription-Token": key, "Accept": "application/json"}
    reply = await _brave_limiter.get(client, BRAVE, {"q": fitted, "count": count}, headers)
    answer = _answer(reply, {422: "did not accept the key or the query", 429: _USED_UP})
    return found(answer.get("web", {}).get("results", []), "url", "description")


async def searxng(client: Client, query: str, count: int, server: str) -> Found:
    reply = await client.request(f"{server}/search", {"q": query, "format": "json", "pageno": 1})
    answer = _answer(
        reply, {403: "does not allow JSON; add json to search.formats in its settings"}
    )
    silent = [f"{name} ({reason})" for name, reason, *_ in answer.get("unresponsive_engines", [])]
    if silent and not answer["results"]:
        raise DeskhandError(f"got no answer from {', '.join(silent)[:200]}", "throttled")
    return found(answer["results"][:count], "url", "content", silent)


def found(
    results: Iterable[dict[str, Any]], url: str, snippet: str, silent: Iterable[str] = ()
) -> Found:
    hits = [
        {"title": plain(one.get("title")), "url": one[url], "snippet": plain(one.get(snippet))}
        for one in results
        if str(one.get(url)).startswith(("http://", "https://"))
    ]
    return Found(hits=hits, silent=list(silent))


def plain(markup: str | None) -> str:
    """On one line, without the tags that services put into titles and snippets."""
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", markup or "")).split())


def _answer(reply: Reply, causes: dict[int, str]) -> Any:
    if reply.status == 200:
        return reply.json()
    causes = {401: "did not accept the key", 429: "is limiting requests", **causes}
    raise DeskhandError(f"{causes.get(reply.status, 'failed')} (HTTP {reply.status})")
