"""A price is litellm's, OpenRouter's own, or unknown. It is never a made-up zero."""

import pytest

from agent_core.events import Notice
from tests.support.turns import call, say
from tests.support.wires import OpenRouter

CALL = 120 * OpenRouter.PRICE


@pytest.mark.parametrize(
    ("wire", "model"),
    [
        ("anthropic", "anthropic/claude-sonnet-9"),
        ("openai", "openai/gpt-9"),
        ("responses", "openai/responses/gpt-9"),
        ("gemini", "gemini/gemini-9-flash"),
        ("openai", "openai/house"),
    ],
)
async def test_an_unlisted_models_price_is_unknown(desk, provider, wire, model):
    desk.use(wire, model=model, local=False)
    provider.script(say("Hello."))
    assert (await desk.ask(max_cost=1)).usage.cost_usd is None
    [notice] = desk.events(Notice)
    assert "the money cap can't hold" in notice.text


@pytest.mark.parametrize("model", [OpenRouter.model, "openrouter/somebody/new-model"])
@pytest.mark.parametrize("own_key", [False, True])
async def test_openrouter_says_what_a_call_cost(desk, provider, model, own_key):
    desk.use("openrouter", model=model, local=False)
    provider.script(say("Hello.", own_key=own_key))
    result = await desk.ask(max_cost=1)
    assert result.usage.cost_usd == pytest.approx(CALL * (1 + own_key * OpenRouter.OWN_KEY_FEE))
    assert not desk.events(Notice)


async def test_the_caps_hold_through_openrouter(desk, provider, runtime):
    desk.use("openrouter", local=False)
    provider.script(then=lambda _: call("ls", path=f"folder-{len(provider.requests)}"))
    capped = await desk.ask(max_cost=CALL * 4.5, memory=False)
    assert "money" in capped.error
    assert CALL <= capped.usage.cost_usd <= CALL * 4.5

    runtime.settings.update(lambda _: {"daily_cap": CALL / 2})
    made = len(provider.requests)
    assert "daily cap" in (await desk.ask()).error
    assert len(provider.requests) == made
