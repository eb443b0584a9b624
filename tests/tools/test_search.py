import zipfile

import docx
import psutil
import pytest

from agent_core.events import FileAttached, SourceShown
from tests.support.samples import pdf_of, picture_of
from tests.support.turns import call


@pytest.fixture
def work(home):
    work = home / "work"
    for year, words in (("2024", "The budget was cut."), ("2025", "東京の売上は増えた。")):
        (work / year).mkdir(parents=True)
        (work / year / "report.txt").write_text(words, encoding="utf-8")
    pdf_of(work / "lease.pdf", "The rent is due monthly.", "The parking budget covers two spaces.")
    word = docx.Document()
    word.add_paragraph("The café reopens in May.")
    word.save(work / "memo.docx")
    with zipfile.ZipFile(work / "old.zip", "w") as archive:
        archive.writestr("notes/boiler.txt", "The boiler was serviced.")
    (work / "broken.pdf").write_bytes(b"%PDF-1.7 and then nothing")
    (work / ".env").write_text("parking budget secret")
    return work


async def search(desk, query, **asking):
    return (await desk.tool(call("search_files", query=query), **asking)).output


async def test_passages_are_ranked_and_have_their_places(desk, work):
    output = await search(desk, "parking budgets", files=[work])
    assert output.index("[page=2] The parking") < output.index("work/2024/report.txt")
    assert "work/broken.pdf: the PDF is damaged" in output
    assert "secret" not in output
    listing = desk.events(FileAttached)[0].text
    assert "work/2024/report.txt" in listing
    assert "work/2025/report.txt" in listing
    for query, found in (
        ("CAFE", "[para=1] The café"),
        ("売上", "東京の売上"),
        ("boiler", "work/old.zip/notes/boiler.txt"),
        ('rent" OR (NEAR *', "The rent is due"),
        ("?!", "No passage"),
    ):
        assert found in await search(desk, query)


async def test_the_index_follows_the_folder(desk, work):
    assert "was cut" in await search(desk, "budget", files=[work])
    (work / "2024/report.txt").write_text("The budget was doubled.")
    (work / "lease.pdf").unlink()
    pdf_of(work / "scan.pdf", picture_of("Budget 4821"))
    output = await search(desk, "budget")
    assert "was doubled" in output
    assert "(OCR) Budget 4821" in output
    assert "parking" not in output


async def test_another_chat_finds_nothing_that_it_may_not_read(desk, work):
    await search(desk, "budget", files=[work])
    desk.new_chat()
    assert "parking" not in await search(desk, "budget", files=[work / "2024"])


@pytest.mark.parametrize(
    "turn", [call("search_files", query="boiler"), call("grep", pattern="boiler", path="work")]
)
async def test_only_what_was_shown_is_kept(desk, work, turn):
    assert "was serviced" in (await desk.tool(turn, files=[work])).output
    library = desk.runtime._services.library
    kept = {store.stem for store in library.folder.glob("*.sqlite")}
    assert kept == {shown.document for shown in desk.events(SourceShown)}
    desk.runtime.chats.delete(desk.chat)
    assert not library.search_index.exists()


async def test_a_file_that_kills_its_reader_does_not_end_the_search(desk, work, monkeypatch):
    pdf_of(work / "a-killer.pdf", *["Words"] * 1500)

    def kill(_, label, fraction=None):
        if "page 1 of 1500" in label:
            for helper in psutil.Process().children():
                if "agent_core.tools.files_helper" in helper.cmdline():
                    helper.kill()

    monkeypatch.setattr("agent_core.storage.run_log.RunLog.progress", kill)
    output = await search(desk, "budget", files=[work])
    assert "a-killer.pdf: its reader crashed" in output
    assert "was cut" in output


async def test_a_member_is_read_by_its_path_under_the_archives_rules(desk, work):
    turn = call("read_file", path="~/work/old.zip/notes/boiler.txt")
    assert "nobody is there to ask" in (await desk.tool(turn)).output
    turn = call("read_file", path="old.zip/notes/boiler.txt")
    assert "was serviced" in (await desk.tool(turn, files=[work / "old.zip"])).output
