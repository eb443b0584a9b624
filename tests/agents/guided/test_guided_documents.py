"""A guided model makes and changes documents."""

import json
import re
import zipfile

import pytest

from agent_core.events import (
    FileChecked,
    FileProduced,
)
from tests.support.turns import guided, offered, say


@pytest.mark.parametrize(("again", "doubts"), [("1,911", 0), ("640", 1)])
async def test_a_document_with_doubts_goes_back_once_and_is_then_saved(
    ask, desk, provider, again, doubts
):
    provider.script(say('{"wants": "a new document"}'), purpose="intent")
    for figure in ("1,812", again):
        content = f"Freight was {figure} in 2024."
        provider.script(guided("", "create_report", title="Memo", content=content, format="docx"))
    result = await ask("costs.md", "Write a memo on freight.")
    assert all("final_answer" not in offered(request) for request in provider.seen())
    assert "In 2024 it is 1,911" in provider.seen()[1].text
    assert not {"create_deck", "compare_documents", "more_tools"} & {*offered(provider.seen()[0])}
    assert [*offered(provider.seen()[1])] == ["create_report"]
    assert len(desk.events(FileProduced)) == 1
    assert len(desk.events(FileChecked)[-1].doubts) == doubts
    assert ("Please check" in result.answer, result.claims) == (bool(doubts), ())


@pytest.mark.parametrize(
    ("wants", "tool", "more"),
    [("slides", "create_deck", {}), ("a new document", "create_report", {"format": "docx"})],
)
async def test_code_draws_the_chart_of_a_document(ask, desk, provider, wants, tool, more):
    bars = [{"year_or_item": "2023", "figure": 1812}, {"year_or_item": "2024", "figure": 1911}]
    chart = {"title": "Freight", "bars": bars}
    provider.script(say(json.dumps({"wants": wants})), purpose="intent")
    provider.script(guided("", tool, title="Costs", content="## Costs", chart=chart, **more))
    await ask("costs.md", "Present this.")
    tools = offered(provider.seen()[0])
    assert {"create_deck", "create_report"} & {*tools} == {tool}
    assert tools[tool]["chart"]["required"] == [*chart]
    assert [one.verdict for one in desk.events(FileChecked)[-1].claims] == ["supported"] * 2
    parts = zipfile.ZipFile(desk.events(FileProduced)[0].path).namelist()
    assert any(re.search("/(charts|media)/", part) for part in parts)


async def test_after_a_change_that_failed_it_cannot_say_that_it_is_done(ask, provider):
    provider.script(say('{"wants": "a file changed"}'), purpose="intent")
    provider.script(
        guided("", "edit_file", path="costs.md", old="Fuel", new="Oil"),
        guided("", "cannot_answer", reason="It has no fuel."),
    )
    assert (await ask("costs.md", "Rename fuel to oil.")).unsolvable_reason
    assert "final_answer" not in offered(provider.seen()[1])


async def test_a_deck_is_written_as_a_few_slides_and_repeats_are_dropped(ask, desk, provider):
    slide = {"heading": "Rent", "points": ["Rent was 640.", "Rent was 640."]}
    provider.script(say('{"wants": "slides"}'), purpose="intent")
    provider.script(guided("", "create_deck", title="Costs", content=[slide, slide]))
    await ask("costs.md", "Present this.")
    assert offered(provider.seen()[0])["create_deck"]["content"]["maxItems"] == 5
    assert desk.events(FileChecked)[-1].text == "## Rent\n\n- Rent was 640."
