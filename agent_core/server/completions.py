"""A run's chunks as the reply to a request: streamed, or gathered into one completion."""

import json
from collections.abc import AsyncIterator, Callable

from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from agent_core.agents.streaming import Chunk
from agent_core.server.bodies import RunRequest
from agent_core.server.delivery import WatchedResponse, event_stream
from agent_core.server.errors import ApiError


def completion(
    chunks: AsyncIterator[Chunk], asked: RunRequest, cancel: Callable[[], object]
) -> Response:
    if asked.stream:
        usage_apart = bool(asked.stream_options and asked.stream_options.include_usage)
        return event_stream(_frames(chunks, usage_apart), cancel)

    async def deliver(scope: Scope, receive: Receive, send: Send) -> None:
        *_, last = [chunk async for chunk in chunks]
        await _whole(last)(scope, receive, send)

    return WatchedResponse(deliver, cancel)


async def _frames(chunks: AsyncIterator[Chunk], usage_apart: bool) -> AsyncIterator[str]:
    async for chunk in chunks:
        parts = [chunk]
        if failure := _failure(chunk):
            parts = [failure.body | {"deskhand": chunk["deskhand"]}]
        elif usage_apart and "usage" in chunk:
            counts = {name: value for name, value in chunk.items() if name != "deskhand"}
            parts = [chunk | {"usage": None}, counts | {"choices": []}]
        for part in parts:
            yield f"data: {json.dumps(part)}"
    yield "data: [DONE]"


def _whole(last: Chunk) -> Response:
    if failure := _failure(last):
        return failure.response(deskhand=last["deskhand"])
    message = {"role": "assistant", "content": last["deskhand"]["answer"]}
    choice = {"index": 0, "message": message, "finish_reason": last["choices"][0]["finish_reason"]}
    return JSONResponse(last | {"object": "chat.completion", "choices": [choice]})


def _failure(chunk: Chunk) -> ApiError | None:
    result = chunk.get("deskhand", {})
    if result.get("status") != "failed":
        return None
    return ApiError(502, result["error_code"] or "error", result["error"])
