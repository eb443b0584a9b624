"""In a helper process: litellm. Importing it takes seconds and some 300 MB."""

import asyncio
import os
from contextlib import suppress
from functools import cache
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.models.failures import classify, failure
from agent_core.workers.child import report

OLLAMA_WINDOW = 16384


@cache
def _litellm() -> Any:
    # Unless told otherwise it downloads price lists and reads a .env file as it is imported.
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    litellm.drop_params = True
    return litellm


def warm_up() -> None:
    _litellm()


async def describe(model: str, api_base: str | None) -> dict[str, Any]:
    """litellm's name for `model`, its provider, and whatever is known of it."""
    litellm = _litellm()
    if model.startswith(("ollama/", "ollama_chat/")):
        return await _describe_ollama(model.partition("/")[2], api_base)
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
    facts = {"model": f"{provider}/{name}", "provider": provider}
    try:
        known = litellm.get_model_info(facts["model"])
    except Exception:  # not one type: it depends on the provider
        return facts
    return facts | {
        "context_window": known.get("max_input_tokens"),
        "native_tools": known.get("supports_function_calling"),
        "vision": known.get("supports_vision"),
        "adaptive_thinking": known.get("supports_adaptive_thinking"),
        "input_price": known.get("input_cost_per_token"),
    }


async def ollama_models(api_base: str) -> list[str]:
    listing = await _ask_ollama(api_base, "GET", "/api/tags")
    return [model["name"] for model in listing.get("models", [])]


async def complete(request: dict[str, Any], silence: float, who: str) -> dict[str, Any]:
    """One streamed attempt, with litellm's hidden retries switched off. Text is reported."""
    litellm = _litellm()
    chunks, stream = [], None
    try:
        async with asyncio.timeout(silence) as deadline:
            stream = await litellm.acompletion(
                **request,
                stream=True,
                stream_options={"include_usage": True},
                max_retries=0,
                timeout=silence + 5,
            )
            refused = _overhear_refusal(stream)
            async for chunk in stream:
                deadline.reschedule(asyncio.get_running_loop().time() + silence)
                chunks.append(chunk)
                if chunk.choices and (text := chunk.choices[0].delta.content):
                    report(text=text)
        reply = litellm.stream_chunk_builder(chunks, messages=request["messages"])
    except TimeoutError:
        raise failure("silent", who, f"nothing came for {silence:g} s") from None
    except Exception as error:
        raise classify(error, who) from error
    finally:
        if stream is not None:
            with suppress(Exception):  # hanging up is what makes a server stop generating
                await stream.aclose()
    if reply is None or not reply.choices:
        raise failure("empty", who)
    choice, refusal = reply.choices[0], "".join(refused)
    message = choice.message.model_dump(exclude_none=True)
    return {
        "message": {**message, "content": refusal} if refusal else message,
        "finish_reason": "content_filter" if refusal else choice.finish_reason,
        "usage": _usage(request["model"], reply.usage),
    }


def _overhear_refusal(stream: Any) -> list[str]:
    """litellm drops the chunks in which OpenAI streams a refusal, which then looks like silence."""
    pieces: list[str] = []
    convert = stream.chunk_creator

    def overhear(chunk: Any) -> Any:
        with suppress(AttributeError, IndexError, TypeError):
            pieces.append(chunk.choices[0].delta.refusal or "")
        return convert(chunk=chunk)

    stream.chunk_creator = overhear
    return pieces


def _usage(model: str, usage: Any) -> dict[str, Any]:
    try:
        cost = sum(_litellm().cost_per_token(model=model, usage_object=usage))
    except Exception:
        cost = None
    return {
        "input_tokens": usage.prompt_tokens or 0,
        "output_tokens": usage.completion_tokens or 0,
        "cached_tokens": getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0,
        "cost_usd": cost,
    }


async def _describe_ollama(name: str, api_base: str | None) -> dict[str, Any]:
    shown = await _ask_ollama(api_base or "", "POST", "/api/show", json={"model": name})
    details = shown.get("model_info", {})
    windows = [size for key, size in details.items() if key.endswith(".context_length")]
    capabilities = shown.get("capabilities", ["tools"])
    return {
        # "ollama/" would paste the tools into the prompt.
        "model": f"ollama_chat/{name}",
        "provider": "ollama",
        "context_window": min([*windows, OLLAMA_WINDOW]),
        "native_tools": "tools" in capabilities,
        "vision": "vision" in capabilities,
    }


async def _ask_ollama(api_base: str, method: str, path: str, **options: Any) -> dict[str, Any]:
    import httpx

    who = f"Ollama at {api_base}"
    try:
        async with httpx.AsyncClient(timeout=10) as client:
            reply = await client.request(method, api_base + path, **options)
        if reply.status_code == httpx.codes.NOT_FOUND:
            raise failure("no_model", who, "fetch it with `ollama pull`")
        answer: dict[str, Any] = reply.raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        raise failure("unreachable", who, str(error)) from error
    return answer
