import json

import pytest

from agent_core.events import ToolStarted
from tests.support.turns import call, fail, say
from tests.support.wires import HOSTED_WIRES


def result_of(answer="", reason=""):
    fields = {"is_solvable": not reason, "unsolvable_reason": reason, "final_answer": answer}
    return say(json.dumps(fields))


@pytest.mark.parametrize("wire", HOSTED_WIRES)
async def test_it_makes_one_call_and_sees_the_attachment(desk, provider, notes, wire):
    desk.use(wire)
    provider.script(result_of("K3Q."))
    result = await desk.ask(files=[notes / "3.txt"], agent="direct", exact=True, memory="isolated")
    assert (result.status, result.answer, result.unsolvable_reason) == ("completed", "K3Q", None)
    [seen] = [one for one in provider.requests if one.purpose != "facts"]
    assert "The code is K3Q" in seen.text
    assert "read_file" not in seen.tools
    assert desk.events(ToolStarted) == []


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        (result_of(reason="It needs the web."), "It needs the web."),
        (result_of(""), "gave no answer"),
        (say("I can't help.", finish="refusal"), "declined"),
        (say(""), "empty"),
        (say('{"is_solvable": true, "final_ans', finish="length"), "output limit"),
        (say('{"is_solvable": "perhaps"}'), "malformed"),
    ],
)
async def test_no_answer_is_unsolvable_with_its_reason(desk, provider, turn, reason):
    provider.script(then=turn)
    result = await desk.ask(agent="direct")
    assert result.status == "completed"
    assert reason in result.unsolvable_reason


async def test_a_providers_fault_is_a_failure_and_no_verdict(desk, provider):
    provider.script(fail("bad_key"))
    result = await desk.ask(agent="direct")
    assert (result.status, result.unsolvable_reason) == ("failed", None)


@pytest.mark.parametrize("wire", HOSTED_WIRES)
async def test_stock_is_taken_by_schema_before_each_native_call(desk, provider, notes, wire):
    desk.use(wire)
    plans = [say(json.dumps({"remaining_steps": [plan]})) for plan in ("read 3", "just answer")]
    provider.script(plans[0], call("read_file", path="3.txt"), plans[1], say("K3Q"))
    assert (await desk.ask(agent="sgr_tools", read=[notes])).answer == "K3Q"
    assert ["read_file" in seen.tools for seen in provider.seen()] == [False, True, False, True]
    assert "read 3" in provider.seen()[1].text
    assert "The code is K3Q" in provider.seen()[2].text
