"""The app's side of one server: started on use, and again after it was lost."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from agent_core.config.keys import KeyStore
from agent_core.config.mcp import MCPServer
from agent_core.config.mcp_secrets import with_secrets
from agent_core.errors import DeskhandError, ErrorCode, explain
from agent_core.events import Record
from agent_core.mcp.tokens import Tokens
from agent_core.safety.approvals import Approvals
from agent_core.safety.network import NetworkPolicy
from agent_core.workers.worker import Worker

SHORTEST_START = 60
"""Seconds. `npx` and `uvx` may first download the server."""
DISCONNECT_SECONDS = 1.5
LONGEST_MESSAGE = 2000

Question = dict[str, Any]
"""From the helper: see `questions.py`."""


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


@dataclass(eq=False)
class _Call:
    deadline: asyncio.Timeout
    approvals: Approvals | None
    """Where the server's questions go."""
    forms: list[asyncio.Task[None]]


class Connection:
    def __init__(
        self,
        name: str,
        server: MCPServer,
        keys: KeyStore,
        network: Callable[[], Awaitable[NetworkPolicy]],
        locks: Path,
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
        self._session_task: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._tokens = Tokens(name, keys, locks)
        self._calls: list[_Call] = []
        self._replies: set[asyncio.Task[None]] = set()

    async def start(self) -> ServerStatus:
        """Wait until it runs or has failed. If the caller gives up, the start goes on."""
        if self.status.state in ("stopped", "failed") and not self.retired:
            self._settled = asyncio.Event()
            self._set_state("starting")
            # It serves later runs too, so it takes nothing from this one's context.
            self._session_task = asyncio.create_task(
                self._run_session(), context=contextvars.Context()
            )
        await self._settled.wait()
        return self.status

    async def call(
        self, tool: str, arguments: dict[str, Any], approvals: Approvals | None = None
    ) -> dict[str, Any]:
        return dict(await self.request("call_tool", approvals, name=tool, arguments=arguments))

    async def request(self, function: str, approvals: Approvals | None = None, **given: Any) -> Any:
        """Call one of the helper's functions."""
        try:
            return await self._call(function, approvals, given)
        except DeskhandError as error:
            if error.code != "mcp_expired":
                raise
        return await self._call(function, approvals, given)  # it was turned away, and has not run

    async def sign_in(self, open_url: Callable[[str], object]) -> None:
        had_tokens = await asyncio.to_thread(self._tokens.exist)
        await asyncio.to_thread(self._tokens.require_keyring)
        try:
            await self._call_in_new_helper("sign_in", open_url)
        except BaseException:
            if not had_tokens:
                await asyncio.to_thread(self._tokens.delete)
            raise
        await self.stop()

    async def sign_out(self) -> None:
        """The tokens are deleted even if the server can't be told to revoke them."""
        await self.stop()
        if await asyncio.to_thread(self._tokens.exist):
            with suppress(DeskhandError, TimeoutError):
                await asyncio.wait_for(self._call_in_new_helper("sign_out"), SHORTEST_START)
        await asyncio.to_thread(self._tokens.delete)

    async def stop(self) -> None:
        """The server gets a moment to end by itself, and is then killed."""
        try:
            if self.status.state == "running":
                with suppress(TimeoutError, DeskhandError):
                    await asyncio.wait_for(self._worker.call("disconnect"), DISCONNECT_SECONDS)
        finally:
            self.kill()

    def kill(self, reason: str = "") -> None:
        if self._session_task:
            self._session_task.cancel()
            self._session_task = None
        self._worker.close()
        problem = reason and self._keys.redact(f"The MCP server {self.name} {reason}")
        self._set_state("failed" if reason else "stopped", problem)
        self._settled.set()

    async def _call(self, function: str, approvals: Approvals | None, given: dict[str, Any]) -> Any:
        if (await self.start()).state != "running" or (session_task := self._session_task) is None:
            raise self._failure()
        seconds = self.server.timeout_seconds
        code: ErrorCode
        try:
            async with asyncio.timeout(seconds) as deadline:
                self._calls.append(call := _Call(deadline, approvals, []))
                try:
                    return await self._worker.call(function, partial(self._asked, [call]), **given)
                finally:
                    self._calls.remove(call)
                    for form in call.forms:
                        form.cancel()
        except TimeoutError:
            reason, code = f"gave no result in {seconds:g} s, and was stopped.", "timeout"
        except DeskhandError as error:
            reason, code = str(error), error.code
            if code not in ("mcp_expired", "mcp_lost", "helper_died"):
                raise
            if code != "mcp_expired":
                await asyncio.wait([session_task], timeout=0.5)  # which ends with a better reason
        if self._session_task is session_task:
            self.kill(reason)
        unknown = " Whether the call took effect is unknown. The server restarts on its next use."
        raise self._failure(unknown, code)

    async def _run_session(self) -> None:
        seconds = max(self.server.timeout_seconds, SHORTEST_START)
        try:
            server = await asyncio.to_thread(with_secrets, self.server, self._keys)
            network = await self._network()
            signed_in = bool(server.url) and await asyncio.to_thread(self._tokens.exist)
            async with asyncio.timeout(seconds) as deadline:

                def on_report(tools: object = None, question: Question | None = None) -> None:
                    if question:
                        self._asked(self._calls, question)
                        return
                    deadline.reschedule(None)
                    self.status = ServerStatus(state="running", tools=tools)
                    self._settled.set()

                reason = await self._worker.call(
                    "connect",
                    on_report,
                    server=server.model_dump(mode="json"),
                    network=vars(network),
                    signed_in=signed_in,
                )
        except TimeoutError:
            reason = f"did not start in {seconds:g} s. Check its command or url."
        except Exception as error:
            reason = f"can't be used. {explain(error)}"
        self.kill(reason)

    async def _call_in_new_helper(
        self, function: str, open_url: Callable[[str], object] = str
    ) -> None:
        """In a helper of its own, since the server may refuse a session."""
        address = (await asyncio.to_thread(with_secrets, self.server, self._keys)).url
        with closing(Worker("agent_core.mcp.helper", shared=True)) as worker:

            async def show(url: str) -> None:
                open_url(url)

            def asked(question: Question) -> None:
                self._reply(worker, question, show if question["topic"] == "open" else None)

            try:
                await worker.call(
                    function, asked, address=address, network=vars(await self._network())
                )
            except DeskhandError as error:
                problem = self._keys.redact(f"The MCP server {self.name} {error}")
                raise DeskhandError(problem, "mcp") from error

    def _asked(self, calls: list[_Call], question: Question) -> None:
        """`calls` are those that the question may be part of."""
        if question["topic"] != "form":
            self._reply(self._worker, question)
            return
        reply = self._reply(self._worker, question, partial(self._fill_in, list(calls)))
        for call in calls[:1]:
            call.forms.append(reply)

    async def _fill_in(self, calls: list[_Call], message: str, form: dict[str, Any]) -> object:
        """An older server doesn't say which call it asks for. With several chats, none is asked."""
        askers = {call.approvals for call in calls}
        if len(askers) != 1 or (approvals := askers.pop()) is None:
            return {"action": "cancel"}
        for call in calls:
            call.deadline.reschedule(None)
        answer = await approvals.ask_form(f"{self.name} asks", message[:LONGEST_MESSAGE], form)
        for call in (call for call in calls if call in self._calls):
            call.deadline.reschedule(
                asyncio.get_running_loop().time() + self.server.timeout_seconds
            )
        if answer is None or answer.choice == "deny":
            return {"action": "decline" if answer else "cancel"}
        return {"action": "accept", "content": answer.values}

    def _reply(
        self,
        worker: Worker,
        question: Question,
        answer: Callable[..., Awaitable[Any]] | None = None,
    ) -> asyncio.Task[None]:
        """Without `answer`, the question is for the tokens."""
        stored: Any = self._tokens.get if question["topic"] == "get" else self._tokens.set

        async def reply() -> None:
            outcome: dict[str, Any]
            try:
                work = answer or partial(asyncio.to_thread, stored)
                outcome = {"value": await work(**question["about"])}
            except Exception as error:
                outcome = {"error": explain(error)}
            if worker.running:
                with suppress(DeskhandError):
                    await worker.call("reply", number=question["number"], **outcome)

        self._replies.add(task := asyncio.create_task(reply()))
        task.add_done_callback(self._replies.discard)
        return task

    def _set_state(self, state: str, problem: str = "") -> None:
        self.status = self.status.model_copy(update={"state": state, "problem": problem})

    def _failure(self, advice: str = "", code: ErrorCode = "mcp") -> DeskhandError:
        problem = self.status.problem or f"The MCP server {self.name} was stopped or changed."
        return DeskhandError(problem + advice, code)
