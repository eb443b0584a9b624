"""A server at an address: the SDK's streamable HTTP, under our network policy and limits."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from agent_core.config.mcp import MCPServer
from agent_core.mcp.flood import MOST_BYTES, Meter
from agent_core.safety.network import NetworkPolicy

CONNECT_SECONDS = 15


@asynccontextmanager
async def http_transport(
    server: MCPServer,
    network: NetworkPolicy,
    meter: Meter,
    lost: Callable[[str], None],
    auth: httpx2.Auth | None = None,
) -> AsyncIterator[tuple[Any, Any]]:
    """`lost` is told why the server is of no more use."""

    async def inspect(response: httpx2.Response) -> None:
        # With `auth`, the SDK answers a refusal by refreshing the token.
        if response.request.method == "POST" and response.status_code in (401, 403) and not auth:
            lost(
                f"refused access (HTTP {response.status_code}). Sign in under Settings or with "
                "`deskhand mcp login`, or check the token in its headers."
            )
        response.stream = _Metered(response.stream, meter)

    address = server.url or ""
    client = httpx2.AsyncClient(
        # Uncompressed, so that the meter sees a reply's true size.
        headers={**server.headers, "Accept-Encoding": "identity"},
        proxy=network.proxy_for(address),
        verify=network.ssl_context(),
        auth=auth,
        trust_env=False,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        event_hooks={"response": [inspect]},
    )
    transport = streamable_http_client(address, http_client=client, max_sse_event_size=MOST_BYTES)
    async with client, transport as streams:
        yield streams


class _Metered(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, meter: Meter) -> None:
        self._stream = stream
        self._meter = meter

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            if not self._meter.count(len(chunk)):
                return
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
