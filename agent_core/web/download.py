"""Fetching one address into a file, and saying in plain words why a site would not give it."""

import re
from email.message import Message
from pathlib import Path, PurePosixPath
from typing import NotRequired, TypedDict
from urllib.parse import unquote, urlsplit

from agent_core.errors import DeskhandError
from agent_core.safety.addresses import host_of
from agent_core.web.client import Client, Reply
from agent_core.web.identity import CONTACT_HINT, is_wikimedia

ARCHIVE_HINT = 'For an archived copy, call again with date="latest".'

_BOT_CHECK = re.compile(r"captcha|just a moment|challenge-platform|are you a (human|robot)", re.I)


class Download(TypedDict):
    origin: str
    base: str
    """What the page's links are relative to."""
    media_type: str
    charset: str | None
    name: str
    notices: NotRequired[list[str]]


async def download(client: Client, address: str, target: Path) -> Download:
    reply = await client.request(address, save_to=target, large=True)
    if not 200 <= reply.status < 300:
        raise _refusal(reply, client.permit.contact)
    headers = Message()
    for name in ("Content-Type", "Content-Disposition"):
        headers[name] = reply.headers.get(name, "")
    in_address = PurePosixPath(unquote(urlsplit(reply.address).path)).name
    return Download(
        origin=reply.address,
        base=reply.address,
        media_type=headers.get_content_type() if headers["Content-Type"] else "",
        charset=headers.get_content_charset(),
        name=headers.get_filename() or in_address or host_of(reply.address),
    )


def _refusal(reply: Reply, contact: str | None) -> DeskhandError:
    host, status = host_of(reply.address), reply.status
    if status in (404, 410):
        return DeskhandError(
            f"{host} has no such page (HTTP {status}). Search for its new address. {ARCHIVE_HINT}",
            "gone",
        )
    if status == 401:
        cause = (
            "needs a login, which Deskhand can't give. Ask the user to save and attach the page."
        )
    elif status in (403, 429) and is_wikimedia(host) and not contact:
        cause = f"turned the request away. {CONTACT_HINT} {ARCHIVE_HINT}"
    elif "cf-mitigated" in reply.headers or (
        status in (403, 503) and _BOT_CHECK.search(reply.text)
    ):
        cause = f"has a check for robots that needs a browser with JavaScript. {ARCHIVE_HINT}"
    elif status in (402, 403, 451):
        cause = f"refuses access: it may need a login or a subscription. {ARCHIVE_HINT}"
    elif status == 429:
        cause = "is limiting requests. Use another source, or come back to it later."
    else:
        cause = f"failed to give the page. Try another source. {ARCHIVE_HINT}"
    return DeskhandError(f"{host} (HTTP {status}) {cause}", "http_status")
