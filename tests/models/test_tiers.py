"""A tier whose model can't be used hands its work back to the working model."""

import pytest

from agent_core.config.models import ModelSpec, Tiers
from agent_core.events import Compacted, Notice
from tests.support.turns import call, fail, say, step

lasting = pytest.mark.parametrize("fault", ["no_model", "quota", "credit", "bad_key"])


def told(desk):
    return [notice.text for notice in desk.events(Notice) if notice.for_user]


def failing_on(wire, fault, otherwise):
    return lambda seen: fail(fault) if seen.wire == wire else otherwise


@pytest.fixture
def lease(home):
    lease = home / "lease.txt"
    lease.write_text("The monthly rent is 1,450 euros.\n" + "Other terms apply.\n" * 100)
    return lease


@lasting
async def test_the_rescuer_hands_back_and_is_not_tried_again(desk, provider, lease, fault):
    desk.tiers = Tiers(strong=provider.spec("openai"), extra_strong=provider.spec("gemini"))
    same = call("read_file", path=str(lease))
    provider.script(same, same, same, fail(fault), say("1,450 euros."))
    result = await desk.ask(read=[lease], review=False)
    assert (result.status, result.answer) == ("completed", "1,450 euros.")
    assert [seen.wire for seen in provider.seen()] == [*["openai"] * 3, "gemini", "openai"]
    _, handed_back = told(desk)
    assert "gemini-3-flash-preview can't be used, so gpt-4o" in handed_back
    assert "try again" not in handed_back


async def test_a_step_that_is_handed_back_is_made_for_the_working_model(desk, provider):
    guided = provider.spec("openai", native_tools=False)
    desk.tiers = Tiers(strong=guided, extra_strong=provider.spec("gemini"))
    provider.script(*[say("")] * 3, fail("credit"), step("final_answer", answer="Hello."))
    assert (await desk.ask()).answer == "Hello."
    assert [bool(seen.tools) for seen in provider.seen()[-2:]] == [True, False]


async def test_with_both_down_the_working_models_fault_is_reported(desk, provider):
    desk.tiers = Tiers(strong=provider.spec("openai"), extra_strong=provider.spec("gemini"))
    provider.script(then=failing_on("gemini", "credit", fail("server")))
    result = await desk.ask()
    assert "having trouble" in result.error
    assert [seen.wire for seen in provider.seen()].count("gemini") == 1


@lasting
async def test_the_cheap_tier_hands_back_with_one_notice_in_a_chat(desk, provider, lease, fault):
    desk.tiers = Tiers(strong=provider.spec("openai"), cheap=provider.spec("anthropic"))
    provider.script(purpose="summarise", then=failing_on("anthropic", fault, say("Rent: 1,450.")))
    for _ in range(2):
        provider.script(call("read_file", path=str(lease)), fail("overflow"), say("1,450 euros."))
        assert (await desk.ask(read=[lease], review=False, memory=False)).status == "completed"
    assert [event.summary for event in desk.events(Compacted)] == ["Rent: 1,450."] * 2
    [notice] = told(desk)
    assert "claude-sonnet-5-5 can't be used" in notice


async def test_a_tier_without_a_key_hands_back(desk, provider, runtime):
    keyless = ModelSpec(model="anthropic/claude-haiku-4-5")
    desk.tiers = Tiers(strong=provider.spec(local=False), cheap=keyless)
    desk.replies = []
    provider.script(say("Hello."))
    await desk.ask(
        "Tell me, at whatever length you think is right, what you are able to do for me."
    )
    assert runtime.chats.get(desk.chat).title == "A title from the model"
    [notice] = told(desk)
    assert "no key for Anthropic" in notice
