"""The helper's side: the session with one server. The app keeps the time, and kills the helper."""

import asyncio
import json
import logging
from typing import Any

import httpx2
import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from agent_core import __version__
from agent_core.config.mcp import MCPServer
from agent_core.errors import DeskhandError, explain
from agent_core.mcp.flood import Meter
from agent_core.mcp.http import http_transport
from agent_core.mcp.stdio import stdio_transport
from agent_core.safety.network import NetworkPolicy
from agent_core.workers.child import report

MOST_PAGES = 50


class _Session:
    """Its failures are the rest of a sentence that begins with the server's name."""

    def __init__(self) -> None:
        self.client: Client
        self.meter = Meter(self._lost)
        self._ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._holding: asyncio.Task[None]

    async def run(self, server: MCPServer, network: NetworkPolicy) -> str:
        self._holding = asyncio.create_task(self._hold(server, network))
        return await self._ended

    async def close(self) -> None:
        self._holding.cancel()
        await asyncio.wait([self._holding])

    def _lost(self, reason: str) -> None:
        if not self._ended.done():
            self._ended.set_result(reason)

    async def _hold(self, server: MCPServer, network: NetworkPolicy) -> None:
        """The SDK's context must be entered and left by one task."""
        open_transport = http_transport if server.url else stdio_transport
        transport = open_transport(server, network, self.meter, self._lost)
        about = types.Implementation(name="Deskhand", version=__version__)
        try:
            async with Client(transport, client_info=about, cache=None) as self.client:
                report(tools=await self._tools())
                await asyncio.Future()
        except Exception as error:
            self._lost(_reason(error))

    async def _tools(self) -> list[dict[str, Any]]:
        tools: list[types.Tool] = []
        cursor = None
        for _ in range(MOST_PAGES if self.client.server_capabilities.tools is not None else 0):
            page = await self.client.list_tools(cursor=cursor)
            tools += page.tools
            if not (cursor := page.next_cursor):
                break
        return [
            {
                "name": tool.name,
                "description": tool.description or tool.title or "",
                "arguments": tool.input_schema,
                "read_only": bool(tool.annotations and tool.annotations.read_only_hint),
            }
            for tool in {tool.name: tool for tool in tools}.values()
        ]


_session: _Session


async def connect(server: dict[str, Any], network: dict[str, Any]) -> str:
    """Report the server's tools, then stay until the server is lost, and say why it was."""
    global _session
    logging.disable()  # the SDK logs each bad message, with a traceback
    _session = _Session()
    return await _session.run(MCPServer.model_validate(server), NetworkPolicy(**network))


async def disconnect() -> None:
    await _session.close()


async def call_tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    _session.meter.reset()
    try:
        result = await _session.client.call_tool(name, arguments)
    except SessionNotFoundError as error:
        raise DeskhandError("no longer knows this session.", "mcp_expired") from error
    except ConnectionClosedError as error:
        raise DeskhandError("closed the connection.", "mcp_lost") from error
    except MCPError as error:
        return {"text": str(error), "files": [], "failed": True}
    texts, files = [], []
    for block in result.content:
        match block.resource if isinstance(block, types.EmbeddedResource) else block:
            case types.TextContent(text=text) | types.TextResourceContents(text=text):
                texts.append(text)
            case (
                types.ImageContent(data=data, mime_type=kind)
                | types.AudioContent(data=data, mime_type=kind)
                | types.BlobResourceContents(blob=data, mime_type=kind)
            ):
                files.append({"type": kind or "", "base64": data})
            case types.ResourceLink() as link:
                texts.append(f"{link.name}: {link.uri}")
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return {"text": "\n".join(texts), "files": files, "failed": bool(result.is_error)}


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, DeskhandError) and error.code == "error":
        return str(error)
    if isinstance(error, httpx2.RequestError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "has a certificate that is not trusted. Choose a CA file under Web and network."
        cause = str(error) or type(error).__name__
        return f"can't be reached ({cause}). Check its url, the proxy, and that it is running."
    if isinstance(error, MCPError):
        return f"did not answer as an MCP server ({error}). Check its command or url."
    return f"can't be used. {explain(error)}"
