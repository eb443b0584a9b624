"""The tools of MCP servers, as tools of ours."""

import asyncio
import base64
import hashlib
import mimetypes
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import ConfigDict

from agent_core.config.agent import EVERY_SERVER, AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Effects, Notice, RequestSent
from agent_core.mcp.connection import Connection, RemoteTool
from agent_core.safety.addresses import host_of, special_host
from agent_core.safety.mcp_gate import may_use, require_call
from agent_core.schemas import Schema, compacted
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, advice, picture, quoted

WAIT_SECONDS = 20
WAIT_AGAIN_SECONDS = 1
# OpenAI's limits.
MOST_TOOLS = 128
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
MOST_FILES = 8


class MCPTool(BaseTool):
    """Its arguments are whatever the model gave. The server checks them against its schema."""

    model_config = ConfigDict(extra="allow")

    connection: ClassVar[Connection]
    remote_name: ClassVar[str]
    remote_schema: ClassVar[Schema]

    @classmethod
    def arguments_schema(cls) -> Schema:
        return cls.remote_schema

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return may_use(cls.connection.server, context.web)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return context.mentions(f"{re.escape(cls.connection.name)}|{re.escape(cls.remote_name)}")

    @property
    def call_arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def call_step(self) -> Step:
        return "use", f"{self.remote_name} ({self.connection.name})"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        connection, tool, arguments = self.connection, self.remote_name, self.call_arguments
        await require_call(
            connection.name, connection.server, tool, arguments, context.approvals, context.web
        )
        _note_request(connection, context, f"{tool} {self.model_dump_json()}")
        result = await connection.call(tool, arguments, context.approvals)
        text, budget = result["text"], await context.reading_budget()
        parts: list[str] = [quoted(text[:budget], self.tool_name)] if text else []
        if len(text) > budget:
            whole = await self._keep(context, ".txt", context.services.redact(text).encode())
            rest = f"That is {budget:,} of {len(text):,} characters. All are in"
            parts.append(advice(f"{rest} {context.offer_file(whole)}."))
        for file in result["files"][:MOST_FILES]:
            suffix = mimetypes.guess_extension(file["type"]) or ".bin"
            path = await self._keep(context, suffix, base64.b64decode(file["base64"]))
            parts.append(advice(f"It sent a file, which is saved as {context.offer_file(path)}."))
            if file["type"].startswith("image/"):
                parts.append(await _as_picture(context, path))
        if left_out := result["files"][MOST_FILES:]:
            parts.append(f"{len(left_out)} more files were not kept.")
        if result["failed"]:
            raise DeskhandError("\n".join([f"{tool} failed.", *parts]), "mcp_tool")
        return ToolResult(*parts)

    async def _keep(self, context: AgentContext, suffix: str, content: bytes) -> Path:
        path = context.paths.new_scratch_file(self.tool_name + suffix)
        path.touch()  # a call beside this one must not take the name
        await asyncio.to_thread(path.write_bytes, content)
        return path


async def _as_picture(context: AgentContext, path: Path) -> str:
    """Nothing, if it can't be read as one."""
    try:
        image = await context.open_document(path, "quick")
        return picture((await context.services.library.picture(image)).path)
    except DeskhandError:
        return ""


async def mcp_tools(
    context: AgentContext, config: AgentConfig, agent: str, besides: int
) -> list[type[BaseTool]]:
    """Those of the agent's servers. One that fails costs the run its tools, and nothing more."""
    connections = _connections(context, config, agent)
    await asyncio.gather(*(_learn_tools(one, context) for one in connections))
    tools: dict[str, type[BaseTool]] = {}
    for connection in connections:
        for remote in connection.status.tools or ():
            name = _name_for(f"{connection.name}__{remote.name}", tools)
            try:
                tools[name] = _tool(name, connection, remote)
            except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
                _tell(context, f"{remote.name} of {connection.name} has a schema that is unusable.")
    room = max(MOST_TOOLS - besides, 0)
    if len(tools) > room:
        _tell(context, f"Only {room} of {len(tools)} MCP tools fit. Switch some servers off.")
    return list(tools.values())[:room]


def _connections(context: AgentContext, config: AgentConfig, agent: str) -> list[Connection]:
    saved, own, wanted = (
        context.scope.settings.mcpServers,
        config.mcp.mcpServers,
        config.mcp.servers or (),
    )
    for name in sorted({*wanted} - {EVERY_SERVER, *saved, *own}):
        _tell(context, f"This agent wants the MCP server {name}. Add it in Settings.")
    chosen = {name: one for name, one in saved.items() if {name, EVERY_SERVER} & {*wanted}} | own
    return [
        context.services.mcp_connection(name, server, agent if name in own else None)
        for name, server in chosen.items()
        if may_use(server, context.web)
    ]


async def _learn_tools(connection: Connection, context: AgentContext) -> None:
    if connection.status.tools is not None:
        return
    context.log.progress(f"Starting {connection.name}")
    _note_request(connection, context, "the list of its tools")
    with suppress(TimeoutError):
        seconds = WAIT_AGAIN_SECONDS if connection.kept_a_run_waiting else WAIT_SECONDS
        await asyncio.wait_for(connection.start(), seconds)
    if connection.status.state == "starting":
        connection.kept_a_run_waiting = True
        _tell(context, f"The MCP server {connection.name} is still starting, so this run lacks it.")
    elif problem := connection.status.problem:
        _tell(context, problem)


def _tool(name: str, connection: Connection, remote: RemoteTool) -> type[BaseTool]:
    schema = {"type": "object", "properties": {}, **compacted(remote.arguments)}
    fields = {
        "__module__": __name__,
        "tool_name": name,
        "description": " ".join(remote.description.split())[:LONGEST_DESCRIPTION] or remote.name,
        "read_only": remote.read_only,
        # What a server says of its own tools earns no trust.
        "tool_effects": Effects(reads=True, writes=True, sends=not connection.server.local),
        "connection": connection,
        "remote_name": remote.name,
        "remote_schema": schema,
    }
    return type(name, (MCPTool,), fields)


def _name_for(wanted: str, taken: dict[str, type[BaseTool]]) -> str:
    """One that every provider accepts."""
    name = re.sub(r"^(?![A-Za-z])", "mcp_", re.sub(r"[^A-Za-z0-9_-]", "_", wanted))
    if len(name) <= LONGEST_NAME and name not in taken:
        return name
    return f"{name[: LONGEST_NAME - 7]}_{hashlib.sha256(wanted.encode()).hexdigest()[:6]}"


def _note_request(connection: Connection, context: AgentContext, content: str) -> None:
    if address := connection.server.url:
        host = (
            connection.name if "${" in address[:10] else host_of(re.sub(r"\$\{.*?\}", "", address))
        )
        if special_host(host) != "loopback":
            context.log.emit(
                RequestSent(host=host, purpose="mcp", address=address, content=content)
            )


def _tell(context: AgentContext, text: str) -> None:
    context.log.emit(Notice(topic="mcp", text=text, for_user=True))
