"""In a helper process: litellm. Importing it takes seconds and some 300 MB."""

import asyncio
import os
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.models.failures import classify, failure
from agent_core.models.listing import Server, blocked
from agent_core.models.overheard import Overheard
from agent_core.models.thinking import without_thinking
from agent_core.models.vocabularies import read_vocabularies_from, shipped_with_litellm
from agent_core.safety.addresses import host_of
from agent_core.safety.network import NetworkPolicy, proxy_name
from agent_core.workers.child import report

# A gateway may go on pinging for a model that has died. This is in multiples of the silence.
LONGEST_PINGING = 10

_direct_hosts: set[str] = set()


@cache
def _litellm() -> Any:
    # Unless told otherwise it downloads price lists and reads a .env file as it is imported.
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
    os.environ.pop("SSL_VERIFY", None)  # it would override the network policy
    read_vocabularies_from(shipped_with_litellm())
    import litellm

    litellm.suppress_debug_info = True
    litellm.drop_params = True
    return litellm


def warm_up() -> None:
    _litellm()


def _adopt(policy: NetworkPolicy, address: str) -> str | None:
    """Have litellm follow `policy`, and return the proxy for `address`.

    litellm reads its proxy from the environment as it makes a client, and then keeps the client.
    """
    litellm, proxy = _litellm(), policy.proxy_for(address)
    (_direct_hosts.discard if proxy else _direct_hosts.add)(host_of(address))
    variables, trust = policy.environment(sorted(_direct_hosts)), policy.ssl_context()
    if litellm.ssl_verify is not trust or any(os.getenv(k) != v for k, v in variables.items()):
        os.environ.update(variables)
        litellm.ssl_verify = trust
        # That setting is only heeded as a file's name, and the system's store is not a file.
        clients = import_module("litellm.llms.custom_httpx.http_handler")
        vars(clients).update(_create_ssl_context=lambda **_: trust, _ssl_context_cache={})
        litellm.in_memory_llm_clients_cache.flush_cache()
        vars(litellm).pop("module_level_aclient", None)  # made again when next used
    return proxy


async def describe(model: str, api_base: str | None, network: dict[str, Any]) -> dict[str, Any]:
    """litellm's name for `model`, its provider, and whatever is known of it."""
    litellm = _litellm()
    if model.startswith(("ollama/", "ollama_chat/")):
        ollama = Server(f"Ollama at {api_base}", network)
        return await ollama.describe_ollama(api_base or "", model.partition("/")[2])
    try:
        name, provider, *_ = litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        if api_base is None:
            raise DeskhandError(
                f"It is not clear who serves the model {model}. Name the provider, as in "
                f"openai/{model}, or give the server's address.",
                "no_model",
            ) from None
        name, provider = model, "openai"
    facts: dict[str, Any] = {"model": f"{provider}/{name}", "provider": provider}
    if provider in ("openai", "azure"):
        # litellm would choose the format call by call. One chat's history has to suit just one.
        route, name = litellm.main.responses_api_bridge_check(
            name, provider, tools=[{"type": "function", "function": {}}], api_base=api_base
        )
        if route.get("mode") == "responses":
            facts |= {"model": f"{provider}/responses/{name}", "responses_format": True}
    try:
        known = litellm.get_model_info(f"{provider}/{name}")
    except Exception:  # not one type: it depends on the provider
        return facts
    return facts | {
        "context_window": known.get("max_input_tokens"),
        "native_tools": known.get("supports_function_calling"),
        "vision": known.get("supports_vision"),
        "adaptive_thinking": known.get("supports_adaptive_thinking"),
        "reasons": known.get("supports_reasoning"),
        "caches_prompts": known.get("supports_prompt_caching"),
        # `known` has 0 for a price that is not listed.
        "input_price": litellm.model_cost.get(known["key"], {}).get("input_cost_per_token"),
    }


async def list_models(
    provider: str, address: str, key: str | None, who: str, network: dict[str, Any]
) -> dict[str, Any]:
    server = Server(who, network, key)
    return await (server.ollama_models if provider == "ollama" else server.models)(address)


async def describe_lm_studio(
    name: str, address: str, key: str | None, network: dict[str, Any]
) -> dict[str, Any]:
    return await Server("LM Studio", network, key).describe_lm_studio(address, name)


async def complete(
    request: dict[str, Any], silence: float, who: str, address: str, network: dict[str, Any]
) -> dict[str, Any]:
    """One streamed attempt, with litellm's hidden retries switched off. Text is reported.

    `silence` is the transport's read timeout, so any byte counts, a ping too.
    """
    litellm = _litellm()
    if proxy := _adopt(NetworkPolicy(**network), address):
        who += f" (through the proxy at {proxy_name(proxy)})"
    chunks, stream, longest_wait = [], None, silence * LONGEST_PINGING
    try:
        async with asyncio.timeout(longest_wait) as deadline:
            stream = await litellm.acompletion(
                **request,
                stream=True,
                stream_options={"include_usage": True},
                max_retries=0,
                timeout=silence,
            )
            overheard = Overheard(stream)
            async for chunk in stream:
                deadline.reschedule(asyncio.get_running_loop().time() + longest_wait)
                chunks.append(chunk)
                delta = chunk.choices[0].delta if chunk.choices else None
                text, reasoning = (
                    getattr(delta, part, "") for part in ("content", "reasoning_content")
                )
                if (text or reasoning) and not overheard.refusal:
                    report(text=text or "", reasoning=reasoning or "")
        reply = litellm.stream_chunk_builder(chunks, messages=request["messages"])
    except TimeoutError:
        raise failure("silent", who, f"no reply came for {longest_wait:g} s") from None
    except Exception as error:
        tools = [tool.get("function", {}).get("name", "") for tool in request.get("tools", ())]
        fault = blocked(error, address, proxy) or classify(error, who, tools)
        if fault.code == "silent":
            fault = failure("silent", who, f"nothing came for {silence:g} s")
        raise fault from error
    finally:
        if stream is not None:
            with suppress(Exception):  # hanging up is what makes a server stop generating
                await stream.aclose()
    if reply is None or not reply.choices:
        raise failure("empty", who)
    choice, refusal = reply.choices[0], overheard.refusal
    message = without_thinking(choice.message.model_dump(exclude_none=True))
    return {
        "message": {**message, "content": refusal} if refusal else message,
        "finish_reason": "content_filter" if refusal else choice.finish_reason,
        "usage": _usage(request["model"], reply.usage),
        "billed": overheard.cost,
    }


def _usage(model: str, usage: Any) -> dict[str, Any]:
    try:
        # Under the name that picks OpenAI's Responses format, litellm prices a model at nothing.
        priced = model.replace("/responses/", "/")
        cost = sum(_litellm().cost_per_token(model=priced, usage_object=usage))
    except Exception:
        cost = None
    return {
        "input_tokens": usage.prompt_tokens or 0,
        "output_tokens": usage.completion_tokens or 0,
        "cached_tokens": getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0,
        "cost_usd": cost,
    }
