"""A page as the Wayback Machine kept it."""

import re
from pathlib import Path
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.web.client import Client, Reply
from agent_core.web.download import Download, download
from agent_core.web.rate_limiter import RateLimiter

AVAILABLE = "https://archive.org/wayback/available"
INDEX = "https://web.archive.org/cdx/search/cdx"
COPIES = "https://web.archive.org/web"

# Each has its own limit. The look-up is not tried again, since the index can stand in for it.
_look_up_limiter = RateLimiter("The Wayback Machine", requests=15, seconds=60, attempts=1)
_index_limiter = RateLimiter("The Wayback Machine", requests=15, seconds=60)


async def archived(client: Client, address: str, day: str | None, target: Path) -> Download:
    """The last copy made by the end of `day`; failing that the nearest, with a warning."""
    wanted = f"{day.replace('-', '')}235959" if day else None
    stamp, failure = None, None
    # "Closest" may lie after the date, and may be missing although there are copies.
    for look in (_closest, _last_before):
        try:
            stamp = await look(client, address, wanted) or stamp
        except DeskhandError as error:  # either is often overloaded
            failure = error
        if stamp and not (wanted and stamp > wanted):
            break
    if failure and not stamp:
        raise failure
    if not stamp:
        raise DeskhandError(
            "The Wayback Machine offers no copy of that address: it has none, or can't get at it "
            "just now. Try it with or without www, or search for the page's title.",
            "not_archived",
        )
    # id_ asks for the page as it was, without the archive's toolbar and rewritten links.
    copy = await download(client, f"{COPIES}/{stamp}id_/{address}", target)
    if served := re.search(r"/web/(\d{14})id_/(.+)", copy["origin"]):
        stamp, address = served.groups()
    notice = f"This is the Wayback Machine's copy of {stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}."
    if wanted and stamp > wanted:
        notice += f" That is AFTER {day}: no earlier copy was found, and the page may have changed."
    return {**copy, "origin": f"{COPIES}/{stamp}/{address}", "base": address, "notices": [notice]}


async def _closest(client: Client, address: str, wanted: str | None) -> str | None:
    query = {"url": address, **({"timestamp": wanted} if wanted else {})}
    answer = _answer(await _look_up_limiter.get(client, AVAILABLE, query))
    closest = answer["archived_snapshots"].get("closest")
    return str(closest["timestamp"]) if closest and closest.get("available") else None


async def _last_before(client: Client, address: str, wanted: str | None) -> str | None:
    query = {"url": address, "output": "json", "fl": "timestamp", "filter": "statuscode:200"}
    limits = {"limit": "-1", **({"to": wanted} if wanted else {})}
    rows = _answer(await _index_limiter.get(client, INDEX, query | limits))
    return str(rows[-1][0]) if len(rows) > 1 else None


def _answer(reply: Reply) -> Any:
    if reply.status != 200:
        raise DeskhandError(
            f"The Wayback Machine did not answer (HTTP {reply.status}), so this says nothing about "
            "what it holds. Try again later."
        )
    return reply.json()
