"""The one way to a model: from a `ModelSpec` to an endpoint, and single attempts at it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from agent_core.config.keys import KeyStore, key_variable
from agent_core.config.models import (
    HOSTED_PROVIDERS,
    PROVIDER_NAMES,
    ModelSpec,
    short_name,
    usual_address,
)
from agent_core.errors import DeskhandError, in_terminal
from agent_core.events import Message, Record, Usage
from agent_core.models.dialects import in_dialect
from agent_core.models.embedded.catalog import Decoding
from agent_core.models.embedded.manager import EmbeddedModels, OnNotice
from agent_core.models.history import AUTHOR, for_model
from agent_core.models.lanes import Lanes
from agent_core.models.listing import Listing
from agent_core.models.pictures import inlined, with_pictures
from agent_core.safety.network import NetworkPolicy
from agent_core.workers.worker import OnProgress, Worker

HOSTED_SILENCE = 180.0
# A local model says nothing while it reads, which on a small processor takes minutes.
LOCAL_SILENCE = 900.0
# Not for ever, since the user may load the model again with a larger window.
LEARNT_WINDOW_SECONDS = 600.0

_STATED = {"native_tools", "vision", "context_window", "silence_seconds", "api_version", "region"}
_USUAL_HOSTS = {
    "openai": "api.openai.com",
    "anthropic": "api.anthropic.com",
    "gemini": "generativelanguage.googleapis.com",
    "openrouter": "openrouter.ai",
}


def litellm_worker() -> Worker:
    return Worker("agent_core.models.helper", shared=True)


@dataclass(frozen=True)
class Endpoint:
    """A model that is ready to be called. The defaults are for one that nobody knows."""

    name: str
    """As the user knows it."""
    model: str
    """As litellm knows it."""
    provider: str
    local: bool
    api_base: str | None = None
    api_key: str | None = field(default=None, repr=False)
    context_window: int = 32768
    native_tools: bool = True
    vision: bool = False
    guided: bool = False
    """It works in short steps that are bound by a grammar."""
    decoding: Decoding | None = None
    device: str = ""
    """What a built-in model runs on."""
    adaptive_thinking: bool = False
    input_price: float | None = None
    reasons: bool = False
    caches_prompts: bool = False
    responses_format: bool = False
    """Whether it is called through OpenAI's Responses API."""
    window_is_guessed: bool = False
    silence_seconds: float | None = None
    api_version: str | None = None
    region: str | None = None

    @property
    def identity(self) -> tuple[str, str | None]:
        return self.model, self.api_base

    @property
    def is_claude(self) -> bool:
        """Whoever serves it. Open models that were tuned on its replies have it mid-name."""
        return "/claude-" in self.model or "anthropic.claude-" in self.model

    @property
    def reports_cost(self) -> bool:
        return self.provider == "openrouter" or self.host == _USUAL_HOSTS["openrouter"]

    @property
    def is_priced(self) -> bool:
        """Whether the cost of a call is known, at the latest once it is made."""
        return self.input_price is not None or self.reports_cost

    @property
    def host(self) -> str | None:
        """Where requests go, unless they stay on this computer."""
        if self.local:
            return None
        if self.region and not self.api_base:
            return f"bedrock-runtime.{self.region}.amazonaws.com"
        return urlsplit(self.api_base or "").hostname or _USUAL_HOSTS.get(
            self.provider, self.provider
        )

    @property
    def who(self) -> str:
        """How messages name the other side."""
        if self.provider == "embedded":
            return f"The model {short_name(self.name)}"
        return _who(self.provider, self.api_base)


def _who(provider: str, address: str | None) -> str:
    if not address:
        return PROVIDER_NAMES.get(provider, provider)
    # Any server may speak the format of one of the large providers.
    name = None if provider in HOSTED_PROVIDERS else PROVIDER_NAMES.get(provider)
    return f"{name or 'The server'} at {urlsplit(address).netloc.rpartition('@')[2]}"


