"""An MCP server on the official SDK, with tools that misbehave. Given a port, it speaks HTTP."""

import asyncio
import os
import subprocess
import sys

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from pydantic import BaseModel
from starlette.responses import Response

server = MCPServer("bench")


class Place(BaseModel):
    title: str


@server.tool()
def note(description: str, label: Place) -> str:
    """Its arguments have the names of a tool's own attributes."""
    return f"{description} at {label.title}"


@server.tool()
def pids() -> str:
    """Its own, and that of a child which would sleep on."""
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    return f"pids {os.getpid()} {child.pid}"


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def text(size: int) -> str:
    return "word " * (size // 5) + "the end"


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG not much of one", format="png")


@server.tool()
def die() -> str:
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
async def hang() -> str:
    await asyncio.sleep(120)
    return "late"


def guarded(app, token):
    async def call(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", token) in scope["headers"]
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    return call


if __name__ == "__main__":
    if sys.argv[1:]:
        port, token = sys.argv[1:]
        app = guarded(server.streamable_http_app(), f"Bearer {token}".encode())
        uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="error")
    else:
        print("A banner, which is not JSON.", flush=True)
        server.run()
