"""A guided model asks every file of a folder."""

import json

import pytest

from agent_core.evaluation.desk import files
from agent_core.events import (
    ExtractionStarted,
)
from tests.support.extraction import RENT, START, extract, reader, write_leases
from tests.support.prompt_size import weakened
from tests.support.turns import guided, offered, say, second_query


def table_use(wants):
    return say(json.dumps({"wants": wants, "question": "What is their sum?"}))


async def test_an_extracted_date_is_one_of_the_files_own(desk, provider, home):
    (folder := write_leases(home / "leases", 1)).joinpath("0000.txt").write_text("Due 06/03/2018.")
    provider.script(purpose="extract", then=reader)
    with weakened(desk):
        await extract(desk, folder, START)
    schema = provider.seen("extract")[0].body["response_format"]["json_schema"]["schema"]
    value = schema["properties"]["start"]["properties"]["value"]
    assert value["enum"] == ["", "2018-03-06", "2018-06-03"]


async def test_an_extracted_number_is_one_of_the_files_own_or_a_count(desk, provider, home):
    folder = write_leases(home / "leases", 1)
    (folder / "0000.txt").write_text("Rent: 2,778.96, or 1.204,50 net, of 1.5 million in all.")
    provider.script(purpose="extract", then=reader)
    with weakened(desk):
        await extract(desk, folder, RENT)
    schema = provider.seen("extract")[0].body["response_format"]["json_schema"]["schema"]
    allowed = set(schema["properties"]["rent"]["properties"]["value"]["enum"])
    assert {"", "2,778.96", "-2778.96", "1204.5", "1.5", "1500000", "12"} <= allowed
    assert "2788.96" not in allowed


@pytest.mark.parametrize(("again", "verdict"), [("1,000", "supported"), ("20", "unsupported")])
async def test_a_cell_that_a_second_reading_disputes_is_doubted(
    desk, provider, home, again, verdict
):
    def reply(seen):
        return reader(seen) if "`quote`" in seen.last else say(json.dumps({"rent": again}))

    provider.script(purpose="extract", then=reply)
    with weakened(desk):
        _, [row] = await extract(desk, write_leases(home / "leases", 1), RENT)
    assert (row.cells["Rent"].value, row.cells["Rent"].verdict) == (1000, verdict)


@pytest.mark.parametrize("wants", ["only a table", "one result"])
async def test_it_sees_one_file_of_a_folder_and_may_end_with_the_table(ask, provider, home, wants):
    write_leases(home / "leases", 2)
    provider.script(purpose="extract", then=reader)
    provider.script(guided("", "extract_table", path="leases", columns=[RENT]))
    provider.script(table_use(wants), purpose="table_use")
    provider.script(
        guided("", "query_tables", sql="SELECT sum(Rent) FROM leases_table", answer="{}")
    )
    result = await ask("leases", review=False)
    assert ("1000" in (seen := provider.seen()[0].text.replace(",", "")), "1001" in seen) == (
        True,
        False,
    )
    assert all({*offered(r)} == {"query_tables", "cannot_answer"} for r in provider.seen()[1:])
    assert all("What is their sum?" in r.text for r in provider.seen()[1:])
    assert result.answer.startswith("2 files: 2 done" if "table" in wants else "2001")


@pytest.mark.parametrize(("weak", "told"), [(True, "`leases_table`, 2 rows"), (False, '"Rent"')])
async def test_a_model_is_told_of_a_table_that_the_user_asked_for(desk, provider, home, weak, told):
    provider.script(purpose="extract", then=reader)
    provider.script(then=guided("", "cannot_answer", reason="No.") if weak else say("No."))
    with weakened(desk, weak):
        await extract(desk, write_leases(home / "leases", 2), RENT)
        await desk.ask("Which is the highest?", review=False)
    assert told in provider.seen()[0].text


async def test_the_second_query_is_asked_only_what_is_left_to_work_out(ask, provider, home):
    write_leases(home / "leases", 2)
    provider.script(purpose="extract", then=reader)
    provider.script(table_use("one result"), purpose="table_use")
    provider.script(
        guided("", "extract_table", path="leases", columns=[RENT]),
        guided("", "query_tables", sql=(sql := "SELECT max(Rent) FROM leases_table"), answer="{}"),
        second_query(sql),
    )
    await ask("leases", "Tabulate the rents, and add them up.")
    asked = provider.seen()[-1].text
    assert ("What is their sum?" in asked, "Tabulate" in asked) == (True, False)


async def test_an_exact_answer_is_never_the_table_itself(ask, provider, home):
    write_leases(home / "leases", 2)
    provider.script(purpose="extract", then=reader)
    provider.script(
        guided("", "extract_table", path="leases", columns=[RENT]),
        guided("", "query_tables", sql="SELECT sum(Rent) FROM leases_table", answer="{}"),
    )
    assert (await ask("leases", review=False, exact=True)).answer == "2001"


async def test_the_sample_of_a_folder_is_more_than_a_title(ask, provider, home):
    (home / "notes").mkdir()
    files.word(home / "notes" / "a.docx", "Minutes", "The roof leaks. " * 50, "Closed at noon.")
    provider.script(then=guided("", "cannot_answer", reason="No."))
    await ask("notes", review=False)
    assert ("The roof leaks" in (seen := provider.seen()[0].text), "noon" in seen) == (True, False)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("List each rent, and when it starts.", ["Rent", "Start date"]),
        ("Put these into a table.", ["Rent", "Rent year", "Start date"]),
    ],
)
async def test_columns_that_only_pad_out_what_was_asked_for_are_dropped(
    ask, desk, provider, home, message, kept
):
    write_leases(home / "leases", 1)
    columns = [f"{name}=What is the {name}?" for name in ("Rent", "Rent year", "Start date")]
    columns.append("Rent=What is its currency?")
    provider.script(guided("", "extract_table", path="leases", columns=columns))
    await ask("leases", message, review=False)
    asked = desk.events(ExtractionStarted)[0].extraction.columns
    assert [one.question for one in asked] == [f"What is the {name}?" for name in kept]


async def test_a_long_listing_of_an_extracted_table_is_not_retold(ask, provider, home):
    write_leases(home / "leases", 13)
    provider.script(table_use("one result"), purpose="table_use")
    provider.script(purpose="extract", then=reader)
    provider.script(
        guided("", "extract_table", path="leases", columns=[RENT]),
        guided("", "query_tables", sql="SELECT * FROM leases_table", answer="They are {}."),
    )
    provider.script(second_query("SELECT max(Rent) FROM leases_table"))
    result = await ask("leases")
    assert (result.answer, result.claims) == ("Here is the table.", ())