class Reply(Record):
    message: Message
    finish_reason: str | None
    usage: Usage = Usage()

    @property
    def text(self) -> str:
        return self.message.get("content") or ""

    @property
    def calls(self) -> list[dict[str, Any]]:
        return self.message.get("tool_calls") or []

    @property
    def refused(self) -> bool:
        return self.finish_reason == "content_filter"

    @property
    def truncated(self) -> bool:
        return self.finish_reason == "length"


class Gateway:
    def __init__(
        self,
        keys: KeyStore,
        embedded: EmbeddedModels,
        worker: Worker,
        network: Callable[[], Awaitable[NetworkPolicy]],
    ) -> None:
        self.lanes = Lanes()
        self.embedded = embedded
        self.reported_unusable: set[tuple[str, str]] = set()
        """Each chat and model for which the user has been told that the model can't be used."""
        self._learnt_windows: dict[tuple[str, str | None], tuple[int, float]] = {}
        self._rejected_tools: defaultdict[tuple[str, str | None], set[str]] = defaultdict(set)
        self._keys = keys
        self._worker = worker
        self._network = network

    async def warm_up(self) -> None:
        await self._worker.call("warm_up")

    async def list_models(self, server: ModelSpec) -> Listing:
        """What the server of `server` offers. The model's own name is not looked at."""
        provider = server.provider
        address = server.address or usual_address(provider) or ""
        key = await asyncio.to_thread(self._keys.get, server.key_name or provider)
        return await self._list(provider, address, key)

    async def _list(self, provider: str, address: str, key: str | None) -> Listing:
        listing = await self._worker.call(
            "list_models",
            provider=provider,
            address=address,
            key=key,
            who=_who(provider, address),
            network=await self._policy(),
        )
        return Listing(**listing)

    async def connect(
        self, spec: ModelSpec, on_progress: OnProgress, on_notice: OnNotice
    ) -> Endpoint:
        """Look up the model and its key; or download and start it, if it is embedded."""
        if spec.is_embedded:
            facts, _ = await asyncio.gather(
                self.embedded.serve(spec, on_progress, on_notice), self.warm_up()
            )
            facts |= {"model": "openai/embedded", "provider": "embedded"}
        else:
            api_base = spec.address
            facts = await self._worker.call(
                "describe", model=spec.model, api_base=api_base, network=await self._policy()
            )
            key = await self._key(spec, facts["provider"], api_base)
            facts |= {"name": spec.model, "api_base": api_base, "api_key": key}
            if facts["provider"] == "lm_studio":
                facts |= await self._worker.call(
                    "describe_lm_studio",
                    name=spec.model.partition("/")[2],
                    address=api_base,
                    key=key,
                    network=await self._policy(),
                )
        stated = spec.model_dump(include=_STATED)
        if spec.is_embedded:
            del stated["context_window"]  # the server was asked for it, and may have given less
        known = {k: v for source in (facts, stated) for k, v in source.items() if v is not None}
        endpoint = Endpoint(
            **known, local=spec.is_local, window_is_guessed="context_window" not in known
        )
        window, until = self._learnt_windows.get(endpoint.identity, (0, 0))
        if time.monotonic() < until and window < endpoint.context_window:
            return replace(endpoint, context_window=window, window_is_guessed=False)
        return endpoint

    def learn_window(self, endpoint: Endpoint, window: int) -> Endpoint:
        """`endpoint` with the window that its server stated. Later runs start with it too."""
        until = time.monotonic() + LEARNT_WINDOW_SECONDS
        self._learnt_windows[endpoint.identity] = window, until
        return replace(endpoint, context_window=window, window_is_guessed=False)

    def build_request(
        self,
        endpoint: Endpoint,
        messages: Sequence[Message],
        parameters: dict[str, Any],
        *,
        replay_state: bool = True,
    ) -> tuple[list[Message], dict[str, Any]]:
        """The messages and parameters as this provider wants them."""
        messages = with_pictures(messages, vision=endpoint.vision)
        sent = for_model(messages, endpoint.model if replay_state else None)
        return in_dialect(endpoint, sent, parameters, self._rejected_tools[endpoint.identity])

    async def read_ahead(
        self,
        endpoint: Endpoint,
        messages: list[Message],
        parameters: dict[str, Any],
        on_progress: OnProgress,
        *,
        fixed: int,
        is_open: bool = False,
    ) -> None:
        """Have a built-in model read what `build_request` made. See `PromptCache`."""
        if endpoint.provider == "embedded":
            request = {"messages": inlined(messages), **parameters.get("extra_body", {})}
            request |= {"tools": parameters["tools"]} if "tools" in parameters else {}
            await self.embedded.read_ahead(
                endpoint.api_base, on_progress, request=request, fixed=fixed, is_open=is_open
            )

    async def attempt(
        self,
        endpoint: Endpoint,
        messages: list[Message],
        parameters: dict[str, Any],
        silence: float | None,
        on_text: OnProgress | None = None,
    ) -> Reply:
        """Send what `build_request` made, once."""
        address = {"api_base": endpoint.api_base, "api_key": endpoint.api_key}
        particulars = {"api_version": endpoint.api_version, "aws_region_name": endpoint.region}
        address |= {name: value for name, value in particulars.items() if value}
        silence = silence or endpoint.silence_seconds
        messages = inlined(messages)
        try:
            answer = await self._worker.call(
                "complete",
                on_text,
                request={"model": endpoint.model, "messages": messages, **address, **parameters},
                silence=silence or (LOCAL_SILENCE if endpoint.local else HOSTED_SILENCE),
                who=endpoint.who,
                address=endpoint.api_base or f"https://{endpoint.host}",
                network=await self._policy(),
            )
        except DeskhandError as error:
            if error.code in ("no_model", "empty"):
                await self._check_address(endpoint)
            code = "prepare_again" if self._learn_rejected_tool(endpoint, error) else error.code
            # Providers quote a wrong key back.
            raise DeskhandError(self._keys.redact(str(error)), code, **error.details) from None
        if not (answer["message"].get("content") or answer["message"].get("tool_calls")):
            await self._check_address(endpoint)
        answer["message"][AUTHOR] = endpoint.model
        billed = answer.pop("billed")
        if endpoint.reports_cost and billed is not None:
            answer["usage"]["cost_usd"] = billed
        elif endpoint.provider in ("embedded", "ollama", "lm_studio") and endpoint.local:
            answer["usage"]["cost_usd"] = 0.0
        elif endpoint.input_price is None:
            answer["usage"]["cost_usd"] = None
        return Reply(**answer)

    async def _check_address(self, endpoint: Endpoint) -> None:
        """Without its `/v1`, a server seems not to know the model, or to say nothing."""
        given = right = endpoint.api_base
        if given and not given.endswith("/v1") and endpoint.provider in ("openai", "lm_studio"):
            with suppress(DeskhandError):
                right = (await self._list(endpoint.provider, given, endpoint.api_key)).address
        if right != given:
            text = f"{endpoint.who} answers under /v1. Add /v1 to the end of its address."
            raise DeskhandError(text, "no_model", address=right)

    def _learn_rejected_tool(self, endpoint: Endpoint, error: DeskhandError) -> bool:
        """Whether `error` blames the schema of a tool that has not been blamed before."""
        tool, known = error.details.get("tool"), self._rejected_tools[endpoint.identity]
        if not tool or tool in known:
            return False
        known.add(tool)
        return True

    async def _policy(self) -> dict[str, Any]:
        return vars(await self._network())

    async def _key(self, spec: ModelSpec, provider: str, api_base: str | None) -> str | None:
        name = spec.key_name or provider
        if key := await asyncio.to_thread(self._keys.get, name):
            return key
        if api_base is None and provider in (*HOSTED_PROVIDERS, "openrouter"):
            raise DeskhandError(
                f"There is no key for {PROVIDER_NAMES[provider]}. Add one in Settings."
                + in_terminal(f"run `deskhand keys set {name}`, or set {key_variable(name)}"),
                "no_key",
            )
        # Clients insist on a key even where the server wants none, and would go looking for one.
        return "none" if api_base and provider not in ("ollama", "bedrock") else None
