"""What a model is given of an attachment before it asks."""

import json
import zipfile

from tests.support.prompt_size import weakened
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
        step("query_tables", sql="FROM orders LIMIT 1"), then=step("final_answer", answer="A")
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
    misses = [step("query_tables", sql=f"FROM {name}") for name in ("orderz", "ordres")]
    provider.script(*misses, step("final_answer", answer="I could not read it."))
    with weakened(desk):
        await desk.ask(files=[home / "orders.csv"], review=False)
    assert may_answer(provider) == [False, False, True]
