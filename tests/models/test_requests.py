"""What each provider is sent besides the conversation."""

import json
from dataclasses import replace

import pytest

from agent_core.config.models import HOSTED_PROVIDERS, ModelSpec
from agent_core.events import ToolFinished
from agent_core.models.history import AUTHOR
from tests.support.turns import call, say

CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]


@pytest.fixture
def connect(runtime):
    """A hosted model's endpoint. Connecting looks the model up, and calls nobody."""

    async def connect(model, **fields):
        runtime.keys.hold(model.partition("/")[0], "sk-not-a-real-key-0123456789")
        return await runtime._services.gateway.connect(
            ModelSpec(model=model, **fields), print, print
        )

    return connect


@pytest.fixture
def send(runtime, provider):
    """Send the fake what the real provider would get."""

    async def send(endpoint, messages=CHAT):
        gateway = runtime._services.gateway
        provider.script(say("Hello."))
        request = gateway.build_request(endpoint, messages, {"temperature": 0})
        reply = await gateway.attempt(replace(endpoint, api_base=provider.url), *request, 30)
        return provider.requests[-1], reply

    return send


@pytest.mark.parametrize(
    ("model", "wire"),
    [
        *((model, "responses") for model in HOSTED_PROVIDERS["openai"].suggested.values()),
        ("gpt-5.5-pro", "responses"),
        ("responses/gpt-4o", "responses"),
        ("gpt-4o", "openai"),
    ],
)
async def test_openai_is_told_to_keep_nothing(connect, send, model, wire):
    seen, reply = await send(await connect(f"openai/{model}"))
    assert (seen.wire, seen.body["store"]) == (wire, False)
    assert reply.usage.cost_usd > 0


async def test_another_server_is_not_sent_openais_parameters(desk, provider):
    desk.use(model="openai/gpt-6-sol")
    provider.script(say("Hello."))
    await desk.ask()
    assert provider.seen()[0].wire == "openai"
    assert not provider.seen()[0].body.keys() & {"store", "include"}


async def test_reasoning_comes_back_encrypted_and_arguments_stay_optional(desk, provider, home):
    desk.use("responses")
    (home / "note.txt").write_text("K7Q")
    provider.script(call("read_file", path=str(home / "note.txt")).but(thinking=True), say("K7Q"))
    await desk.ask(read=[home], review=False)
    assert "K7Q" in desk.events(ToolFinished)[0].output
    first, second = (seen.body for seen in provider.seen())
    assert {tool["strict"] for tool in first["tools"]} == {False}
    [reasoning] = [item for item in second["input"] if item.get("type") == "reasoning"]
    assert (second["store"], reasoning["encrypted_content"]) == (False, "sealed")


async def test_reasoning_that_only_openai_kept_is_not_referred_to(connect, send):
    endpoint = await connect("openai/responses/gpt-5.5")
    kept = {"type": "reasoning", "id": "rs_1", "summary": []}
    earlier = {"role": "assistant", "content": "Hi.", "reasoning_items": [kept]}
    seen, _ = await send(endpoint, [*CHAT, {**earlier, AUTHOR: endpoint.model}, CHAT[1]])
    assert "Hi." in seen.text
    assert "rs_1" not in seen.text


@pytest.mark.parametrize(
    ("model", "marked"),
    [
        ("anthropic/claude-sonnet-5-5", True),
        ("openrouter/anthropic/claude-sonnet-5.5", True),
        ("bedrock/us.anthropic.claude-sonnet-4-6", True),
        ("vertex_ai/claude-sonnet-4-6", True),
        ("vertex_ai/gemini-2.5-pro", False),
        ("openrouter/google/gemini-3-flash-preview", False),
    ],
)
async def test_claude_gets_cache_marks_whoever_serves_it(runtime, connect, model, marked):
    messages, _ = runtime._services.gateway.build_request(await connect(model), CHAT, {})
    assert json.dumps(messages).count("cache_control") == (2 if marked else 0)


async def test_bedrock_is_handed_its_region_and_its_key(runtime, monkeypatch):
    gateway, handed = runtime._services.gateway, {}
    runtime.keys.hold("bedrock", "bedrock-key-0123")
    spec = ModelSpec(
        model="bedrock/us.anthropic.claude-sonnet-4-6", region="eu-west-1", silence_seconds=7
    )
    endpoint = await runtime.prepare_model(spec, print, print)

    async def complete(function, on_text, **arguments):
        handed.update(arguments["request"], **arguments)
        return {"message": {"content": "Hi."}, "finish_reason": "stop", "usage": {}, "billed": None}

    monkeypatch.setattr(gateway._worker, "call", complete)
    await gateway.attempt(endpoint, [], {}, None)
    assert (handed["aws_region_name"], handed["api_key"]) == ("eu-west-1", "bedrock-key-0123")
    assert handed["address"] == "https://bedrock-runtime.eu-west-1.amazonaws.com"
    assert handed["silence"] == 7


async def test_cache_marks_reach_openrouter_inside_the_content(desk, provider):
    desk.use("openrouter")
    provider.script(call("ls", path="."), say("2"))
    await desk.ask(review=False)
    system, *_, result = provider.seen()[1].body["messages"]
    assert "cache_control" in system["content"][-1]
    assert "cache_control" in result["content"][-1]
