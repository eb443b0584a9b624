"""What a provider streams and litellm drops: a refusal, a cost, and calls with no arguments."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4


class Overheard:
    """Listens to the chunks of one of litellm's streams before they are converted."""

    def __init__(self, stream: Any) -> None:
        self.refusal = ""
        self.cost: float | None = None
        # OpenAI's own client hands over chunks as they came. The others have a parser first.
        if hasattr(source := stream.completion_stream, "chunk_parser"):
            source.chunk_parser = self._before(source.chunk_parser)
        else:
            stream.chunk_creator = self._before(stream.chunk_creator)

    def _before(self, convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def listen(chunk: Any) -> Any:
            self._hear(chunk)
            return convert(chunk)

        return listen

    def _hear(self, chunk: Any) -> None:
        if _at(chunk, "type") == "response.refusal.delta":
            self.refusal += _at(chunk, "delta") or ""
        for choice in _at(chunk, "choices") or ():
            self.refusal += _at(choice, "delta", "refusal") or ""
        for call in _at(chunk, "message", "tool_calls") or ():
            # Older versions of Ollama give no id, and litellm adds one only if there are arguments.
            call.setdefault("id", str(uuid4()))
        usage = _at(chunk, "usage")
        if isinstance(cost := _at(usage, "cost"), int | float):
            # With the user's own key for the provider, `cost` is only OpenRouter's fee.
            upstream = _at(usage, "cost_details", "upstream_inference_cost")
            self.cost = cost + (upstream if upstream and _at(usage, "is_byok") else 0)


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
    return value
