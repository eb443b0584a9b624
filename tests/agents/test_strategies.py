import asyncio
import json

import pytest

from agent_core.agents.base import BaseAgent
from agent_core.config.models import Tiers
from agent_core.events import ModelStarted, RunStarted, TextDelta, ToolFinished, ToolStarted
from agent_core.models.recording import request_of
from agent_core.tools.base import BaseTool
from agent_core.tools.run import FinalAnswerTool
from tests.support.turns import Turn, call, calls, say, step
from tests.support.wires import HOSTED_WIRES


@pytest.mark.parametrize("wire", HOSTED_WIRES)
async def test_independent_calls_run_side_by_side(desk, provider, notes, wire):
    desk.use(wire)
    provider.script(calls(*(call("read_file", path=f"{n}.txt") for n in range(3))), say("Done."))
    await desk.ask(read=[notes])
    kinds = [type(event) for event in desk.events(ToolStarted | ToolFinished)]
    assert kinds == [ToolStarted] * 3 + [ToolFinished] * 3
    assert all(f"K{n}Q" in provider.seen()[1].text for n in range(3))


@pytest.mark.parametrize(
    ("turn", "advice"),
    [
        (call("no_such_tool"), "Use one of: read_file"),
        (call("read_file"), "path: Field required"),
        (call("read_file", path="0.txt", offset="far"), "offset: Input should be a valid integer"),
        (Turn(calls=(("read_file", "[1]"),)), "not a complete JSON object"),
        (call("read_file", path="99.txt"), "does not exist"),
        (call("final_answer", answer=" "), "the answer is empty"),
    ],
)
async def test_a_failure_goes_back_to_the_model(desk, provider, notes, turn, advice):
    result = await desk.tool(turn, read=[notes])
    assert result.status == "error"
    assert advice in result.output
    assert f"Error: {result.output}" in provider.seen()[1].text


async def test_an_answer_beside_a_failed_call_is_not_delivered(desk, provider):
    hasty = calls(call("read_file", path="~/x/y.txt"), call("final_answer", answer="I read it."))
    provider.script(hasty, say("I could not read it."))
    assert (await desk.ask()).answer == "I could not read it."


async def test_a_model_without_tools_works_in_guided_steps(desk, provider, notes):
    desk.use(native_tools=False)
    answer = 'The code is "K3Q".\nThat is all.'
    provider.script(step("read_file", path="3.txt"), step("final_answer", answer=answer))
    result = await desk.ask("What is the code?", read=[notes])

    assert result.answer == answer
    assert "".join(delta.text for delta in desk.events(TextDelta)) == answer
    second = provider.seen()[1]
    assert second.tools == []
    assert {message["role"] for message in second.body["messages"]} == {
        "system",
        "user",
        "assistant",
    }
    assert "K3Q" in second.body["messages"][-1]["content"]
    assert "read_file" in json.dumps(second.body["response_format"])
    assert json.loads(second.body["messages"][2]["content"])["function"], "a worked example"


@pytest.mark.parametrize(
    "malformed", [say("I think it is 4."), say('{"function": 3}'), step("final_answer")]
)
async def test_a_malformed_step_never_counts_as_an_answer(desk, provider, malformed):
    fenced = say(f"```json\n{step('final_answer', answer='Five.').text}\n```")
    provider.script(malformed, fenced)
    assert (await desk.ask(agent="sgr")).answer == "Five."
    assert desk.events(ToolFinished)[0].status == "error"


@pytest.mark.parametrize("wire", HOSTED_WIRES)
async def test_a_chat_moves_between_strategies_and_providers(desk, provider, notes, wire):
    for number, (next_wire, agent) in enumerate(
        [(wire, "react"), *((w, "react") for w in HOSTED_WIRES), (wire, "sgr"), (wire, "react")]
    ):
        desk.use(next_wire)
        if agent == "sgr":
            provider.script(
                step("read_file", path=f"{number}.txt"), step("final_answer", answer="Ok.")
            )
        else:
            reading = call("read_file", path=f"{number}.txt").but(thinking=True)
            provider.script(reading, say("Ok.", thinking=True))
        assert (await desk.ask(agent=agent, read=[notes])).answer == "Ok."
    assert all(f"K{number}Q" in provider.seen()[-1].text for number in range(6))


async def test_signed_state_is_replayed_and_the_prompt_is_cacheable(desk, provider, notes):
    for wire in ("anthropic", "gemini"):
        desk.new_chat()
        desk.use(wire)
        provider.script(call("read_file", path="0.txt").but(thinking=True), say("Ok."))
        await desk.ask(read=[notes], review=False)
    _, claude, _, gemini = provider.seen()
    assert claude.body["messages"][1]["content"][0]["signature"].startswith("claude-")
    assert "cache_control" in claude.body["system"][-1]
    assert "cache_control" in json.dumps(claude.body["messages"][-1])
    assert "gemini+sig/" in gemini.text


