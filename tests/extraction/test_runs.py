"""Extractions on a real runtime."""

import json
import re
import time
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from agent_core.commands import Answer
from agent_core.config.models import Tiers
from agent_core.config.settings import SettingsFile
from agent_core.events import ApprovalAsked, FileExtracted
from agent_core.extraction.columns import parse_column
from agent_core.extraction.rows import listings
from tests.support.extraction import (
    RENT,
    START,
    TENANT,
    asked_for,
    extract,
    file_of,
    reader,
    rows_of,
    write_leases,
)
from tests.support.logs import assert_whole
from tests.support.turns import call, fail, say


@pytest.fixture
def leases(home, provider):
    provider.script(purpose="extract", then=reader)
    return write_leases(home / "leases", 3)


def asked(provider):
    return sorted((file_of(seen), *asked_for(seen)) for seen in provider.seen("extract"))


async def test_every_file_is_accounted_for_and_a_bad_one_costs_one_row(desk, provider, leases):
    (leases / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (leases / ".DS_Store").write_bytes(b"\0")
    result, rows = await extract(desk, leases, RENT, START, "Pets:yesno=Are pets allowed?")
    assert result.answer == "4 files: 3 done, 1 failed. 9 cells: 6 supported, 3 not found."
    assert (rows[3].file.name, "broken.pdf" in rows[3].error) == ("leases/broken.pdf", True)
    rent, start, pets = rows[1].cells.values()
    assert (rent.value, rent.evidence.place, start.value) == (1001, "line=3", "2014-05-20")
    assert (pets.value, pets.reason) == (None, "Not in this file.")
    assert len(provider.requests) == 3
    assert_whole(desk.runtime.chats.events(desk.chat, child=None))


async def test_a_rerun_asks_only_what_is_new_and_keeps_corrections(desk, provider, leases):
    _, rows = await extract(desk, leases, RENT)
    [listing] = listings(desk.events()).values()
    desk.runtime.extractions.correct(listing.extraction, rows[0], parse_column(RENT), "999")
    (leases / "0000.txt").rename(leases / "0000 moved.txt")
    (leases / "0001.txt").write_text("The monthly rent is 5 euros.")
    provider.requests.clear()
    first = desk.chat
    desk.new_chat()
    _, rows = await extract(desk, leases, RENT, TENANT)
    assert [row.value("Rent") for row in rows] == [999, 5, 1002]
    assert asked(provider) == [
        ("leases/0000 moved.txt", "tenant"),
        ("leases/0001.txt", "rent", "tenant"),
        ("leases/0002.txt", "tenant"),
    ]
    desk.runtime.chats.delete(first)
    assert [row.status for row in await rows_of(desk)] == ["done"] * 3
    desk.runtime.chats.delete(desk.chat)
    assert list((desk.runtime.profile.data / "documents").iterdir()) == []


async def test_a_doubted_cell_is_tried_once_on_the_next_tier(desk, provider, leases):
    def careless(seen):
        is_mended = seen.model == "gpt-4.1" and file_of(seen).endswith("0.txt")
        return reader(seen) if is_mended else reader(seen, rent=("7", "The monthly rent is"))

    desk.tiers = Tiers(strong=provider.spec(), extra_strong=provider.spec(model="openai/gpt-4.1"))
    provider.script(purpose="extract", then=careless)
    _, rows = await extract(desk, leases, RENT, START)
    assert [(row.value("Rent"), row.doubted) for row in rows[:2]] == [(1000, []), (7, ["Rent"])]
    again = [asked_for(seen) for seen in provider.seen("extract") if seen.model == "gpt-4.1"]
    assert again == [["rent"]] * 3


async def test_a_reply_that_skips_a_question_is_not_taken_for_absence(desk, provider, leases):
    provider.script(purpose="extract", then=say('{"other": 1}'))
    _, [row] = await extract(desk, leases / "0000.txt", RENT)
    assert (row.status, row.cells) == ("failed", {})


@pytest.mark.parametrize("cause", ["quota", "stop"])
async def test_what_is_cut_short_loses_no_row_and_carries_on(
    desk, provider, profile, leases, cause
):
    def stop_after_two(event):
        if isinstance(event, FileExtracted) and len(desk.events(FileExtracted)) == 2:
            desk.runtime.cancel(desk.chat)

    SettingsFile(profile).update(lambda _: {"providers": {"concurrency": {"openai": 1}}})
    write_leases(leases, 6)
    provider.script(reader, reader, purpose="extract")
    if cause == "quota":
        provider.script(purpose="extract", then=fail("credit"))
    else:
        provider.script(purpose="extract", then=say("{}", delay=60))
        desk.runtime.subscribe(stop_after_two)
    result, rows = await extract(desk, leases, RENT)
    assert result.status == {"quota": "partial", "stop": "cancelled"}[cause]
    assert sorted(row.status for row in rows) == ["done"] * 2 + ["waiting"] * 4
    provider.script(purpose="extract", then=reader)
    await desk.ask("")
    assert [row.value("Rent") for row in await rows_of(desk)] == list(range(1000, 1006))
    done = {row.file.name for row in rows if row.status == "done"}
    assert sum(name in done for name, _ in asked(provider)) == 2


async def test_a_long_file_is_read_by_its_best_passages_and_says_so(desk, provider, leases):
    filler = "".join(f"Clause {n} concerns the upkeep of stairs.\n" for n in range(1500))
    (leases / "long.txt").write_text(f"{filler}The monthly rent is 77 euros.\n{filler}")
    desk.use(context_window=8192)
    _, [row] = await extract(desk, leases / "long.txt", RENT, TENANT)
    assert (row.value("Rent"), row.cells["Rent"].verdict) == (77, "supported")
    assert row.cells["Rent"].coverage.endswith("of 3,001")
    assert row.cells["Tenant"].reason == "Not in the parts that were read."
    assert len(provider.seen("extract")[0].last) < 13_000


async def test_a_file_gives_all_its_rows_however_long_it_is(desk, provider, home):
    def lines(seen):
        found = re.finditer(r"Part \w+ costs (\d+) euros", seen.last)
        rows = [{"price": {"quote": one[0], "value": one[1]}} for one in found]
        return say(json.dumps({"rows": rows}), piece=10_000)

    text = "".join(f"Part x costs {n} euros. {'Spare. ' * 40}\n" for n in range(1, 41))
    (home / "invoice.txt").write_text(text)
    provider.script(purpose="extract", then=lines)
    _, rows = await extract(desk, home / "invoice.txt", "Price:number=Price?", row_per="line")
    assert [row.value("Price") for row in rows] == list(range(1, 41))
    assert len(provider.requests) == 2


async def test_a_large_job_shows_three_rows_first_and_takes_edited_columns(desk, provider, leases):
    def reply(event):
        if isinstance(event, ApprovalAsked):
            edited = event.extraction.model_copy(update={"columns": (parse_column(TENANT),)})
            choice = "deny" if edited == event.extraction else "once"
            desk.runtime.answer(Answer(request=event.request, choice=choice, extraction=edited))

    desk.runtime.subscribe(reply)
    result, rows = await extract(desk, write_leases(leases, 25), RENT, interactive=True)
    assert [key for _, key in asked(provider)] == ["rent", "tenant"] * 3
    assert (result.status, rows[2].value("Tenant")) == ("partial", "Firm 2")
    question = desk.events(ApprovalAsked)[0]
    assert question.title == "Ask the other 22 files?"
    assert question.detail.startswith("About $0.01 and 1 minute")


async def test_a_sum_over_doubted_cells_says_so_and_is_not_supported(desk, provider, leases):
    def one_wrong(seen):
        return reader(seen, rent=("7", "rent is 7") if "0000" in file_of(seen) else None)

    provider.script(purpose="extract", then=one_wrong)
    query = call("query_tables", sql="SELECT sum(Rent) AS rent FROM leases_table")
    provider.script(
        call("extract_table", path="leases", columns=[RENT]), query, say("The rent is 2,010.")
    )
    result = await desk.ask(files=[leases], review=False)
    told = provider.seen()[1].last
    assert ("3 cells: 2 supported, 1 doubted" in told, "1001" in told) == (True, False)
    [claim] = result.claims
    assert (claim.verdict, claim.reason) == (
        "unchecked",
        "Rent was extracted by a model (1 doubted).",
    )
    assert "1 doubted" in result.coverage[-1]
    assert result.coverage[0] == "leases: asked 3 of 3 files"

    [listing], rows = listings(desk.events()).values(), await rows_of(desk)
    desk.runtime.extractions.correct(listing.extraction, rows[0], parse_column(RENT), "1000")
    provider.script(query, say("The rent is 3,003."))
    assert [one.verdict for one in (await desk.ask(review=False)).claims] == ["supported"]


async def test_python_can_load_the_table_and_its_results_are_not_supported(desk, provider, leases):
    provider.script(purpose="extract", then=reader)
    provider.script(
        call("extract_table", path="leases", columns=[RENT]),
        call("run_python", code="leases = load_table('leases_table')"),
        call("run_python", code="print('rent', leases.Rent.sum())"),
        say("The rent is 3,003."),
    )
    [claim] = (await desk.ask(files=[leases], review=False)).claims
    assert (claim.verdict, claim.reason) == ("unchecked", "The values were extracted by a model.")


async def test_the_usual_time_limit_does_not_cut_it_short(desk, provider, leases):
    hours = 0

    def slowly(seen):
        nonlocal hours
        hours += 1
        return reader(seen)

    provider.script(purpose="extract", then=slowly)
    provider.script(call("extract_table", path="leases", columns=[RENT]), say("Done."))
    late = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * hours)
    with patch("agent_core.agents.guards.time", late), patch("agent_core.safety.pauses.time", late):
        result = await desk.ask(files=[leases], review=False)
    assert (result.status, hours) == ("completed", 3)


async def test_a_figure_that_the_model_wrote_gains_no_support_by_extraction(desk, provider, leases):
    provider.script(
        call("write_file", path="own.txt", content="The monthly rent is 4,321 euros."),
        call("extract_table", path="scratch/own.txt", columns=[RENT]),
        call("query_tables", sql="SELECT Rent FROM own_table"),
        say("The rent is 4,321."),
    )
    [claim] = (await desk.ask(review=False)).claims
    assert (claim.verdict, "a model wrote" in claim.reason) == ("unchecked", True)
