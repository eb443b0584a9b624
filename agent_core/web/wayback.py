"""A page as the Wayback Machine kept it."""

import re
from contextlib import suppress
from pathlib import Path

from agent_core.errors import DeskhandError
from agent_core.web.client import Client
from agent_core.web.download import Download, download
from agent_core.web.pace import Pace

AVAILABLE = "https://archive.org/wayback/available"
INDEX = "https://web.archive.org/cdx/search/cdx"
COPIES = "https://web.archive.org/web"

_pace = Pace("The Wayback Machine", requests=15, seconds=60)


async def archived(client: Client, address: str, day: str | None, target: Path) -> Download:
    """The last copy made by the end of `day`; failing that the nearest, with a warning."""
    wanted = f"{day.replace('-', '')}235959" if day else None
    query = {"url": address, **({"timestamp": wanted} if wanted else {})}
    closest = (
        (await _pace.get(client, AVAILABLE, query)).json()["archived_snapshots"].get("closest")
    )
    stamp = closest["timestamp"] if closest and closest.get("available") else None
    # "Closest" may lie after the date, and may be missing although there are copies.
    if not stamp or (wanted and stamp > wanted):
        stamp = await _last_before(client, address, wanted) or stamp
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


async def _last_before(client: Client, address: str, wanted: str | None) -> str | None:
    query = {"url": address, "output": "json", "fl": "timestamp", "filter": "statuscode:200"}
    with suppress(DeskhandError):  # the index is often overloaded
        limits = {"limit": "-1", **({"to": wanted} if wanted else {})}
        rows = (await _pace.get(client, INDEX, query | limits)).json()
        return str(rows[-1][0]) if len(rows) > 1 else None
    return None
