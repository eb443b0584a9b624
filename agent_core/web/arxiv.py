"""arXiv's search API."""

import re
from typing import Any

from lxml import etree

from agent_core.errors import DeskhandError
from agent_core.web.client import Client
from agent_core.web.rate_limiter import RateLimiter

API = "https://export.arxiv.org/api/query"
PAGE = 200
EMPTY_PAGES = 3

_NAMES = {
    "a": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "search": "http://a9.com/-/spec/opensearch/1.1/",
}
_FIELDED = re.compile(r"\b(ti|au|abs|co|jr|cat|rn|all|id|submittedDate):")
# arXiv indexes none of these, so requiring one would match nothing.
_STOP_WORDS = {"a", "an", "and", "by", "for", "in", "is", "of", "on", "or", "the", "to", "with"}

_limiter = RateLimiter(
    "arXiv", requests=1, seconds=3, is_throttled=lambda reply: reply.status in (406, 429, 503)
)


async def search(
    client: Client, query: str, first: str | None, last: str | None, count: int
) -> dict[str, Any]:
    """`total` matches, and up to `count` of them as `records`, the most relevant first."""
    asked = {"search_query": _expression(query, first, last), "sortBy": "relevance"}
    records: dict[str, dict[str, Any]] = {}
    start, total, empty = 0, None, 0
    while total is None or start < min(total, count):
        page = {"start": start, "max_results": min(PAGE, count - start)}
        reply = await _limiter.get(client, API, asked | page)
        announced, entries = _parse(reply.body, reply.status)
        total = max(total or 0, announced)
        # arXiv sometimes sends an empty page in the middle of a list.
        empty = 0 if entries else empty + 1
        if empty == EMPTY_PAGES:
            break
        start += len(entries)
        records |= {entry["url"]: entry for entry in entries}
    return {"total": total, "records": list(records.values()), "broke_off": empty == EMPTY_PAGES}


def _expression(query: str, first: str | None, last: str | None) -> str:
    """arXiv would take bare words as alternatives."""
    if not _FIELDED.search(query):
        terms = re.findall(r'"[^"]+"|[\w.-]+', query)
        wanted = [term for term in terms if term.lower() not in _STOP_WORDS] or terms
        if not wanted:
            raise DeskhandError("The query has no words. Give some.")
        query = " AND ".join(f"all:{term}" for term in wanted)
    if not (first or last):
        return query
    days = (day.replace("-", "") for day in (first or "1986-01-01", last or "2999-12-31"))
    return "({}) AND submittedDate:[{}0000 TO {}2359]".format(query, *days)


def _parse(body: bytes, status: int) -> tuple[int, list[dict[str, Any]]]:
    try:
        feed = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
        total = int(_text(feed, "search:totalResults"))
    except (etree.XMLSyntaxError, ValueError):
        raise DeskhandError(
            f"arXiv sent no list of papers (HTTP {status}). Try again later, or use web_search."
        ) from None
    entries = feed.findall("a:entry", _NAMES)
    # An error comes as a feed with one entry.
    if entries and "/api/errors" in _text(entries[0], "a:id"):
        reason = _text(entries[0], "a:summary")[:200]
        raise DeskhandError(f"arXiv rejected the query ({reason}). Correct it, or use plain words.")
    return total, [_record(entry) for entry in entries]


def _record(entry: Any) -> dict[str, Any]:
    address = _text(entry, "a:id").replace("http://", "https://")
    return {
        "title": _text(entry, "a:title"),
        "authors": [_text(author, "a:name") for author in entry.findall("a:author", _NAMES)],
        "date": _text(entry, "a:published")[:10],
        "updated": _text(entry, "a:updated")[:10],
        "categories": [one.get("term") for one in entry.findall("a:category", _NAMES)],
        "journal": _text(entry, "arxiv:journal_ref"),
        "doi": _text(entry, "arxiv:doi"),
        "url": address,
        "pdf": address.replace("/abs/", "/pdf/"),
        "abstract": _text(entry, "a:summary"),
    }


def _text(element: Any, path: str) -> str:
    return " ".join((element.findtext(path, namespaces=_NAMES) or "").split())
