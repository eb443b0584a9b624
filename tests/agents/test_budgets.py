"""Caps hold for calls side by side, and time runs out in the middle of a step."""

import asyncio

import pytest
from PIL import Image

from agent_core.commands import Answer
from agent_core.events import ApprovalAsked, ToolFinished
from tests.support.desk import Desk
from tests.support.logs import assert_whole
from tests.support.turns import call, calls, say


@pytest.fixture
def forty_looks(provider, home):
    Image.new("RGB", (40, 40)).save(home / "a.png")
    looks = (
        call("inspect_visual_content", path="~/a.png", question=f"Part {n}?") for n in range(40)
    )
    provider.script(calls(*looks), then=say("Black."))
    provider.script(purpose="vision", then=say("Black.", tokens=(3000, 100), delay=0.05))
    return {"read": [home], "review": False, "memory": False}


async def test_forty_calls_in_one_reply_stay_under_the_cap(desk, forty_looks):
    desk.use(local=False)
    result = await desk.ask(max_cost=0.05, **forty_looks)
    assert 0.04 < result.usage.cost_usd <= 0.05
    assert "money cap" in desk.events(ToolFinished)[-1].output


async def test_a_cap_that_is_far_off_lets_calls_run_side_by_side(desk, provider, forty_looks):
    provider.script(purpose="vision", then=say("Black.", delay=0.5))
    await desk.ask(max_cost=5, **forty_looks)
    assert provider.most_at_once > 1


async def test_chats_side_by_side_stay_under_the_daily_cap(runtime, provider):
    runtime.settings.update(lambda _: {"daily_cap": 0.032})
    provider.script(then=say("Hello.", tokens=(3000, 0), delay=0.1))
    desks = [Desk(runtime, provider) for _ in range(10)]
    results = await asyncio.gather(*(one.ask(memory=False) for one in desks))
    assert 0.02 < runtime.ledger.today() <= 0.032
    assert "daily cap" in results[-1].error


async def test_time_runs_out_on_a_model_that_keeps_streaming(desk, provider):
    await desk.runtime.warm_up()
    provider.script(then=say("word " * 50_000, pace=0.01))
    result = await desk.ask(max_seconds=2)
    assert (result.status, len(provider.seen())) == ("partial", 1)
    assert result.answer.startswith("word word")
    assert "time limit of 2 s" in result.error
    assert_whole(desk.events())


async def test_the_last_pass_has_a_limit_too(desk, provider):
    provider.script(then=say("Never.", delay=120))
    result = await desk.ask(max_seconds=0.5)
    assert (result.status, result.answer) == ("partial", "I did not reach an answer.")
    assert_whole(desk.events())


async def test_time_spent_waiting_for_the_user_does_not_count(desk, provider, home):
    await desk.runtime.warm_up()
    desk.replies = []
    provider.script(call("write_file", path="~/a.txt", content="x"), say("Done."))
    asked = desk.next_event(ApprovalAsked)
    asking = asyncio.create_task(desk.ask(max_seconds=3, review=False))
    question = await asked
    await asyncio.sleep(3.2)
    desk.runtime.answer(Answer(request=question.request, choice="once"))
    assert (await asking).status == "completed"
