"""Guards, budgets, the fail-safe and the supervisor."""

import pytest

from agent_core.config.models import Tiers
from agent_core.events import ModelStarted, Notice, Reviewed, ToolFinished
from tests.support.turns import call, fail, say, step, verdict


def answering_when_cornered(turn, answer="My best guess."):
    return lambda seen: say(answer) if seen.tools == ["final_answer"] else turn


def reading_on():
    numbers = iter(range(20))
    return lambda seen: answering_when_cornered(call("read_file", path=f"{next(numbers)}.txt"))(
        seen
    )


@pytest.mark.parametrize(
    ("agent", "turn"),
    [
        ("react", call("read_file", path="0.txt")),
        ("react", call("read_file", path="missing.txt")),
        ("react", call("no_such_tool")),
        ("sgr", step("read_file", path="0.txt")),
        ("sgr", say("Not JSON at all.")),
    ],
)
async def test_a_model_that_only_repeats_itself_ends_within_ten_calls(
    desk, provider, notes, agent, turn
):
    provider.script(then=turn)
    result = await desk.ask(agent=agent, read=[notes], memory=False)
    assert result.status == "partial"
    assert "getting nowhere" in result.error
    assert result.answer.startswith("I did not reach an answer.")
    assert len(provider.requests) <= 10


async def test_a_repeat_is_pointed_out_but_similar_calls_and_changed_files_are_not(
    desk, provider, notes
):
    def after_an_edit(seen):
        (notes / "0.txt").write_text("The code has changed.")
        return call("read_file", path="0.txt")

    provider.script(
        call("grep", pattern="K1Q", path=str(notes)),
        call("grep", pattern="K2Q", path=str(notes)),
        call("read_file", path="0.txt"),
        after_an_edit,
        call("read_file", path="0.txt"),
        say("Done."),
    )
    await desk.ask(read=[notes])
    assert [end.status for end in desk.events(ToolFinished)] == ["ok"] * 4 + ["error"]
    assert "already made this exact call" in desk.events(ToolFinished)[-1].output
    assert (await desk.tool(call("read_file", path="0.txt"), read=[notes])).status == "ok"


async def test_three_failures_running_are_named(desk, provider, notes):
    provider.script(*(call("read_file", path=f"no{n}.txt") for n in range(3)), say("Not there."))
    await desk.ask(read=[notes])
    assert ["3 failures in a row" in end.output for end in desk.events(ToolFinished)] == [
        False,
        False,
        True,
    ]


async def test_the_rescue_tier_takes_over_a_stalled_run_and_the_trace_says_why(
    desk, provider, notes
):
    desk.tiers = Tiers(
        strong=provider.spec(native_tools=False), extra_strong=provider.spec("anthropic")
    )
    stuck = step("read_file", path="0.txt")
    provider.script(then=lambda seen: say("K0Q") if seen.wire == "anthropic" else stuck)
    result = await desk.ask(read=[notes], review=False, memory=False)
    assert (result.status, result.answer) == ("completed", "K0Q")
    assert [started.tier for started in desk.events(ModelStarted)] == ["strong"] * 3 + [
        "extra_strong"
    ]
    assert "takes over: it keeps repeating" in desk.events(Notice)[-1].text


async def test_the_step_budget_warns_and_then_forces_an_answer(desk, provider, notes):
    provider.script(then=reading_on())
    result = await desk.ask(read=[notes], max_iterations=5)
    assert (result.status, result.answer) == ("partial", "My best guess.")
    assert "limit of 5 steps" in result.error
    assert ["is near" in seen.text for seen in provider.seen()] == [False] * 4 + [True] * 2


async def test_the_time_budget_forces_an_answer(desk, provider, notes):
    provider.script(call("read_file", path="0.txt").but(delay=0.6), then=reading_on())
    result = await desk.ask(read=[notes], max_seconds=0.5)
    assert (result.status, len(provider.seen())) == ("partial", 2)
    assert "time limit" in result.error


