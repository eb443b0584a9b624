"""Which tools a step gets, and what the model is told of its run."""

import json

import pytest

from agent_core.config.models import Tiers
from agent_core.events import Compacted, ToolStarted
from tests.support.prompt_size import weakened
from tests.support.turns import call, fail, say, step

FILTER = {"entities": [{"year": 2020}, {"year": 2024}], "where": ["year > 2021"]}


@pytest.mark.parametrize("wire", ["openai", "anthropic", "gemini"])
async def test_a_family_is_opened_without_changing_what_came_before(desk, provider, wire):
    desk.use(wire)
    provider.script(
        call("open_tools", family="scholarly").but(thinking=True),
        call("use_tool", name="filter_entities", arguments=json.dumps(FILTER)).but(thinking=True),
        say("One."),
    )
    assert (await desk.ask(review=False)).answer == "One."
    first, second, last = provider.seen()
    assert not {"arxiv_search", "youtube_transcript", "filter_entities"} & set(first.tools)
    assert first.body["tools"] == last.body["tools"]
    assert '"name": "filter_entities"' in second.text
    assert "1 of 2 records" in last.text
    assert desk.events(ToolStarted)[-1].name == "filter_entities"


async def test_a_released_name_works_unopened_and_a_wrong_call_gets_the_schema(desk):
    assert "1 of 2 records" in (await desk.tool(call("filter_entities", **FILTER))).output
    wrong = await desk.tool(call("use_tool", name="arxiv_search", arguments="{}"))
    assert '"max_results"' in wrong.output


async def test_an_agent_that_names_a_family_is_given_it_outright(desk, provider):
    provider.script(say("Hello."))
    await desk.ask(agent="researcher")
    assert "arxiv_search" in provider.seen()[0].tools


async def test_a_chat_kept_on_this_computer_can_open_no_online_tool(desk):
    opened = await desk.tool(call("open_tools", family="scholarly"), local_only=True)
    assert [json.loads(line)["name"] for line in opened.output.splitlines()] == ["filter_entities"]


async def test_a_small_model_is_offered_recall_as_soon_as_it_is_told_of_it(desk, provider, notes):
    desk.use(context_window=4096)
    reads = [step("read_file", path=f"{n}.txt") for n in range(8)]
    provider.script(*reads, step("final_answer", answer="Read."))
    with weakened(desk):
        await desk.ask(read=[notes], review=False)
    assert desk.events(Compacted)
    told = [seen for seen in provider.seen() if "recall_result id=" in seen.text]
    assert told
    assert all('"recall_result"' in json.dumps(seen.body["response_format"]) for seen in told)


async def test_a_large_rescuer_gets_all_of_the_tools(desk, provider):
    small = provider.spec(model="openai/gpt-4o-mini", context_window=4096)
    desk.tiers = Tiers(strong=small, extra_strong=provider.spec())
    provider.script(
        then=lambda seen: say("Hello.") if seen.model == "gpt-4o" else fail("overloaded")
    )
    await desk.ask("Hello?")
    first, *_, last = provider.seen()
    assert ("run_python" in first.tools, "run_python" in last.tools) == (False, True)


async def test_the_model_is_told_its_steps_and_where_things_are(desk, provider, home):
    for folder in ("in", "out", "private"):
        (home / folder).mkdir()
    (home / "in/sales.csv").write_text("a\n1\n")
    desk.runtime.settings.update(lambda _: {"grants": [{"kind": "write", "target": "~/private"}]})
    listed = await desk.tool(
        call("ls"), files=[home / "in/sales.csv"], write=[home / "out"], max_iterations=12
    )
    told = provider.seen()[0].text
    for words in ("12 steps", "write in scratch/, ~/out and", "is refused", "~/in/sales.csv"):
        assert words in told
    assert "private" not in told.replace("Keep private details", "")
    assert "~/private/ (may be written)" in listed.output


async def test_an_attachments_name_as_a_destination_is_the_attachment(desk, provider, home):
    (sales := home / "sales.csv").write_text("a\n1\n")
    provider.script(call("write_file", path="scratch/new.csv", content="a\n2\n"))
    moved = await desk.tool(
        call("move_file", source="scratch/new.csv", destination="sales.csv"), files=[sales]
    )
    assert "exists" in moved.output
    assert moved.status == "error"
