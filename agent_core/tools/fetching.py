"""From an address to a kept source: a page as a document, anything else as a scratch file."""

import asyncio
import mimetypes
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.events import SourceFetched
from agent_core.safety.addresses import clean_address, host_of, is_allowed, special_host
from agent_core.safety.permit import Permit
from agent_core.safety.provenance import holds_local_content
from agent_core.tools.context import AgentContext

LATEST = "latest"
FORWARDS = 3

_MARKUP = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype html|html|head|body)\b", re.I | re.S
)
_BINARY = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff")
_SCRIPT_ENDINGS = ("", ".php", ".asp", ".aspx", ".jsp", ".cgi", ".html", ".htm")


async def fetch_source(context: AgentContext, address: str, as_of: str | None) -> SourceFetched:
    """`address` is clean. `as_of` is an ISO day, `LATEST`, or None for the page as it is now."""
    if as_of and special_host(host_of(address)):
        raise DeskhandError("No archive holds a private address. Leave the date out.", "refused")
    permit = await context.web.address(address, "fetch", archived=bool(as_of))
    # The parser's helper starts while the page is on its way.
    warming = asyncio.create_task(context.services.web.parse("warm_up"))
    warming.add_done_callback(lambda task: task.cancelled() or task.exception())
    with tempfile.TemporaryDirectory(
        dir=context.services.profile.cache, prefix="fetch-", ignore_cleanup_errors=True
    ) as folder:
        body, current = Path(folder) / "body", address
        for _ in range(FORWARDS):
            download = await _download(context, permit, current, as_of, body)
            kept = await _keep(context, download, current, body)
            if "forwards" not in kept:
                fetched = SourceFetched(
                    address=address, as_of=as_of, origin=download["origin"], **kept
                )
                return context.log.emit(fetched)
            current = clean_address(kept["forwards"])
    raise DeskhandError(f"{host_of(address)} keeps forwarding to other pages. Try another source.")


async def _download(
    context: AgentContext, permit: Permit, address: str, as_of: str | None, body: Path
) -> Any:
    async def call(function: str, permit: Permit, **arguments: Any) -> Any:
        return await context.services.web.call(
            function, permit, context.log.progress, address=address, target=str(body), **arguments
        )

    if as_of:
        return await call("fetch_past", permit, day=None if as_of == LATEST else as_of)
    try:
        return await call("fetch", permit)
    except DeskhandError as error:
        if error.code == "special_address":
            return await call(
                "fetch", await context.web.special_address(error.details["address"], error)
            )
        if error.code == "gone" and _may_tell_archive(context, permit, address):
            with suppress(DeskhandError):
                copy = await call("fetch_past", permit, day=None)
                return {**copy, "notices": ["The page itself is gone.", *copy["notices"]]}
        raise


def _may_tell_archive(context: AgentContext, permit: Permit, address: str) -> bool:
    """Unasked, a third party gets no address that could be private or carry a token."""
    private = special_host(host_of(address)) or is_allowed(address, permit.allowed_hosts)
    return not (private or "?" in address or holds_local_content(context.log.lineage))


async def _keep(context: AgentContext, download: Any, asked: str, body: Path) -> dict[str, Any]:
    """The fields of `SourceFetched` that say where it is kept, or where the page `forwards`."""
    with body.open("rb") as file:
        head = file.read(2048).removeprefix(b"\xef\xbb\xbf")
    if not head:
        raise DeskhandError(f"{host_of(asked)} sent an empty reply. Try another source.")
    web, media_type = context.services.web, download["media_type"]
    binary = head.lstrip().startswith(_BINARY)
    if not binary and ("html" in media_type or _MARKUP.match(head)):
        library = str(context.services.library.folder)
        page: dict[str, Any] = await web.parse(
            "read_page", path=str(body), download=download, asked=asked, folder=library
        )
        return page
    if not binary and media_type.startswith("text/") and download["charset"] not in (None, "utf-8"):
        await web.parse("recode", path=str(body), charset=download["charset"])
    file_path = context.paths.new_scratch_file(_file_name(download["name"], media_type, head))
    file_path.touch()  # holds the name against a fetch that runs beside this one
    await asyncio.to_thread(shutil.move, body, file_path)
    return {"file": str(file_path), "title": file_path.name, "notices": download.get("notices", ())}


def _file_name(name: str, media_type: str, head: bytes) -> str:
    """With an ending that suits the content, for the libraries that go by it."""
    media_type = "application/pdf" if head.startswith(b"%PDF-") else media_type
    suffix = PurePath(name).suffix.lower()
    meaningless = suffix in _SCRIPT_ENDINGS or not re.fullmatch(r"\.[a-z]\w{0,7}", suffix)
    return name + (mimetypes.guess_extension(media_type) or "") if meaningless else name
