"""In a helper process that all chats share: our own clients, side by side."""

from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

from agent_core.errors import DeskhandError
from agent_core.web import crossref, engines, wayback, wikipedia
from agent_core.web.client import Client
from agent_core.web.download import Download, download

T = TypeVar("T")

_ENGINES = {"tavily": engines.tavily, "brave": engines.brave, "searxng": engines.searxng}


async def fetch(permit: dict[str, Any], address: str, target: str) -> Download:
    return await download(Client(permit), address, Path(target))


async def fetch_past(
    permit: dict[str, Any], address: str, day: str | None, target: str
) -> Download:
    """With no `day`, the newest archived copy."""
    client = Client(permit)
    if day and (article := wikipedia.article_at(address)):
        return await _from("Wikipedia", wikipedia.revision(client, *article, day, Path(target)))
    return await _from("The archive", wayback.archived(client, address, day, Path(target)))


async def search(
    permit: dict[str, Any], engine: str, query: str, count: int, setting: str
) -> engines.Found:
    """`setting` is the engine's key, or its address."""
    return await _from("It", _ENGINES[engine](Client(permit), query, count, setting))


async def arxiv_search(permit: dict[str, Any], **query: Any) -> dict[str, Any]:
    from agent_core.web import arxiv

    return await arxiv.search(Client(permit), **query)


async def crossref_search(permit: dict[str, Any], **query: Any) -> dict[str, Any]:
    return await _from("Crossref", crossref.search(Client(permit), **query))


async def count_articles(permit: dict[str, Any], **query: Any) -> dict[str, Any]:
    return await _from("Crossref", crossref.count_articles(Client(permit), **query))


async def export_spans(permit: dict[str, Any], **delivery: Any) -> None:
    from agent_core.web import otlp

    await otlp.export(Client(permit), **delivery)


async def _from(service: str, work: Awaitable[T]) -> T:
    try:
        return await work
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise DeskhandError(
            f"{service} answered in a form that Deskhand does not know ({error!r}). Try again "
            "later, or try another source."
        ) from error
