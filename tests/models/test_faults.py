"""The fault table: each ordinary fault, in each wire format, ends in an answer or a clear stop."""

import asyncio

import pytest

from agent_core.config.models import ModelSpec, Tiers
from agent_core.events import (
    Compacted,
    ModelFinished,
    ModelStarted,
    Notice,
    TextDelta,
    ToolFinished,
    ToolStarted,
    Waiting,
)
from agent_core.models.lanes import LONGEST_BACKOFF, backoff
from tests.support.http import LoopbackServer
from tests.support.turns import Turn, call, fail, say
from tests.support.wires import HOSTED_WIRES, WIRES

ANSWER = "The rent is 1,450 euros a month, payable in advance."
every_wire = pytest.mark.parametrize("wire", HOSTED_WIRES)

PASSING_FAULTS = {
    "429": fail("rate_limit"),
    "500": fail("server"),
    "overload": fail("overloaded"),
    "overload in mid-stream": say(ANSWER, breaks="overloaded"),
    "cut stream": say(ANSWER, breaks="cut"),
    "stream that ends early": say(ANSWER, breaks="ended"),
    "silent stream": say(ANSWER, breaks="silent"),
    "no first byte": say(ANSWER, delay=30),
    "empty reply": say(""),
    "cut call": call("read_file", path="a-name-long-enough-to-cut.txt").but(breaks="cut"),
}


@pytest.fixture
def lease(home):
    lease = home / "lease.txt"
    lease.write_text("The monthly rent is 1,450 euros.\n" + "Other terms apply.\n" * 100)
    return lease


@pytest.mark.parametrize("wire", WIRES)
async def test_a_call_with_no_arguments_is_made(desk, provider, wire):
    desk.use(wire)
    provider.script(call("ls"), say("Done."))
    await desk.ask(review=False)
    assert "may be written" in provider.seen()[1].text


@pytest.mark.parametrize("wire", WIRES)
async def test_a_tool_step_and_an_answer(desk, provider, lease, wire):
    desk.use(wire)
    provider.script(call("read_file", path=str(lease)).but(thinking=True), say(ANSWER))
    result = await desk.ask(read=[lease], review=False)
    assert (result.status, result.answer, result.error) == ("completed", ANSWER, None)
    assert "Other terms apply" in provider.seen()[1].text
    assert (result.usage.input_tokens, result.usage.output_tokens) == (200, 40)
    assert (result.usage.cost_usd > 0) == (wire != "ollama")
    assert "".join(delta.text for delta in desk.events(TextDelta)) == ANSWER


@every_wire
@pytest.mark.parametrize("fault", PASSING_FAULTS)
async def test_a_passing_fault_retries_the_step_and_not_the_run(desk, provider, lease, wire, fault):
    desk.use(wire)
    provider.script(call("read_file", path=str(lease)), PASSING_FAULTS[fault], say(ANSWER))
    silence = 2 if fault in ("silent stream", "no first byte") else None
    result = await desk.ask(read=[lease], review=False, memory=False, silence_seconds=silence)
    assert (result.status, result.answer) == ("completed", ANSWER)
    assert len(desk.events(ToolStarted)) == 1
    assert len(provider.seen()) == 3
    assert provider.seen()[1].body == provider.seen()[2].body
    assert [bool(end.error) for end in desk.events(ModelFinished)] == [False, True, False]


@every_wire
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("bad_key", "did not accept the key"),
        ("quota", "quota or credit is used up"),
        ("credit", "quota or credit is used up"),
        ("no_model", "does not know this model"),
    ],
)
async def test_a_lasting_fault_stops_at_once_and_can_be_resumed(
    desk, provider, lease, wire, fault, words
):
    desk.use(wire)
    provider.script(call("read_file", path=str(lease)), fail(fault))
    stopped = await desk.ask("What is the rent?", read=[lease], review=False)
    assert stopped.status == "failed"
    assert words in stopped.error
    assert "litellm" not in stopped.error
    assert len(provider.seen()) == 2

    provider.script(say(ANSWER))
    resumed = await desk.ask("", review=False)
    assert (resumed.status, resumed.answer) == ("completed", ANSWER)
    assert provider.seen()[2].body == provider.seen()[1].body


@every_wire
async def test_retry_after_is_kept_to_and_shown(desk, provider, wire):
    desk.use(wire)
    provider.script(fail("rate_limit", retry_after=1), say(ANSWER))
    await desk.ask()
    first, second = provider.seen()
    assert second.at - first.at >= 1
    assert "limiting requests" in desk.events(Waiting)[0].reason


@pytest.mark.parametrize("wire", ["openai", "responses", "anthropic", "openrouter"])
async def test_a_stream_that_pings_is_not_silent(desk, provider, wire):
    desk.use(wire)
    provider.script(then=say(ANSWER, pings=1.5))
    assert (await desk.ask(silence_seconds=1)).answer == ANSWER
    assert len(provider.seen()) == 1


