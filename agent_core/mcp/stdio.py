"""A server that is a program, as a transport for the SDK's client.

The SDK's own buffers a line without limit, and on POSIX gives the server a process group of its
own, in which it would outlive a killed app. Here the server stays in its helper's group.
"""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, cast

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.stdio import get_default_environment
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from agent_core.config.mcp import MCPServer
from agent_core.errors import DeskhandError
from agent_core.mcp.flood import MOST_BYTES, Meter
from agent_core.safety.network import NetworkPolicy

GRACE_SECONDS = 1
STDERR_TAIL = 400
# An app that is started from the Dock or a menu lacks the folders that a shell adds to PATH.
_USUAL_FOLDERS = ("~/.local/bin", "~/.cargo/bin", "/opt/homebrew/bin", "/usr/local/bin")
_DESKTOP_VARIABLES = ("LANG", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, OSError)


@asynccontextmanager
async def stdio_transport(
    server: MCPServer, network: NetworkPolicy, meter: Meter, lost: Callable[[str], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """`lost` is told why the server is of no more use."""
    process = await _start(server, network)
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    stderr = b""

    async def read() -> None:
        lines = BufferedByteReceiveStream(process.stdout)
        with suppress(*_GONE):
            try:
                while meter.count(len(line := await lines.receive_until(b"\n", MOST_BYTES))):
                    with suppress(ValueError):  # many servers print a banner
                        text = line.decode("utf-8-sig", errors="replace")
                        message = jsonrpc_message_adapter.validate_json(text, by_name=False)
                        await to_client.send(SessionMessage(message))
            except anyio.DelimiterNotFound:
                meter.count(MOST_BYTES)

    async def write() -> None:
        with suppress(*_GONE):
            async for one in from_client:
                text = one.message.model_dump_json(by_alias=True, exclude_unset=True)
                await process.stdin.send(f"{text}\n".encode())

    async def watch() -> None:
        await _exit_of(process)
        await anyio.sleep(0.1)  # its last output is still in the pipes
        # A word that was cut may be the end of a secret, which redaction would miss.
        said = " ".join(stderr.decode(errors="replace").split()[len(stderr) == STDERR_TAIL :])
        lost(f"ended with exit code {process.returncode}." + (said and f" It said: {said}"))

    async def keep_stderr() -> None:
        nonlocal stderr
        with suppress(*_GONE):
            async for chunk in process.stderr:
                stderr = (stderr + chunk)[-STDERR_TAIL:]
                meter.count(len(chunk), messages=0)

    async with anyio.create_task_group() as tasks:
        for task in (read, write, watch, keep_stderr):
            tasks.start_soon(task)
        try:
            yield incoming, outgoing
        finally:
            with anyio.move_on_after(GRACE_SECONDS, shield=True), suppress(*_GONE):
                await process.stdin.aclose()
                await _exit_of(process)
            tasks.cancel_scope.cancel()


async def _exit_of(process: Any) -> None:
    """`wait` also waits for the pipes, which the server's own children may hold open."""
    while process.returncode is None:  # noqa: ASYNC110
        await anyio.sleep(0.05)


async def _start(server: MCPServer, network: NetworkPolicy) -> Any:
    env = _environment(server, network)
    program, *arguments = _command(server, env["PATH"])
    # Never the current folder, from which `python -m` and `npx` would take code.
    folder = os.path.expanduser(server.cwd or "~")
    if not Path(folder).is_dir():
        raise DeskhandError(f"can't start in {folder}, which is no folder. Correct its cwd.")
    if sys.platform == "win32":
        import ctypes

        from mcp.os.win32.utilities import create_windows_process

        if getattr(sys, "frozen", False):  # or the server would load the app's DLLs
            ctypes.windll.kernel32.SetDllDirectoryW(None)
        # This puts it in a job, which Windows ends with the helper.
        return await create_windows_process(
            program, arguments, env, cast(Any, subprocess.PIPE), folder
        )
    return await anyio.open_process([program, *arguments], env=env, cwd=folder)


def _environment(server: MCPServer, network: NetworkPolicy) -> dict[str, str]:
    """A short list: neither the user's keys nor a frozen app's library path is passed on."""
    env = get_default_environment()
    env |= {name: os.environ[name] for name in _DESKTOP_VARIABLES if name in os.environ}
    folders = [env.get("PATH"), *map(os.path.expanduser, _USUAL_FOLDERS)]
    env["PATH"] = os.pathsep.join(filter(None, folders))
    return env | (network.environment() if network.proxies else {}) | server.env


def _command(server: MCPServer, path: str) -> list[str]:
    whole = (server.command or "").strip()
    spellings = [[whole]]
    with suppress(ValueError):  # a command line, where a program's name belongs
        spellings.append([word.strip('"') for word in shlex.split(whole, posix=os.name != "nt")])
    for program, *words in spellings:
        program = os.path.expanduser(program)
        if "/" in program or os.sep in program:
            program = os.path.join(os.path.expanduser(server.cwd or "~"), program)  # noqa: PTH118
        if found := shutil.which(program, path=path):
            arguments = (*words, *server.args)
            return [found, *(os.path.expanduser(w) if w[:2] == "~/" else w for w in arguments)]
    raise DeskhandError(f"can't start: {whole} was not found. Install it, or give its full path.")
