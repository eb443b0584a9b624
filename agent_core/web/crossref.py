"""Crossref's index of published works and journals."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.web.client import Client
from agent_core.web.engines import plain
from agent_core.web.rate_limiter import RateLimiter

API = "https://api.crossref.org"
PAGE = 1000
FURTHEST_OFFSET = 10_000
CANDIDATES = 8

_FIELDS = "DOI,title,author,published,container-title,type,is-referenced-by-count,abstract"
_ISSN = re.compile(r"(?:ISSN:? *)?(\d{4})-?(\d{3}[\dX])", re.IGNORECASE)

_limiter = RateLimiter("Crossref", requests=1, seconds=1)


async def search(
    client: Client,
    query: str,
    author: str | None,
    journal: str | None,
    first: str | None,
    last: str | None,
    count: int,
) -> dict[str, Any]:
    """`total` matches, and up to `count` of them as `records`, the most relevant first."""
    issns = (await _journal(client, journal))["ISSN"] if journal else []
    asked = {
        "query.bibliographic": query,
        "query.author": author,
        "filter": _filter(issns, first, last),
        "select": _FIELDS,
        # A cursor can't be combined with sorting by date, and has no order unless given one.
        "sort": "relevance" if query or author else None,
        "rows": min(PAGE, count),
    }
    records: list[dict[str, Any]] = []
    cursor = "*" if count > PAGE else None
    while True:
        message = await _ask(client, "/works", asked | {"cursor": cursor})
        records += map(_record, message["items"])
        cursor = message.get("next-cursor")
        if len(records) >= count or len(message["items"]) < PAGE or not cursor:
            return {"total": message["total-results"], "records": records[:count]}


async def count_articles(
    client: Client, journal: str, first: str | None, last: str | None
) -> dict[str, Any]:
    found = await _journal(client, journal)
    wanted = f"{_filter(found['ISSN'], first, last)},type:journal-article"
    message = await _ask(client, "/works", {"filter": wanted, "rows": 0})
    return {"journal": _described(found), "count": message["total-results"]}


async def _journal(client: Client, name: str) -> dict[str, Any]:
    """The one journal that `name` means. Without an ISSN, a filter would count everything."""
    if issn := _ISSN.fullmatch(name.strip()):
        number = f"{issn[1]}-{issn[2].upper()}"
        if found := await _ask(client, f"/journals/{number}", {}, may_be_missing=True):
            return {**found, "ISSN": found.get("ISSN") or [number]}
        raise DeskhandError(f"Crossref knows no journal with the ISSN {number}. Try its title.")
    listed: list[dict[str, Any]] = []
    for offset in range(0, FURTHEST_OFFSET, PAGE):
        page = await _ask(client, "/journals", {"query": name, "rows": PAGE, "offset": offset})
        listed += [one for one in page["items"] if one.get("ISSN")]
        if offset + PAGE >= page["total-results"]:
            break
    exact = {frozenset(one["ISSN"]): one for one in listed if _key(one["title"]) == _key(name)}
    if len(exact) == 1:
        return exact.popitem()[1]
    near = sorted(exact.values() or listed, key=lambda one: len(one["title"]))[:CANDIDATES]
    problem = "Several journals are" if exact else "No journal in Crossref is"
    advice = "Check the spelling, write abbreviations out, or give the ISSN."
    if near:
        advice = f"Call again with the ISSN of one of these: {'; '.join(map(_described, near))}."
    raise DeskhandError(f"{problem} named {name}. {advice}", "journal")


async def _ask(
    client: Client, path: str, query: dict[str, Any], may_be_missing: bool = False
) -> Any:
    given = {**query, "mailto": client.permit.contact}
    reply = await _limiter.get(
        client, API + path, {k: v for k, v in given.items() if v not in (None, "")}
    )
    # A single record has a more generous limit than the lists that may follow it.
    with suppress(KeyError, ValueError):
        if query:
            _limiter.requests = max(int(reply.headers["x-rate-limit-limit"]), 1)
            _limiter.seconds = float(reply.headers["x-rate-limit-interval"].removesuffix("s"))
    if reply.status == 404 and may_be_missing:
        return None
    message = reply.json().get("message")
    if reply.status != 200:
        reasons = (
            [one.get("message") for one in message] if isinstance(message, list) else [message]
        )
        raise DeskhandError(
            f"Crossref rejected the request (HTTP {reply.status}: {str(reasons[0])[:200]}). "
            "Simplify it, or try again later."
        )
    return message


def _filter(issns: list[str], first: str | None, last: str | None) -> str:
    """Repeated filters are alternatives, so a work under both ISSNs counts once."""
    days = {"from-pub-date": first, "until-pub-date": last}
    parts = [*(f"issn:{one}" for one in issns), *(f"{k}:{day}" for k, day in days.items() if day)]
    return ",".join(parts)


def _key(title: str) -> str:
    text = unicodedata.normalize("NFKD", plain(title).casefold().replace("&", " and "))
    return "".join(filter(str.isalnum, text.removeprefix("the ")))


def _described(journal: dict[str, Any]) -> str:
    publisher = plain(journal.get("publisher"))[:60]
    return f"{plain(journal['title'])[:120]} ({publisher}, ISSN {', '.join(journal['ISSN'])})"


def _record(item: dict[str, Any]) -> dict[str, Any]:
    parts = (item.get("published", {}).get("date-parts") or [[]])[0]
    people = item.get("author", [])
    names = (" ".join(filter(None, map(one.get, ("given", "family", "name")))) for one in people)
    return {
        "title": plain(" ".join(item.get("title", []))),
        "authors": list(names),
        "date": "-".join(f"{part:02}" for part in parts if part),
        "journal": plain(" ".join(item.get("container-title", [])[:1])),
        "type": item.get("type", ""),
        "citations": item.get("is-referenced-by-count", 0),
        "url": f"https://doi.org/{item['DOI']}",
        "abstract": plain(item.get("abstract", "").replace("><", "> <")),
    }
