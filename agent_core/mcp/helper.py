"""The helper's side: the session with one server. The app keeps the time, and kills the helper."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.oauth import OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from agent_core import __version__
from agent_core.config.mcp import MCPServer
from agent_core.errors import DeskhandError, explain
from agent_core.mcp.flood import Meter
from agent_core.mcp.http import http_transport
from agent_core.mcp.oauth import sign_in_failure, user_auth
from agent_core.mcp.questions import ask
from agent_core.mcp.questions import reply as reply  # the app calls it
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
        self._task: asyncio.Task[None]

    async def run(self, server: MCPServer, network: NetworkPolicy, signed_in: bool) -> str:
        self._task = asyncio.create_task(self._keep_open(server, network, signed_in))
        return await self._ended

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    def _lost(self, reason: str) -> None:
        if not self._ended.done():
            self._ended.set_result(reason)

    async def _keep_open(self, server: MCPServer, network: NetworkPolicy, signed_in: bool) -> None:
        """The SDK's context must be entered and left by one task."""
        if server.url:
            auth = user_auth(server.url, network) if signed_in else None
            transport = http_transport(server, network, self.meter, self._lost, auth)
        else:
            transport = stdio_transport(server, network, self.meter, self._lost)
        about = types.Implementation(name="Deskhand", version=__version__)
        try:
            async with Client(
                transport,
                client_info=about,
                cache=None,
                elicitation_callback=_elicit,
                elicitation_capabilities=types.ElicitationCapability(),
            ) as self.client:
                report(tools=await self._tools())
                await asyncio.Future()
        except Exception as error:
            self._lost(_reason(error))

    async def listed(self, kind: str, page_of: Callable[..., Awaitable[Any]]) -> list[Any]:
        """All pages of its tools, prompts or resources."""
        items, cursor = [], None
        for _ in range(0 if getattr(self.client.server_capabilities, kind) is None else MOST_PAGES):
            page = await page_of(cursor=cursor)
            items += getattr(page, kind)
            if not (cursor := page.next_cursor):
                break
        return items

    async def _tools(self) -> list[dict[str, Any]]:
        tools: list[types.Tool] = await self.listed("tools", self.client.list_tools)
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


async def connect(server: dict[str, Any], network: dict[str, Any], signed_in: bool = False) -> str:
    """Report the server's tools, then stay until the server is lost, and say why it was."""
    global _session
    logging.disable()  # the SDK logs each bad message, with a traceback
    _session = _Session()
    return await _session.run(MCPServer.model_validate(server), NetworkPolicy(**network), signed_in)


async def disconnect() -> None:
    await _session.close()


async def call_tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        with _request():
            result = await _session.client.call_tool(name, arguments)
    except MCPError as error:
        return {"text": str(error), "files": [], "failed": True}
    texts, files = _content(result.content)
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return {"text": "\n".join(texts), "files": files, "failed": bool(result.is_error)}


async def list_offers(kind: str) -> list[dict[str, Any]]:
    """In the fields of `Offer`."""
    client = _session.client
    with _request():
        if kind == "resource":
            resources = await _session.listed("resources", client.list_resources)
            return [_described(one) | {"uri": str(one.uri)} for one in resources]
        prompts = await _session.listed("prompts", client.list_prompts)
    return [_described(one) | {"arguments": _form_of(one.arguments or [])} for one in prompts]


async def get_prompt(name: str, arguments: dict[str, str]) -> str:
    with _request():
        result = await _session.client.get_prompt(name, arguments)
    return "\n\n".join(_content([message.content for message in result.messages])[0])


async def read_resource(uri: str) -> dict[str, Any]:
    with _request():
        contents = (await _session.client.read_resource(uri)).contents
    texts, files = _content(contents)
    kind = next((one.mime_type for one in contents if one.mime_type), "")
    return {"text": "\n".join(texts), "files": files, "type": kind}


async def sign_in(address: str, network: dict[str, Any]) -> None:
    logging.disable()
    try:
        await user_auth(address, NetworkPolicy(**network), in_browser=True).authorize()
    except OAuthError as error:
        raise DeskhandError(sign_in_failure(error), "mcp") from error


async def sign_out(address: str, network: dict[str, Any]) -> None:
    logging.disable()
    await user_auth(address, NetworkPolicy(**network)).delete_tokens()


@contextmanager
def _request() -> Iterator[None]:
    _session.meter.reset()
    try:
        yield
    except SessionNotFoundError as error:
        raise DeskhandError("no longer knows this session.", "mcp_expired") from error
    except OAuthError as error:
        raise DeskhandError(sign_in_failure(error), "mcp_expired") from error
    except ConnectionClosedError as error:
        raise DeskhandError("closed the connection.", "mcp_lost") from error


async def _elicit(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    form = getattr(params, "requested_schema", {})
    return types.ElicitResult(**await ask("form", message=params.message, form=form))


def _described(item: types.Prompt | types.Resource) -> dict[str, Any]:
    return {"name": item.name, "description": item.description or item.title or ""}


def _form_of(arguments: list[types.PromptArgument]) -> dict[str, Any]:
    fields = {one.name: {"title": one.title, "description": one.description} for one in arguments}
    return {"properties": fields, "required": [one.name for one in arguments if one.required]}


def _content(blocks: list[Any]) -> tuple[list[str], list[dict[str, str]]]:
    texts, files = [], []
    for block in blocks:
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
    return texts, files


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, DeskhandError) and error.code == "error":
        return str(error)
    if isinstance(error, OAuthError):
        return sign_in_failure(error)
    if isinstance(error, httpx2.RequestError):
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "has a certificate that is not trusted. Choose a CA file under Web and network."
        cause = str(error) or type(error).__name__
        return f"can't be reached ({cause}). Check its url, the proxy, and that it is running."
    if isinstance(error, MCPError):
        return f"did not answer as an MCP server ({error}). Check its command or url."
    return f"can't be used. {explain(error)}"
