"""Reading a range, and having grep say less."""

import re

import openpyxl
import pytest

from tests.support.samples import pdf_of
from tests.support.turns import call, say


@pytest.fixture
def report(home):
    return {"files": [pdf_of(home / "r.pdf", *(f"Text of leaf {n}." for n in range(1, 9)))]}


@pytest.fixture
def contracts(home):
    (folder := home / "contracts").mkdir()
    for number in range(6):
        clauses = (
            f"Clause {number}.{n} {'pad ' * 100}is governed by law 1,234,567 {'pad ' * 100}"
            for n in range(number * 4)
        )
        (folder / f"{number}.txt").write_text("\n".join(["Terms", *clauses]))
    return {"read": [folder]}


@pytest.mark.parametrize(
    ("place", "pages"), [("page=3", "3"), ("page=3-5", "345"), ("page=7–99", "78")]
)
async def test_a_page_or_a_range_of_them_is_read_and_no_more(desk, report, place, pages):
    read = (await desk.tool(call("read_file", path="r.pdf", place=place), **report)).output
    assert "".join(re.findall(r"leaf (\d)", read)) == pages
    assert ("passages), at page=" in read) is (pages != "78")


async def test_lines_and_rows_have_ranges_and_alone_are_a_start(desk, home):
    (home / "a.txt").write_text("".join(f"item {n}\n" for n in range(1, 9)))
    book = openpyxl.Workbook()
    for number in range(1, 9):
        book.active.append([f"item {number}", number])
    book.save(home / "a.xlsx")
    for path, place, items in [
        ("a.txt", "line=2-4", "234"),
        ("a.txt", "line=6", "678"),
        ("a.xlsx", "cell=Sheet!A3:B5", "345"),
    ]:
        read = await desk.tool(call("read_file", path=path, place=place), read=[home])
        assert "".join(re.findall(r"\] item (\d)", read.output)) == items


async def test_grep_counts_and_lists_names(desk, contracts):
    asked = {"pattern": "governed", "path": "~/contracts"}
    count = await desk.tool(call("grep", output="count", **asked), **contracts)
    assert count.output == "60 matching passages, in 5 of 6 files."
    names = await desk.tool(call("grep", output="files", offset=3, **asked), **contracts)
    assert re.findall(r"(\d)\.txt: (\d+)", names.output) == [("4", "16"), ("5", "20")]


async def test_grep_goes_on_from_an_offset_and_misses_nothing(desk, contracts):
    seen, offset = [], 0
    while offset is not None:
        found = await desk.tool(
            call("grep", pattern="governed", path="~/contracts", offset=offset), **contracts
        )
        seen += re.findall(r"Clause (\S+)", found.output)
        offset = next(iter(re.findall(r"offset=(\d+)", found.output)), None)
    assert seen == [f"{file}.{n}" for file in range(6) for n in range(file * 4)]
    assert len(desk.provider.seen()) > 2


async def test_a_glimpse_cuts_no_number_and_is_not_a_full_reading(desk, provider, home):
    (home / "a.txt").write_text(f"{'pad ' * 50}the fee is 1,234,567 euros {'pad ' * 50}")
    provider.script(call("grep", pattern="fee", path="~/a.txt", around=6), say("Found."))
    result = await desk.ask(read=[home], review=False)
    assert "… pad the fee is 1,234,567 …" in provider.seen()[-1].last
    assert "in full" not in result.coverage[0]
