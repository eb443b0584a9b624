"""The app's side of one server: started on use, and again after it was lost."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.config.mcp_secrets import with_secrets
from agent_core.errors import DeskhandError, ErrorCode, explain
from agent_core.events import Record
from agent_core.safety.network import NetworkPolicy
from agent_core.workers.worker import Worker

SHORTEST_START = 60
"""Seconds. `npx` and `uvx` may first download the server."""
GOODBYE_SECONDS = 1.5


class RemoteTool(Record):
    name: str
    description: str
    arguments: dict[str, Any]
    read_only: bool


class ServerStatus(Record):
    state: Literal["stopped", "starting", "running", "failed"] = "stopped"
    problem: str = ""
    tools: tuple[RemoteTool, ...] | None = None
    """As it last listed them. None if it never has."""


class Connection:
    def __init__(
        self,
        name: str,
        server: MCPServer,
        keys: KeyStore,
        network: Callable[[], Awaitable[NetworkPolicy]],
    ) -> None:
        self.name = name
        self.server = server
        self.status = ServerStatus()
        self.kept_a_run_waiting = False
        self.retired = False
        """Its server was changed or removed. A run that still holds it can't start it again."""
        self._keys = keys
        self._network = network
        self._worker = Worker("agent_core.mcp.helper", shared=True)
        self._life: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()

    async def start(self) -> ServerStatus:
        """Wait until it runs or has failed. If the caller gives up, the start goes on."""
        if self.status.state in ("stopped", "failed") and not self.retired:
            self._settled = asyncio.Event()
            self._become("starting")
            # It serves later runs too, so it takes nothing from this one's context.
            self._life = asyncio.create_task(self._live(), context=contextvars.Context())
        await self._settled.wait()
        return self.status

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return await self._call(tool, arguments)
        except DeskhandError as error:
            if error.code != "mcp_expired":
                raise
        return await self._call(tool, arguments)  # it was turned away, so it has not run

    async def stop(self) -> None:
        """The server gets a moment to end by itself, and is then killed."""
        try:
            if self.status.state == "running":
                with suppress(TimeoutError, DeskhandError):
                    await asyncio.wait_for(self._worker.call("disconnect"), GOODBYE_SECONDS)
        finally:
            self.kill()

    def kill(self, reason: str = "") -> None:
        if self._life:
            self._life.cancel()
            self._life = None
        self._worker.close()
        problem = reason and self._keys.redact(f"The MCP server {self.name} {reason}")
        self._become("failed" if reason else "stopped", problem)
        self._settled.set()

    async def _call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if (await self.start()).state != "running" or (life := self._life) is None:
            raise self._failure()
        seconds = self.server.timeout_seconds
        code: ErrorCode
        try:
            async with asyncio.timeout(seconds):
                result = await self._worker.call("call_tool", name=tool, arguments=arguments)
                return dict(result)
        except TimeoutError:
            reason, code = f"gave no result in {seconds:g} s, and was stopped.", "timeout"
        except DeskhandError as error:
            reason, code = str(error), error.code
            if code not in ("mcp_expired", "mcp_lost", "helper_died"):
                raise
            if code != "mcp_expired":
                await asyncio.wait([life], timeout=0.5)  # which ends with a better reason
        if self._life is life:
            self.kill(reason)
        unknown = " Whether the call took effect is unknown. The server restarts on its next use."
        raise self._failure(unknown, code)

    async def _live(self) -> None:
        seconds = max(self.server.timeout_seconds, SHORTEST_START)
        try:
            server = await asyncio.to_thread(with_secrets, self.server, self._keys)
            network = await self._network()
            async with asyncio.timeout(seconds) as deadline:

                def started(tools: list[dict[str, Any]]) -> None:
                    deadline.reschedule(None)
                    self.status = ServerStatus(state="running", tools=tools)
                    self._settled.set()

                reason = await self._worker.call(
                    "connect", started, server=server.model_dump(mode="json"), network=vars(network)
                )
        except TimeoutError:
            reason = f"did not start in {seconds:g} s. Check its command or url."
        except Exception as error:
            reason = f"can't be used. {explain(error)}"
        self.kill(reason)

    def _become(self, state: str, problem: str = "") -> None:
        self.status = self.status.model_copy(update={"state": state, "problem": problem})

    def _failure(self, advice: str = "", code: ErrorCode = "mcp") -> DeskhandError:
        problem = self.status.problem or f"The MCP server {self.name} was stopped or changed."
        return DeskhandError(problem + advice, code)
