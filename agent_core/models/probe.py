"""The connection test: a real call, which also finds out whether the model can use tools."""

import time

from agent_core.config.models import ModelSpec, short_name
from agent_core.errors import DeskhandError
from agent_core.events import Record
from agent_core.models.embedded.catalog import CATALOG
from agent_core.models.gateway import Endpoint, Gateway, Reply

_QUESTION = "Call the tool named ping. If you can't, say hello."
_MAY_BE_THE_TOOLS = ("bad_request", "overloaded", "prepare_again")
_PING = {
    "type": "function",
    "function": {
        "name": "ping",
        "description": "Confirms that the connection works.",
        "parameters": {"type": "object", "properties": {}},
    },
}


class Probe(Record):
    name: str
    native_tools: bool
    context_window: int
    window_is_guessed: bool = False
    weak: bool
    device: str = ""
    seconds: float

    def applied_to(self, spec: ModelSpec) -> ModelSpec:
        """`spec` with what the test found out that can't be looked up."""
        if spec.is_embedded:
            tried = {} if self.name in CATALOG else {"native_tools": self.native_tools}
            return spec.model_copy(update={"model": self.name, **tried})
        # Ollama says whether a model's template holds tools, and not whether the model calls them.
        is_news = not self.native_tools if spec.is_ollama else bool(spec.api_base)
        if is_news:
            return spec.model_copy(update={"native_tools": self.native_tools})
        return spec

    @property
    def summary(self) -> str:
        style = "calls tools itself" if self.native_tools else "works in guided steps"
        warning = " It is a weak model, so check its answers." if self.weak else ""
        size = f"{self.context_window:,} tokens"
        reads = (
            f". Its context size is not known, so {size} are assumed"
            if self.window_is_guessed
            else f" and reads {size} at a time"
        )
        name = short_name(self.name)
        where = f", on {self.device}" if self.device else ""
        return f"{name} answered in {self.seconds:.1f} s{where}. It {style}{reads}.{warning}"


async def probe(gateway: Gateway, endpoint: Endpoint) -> Probe:
    async def ask(**parameters: object) -> Reply:
        parameters["max_tokens"] = 16 if endpoint.guided else None
        request = gateway.build_request(
            endpoint, [{"role": "user", "content": _QUESTION}], parameters
        )
        is_slow = endpoint.local or endpoint.silence_seconds
        return await gateway.attempt(endpoint, *request, silence=None if is_slow else 45)

    started = time.monotonic()
    try:
        reply = await ask(tools=[_PING] if endpoint.native_tools else None)
    except DeskhandError as error:
        if error.code not in _MAY_BE_THE_TOOLS or not endpoint.native_tools:
            raise
        reply = await ask()  # some servers reject any request that carries tools
    return Probe(
        name=endpoint.name,
        native_tools=bool(reply.calls),
        context_window=endpoint.context_window,
        window_is_guessed=endpoint.window_is_guessed,
        weak=endpoint.name in CATALOG and CATALOG[endpoint.name].weak,
        device=endpoint.device,
        seconds=time.monotonic() - started,
    )