async def test_a_call_that_is_made_once_pays_for_no_cache(desk, provider, notes):
    desk.use("anthropic")
    provider.script(call("read_file", path="0.txt"), say("Ok."))
    await desk.ask(read=[notes])
    [review] = provider.seen("review")
    assert "cache_control" not in json.dumps(review.body)


async def test_signed_thinking_survives_the_narrowing_of_tools(desk, provider, notes):
    desk.use("anthropic")
    provider.script(call("read_file", path="0.txt").but(thinking=True), say("K0Q"))
    result = await desk.ask(read=[notes], max_iterations=1)
    assert (result.status, result.answer) == ("partial", "K0Q")
    assert provider.seen()[1].tools == ["final_answer"]


async def test_thinking_that_the_provider_rejects_is_dropped(desk, provider, notes):
    desk.use("anthropic", model="anthropic/a-model-that-litellm-does-not-know")
    provider.script(call("read_file", path="0.txt").but(thinking=True), say("K0Q"))
    assert (await desk.ask(read=[notes], max_iterations=1)).answer == "K0Q"
    assert "bound to a different conversation" in provider.rejected.pop()


async def test_the_log_holds_exactly_what_was_sent(desk, provider, notes):
    for number in range(2):
        provider.script(call("read_file", path=f"{number}.txt"), say("Ok."))
        await desk.ask(read=[notes])
    started = desk.events(ModelStarted)
    for event, seen in zip(started, provider.requests, strict=True):
        messages, parameters = request_of(event, started)
        assert [m.get("content") or "" for m in messages] == [
            m.get("content") or "" for m in seen.body["messages"]
        ]
        assert parameters.get("tools") == seen.body.get("tools")
    assert sum("You are Deskhand" in event.model_dump_json() for event in started) == 1


async def test_a_branch_sees_only_its_own_past(desk, provider):
    provider.script(say("First."), say("Apples."), say("Pears."))
    await desk.ask("One.")
    await desk.ask("Say apples.")
    await desk.ask("Say pears.", after=desk.events(RunStarted)[1].parent)
    assert "First." in provider.seen()[2].text
    assert "pples" not in provider.seen()[2].text
    assert [event.text for event in desk.events(RunStarted)] == [
        "One.",
        "Say apples.",
        "Say pears.",
    ]


async def test_an_agent_that_overrides_every_hook_is_still_logged_and_guarded(desk, provider):
    class Divide(BaseTool):
        tool_name: str = "divide"
        description: str = "Divides one by a number."
        by: int

        async def __call__(self, context, config):
            return str(1 / self.by)

    class Scripted(BaseAgent):
        async def _action_phase(self, tool):
            await asyncio.sleep(0)
            return await tool(self._context, self.config)

        async def _execution_step(self):
            steps = [Divide(by=0), Divide(by=4), FinalAnswerTool(answer="A quarter.")]
            await self._action_phase(steps[self._context.iteration - 1])

    assert list(Divide.arguments_schema()["properties"]) == ["by"]
    desk.define("scripted", base_class="Scripted")
    assert (await desk.ask(agent="scripted")).answer == "A quarter."
    assert [end.status for end in desk.events(ToolFinished)] == ["error", "ok", "ok"]
    provider.script(say("Yes."))
    await desk.ask("Are you sure?")
    assert "0.25" in provider.seen()[0].text


async def test_a_local_chat_never_falls_back_to_a_hosted_model(desk, provider, notes):
    hosted = provider.spec("anthropic", local=False)
    desk.tiers = Tiers(strong=provider.spec("ollama"), cheap=hosted, extra_strong=hosted)
    desk.replies = []
    provider.script(then=call("read_file", path="0.txt"))
    result = await desk.ask("A question that is long enough to be given a title.", read=[notes])
    assert result.status == "partial"
    assert {seen.purpose for seen in provider.requests} >= {"step", "title", "facts", "episode"}
    assert {seen.wire for seen in provider.requests} == {"ollama"}
    assert provider.seen()[0].body["options"]["num_ctx"] == 16384


@pytest.mark.parametrize(("name", "is_call"), [("final_answer", True), ("launch", False)])
async def test_a_call_that_the_server_handed_on_as_text_is_made(desk, provider, name, is_call):
    text = json.dumps({"name": name, "arguments": {"answer": "Done."}})
    provider.script(say(text))
    assert (await desk.ask(review=False)).answer == ("Done." if is_call else text)