async def test_a_stream_that_only_ever_pings_is_given_up(desk, provider, runtime):
    runtime.settings.update(lambda _: {"providers": {"attempts": 1}})
    provider.script(say(ANSWER, pings=60))
    assert "no reply came for 4 s" in (await desk.ask(silence_seconds=0.4)).error


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("fault", ["silent stream", "no first byte"])
async def test_silence_is_named(desk, provider, runtime, wire, fault):
    runtime.settings.update(lambda _: {"providers": {"attempts": 1}})
    desk.use(wire)
    provider.script(PASSING_FAULTS[fault])
    assert "went silent (nothing came for 0.5 s)" in (await desk.ask(silence_seconds=0.5)).error


async def test_a_very_long_retry_after_is_a_stop(desk, provider):
    provider.script(fail("rate_limit", retry_after=3600))
    result = await desk.ask()
    assert result.status == "failed"
    assert "60 minutes" in result.error


@every_wire
async def test_a_streak_of_rate_limits_ends_and_no_retry_is_hidden(desk, provider, wire):
    desk.use(wire)
    provider.script(then=fail("rate_limit"))
    result = await desk.ask()
    assert result.status == "failed"
    assert "limiting requests" in result.error
    assert len(provider.seen()) == len(desk.events(ModelStarted)) == 6


async def test_a_cooldown_holds_back_other_chats(desk, provider):
    provider.script(fail("rate_limit", retry_after=1), then=say(ANSWER))
    waiting = desk.next_event(Waiting)
    first = asyncio.create_task(desk.ask())
    await waiting
    desk.new_chat()
    await asyncio.gather(desk.ask(), first)
    limited, *later = provider.seen()
    assert [request.at - limited.at >= 1 for request in later] == [True, True]


async def test_a_provider_gets_no_more_calls_at_once_than_its_limit(desk, provider, runtime):
    runtime.settings.update(lambda _: {"providers": {"concurrency": {"openai": 2}}})
    provider.script(then=say("Hello.", delay=0.3))
    asking = []
    for _ in range(6):
        desk.new_chat()
        asking.append(asyncio.create_task(desk.ask()))
        await asyncio.sleep(0)
    assert {result.status for result in await asyncio.gather(*asking)} == {"completed"}
    assert provider.most_at_once == 2


def test_backoff_is_jittered_capped_and_never_early():
    delays = [backoff(20, 1, None) for _ in range(200)]
    assert max(delays) <= LONGEST_BACKOFF
    assert min(delays) < 15 < 45 < max(delays)
    assert backoff(1, 1, 90) == 90


@every_wire
@pytest.mark.parametrize("finish", ["length", "stop"])
async def test_truncated_arguments_never_run(desk, provider, lease, wire, finish):
    desk.use(wire)
    cut = Turn(calls=(("read_file", f'{{"path": "{lease.as_posix()}", "offs'),), finish=finish)
    provider.script(cut, say(ANSWER))
    result = await desk.ask(read=[lease], review=False)
    assert result.answer == ANSWER
    assert all(end.status == "error" for end in desk.events(ToolFinished))
    assert "Other terms" not in provider.seen()[-1].text


@pytest.mark.parametrize("wire", [*HOSTED_WIRES, "openrouter"])
async def test_a_refusal_is_an_outcome_and_the_chat_goes_on(desk, provider, wire):
    desk.use(wire)
    words = "" if wire in ("anthropic", "gemini") else "I can't help."
    provider.script(say(words, finish="refusal"), say("Hi."))
    refused = await desk.ask()
    assert "declined" in refused.error
    assert refused.error.endswith(words)
    assert not desk.events(TextDelta)
    assert refused.unsolvable_reason
    assert len(provider.seen()) == 1
    assert (await desk.ask("Say hi.")).answer == "Hi."


@every_wire
async def test_overflow_compacts_and_goes_on(desk, provider, lease, wire):
    desk.use(wire)
    reading = call("read_file", path=str(lease)).but(thinking=True)
    provider.script(reading, fail("overflow"), say(ANSWER))
    result = await desk.ask(read=[lease], review=False)
    assert result.answer == ANSWER
    assert len(desk.events(Compacted)) == 1
    assert "[COMPACTED SUMMARY]" in provider.seen()[-1].text
    assert "Other terms apply" not in provider.seen()[-1].text


async def test_overflow_with_nothing_to_compact_is_a_clear_stop(desk, provider):
    provider.script(then=fail("overflow"))
    result = await desk.ask()
    assert "longer than" in result.error
    assert len(provider.seen()) == 1


async def test_an_unreachable_server_is_named(desk):
    with LoopbackServer() as gone:
        desk.tiers = Tiers(strong=ModelSpec(model="openai/x", api_base=gone.url))
    result = await desk.ask()
    assert f"127.0.0.1:{gone.port} can't be reached" in result.error


async def test_the_rescue_tier_takes_over_from_a_provider_that_stays_down(desk, provider):
    desk.tiers = Tiers(strong=provider.spec("openai"), extra_strong=provider.spec("anthropic"))
    provider.script(then=lambda seen: fail("server") if seen.wire == "openai" else say(ANSWER))
    assert (await desk.ask()).answer == ANSWER
    [escalation] = desk.events(Notice)
    assert "having trouble" in escalation.text
