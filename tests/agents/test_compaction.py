import re

from agent_core.config.models import Tiers
from agent_core.events import Compacted, Notice, ToolFinished
from agent_core.models.history import estimate_tokens
from tests.support.turns import call, fail, say


def sizes(provider):
    return [
        estimate_tokens([seen.body["messages"], seen.body.get("tools")])
        for seen in provider.requests
    ]


def read_all(provider):
    provider.script(*(call("read_file", path=f"{n}.txt") for n in range(20)), say("Done."))


async def test_each_result_is_summarised_once_in_batches_by_the_cheap_tier(desk, provider, notes):
    cheap = provider.spec(model="openai/gpt-4o-mini")
    desk.tiers = Tiers(strong=provider.spec(context_window=9000), cheap=cheap)
    read_all(provider)
    assert (await desk.ask(read=[notes], review=False)).answer == "Done."

    summaries = provider.seen("summarise")
    summarised = [code for seen in summaries for code in re.findall(r"K\d+Q", seen.text)]
    assert len(summarised) == len(set(summarised)) >= 10
    assert len(summaries) <= len(summarised) / 3
    assert {seen.model for seen in summaries} == {"gpt-4o-mini"}
    assert "[COMPACTED SUMMARY]" in provider.seen()[-1].text
    assert "K19Q" in provider.seen()[-1].text

    provider.script(say("Again."))
    await desk.ask()
    assert "K0Q" not in "".join(seen.text for seen in provider.seen("summarise")[len(summaries) :])


async def test_recall_brings_back_the_original(desk, provider, notes):
    desk.use(context_window=9000)
    read_all(provider)
    await desk.ask(read=[notes], review=False)
    first = desk.events(ToolFinished)[0]
    assert f"recall_result id={first.seq}" in provider.seen()[-1].text
    assert (await desk.tool(call("recall_result", id=first.seq))).output == first.output


async def test_a_4k_window_is_never_exceeded(desk, provider, notes):
    desk.use(context_window=4096)
    read_all(provider)
    result = await desk.ask("Find all the codes.", read=[notes])
    assert (result.status, result.answer) == ("completed", "Done.")
    assert max(sizes(provider)) < 4096
    assert all("Find all the codes." in seen.text for seen in provider.seen())
    assert all(f"K{n}Q" in seen.text for n, seen in enumerate(provider.seen()[1:]))


async def test_a_long_chat_without_tools_is_folded(desk, provider):
    desk.use("anthropic", context_window=4096)
    provider.script(then=say("A long and rambling reply. " * 60, thinking=True))
    for number in range(12):
        assert (await desk.ask(f"Question {number}?", memory=False)).status == "completed"
    assert any(event.fold for event in desk.events(Compacted))
    assert max(sizes(provider)) < 4096
    assert "Question 11?" in provider.seen()[-1].text


async def test_a_message_too_long_for_the_window_is_fitted_and_the_user_is_told(desk, provider):
    desk.use(context_window=4096)
    provider.script(say("Done."))
    await desk.ask("Start here. " + "Some more words. " * 2000 + "What now?", memory=False)
    assert sizes(provider)[0] < 4096
    assert all(part in provider.seen()[0].text for part in ("Start here.", "left out", "What now?"))
    assert [n.for_user for n in desk.events(Notice) if "too long" in n.text] == [True]


async def test_a_failing_summariser_does_not_end_the_run(desk, provider, notes):
    desk.use(context_window=9000)
    read_all(provider)
    provider.script(purpose="summarise", then=fail("quota"))
    assert (await desk.ask(read=[notes], review=False)).answer == "Done."
    assert "No summary could be made" in provider.seen()[-1].text
