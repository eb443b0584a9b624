"""A model provider on loopback, reached through real litellm."""

import json
import re
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from agent_core.assets import asset_text
from agent_core.config.models import ModelSpec
from tests.support.http import LoopbackServer
from tests.support.turns import Turn, say, verdict
from tests.support.wires import WIRES, Rejected, lm_studio_overflow

PING_INTERVAL = 0.05
# Calls beside the main work are told apart by their prompt, and need no script of their own.
SIDE_CALLS = {
    "review": verdict("accept"),
    "salvage": say('{"answer": ""}'),
    "title": say("A title from the model"),
    "facts": say('{"facts": []}'),
    "episode": say("An episode from the model."),
    "summarise": say("A summary of the notes."),
    "extract": say("{}"),
    "vision": say("A picture."),
    "skill": say("{}"),
    "table_use": say('{"wants": "only a table", "question": ""}'),
    "intent": say('{"wants": "an answer"}'),
}


@dataclass
class Seen:
    """One request that the provider received."""

    wire: str
    model: str
    purpose: str
    key: str
    body: dict
    tools: list
    at: float

    @property
    def text(self):
        """Every string in the request, for asking whether the model was told something."""
        return "\n".join(_strings(self.body))

    @property
    def last(self):
        """The text of the last message, in OpenAI's format."""
        return "\n".join(_strings(self.body["messages"][-1]["content"]))


class FakeProvider(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.requests = []
        self.rejected = []
        self.valid_key = None
        self.listed = [{"id": "house-model"}]
        self.lm_studio_window = None
        """Set it to turn away longer requests in the way that LM Studio does."""
        self.overflows = 0
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._scripts = defaultdict(deque)
        self._defaults = dict(SIDE_CALLS)

    def spec(self, wire="openai", model=None, **fields):
        address = self.url + WIRES[wire].base_path
        return ModelSpec(model=model or WIRES[wire].model, api_base=address, **fields)

    def script(self, *turns, purpose="step", then=None):
        """Queue replies; `then` repeats ever after. Each is a `Turn` or a function of `Seen`."""
        self._scripts[purpose].extend(turns)
        if then:
            self._defaults[purpose] = then

    def seen(self, purpose="step"):
        return [request for request in self.requests if request.purpose == purpose]

    def handle(self, request):
        if request.path == "/api/tags":
            return request.reply(200, json.dumps({"models": [{"name": "qwen3:4b"}]}))
        if request.path == "/api/show":
            shown = {"capabilities": ["completion", "tools"], "template": "{{ .Tools }}"}
            info = {"qwen3.context_length": 262144}
            return request.reply(200, json.dumps({**shown, "model_info": info}))
        if request.path.endswith("/models"):
            return request.reply(200, json.dumps({"data": self.listed}))
        seen = self._record(request)
        wire = WIRES[seen.wire]
        try:
            wire.check(seen.body)
        except Rejected as rejection:
            self.rejected.append(str(rejection))
            return self._refuse(request, wire, Turn(error="invalid"), message=rejection)
        if self.valid_key not in (None, seen.key):
            return self._refuse(request, wire, Turn(error="bad_key"), key=seen.key)
        if self.lm_studio_window and (tokens := len(request.body) // 4) >= self.lm_studio_window:
            self.overflows += 1
            frame = lm_studio_overflow(tokens, self.lm_studio_window)
            return request.reply(200, frame, {"Content-Type": wire.content_type})
        turn = self._next(seen)
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        self.closing.wait(turn.delay)
        with self._lock:
            self._at_once -= 1
        if turn.error:
            return self._refuse(request, wire, turn, key=seen.key, message="The script ran out.")
        return self._stream(request, wire, turn, seen.body)

    def _record(self, request):
        body = json.loads(request.body)
        endings = {
            "/api/v1/chat/completions": "openrouter",
            "/chat/completions": "openai",
            "/responses": "responses",
            "/v1/messages": "anthropic",
            "/api/chat": "ollama",
        }
        path = request.path.partition("?")[0]
        name = next((wire for end, wire in endings.items() if path.endswith(end)), "gemini")
        model = body.get("model") or re.search(r"/models/([^:]+):", path)[1]
        wire = WIRES[name]
        seen = Seen(
            name, model, "step", wire.key(request), body, wire.tools(body), time.monotonic()
        )
        if not seen.tools:
            text = seen.text
            openings = {side: asset_text(f"prompts/{side}.md")[:40] for side in SIDE_CALLS}
            seen.purpose = next((side for side, words in openings.items() if words in text), "step")
        self.requests.append(seen)
        return seen

    def _next(self, seen):
        with self._lock:
            script = self._scripts[seen.purpose]
            turn = script.popleft() if script else self._defaults.get(seen.purpose)
        return turn(seen) if callable(turn) else turn or Turn(error="invalid")

    def _refuse(self, request, wire, turn, **values):
        status, body = wire.error(turn.error, turn.retry_after, **values)
        in_header = turn.retry_after is not None and wire is not WIRES["gemini"]
        request.reply(
            status, json.dumps(body), {"Retry-After": turn.retry_after} if in_header else {}
        )

    def _stream(self, request, wire, turn, body):
        start, middle, end = wire.stream(turn, body)
        if turn.breaks:
            middle = middle[: (len(middle) + 1) // 2]
            end = [wire.stream_error()] if turn.breaks == "overloaded" else []
        request.begin(200, {"Content-Type": wire.content_type, "Transfer-Encoding": "chunked"})
        for frame in start:
            request.chunk(frame.encode())
        for _ in range(round(turn.pings / PING_INTERVAL)):
            request.chunk(wire.ping.encode())
            if self.closing.wait(PING_INTERVAL):
                break
        for frame in (*middle, *end):
            request.chunk(frame.encode())
            if turn.pace and self.closing.wait(turn.pace):
                break
        if turn.breaks == "silent":
            self.closing.wait()
        if turn.breaks == "cut":
            request.close_connection = True
        else:
            request.chunk(b"")


class FakeLMStudio(FakeProvider):
    """It answers 200 to a route that it lacks, and only its own API tells a model's window."""

    def __init__(self):
        super().__init__()
        self.listed = [{"id": "openai/gpt-oss-20b"}, {"id": "text-embedding-nomic-embed-text-v1.5"}]

    def handle(self, request):
        if request.path == "/api/v0/models":
            loaded = {"type": "llm", "max_context_length": 131072, "loaded_context_length": 20000}
            return request.reply(200, json.dumps({"data": [self.listed[0] | loaded]}))
        if not request.path.startswith("/v1/"):
            error = f"Unexpected endpoint or method. ({request.command} {request.path})"
            return request.reply(200, json.dumps({"error": error}))
        return super().handle(request)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
