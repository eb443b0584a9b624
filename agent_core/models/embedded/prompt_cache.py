"""Having the engine read a prompt before it is asked to answer, which is most of the wait."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_core.events import Message
from agent_core.workers.child import report

if TYPE_CHECKING:
    import httpx

# Each takes about 100 MB.
PREFIXES_KEPT = 3
FEWEST_TO_REPORT = 200


class PromptCache:
    def __init__(self, client: "httpx.AsyncClient", model: Path, folder: Path) -> None:
        self._client, self._folder = client, folder
        self._model = f"{model} {model.stat().st_mtime_ns}"
        self._known: set[str] = set()

    async def read(self, request: dict[str, Any], fixed: int, is_open: bool) -> None:
        """The first `fixed` messages are the same in every chat, and are kept on disk. Nothing
        after them is, since it may hold the user's files. If `is_open`, a question is to follow.
        """
        messages = request["messages"]
        if fixed:
            await self._load(await self._start_of(request, messages[:fixed]))
        if is_open:
            await self._read(await self._start_of(request, messages), "Reading ahead")
        else:  # the call itself needs a token to work on
            await self._read((await self._tokens(request, messages))[:-1], "The model is reading")

    async def _load(self, tokens: list[int]) -> None:
        name = hashlib.sha256(f"{self._model} {tokens}".encode()).hexdigest()[:24]
        if name in self._known:
            return
        # One that another version of the engine wrote is refused.
        if not ((self._folder / name).exists() and await self._move("restore", name)):
            await self._read(tokens, "Preparing the model")
            if await self._move("save", name):
                kept = sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)
                for file in kept[:-PREFIXES_KEPT]:
                    file.unlink(missing_ok=True)
        self._known.add(name)

    async def _move(self, action: str, name: str) -> bool:
        reply = await self._client.post(f"/slots/0?action={action}", json={"filename": name})
        return reply.is_success

    async def _read(self, tokens: list[int], label: str) -> None:
        body = {"prompt": tokens, "n_predict": 0, "stream": True, "return_progress": True}
        async with self._client.stream("POST", "/completion", json=body) as reply:
            async for line in reply.aiter_lines():
                said = json.loads(line.removeprefix("data:")) if line.startswith("data:") else {}
                if progress := said.get("prompt_progress"):
                    cached = progress["cache"]
                    if (new := progress["total"] - cached) >= FEWEST_TO_REPORT:
                        done = (progress["processed"] - cached) / new
                        report(label=f"{label}: {done:.0%}", fraction=done)

    async def _start_of(self, request: dict[str, Any], messages: list[Message]) -> list[int]:
        """The tokens with which a prompt begins, whatever the user says after `messages`."""
        one, other = [
            await self._tokens(request, [*messages, {"role": "user", "content": said}])
            for said in "AB"
        ]
        return one[: next(n for n, token in enumerate(one) if token != other[n])]

    async def _tokens(self, request: dict[str, Any], messages: list[Message]) -> list[int]:
        rendered = await self._client.post("/apply-template", json=request | {"messages": messages})
        text = {"content": rendered.raise_for_status().json()["prompt"], "add_special": True}
        return list((await self._client.post("/tokenize", json=text)).json()["tokens"])
