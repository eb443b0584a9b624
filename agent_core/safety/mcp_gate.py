"""Whether a call may go to an MCP server."""

import json
from collections.abc import Collection
from typing import Any

from agent_core.config.mcp import MCPServer
from agent_core.config.settings import Grant, Settings
from agent_core.safety.approvals import Approvals
from agent_core.safety.web_gate import WebGate

TRUSTED = "mcp"
"""The kind of grant. Its target is a server, or `server/tool`."""


def trust_in(server: str, tool: str | None = None) -> Grant:
    return Grant(kind=TRUSTED, target=f"{server}/{tool}" if tool else server)


def without_trust_in(servers: Collection[str], settings: Settings) -> list[Grant]:
    return [
        grant
        for grant in settings.grants
        if grant.kind != TRUSTED or grant.target.partition("/")[0] not in servers
    ]


def may_use(server: MCPServer, web: WebGate) -> bool:
    return not server.disabled and (server.local or web.is_open)


async def require_call(
    name: str,
    server: MCPServer,
    tool: str,
    arguments: dict[str, Any],
    approvals: Approvals,
    web: WebGate,
) -> None:
    """What a server says of its own tools, such as that they only read, earns no trust."""
    if trust_in(name) not in approvals.grants:
        detail = json.dumps(arguments, indent=2, ensure_ascii=False)
        await approvals.require(
            "mcp", f"Use {tool} of the MCP server {name}", detail, trust_in(name, tool)
        )
    if not server.local:
        web.require_open()
