"""The routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from agent_core.agents.base import BaseAgent
from agent_core.agents.catalog import Catalog, Entry
from agent_core.commands import RunOptions, Send
from agent_core.config.layers import changed
from agent_core.errors import DeskhandError, KnownError
from agent_core.events import RunFinished, RunStarted
from agent_core.runtime import Runtime
from agent_core.server.bodies import (
    AnswerRequest,
    ChatMessage,
    CompletionRequest,
    RunRequest,
    read_body,
)
from agent_core.server.completions import completion
from agent_core.server.delivery import event_stream
from agent_core.server.errors import ApiError, respond_to
from agent_core.server.guard import Guard
from agent_core.server.runs import Runs
from agent_core.storage.chats import new_id, to_json
from agent_core.storage.run_log import RunLog


class Api:
    """`options` hold for every run. No request can widen them."""

    def __init__(self, runtime: Runtime, options: RunOptions, token: str) -> None:
        self._runtime = runtime
        self._options = options
        self.runs = Runs(runtime)
        failures = (ApiError, KnownError, HTTPException, ClientDisconnect, Exception)
        self.app = Starlette(
            routes=[
                Route("/v1/models", self._models),
                Route("/v1/models/{name}", self._model),
                Route("/v1/chat/completions", self._complete, methods=["POST"]),
                Route("/v1/runs/{id}", self._state),
                Route("/v1/runs/{id}/events", self._events),
                Route("/v1/runs/{id}/answer", self._answer, methods=["POST"]),
                Route("/v1/runs/{id}/cancel", self._cancel, methods=["POST"]),
            ],
            middleware=[Middleware(Guard, token=token)],
            exception_handlers=dict.fromkeys(failures, respond_to),
        )

    async def _models(self, request: Request) -> Response:
        entries = (await self._runtime.agents()).entries.values()
        return JSONResponse({"object": "list", "data": [_as_model(entry) for entry in entries]})

    async def _model(self, request: Request) -> Response:
        name = request.path_params["name"]
        if not (entry := (await self._runtime.agents()).entries.get(name)):
            raise ApiError(404, "model_not_found", f"There is no agent named {name}.", "model")
        return JSONResponse(_as_model(entry))

    async def _complete(self, request: Request) -> Response:
        asked = await read_body(request, CompletionRequest)
        asked.require_supported()
        agent = await self._agent(asked.model or self._options.agent, asked)
        *earlier, question = asked.dialogue
        uploads = dict.fromkeys(part.upload() for part in asked.attachments)
        chat = self._runtime.chats.get(asked.chat).id if asked.chat else self._chat_of(earlier)
        files = [await self._keep(*upload) for upload in uploads]
        options = self._options.model_copy(update={"instructions": asked.instructions})
        command = Send(chat=chat, text=question.text, files=files, options=options)
        return await self._run(command, agent, asked)

    async def _state(self, request: Request) -> Response:
        return JSONResponse(self.runs.find(request.path_params["id"]).state)

    async def _events(self, request: Request) -> Response:
        stored = self.runs.find(request.path_params["id"])
        after = request.headers.get("last-event-id") or request.query_params.get("after", "0")
        if not (after.isdecimal() and len(after) < 19):
            raise ApiError(400, "invalid_value", "Give the seq of the last event you got.", "after")

        async def frames() -> AsyncIterator[str]:
            async with aclosing(self.runs.follow(stored, int(after))) as events:
                async for event in events:
                    yield f"id: {event.seq}\ndata: {to_json(event)}"

        return event_stream(frames())

    async def _answer(self, request: Request) -> Response:
        asked = await read_body(request, AnswerRequest)
        stored = self.runs.find(request.path_params["id"])
        started, closing = stored.started, stored.closing
        agent = await self._agent(started.agent, asked)
        is_last = closing and self._runtime.chats.get(started.chat).head == closing.seq
        if not (closing and is_last and closing.status == "needs_input"):
            raise ApiError(409, "no_question", "This run is not waiting for an answer.")
        options = self._options.model_copy(update={"instructions": started.instructions})
        command = Send(chat=started.chat, text=asked.text, options=options)
        return await self._run(command, agent, asked)

    async def _cancel(self, request: Request) -> Response:
        await self.runs.cancel(request.path_params["id"])
        return await self._state(request)

    async def _run(self, command: Send, agent: BaseAgent, asked: RunRequest) -> Response:
        run_id, chunks = await self.runs.start(command, agent)
        return completion(chunks, asked, lambda: self.runs.abandon(run_id))

    async def _agent(self, name: str | None, asked: RunRequest) -> BaseAgent:
        profile = self._runtime.profile
        try:
            agent = await asyncio.to_thread(lambda: Catalog(profile).build(name, ""))
        except DeskhandError as error:
            if error.code != "usage":
                raise
            raise ApiError(404, "model_not_found", str(error), "model") from error
        longest = asked.max_completion_tokens or asked.max_tokens
        given = {"temperature": asked.temperature, "max_tokens": longest}
        stated = {field: value for field, value in given.items() if value is not None}
        agent.config.llm = changed(agent.config.llm, stated)
        return agent

    async def _keep(self, name: str, content: bytes) -> str:
        return str(await self._runtime.keep_pasted(name, lambda: content))

    def _chat_of(self, earlier: list[ChatMessage]) -> str:
        """A new chat, in which the client's earlier messages stand as finished runs."""
        chat = self._runtime.new_chat().id
        turns: list[list[str]] = []
        for message in earlier:
            if message.role == "user" or not turns:
                turns.append([""])
            if message.role == "user":
                turns[-1][0] = message.text
            else:
                turns[-1].append(message.text)
        log = RunLog(self._runtime.chats, chat)
        for question, *answers in turns:
            log.run = new_id()
            log.emit(RunStarted(text=question))
            log.emit(RunFinished(status="completed", answer="\n\n".join(answers)))
        return chat


def _as_model(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.definition.name,
        "object": "model",
        "created": int(entry.file.stat().st_mtime),
        "owned_by": "deskhand",
        "description": entry.definition.description,
    }
