"""A conversation as one provider will accept it. The stored messages are never changed."""

import hashlib
import re
from collections.abc import Sequence

from pydantic_core import to_json

from agent_core.events import Message

AUTHOR = "written_by"
"""Our own key on an assistant message: the model whose private state it may carry."""

_PORTABLE_KEYS = ("role", "content", "tool_calls", "tool_call_id")
_PORTABLE_ID = re.compile(r"[\w-]{1,40}", re.ASCII)
_EPHEMERAL = {"type": "ephemeral"}


def for_model(messages: Sequence[Message], model: str | None) -> list[Message]:
    """Replay `model`'s own messages whole, and everyone else's without their private state.

    Neighbouring user messages are joined, since some chat templates insist on taking turns.
    """
    prepared: list[Message] = []
    renamed: dict[str, str] = {}
    for message in messages:
        if message["role"] == "assistant":
            if model is not None and message.get(AUTHOR) == model and _is_self_contained(message):
                message = {key: value for key, value in message.items() if key != AUTHOR}
            else:
                message = _portable(message, renamed)
        elif message.get("tool_call_id") in renamed:
            message = {**message, "tool_call_id": renamed[message["tool_call_id"]]}
        elif message["role"] == "user" and prepared and prepared[-1]["role"] == "user":
            message = _joined(prepared.pop(), message)
        prepared.append(message)
    return prepared


def with_cache_marks(messages: list[Message]) -> list[Message]:
    """Anthropic caches only up to a mark: set one after the instructions and one at the end."""
    if len(messages) == 1:
        return messages  # a one-off question: writing to the cache costs extra, and none reads it
    marked = list(messages)
    for index in {0, len(marked) - 1}:
        message = marked[index]
        if message["role"] == "tool":
            marked[index] = {**message, "cache_control": _EPHEMERAL}
        elif message.get("content"):
            *parts, last = _parts(message)
            marked[index] = {**message, "content": [*parts, {**last, "cache_control": _EPHEMERAL}]}
    return marked


def estimate_tokens(content: object) -> int:
    """Errs on the high side. Small models spend a whole token on each digit."""
    data = content.encode(errors="replace") if isinstance(content, str) else to_json(content)
    digits = len(data) - len(data.translate(None, b"0123456789"))
    return round(len(data) / 3.6 + digits * 0.7)


def clip(text: str, length: int) -> str:
    """At most about `length` characters, from both ends, saying how many were left out."""
    if len(text) <= length:
        return text
    half = max(length // 2, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def _is_self_contained(message: Message) -> bool:
    """Reasoning that OpenAI kept on its side can't be referred to once we ask it to keep none."""
    return all(item.get("encrypted_content") for item in message.get("reasoning_items") or ())


def _portable(message: Message, renamed: dict[str, str]) -> Message:
    portable = {key: message[key] for key in _PORTABLE_KEYS if message.get(key)}
    calls = []
    for call in message.get("tool_calls") or ():
        # Gemini hides its signature in the id, which is then too long for the others.
        if not _PORTABLE_ID.fullmatch(call["id"]):
            renamed[call["id"]] = "call_" + hashlib.sha256(call["id"].encode()).hexdigest()[:24]
        function = {key: call["function"][key] for key in ("name", "arguments")}
        call_id = renamed.get(call["id"], call["id"])
        calls.append({"id": call_id, "type": "function", "function": function})
    return {"content": "", **portable, **({"tool_calls": calls} if calls else {})}


def _joined(first: Message, second: Message) -> Message:
    if isinstance(first["content"], str) and isinstance(second["content"], str):
        return {"role": "user", "content": f"{first['content']}\n\n{second['content']}"}
    return {"role": "user", "content": [*_parts(first), *_parts(second)]}


def _parts(message: Message) -> list[Message]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
