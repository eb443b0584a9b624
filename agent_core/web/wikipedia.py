"""A Wikipedia article as it stood on a date, from the article's own history."""

import re
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from agent_core.errors import DeskhandError
from agent_core.web.client import Client
from agent_core.web.download import Download
from agent_core.web.identity import CONTACT_HINT
from agent_core.web.rate_limiter import RateLimiter

_limiter = RateLimiter("Wikipedia", requests=10, seconds=60)


def article_at(address: str) -> tuple[str, str] | None:
    """The site and the title, if `address` is an article's."""
    parts = urlsplit(address)
    site = re.fullmatch(r"([a-z-]+)\.(?:m\.)?wikipedia\.org", parts.hostname or "")
    in_path = unquote(parts.path.removeprefix("/wiki/")) if parts.path.startswith("/wiki/") else ""
    title = in_path or parse_qs(parts.query).get("title", [""])[0]
    if not site or not title or "|" in title:
        return None
    return f"https://{site[1]}.wikipedia.org", title.replace("_", " ")


async def revision(client: Client, site: str, title: str, day: str, target: Path) -> Download:
    answer = await _ask(
        client,
        site,
        action="query",
        prop="revisions",
        titles=title,
        redirects=1,
        rvlimit=1,
        rvdir="older",
        rvstart=f"{day}T23:59:59Z",
        rvprop="ids|timestamp|content",
        rvslots="main",
    )
    [page] = answer["query"]["pages"]
    if page.get("missing") or page.get("invalid"):
        raise DeskhandError(f"Wikipedia has no article named {title}. Find it with web_search.")
    if not page.get("revisions"):
        raise DeskhandError(
            f"Wikipedia's article {title} did not exist yet on {day}. Try a later date, or a "
            "title that it had then."
        )
    [found] = page["revisions"]
    notices = [f"This is revision {found['revid']} of {found['timestamp']}, the last by {day}."]
    try:
        parsed = await _ask(client, site, action="parse", oldid=found["revid"], prop="text")
        body = parsed["parse"]["text"]
        notices.append("Templates in it are drawn as they are today.")
    except DeskhandError:
        source = found["slots"]["main"].get("content")
        if source is None:
            raise
        body = "".join(f"<p>{escape(line)}</p>" for line in source.splitlines())
        notices.append("It is shown as wikitext, because Wikipedia would not draw it.")
    name = escape(page["title"])
    markup = f"<html><head><title>{name}</title></head><body><main>{body}</main></body></html>"
    target.write_text(markup, encoding="utf-8")
    slug = quote(page["title"].replace(" ", "_"))
    return Download(
        origin=f"{site}/w/index.php?title={slug}&oldid={found['revid']}",
        base=f"{site}/wiki/{slug}",
        media_type="text/html",
        charset="utf-8",
        name=slug,
        notices=notices,
    )


async def _ask(client: Client, site: str, **query: Any) -> Any:
    _limiter.requests = 200 if client.permit.contact else 10
    reply = await _limiter.get(
        client, f"{site}/w/api.php", query | {"format": "json", "formatversion": 2}
    )
    if reply.status == 403:
        hint = "Try again later." if client.permit.contact else CONTACT_HINT
        raise DeskhandError(f"Wikipedia refused the request (HTTP 403). {hint}")
    answer = reply.json()
    if error := answer.get("error"):  # these come with status 200
        raise DeskhandError(f"Wikipedia says: {error.get('info', '')[:200]} Try again later.")
    return answer
