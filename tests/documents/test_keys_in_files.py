"""A known key inside a file reaches nothing that is kept of that file."""

import zipfile

import openpyxl
import pytest

from agent_core.documents.blocks import Block
from agent_core.events import Citation
from tests.support.desk import deskhand
from tests.support.samples import pdf_of, picture_of
from tests.support.trees import files_holding, plant
from tests.support.turns import call

KEY = "skz0123456789abcdef"


@pytest.fixture
def kept(profile):
    """The files of the profile that hold the key, and the copies of originals."""
    folder = profile.data.parent
    return lambda key=KEY: files_holding(key, folder) + list(folder.rglob("*.original"))


@pytest.fixture
def docs(home):
    docs = plant(
        home / "docs",
        {
            "notes.txt": f"token {KEY}",
            "wide.txt": f"token {KEY}".encode("utf-16"),
            "cut.txt": "x" * 990 + KEY + "\ntoken",
            "table.csv": f"token,{KEY}\n{KEY},2\n",
            "page.html": f"<p>token</p><!-- {KEY} -->",
        },
    )
    pdf_of(docs / "memo.pdf", f"token {KEY}")
    book = openpyxl.Workbook()
    book.active.append(["token", KEY])
    book.save(docs / "book.xlsx")
    with zipfile.ZipFile(docs / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.txt", f"token {KEY}")
    return docs


async def test_not_its_reading_nor_a_copy_nor_the_search_index(desk, runtime, docs, kept):
    runtime.keys.hold("openai", KEY)
    found = await desk.tool(call("search_files", query="token"), files=[docs])
    assert "token [secret]" in found.output
    for path in (*docs.iterdir(), docs / "all.zip" / "inner.txt"):
        await runtime._services.library.open(path)
    assert kept() == kept(KEY[:10]) == []
    assert "No match" in (await desk.tool(call("grep", pattern=KEY[:8], path="docs"))).output


async def test_a_key_that_is_learned_later_goes_when_the_file_is_read_again(runtime, docs, kept):
    before = await runtime._services.library.open(docs / "memo.pdf")
    assert len(kept()) > 1
    runtime.keys.hold("openai", KEY)
    after = await runtime._services.library.open(docs / "memo.pdf")
    assert (after.id, kept()) == (before.id, [])

    cited = Citation(
        source="memo.pdf",
        place="page=1",
        quote="token",
        verified=True,
        document=after.id,
        origin=after.origin,
    )
    opened = await runtime.viewer.open(cited, [])
    assert await runtime.viewer.original(opened) == docs / "memo.pdf"


async def test_nor_what_was_recognised_or_seen_in_a_scan(runtime, home, kept):
    runtime.keys.hold("openai", key := "4310772596")
    library = runtime._services.library
    scan = await library.open(pdf_of(home / "scan.pdf", picture_of(f"Token {key}")))
    assert "[secret]" in next(scan.blocks())[1].text
    library.derive(scan, Block("page=1", f"It says {key}.", "vision"), "seen")
    assert kept(key) == []


def test_the_read_command_keeps_none_either(docs, kept):
    done = deskhand("read", docs / "notes.txt", env={"OPENAI_API_KEY": KEY})
    assert "token [secret]" in done.stdout
    assert kept() == []