async def test_the_money_cap_leaves_room_for_the_last_pass(desk, provider, notes):
    reading = reading_on()
    provider.script(then=lambda seen: reading(seen).but(tokens=(8000, 0)))  # two cents a call
    result = await desk.ask(read=[notes], max_cost=0.09, memory=False)
    assert (result.status, result.answer) == ("partial", "My best guess.")
    assert 0.05 < result.usage.cost_usd <= 0.09


async def test_no_call_is_made_past_the_money_cap(desk, provider, notes):
    too_little = await desk.ask(max_cost=0.00001)
    assert (too_little.status, provider.requests) == ("failed", [])
    assert "money cap" in too_little.error

    provider.script(call("read_file", path="0.txt").but(tokens=(400_000, 0)))
    overspent = await desk.ask(read=[notes], max_cost=0.5)
    assert (overspent.status, len(provider.requests)) == ("partial", 1)


async def test_an_unknown_price_is_null_and_a_cap_on_it_is_flagged(desk, provider):
    desk.use(model="openai/nobody-knows", local=False)
    provider.script(say("Hello."))
    assert (await desk.ask(max_cost=1)).usage.cost_usd is None
    assert "no known price" in desk.events(Notice)[0].text


async def test_the_supervisor_salvages_an_answer_and_a_nudge_is_never_one(desk, provider, notes):
    provider.script(
        call("read_file", path="7.txt"), lambda seen: say(seen.body["messages"][-1]["content"])
    )
    provider.script(say('{"answer": "K7Q"}'), purpose="salvage")
    result = await desk.ask(read=[notes], max_iterations=1)
    assert (result.status, result.answer) == ("partial", "K7Q")
    assert "K7Q" in provider.seen("salvage")[0].text


async def test_small_talk_costs_one_call(desk, provider):
    desk.replies = []
    provider.script(say("Hello! The answer is: fine."))
    assert (await desk.ask("Hi there")).answer == "Hello! The answer is: fine."
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("ruling", "answer"),
    [
        (verdict("accept", "Something else."), "Well, it is K3Q.[^1]"),
        (verdict("tighten", "K3Q.[^1]"), "K3Q.[^1]"),
        (verdict("tighten", "K3Q."), "Well, it is K3Q.[^1]"),
        (verdict("tighten", "K3Q, or 981.[^1]"), "Well, it is K3Q.[^1]"),
        (verdict("tighten", ""), "Well, it is K3Q.[^1]"),
        (say("Looks good to me!"), "Well, it is K3Q.[^1]"),
        (fail("quota"), "Well, it is K3Q.[^1]"),
    ],
)
async def test_the_supervisor_can_only_help(desk, provider, notes, ruling, answer):
    provider.script(call("read_file", path="3.txt"), say("Well, it is K3Q.[^1]"))
    provider.script(ruling, purpose="review")
    result = await desk.ask(read=[notes])
    assert (result.status, result.answer) == ("completed", answer)
    assert "The code is K3Q" in provider.seen("review")[0].text


async def test_an_answer_is_sent_back_only_once(desk, provider, notes):
    provider.script(call("read_file", path="3.txt"), say("I will look."), say("It is K3Q."))
    provider.script(purpose="review", then=verdict("send_back", reason="Name the code."))
    assert (await desk.ask(read=[notes])).answer == "It is K3Q."
    assert "Name the code." in provider.seen()[2].text
    assert [review.verdict for review in desk.events(Reviewed)] == ["send_back", "accept"]


async def test_exact_mode_reviews_the_raw_answer_and_then_formats_it(desk, provider):
    provider.script(then=say("Final answer: **The Castle**."))
    assert (await desk.ask(exact=True)).answer == "The Castle"
    assert "Final answer: **The Castle**." in provider.seen("review")[0].text
    assert (await desk.ask(exact=True, strip_articles=True, review=False)).answer == "castle"
    assert len(provider.seen("review")) == 1


async def test_clarifications_end_the_run_and_run_out(desk, provider):
    provider.script(then=call("ask_user", question="Which one?"))
    for _ in range(2):
        result = await desk.ask(max_clarifications=2)
        assert (result.status, result.answer) == ("needs_input", "Which one?")
    provider.script(say("The first."))
    await desk.ask(max_clarifications=2)
    assert ["ask_user" in seen.tools for seen in provider.seen()] == [True, True, False]
