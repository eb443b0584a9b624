import asyncio
import sqlite3
from contextlib import closing

import pytest

from agent_core.errors import DeskhandError
from agent_core.events import RequestSent
from agent_core.models.addons import ADDONS, MEANING
from tests.support.samples import pdf_of
from tests.support.turns import call

QUESTION = "How can the tenant end the lease?"
ANSWER = "Der Mieter kann mit drei Monaten Frist kündigen."
OTHERS = ["Die Heizung wurde im Mai gewartet.", "Das Sommerfest beginnt um acht Uhr."]


@pytest.fixture
def work(home):
    (work := home / "work").mkdir()
    for number, text in enumerate([*OTHERS, ANSWER]):
        (work / f"{number}.txt").write_text(text, encoding="utf-8")
    return work


async def test_without_the_model_words_work_and_nothing_is_downloaded(desk, work):
    assert (
        "No passage" in (await desk.tool(call("search_files", query=QUESTION), files=[work])).output
    )
    assert ANSWER in (await desk.tool(call("search_files", query="Frist"))).output
    assert not desk.events(RequestSent)
    assert not desk.runtime.addons.folder(MEANING).exists()


async def test_a_damaged_model_leaves_the_words_and_says_so(desk, work):
    (folder := desk.runtime.addons.folder(MEANING)).mkdir(parents=True)
    for name in ADDONS[MEANING].files:
        (folder / name).write_text("cut short")
    output = (await desk.tool(call("search_files", query="Frist"), files=[work])).output
    assert ANSWER in output
    assert "Only words were matched" in output


@pytest.mark.timeout(600)
async def test_other_words_in_another_language_are_found(model_cache, desk, work, home):
    try:
        await desk.runtime.addons.install(MEANING, lambda **_: None)
    except DeskhandError as error:
        pytest.skip(f"the model can't be downloaded: {error}")
    vectors = desk.runtime._services.library.search_index.with_name("vectors.sqlite")
    output = (await desk.tool(call("search_files", query=QUESTION), files=[work])).output
    assert ANSWER in output.partition("</data>")[0]
    assert OTHERS[1] not in output

    def embedded():
        with closing(sqlite3.connect(vectors)) as database:
            return database.execute("SELECT count(vector) FROM vectors").fetchone()[0]

    # A long attachment is indexed with no search asking for it.
    pages = ["\n".join([f"{OTHERS[n % 2]} Nummer {n}."] * 45) for n in range(24)]
    lease, before = pdf_of(home / "lease.pdf", *pages[:5], ANSWER, *pages[5:]), embedded()
    await desk.tool(call("read_file", path="lease.pdf"), files=[lease])
    while embedded() == before:  # noqa: ASYNC110 (another process writes it)
        await asyncio.sleep(0.2)
    output = (await desk.tool(call("inspect_pdf", path="lease.pdf", query=QUESTION))).output
    assert f"[page=6] {ANSWER}" in output

    desk.runtime.chats.delete(desk.chat)
    assert not vectors.exists()
