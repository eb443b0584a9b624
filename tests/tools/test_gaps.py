"""Nothing is passed over in silence, and one bad part does not spoil the rest."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import docx
import pytest

from agent_core.assets import asset
from agent_core.documents.document import LONGEST_BLOCK
from agent_core.events import Citation, FileAttached, FolderSeen, SourceShown
from tests.support.desk import COMMAND, deskhand
from tests.support.samples import pdf_of
from tests.support.turns import call

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file systems")
ODD_NAME = "caf\udce9"


@pytest.fixture
def work(home):
    (home / "work").mkdir()
    (home / "work/plan.txt").write_text("The budget is 900.")
    return home / "work"


@pytest.mark.parametrize("path", ["work", "work/long.txt", "work/long.docx"])
@pytest.mark.parametrize(
    ("filler", "phrase"), [("a ", "notice period"), ("あ", "解約の予告期間は三十日とする")]
)
async def test_grep_finds_a_phrase_where_a_long_block_was_cut(desk, work, path, filler, phrase):
    text = (filler * LONGEST_BLOCK)[: LONGEST_BLOCK - 8] + phrase + filler * 2 * LONGEST_BLOCK
    (work / "long.txt").write_text(text, encoding="utf-8")
    word = docx.Document()
    word.add_paragraph(text)
    word.save(work / "long.docx")
    output = (await desk.tool(call("grep", pattern=phrase, path=path), files=[work])).output
    assert phrase.replace(" ", "") in output.replace("\n", "")
    assert {shown.blocks for shown in desk.events(SourceShown)} == {((0, 2),)}


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("^first.*last$", True), (".*last", True), ("^word", False), ("word$", False)],
)
async def test_grep_takes_a_long_line_as_one_line(desk, work, pattern, found):
    (work / "long.txt").write_text(f"first {'word ' * 100_000}last")
    output = (await desk.tool(call("grep", pattern=pattern, path="work"), files=[work])).output
    assert ("[line=1]" in output) == found
    assert ("No match" in output) != found


async def test_a_space_in_a_pattern_matches_a_line_break_or_a_hard_space(desk, work):
    pdf_of(work / "wrapped.pdf", "The notice\nperiod is long.")
    (work / "hard.txt").write_text("A notice\xa0period.", encoding="utf-8")
    turn = call("grep", pattern="notice period", path="work")
    await desk.tool(turn, files=[work])
    assert {shown.name for shown in desk.events(SourceShown)} == {
        "work/wrapped.pdf",
        "work/hard.txt",
    }


SEARCHES = [call("search_files", query="budget"), call("grep", pattern="budget", path="work")]


@linux_only
@pytest.mark.parametrize("turn", SEARCHES)
async def test_a_name_that_is_not_utf8_is_searched_and_can_be_named(desk, work, turn):
    (work / ODD_NAME).mkdir()
    (work / ODD_NAME / f"{ODD_NAME}.txt").write_text("The budget was 700.")
    output = (await desk.tool(turn, files=[work])).output
    assert "work/caf%E9/caf%E9.txt" in output
    assert "was 700" in output
    assert desk.events(FolderSeen)[-1].searched == 2
    assert "700" in (await desk.tool(call("read_file", path="work/caf%E9/caf%E9.txt"))).output


@linux_only
async def test_a_name_that_is_not_utf8_is_attached_and_its_source_opens(desk, work):
    file = work / f"{ODD_NAME}.txt"
    file.write_text("The budget was 700.")
    assert "700" in (await desk.tool(call("read_file", path="caf%E9.txt"), files=[file])).output
    assert "700" in desk.events(FileAttached)[0].text
    shown = desk.events(SourceShown)[0]
    cited = Citation(source=shown.name, origin=shown.origin, document=shown.document)
    viewer = desk.runtime.viewer
    assert await viewer.state(await viewer.open(cited, desk.events())) == "same"
    code = "print(load_text('caf%E9.txt'))"
    assert "was 700" in (await desk.tool(call("run_python", code=code))).output


@linux_only
async def test_every_reader_opens_a_name_that_is_not_utf8(runtime, work):
    samples = [*asset("doctor/documents").glob("a.*"), *asset("doctor").glob("*/a.[jo][pg]g")]
    for sample in samples:
        file = shutil.copy(sample, work / f"{ODD_NAME}{sample.name}")
        document = await runtime._services.library.open(file, effort="quick")
        assert document.name == f"caf%E9{sample.name}"


@linux_only
@pytest.mark.parametrize("turn", [*SEARCHES, call("ls", path="work")])
async def test_a_link_that_leads_nowhere_is_named_and_the_rest_is_read(desk, work, turn):
    for name, target in {"self": "self", "gone": "nothing", "long": "x" * 300}.items():
        (work / name).symlink_to(target)
    output = (await desk.tool(turn, files=[work])).output
    assert "work/plan.txt" in output
    assert "work/self: Too many levels" in output
    assert "work/gone: No such file" in output
    assert "work/long: File name too long" in output


@linux_only
async def test_a_looping_link_does_not_hide_where_a_path_leads(desk, home, work):
    (home / ".netrc").write_text("hidden")
    (work / "self").symlink_to("self")
    (work / "out").symlink_to(home / ".netrc")
    result = await desk.tool(call("read_file", path="work/self/../out"), files=[work])
    assert "is closed" in result.output


def drop_a_table(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("DROP TABLE IF EXISTS blocks; DROP TABLE IF EXISTS words_data")


def overwrite_the_second_half(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\xff"))


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, 5000),
    "no database": lambda path: path.write_bytes(b"nonsense" * 999),
    "overwritten": overwrite_the_second_half,
    "not text": lambda path: path.write_bytes(path.read_bytes().replace(b"900", b"\xff00")),
    "table lost": drop_a_table,
}


@pytest.mark.parametrize("turn", [*SEARCHES, call("read_file", path="work/plan.txt")])
async def test_a_damaged_reading_or_index_is_made_again(desk, work, turn):
    library = desk.runtime._services.library
    await desk.tool(turn, files=[work])
    for name, damage in DAMAGE.items():
        for path in (*library.folder.glob("*.sqlite"), *library.search_index.parent.glob("*")):
            damage(path)
        desk.new_chat()
        assert "budget is 900" in (await desk.tool(turn, files=[work])).output, name


def test_the_read_command_makes_a_damaged_reading_again(profile, work):
    first = deskhand("read", work / "plan.txt")
    overwrite_the_second_half(next(profile.data.glob("documents/*.sqlite")))
    again = deskhand("read", work / "plan.txt")
    assert (again.returncode, again.stdout, again.stderr) == (0, first.stdout, "")


@linux_only
@pytest.mark.parametrize("part", ["data", "cache"])
def test_a_full_disk_is_not_blamed_on_the_file(profile, work, part):
    (work / "big.txt").write_text("A line of words.\n" * 50_000)
    mount = 'mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"'
    on_a_small_disk = ["unshare", "-Urm", "sh", "-c", mount, getattr(profile, part)]
    if not shutil.which("unshare") or subprocess.run([*on_a_small_disk, "true"]).returncode:
        pytest.skip("no user namespace to mount a small disk in")
    command = [*on_a_small_disk, *COMMAND, "read", work / "big.txt"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    assert "the disk that holds Deskhand's own data is full" in said
    assert "damaged" not in said


@linux_only
async def test_a_search_on_a_full_disk_says_so_and_marks_no_file_as_unreadable(desk, work):
    index = desk.runtime._services.library.search_index
    await desk.tool(SEARCHES[0], files=[work])
    (work / "new.txt").write_text("The budget was 700.\n" * 9000)
    walkers = desk.runtime._services.walkers
    resource = pytest.importorskip("resource")
    helpers = [worker.start().pid for worker in walkers._workers]
    for pid in helpers:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (index.stat().st_size, -1))
    assert "Deskhand's own data" in (await desk.tool(SEARCHES[0])).output
    for pid in helpers:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (-1, -1))
    assert "was 700" in (await desk.tool(SEARCHES[0])).output
