"""A run as OpenAI's `chat.completion.chunk` objects: one more view of the log."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, Self

from agent_core.events import (
    Event,
    FileAttached,
    ModelStarted,
    RunFinished,
    RunStarted,
    TextDelta,
    ToolFinished,
    ToolStarted,
)
from agent_core.results import RunResult
from agent_core.steps import outcome_of, step_text
from agent_core.storage.chats import ChatStore
from agent_core.storage.run_log import RunLog

Chunk = dict[str, Any]

# A reply may begin with a remark and go on to call tools. Remarks are shorter than this.
LONGEST_REMARK = 160
CORRECTION = "\n\n---\n\n"


def completion_id(chat: str, run: str) -> str:
    """It says where the run is stored, so that it can be found after a restart."""
    return f"chatcmpl-{chat}-{run}"


def place_of(completion: str) -> tuple[str, str]:
    """The chat and the run."""
    chat, _, run = completion.removeprefix("chatcmpl-").rpartition("-")
    return chat, run


class StreamingGenerator:
    """An async iterator of chunks, which ends with the run. They wait until they are read.

    What is sent can't be taken back, so `content` streams as it is written only while no review
    is due. Otherwise the steps stream as `reasoning_content`, and the answer follows its review.
    """

    def __init__(self) -> None:
        self._chunks: asyncio.Queue[Chunk | None] = asyncio.Queue()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Chunk:
        if (chunk := await self._chunks.get()) is None:
            raise StopAsyncIteration
        return chunk

    def _follow(self, log: RunLog, store: ChatStore, model: str, exact: Callable[[], bool]) -> None:
        chunker = _Chunker(log, model, exact)

        def hear(event: Event) -> None:
            if event.run != log.run:
                return
            if chunk := chunker.chunk_for(event):
                self._chunks.put_nowait(chunk)
            if isinstance(event, RunFinished):
                stop_hearing()
                self._chunks.put_nowait(chunker.last_chunk(event))
                self._end()

        stop_hearing = store.subscribe(hear)
        for event in log.own_events:
            hear(event)

    def _end(self) -> None:
        self._chunks.put_nowait(None)


class _Chunker:
    def __init__(self, log: RunLog, model: str, exact: Callable[[], bool]) -> None:
        self._log = log
        self._exact = exact
        self._head = {
            "id": completion_id(log.chat, log.run),
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": model,
        }
        self._live = True
        self._steps: dict[str, ToolStarted] = {}
        self._written = ""
        self._sent = ""

    def chunk_for(self, event: Event) -> Chunk | None:
        match event:
            case RunStarted():
                ids = {"chat": event.chat, "run": event.run}
                return self._chunk({"role": "assistant", "content": ""}) | {"deskhand": ids}
            case FileAttached():
                self._live = False
            case ToolStarted() if event.is_step:
                self._live = False
                self._steps[event.span] = event
            case ToolFinished() if event.span in self._steps:
                step = step_text(self._steps[event.span], outcome_of(event))
                return self._chunk({"reasoning_content": f"{step}\n"})
            case ModelStarted():
                self._written, self._live = "", self._live and not self._sent
            case TextDelta() if self._live and not self._exact():
                self._written += event.text
                if len(text := self._written.strip()) > LONGEST_REMARK:
                    return self._content(text)
            case RunFinished() if event.answer:
                return self._content(event.answer)
        return None

    def last_chunk(self, closing: RunFinished) -> Chunk:
        """`deskhand` holds the result object, whose `answer` is always the final text alone."""
        result = RunResult.of([*self._log.own_events, closing])
        usage = result.usage
        return self._chunk({}, "length" if result.status == "partial" else "stop") | {
            "usage": {
                "prompt_tokens": usage.input_tokens,
                "completion_tokens": usage.output_tokens,
                "total_tokens": usage.input_tokens + usage.output_tokens,
                "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
            },
            "deskhand": result.model_dump(mode="json")
            | {"run": closing.run, "error_code": closing.error_code},
        }

    def _content(self, text: str) -> Chunk | None:
        fresh = text[len(self._sent) :] if text.startswith(self._sent) else CORRECTION + text
        self._sent = text
        return self._chunk({"content": fresh}) if fresh else None

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None) -> Chunk:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**self._head, "choices": [choice]}
