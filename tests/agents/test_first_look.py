"""What a model is given of an attachment before it asks."""

import json
import zipfile

import openpyxl
import pytest

from agent_core.documents.pointing import pointing_at
from tests.support.prompt_size import weakened
from tests.support.samples import pdf_of
from tests.support.turns import call, say, step

ROWS = "order,customer\n" + "".join(f"A{number},Firm {number}\n" for number in range(4000))


def may_answer(provider):
    return ["final_answer" in json.dumps(r.body["response_format"]) for r in provider.seen()]


async def test_the_files_in_a_small_archive_come_with_it(desk, provider, home):
    with zipfile.ZipFile(home / "pack.zip", "w") as archive:
        archive.writestr("note.txt", "The door code is 7731.")
        archive.writestr("broken.pdf", "%PDF-1.4 cut")
    provider.script(say("It is 7731."))
    result = await desk.ask(files=[home / "pack.zip"])
    assert "The door code is 7731." in provider.seen()[0].text
    assert [(one.source, one.verified) for one in result.citations] == [("pack.zip/note.txt", True)]


async def test_a_row_that_grep_finds_comes_with_the_names_of_the_columns(desk, home):
    (home / "orders.csv").write_text(ROWS)
    found = await desk.tool(call("grep", pattern="A2718", path="~/orders.csv"), read=[home])
    assert "order (text), customer (text)" in found.output


async def test_a_weak_model_may_answer_at_once_only_if_it_saw_everything(desk, provider, home):
    (home / "orders.csv").write_text(ROWS)
    (home / "note.txt").write_text("Short.")
    provider.script(
        step("grep", pattern="A7,", path="orders.csv"), then=step("final_answer", answer="A")
    )
    with weakened(desk):
        await desk.ask(files=[home / "orders.csv"], review=False)
        desk.new_chat()
        await desk.ask(files=[home / "note.txt"], review=False)
    assert may_answer(provider) == [False, True, True]
    with_table, with_note = (request.body["messages"] for request in provider.seen()[1:])
    assert with_table[:5] == with_note[:5], "the start is the same, so that it stays cached"


async def test_a_weak_model_whose_first_look_fails_must_try_once_more(desk, provider, home):
    (home / "orders.csv").write_text(ROWS)
    misses = [step("read_file", path=name) for name in ("order.csv", "ordres.csv")]
    provider.script(*misses, step("final_answer", answer="I could not read it."))
    with weakened(desk):
        await desk.ask(files=[home / "orders.csv"], review=False)
    assert may_answer(provider) == [False, False, True]


@pytest.mark.parametrize(
    ("name", "text", "pointed_at"),
    [
        (
            "a.csv",
            "firm,city\nAlder,Kiel\nBirch,Bonn\nCedar,Riga\nElm,Oslo\n",
            "firm: Birch | city: Bonn",
        ),
        ("a.yaml", "alder:\n  city: Kiel\nbirch:\n  city: Bonn\n", "birch: city: Bonn"),
    ],
)
async def test_a_weak_model_is_pointed_at_the_lines_that_match(
    desk, provider, home, name, text, pointed_at
):
    (home / name).write_text(text)
    provider.script(step("final_answer", answer="Bonn"))
    with weakened(desk):
        await desk.ask("Where is Birch?", files=[home / name], review=False)
    [request] = provider.seen()
    assert f'match the question">\n{pointed_at}\n</data>' in request.text
    assert "- read_file(" not in request.text


async def test_a_weak_model_gets_a_row_of_a_sheet_with_each_cell_named(desk, provider, home):
    book = openpyxl.Workbook()
    for row in (["Firm", "Note", "City"], ["Alder", "old", "Kiel"], ["Birch", None, "Bonn"]):
        book.active.append(row)
    book.save(home / "a.xlsx")
    provider.script(
        step("grep", pattern="birch", path="~/a.xlsx"), step("final_answer", answer="Bonn")
    )
    with weakened(desk):
        await desk.ask("Where is Birch?", read=[home], review=False)
    assert "Firm: Birch | City: Bonn" in provider.seen()[-1].text


async def test_a_weak_model_is_pointed_at_the_line_that_grep_found_on_a_page(desk, provider, home):
    pdf_of(home / "a.pdf", "Doors open at nine.\nParking is free.\nDogs stay outside.")
    provider.script(
        step("grep", pattern="parking", path="~/a.pdf"), step("final_answer", answer="Nothing")
    )
    with weakened(desk):
        await desk.ask("What does parking cost?", read=[home])
    _, answering = provider.seen()  # and no review follows
    assert 'match the question">\nParking is free.\n</data>' in answering.text


def test_a_line_with_tracked_changes_is_pointed_at_in_both_wordings():
    line = "Rent is [pending deletion by Ana: 900][pending insertion by Ana: 950] a month."
    wordings = "Old wording: Rent is 900 a month.\nProposed wording: Rent is 950 a month."
    assert wordings in pointing_at([line])
