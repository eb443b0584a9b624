"""Reading a response within a limit of size, however endless or compressed it is."""

import zlib
from collections.abc import AsyncIterator
from typing import IO

import httpx

from agent_core.errors import DeskhandError
from agent_core.workers.child import report

MB = 1_000_000
PAGE_BYTES = 15 * MB
FILE_BYTES = 200 * MB
GREATEST_EXPANSION = 100
"""How many times its compressed size a body may be, once it is larger than a page."""


async def copy_body(response: httpx.Response, target: IO[bytes], limit: int) -> None:
    host = response.request.url.host
    too_large = DeskhandError(
        f"{host} sent more than the limit of {limit // MB} MB. Look for a smaller version, or "
        "ask the user to download and attach it.",
        "too_large",
    )
    announced = response.headers.get("Content-Length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise too_large
    size = 0
    async for piece in _expanded(response):
        if (size := size + len(piece)) > limit:
            raise too_large
        if size > max(PAGE_BYTES, GREATEST_EXPANSION * response.num_bytes_downloaded):
            raise DeskhandError(
                f"What {host} sent expands over {GREATEST_EXPANSION} times, which no real file "
                "does. Try another source.",
                "too_large",
            )
        target.write(piece)
        if size // MB != (size - len(piece)) // MB:
            report(label=f"Downloading from {host}: {size // MB} MB")


async def _expanded(response: httpx.Response) -> AsyncIterator[bytes]:
    """httpx would expand each chunk whole, to a thousand times its size."""
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    damaged = DeskhandError(
        f"What {response.request.url.host} sent can't be decompressed. Try another source."
    )
    if coding in ("br", "zstd", "compress") or "," in coding:  # none of which was offered
        raise damaged
    expander = None
    async for chunk in response.aiter_raw():
        if coding not in ("gzip", "x-gzip", "deflate"):
            yield chunk
            continue
        while chunk:
            if expander is None or (expander.eof and chunk.startswith(b"\x1f\x8b")):
                # Some servers leave the header off "deflate".
                headed = chunk[0] == 0x1F or chunk[0] & 0x0F == 8
                expander = zlib.decompressobj(zlib.MAX_WBITS | 32 if headed else -zlib.MAX_WBITS)
            elif expander.eof:
                return
            try:
                yield expander.decompress(chunk, MB)
            except zlib.error:
                raise damaged from None
            chunk = expander.unused_data if expander.eof else expander.unconsumed_tail
    if expander:
        yield expander.flush()
        if not expander.eof:
            raise damaged
