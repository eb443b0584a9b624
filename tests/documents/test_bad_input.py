import asyncio
import gzip
import io
import os
import random
import struct
import zipfile
import zlib
from contextlib import closing

import docx
import openpyxl
import psutil
import pytest

from agent_core.documents import library as library_module
from agent_core.documents.library import Library
from agent_core.errors import DeskhandError
from tests.support.samples import pdf_of, picture_of


@pytest.fixture
def sound(home):
    """One good file of each of several kinds."""
    book, word = openpyxl.Workbook(), docx.Document()
    book.active.append(["a", 1])
    book.save(home / "a.xlsx")
    word.add_paragraph("Words")
    word.save(home / "a.docx")
    picture_of("").save(home / "a.png")
    pdf_of(home / "a.pdf", "Words")
    return sorted(home.glob("a.*"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "it is empty"),
        ("a.txt", b" \n\n", "it is empty"),
        ("a.csv", b",,\n,,\n", "no rows"),
        ("a.csv", b"region,amount\n", "a header (region, amount) and no rows"),
        ("a.bin", bytes(range(256)), "not a kind of file that Deskhand reads"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c\0\4", "7z or RAR"),
        ("a.mp3", b"ID3\3" + bytes(64), "damaged"),
        ("a.ipynb", b'{"cells": [', "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged"),
    ],
)
def test_the_message_names_the_file_and_the_cause(read, home, name, content, cause):
    (home / name).write_bytes(content)
    assert cause in read.refusal(home / name)


def test_a_file_that_was_cut_short_is_called_damaged(read, sound):
    for path in sound:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert "damaged" in read.refusal(path)


def test_damage_anywhere_ends_in_a_reading_or_a_plain_message(read, sound):
    chance = random.Random(4)
    for path in sound:
        whole = path.read_bytes()
        for _ in range(15):
            at = chance.randrange(len(whole))
            path.write_bytes(whole[:at] + chance.randbytes(8) + whole[at + 8 :])
            try:
                outcome = read.open(path, effort="quick").facts.summary
            except DeskhandError as error:
                outcome = str(error)
            assert outcome
            assert "Unexpected" not in outcome


def test_the_kind_comes_from_the_content(read, sound):
    kinds = [
        read.open(path.rename(path.with_name(f"{path.suffix[1:]}.txt"))).facts.kind
        for path in sound
    ]
    assert kinds == ["document", "pdf", "image", "workbook"]


def test_what_unpacks_to_far_too_much_is_refused(read, home):
    zeros = bytes(120 * 2**20)
    with zipfile.ZipFile(home / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", zeros)
    (home / "a.gz").write_bytes(gzip.compress(zeros[: 2**20]) * 120)
    assert "unpacks to more than 100 MB" in read.refusal(home / "a.docx")
    assert "unpacks to more than 100 MB" in read.refusal(home / "a.gz/a")


def test_too_many_pixels_or_bytes_are_refused_from_the_header(read, home):
    image = io.BytesIO()
    picture_of("").save(image, "PNG")
    png = image.getvalue()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    (home / "a.png").write_bytes(
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    )
    assert "3,600,000,000 pixels" in read.refusal(home / "a.png")
    (home / "a.log").write_text("line\n" * 5000)
    os.truncate(home / "a.log", 400 * 2**20)
    assert "400 MB, and the limit is 300 MB" in read.refusal(home / "a.log")


def test_a_document_that_declares_entities_is_refused(read, home):
    with zipfile.ZipFile(home / "a.docx", "w") as archive:
        archive.writestr(
            "word/document.xml", '<!DOCTYPE d [<!ENTITY e "x">]><d><p><t>&e;</t></p></d>'
        )
    assert "declares entities" in read.refusal(home / "a.docx")


@pytest.fixture(scope="module")
def long_pdf(tmp_path_factory):
    return pdf_of(tmp_path_factory.mktemp("long") / "long.pdf", *["Words"] * 1500)


@pytest.mark.parametrize(("mishap", "cause"), [("kill", "crashed"), ("suspend", "stalled")])
async def test_a_reader_that_dies_or_stalls_costs_only_its_own_file(
    profile, home, long_pdf, monkeypatch, mishap, cause
):
    (home / "next.txt").write_text("Still here")
    before = psutil.Process().children()

    def strike(**_):
        monkeypatch.setattr(library_module, "STALL_SECONDS", 300)
        for helper in set(psutil.Process().children()) - set(before):
            before.append(helper)
            getattr(helper, mishap)()

    monkeypatch.setattr(library_module, "STALL_SECONDS", 1)
    with closing(Library(profile)) as library:
        with pytest.raises(DeskhandError, match=f"long.pdf can't be read: its reader {cause}"):
            await library.open(long_pdf, on_progress=strike)
        assert (await library.open(home / "next.txt")).facts.summary == "1 line"


async def test_stop_ends_a_reading_and_keeps_nothing_of_it(profile, long_pdf):
    with closing(Library(profile)) as library:
        reading = asyncio.create_task(
            library.open(
                long_pdf, on_progress=lambda label, **_: "page" in label and reading.cancel()
            )
        )
        with pytest.raises(asyncio.CancelledError):
            await reading
        assert not list(library.folder.glob("*.sqlite"))


def test_the_cache_goes_by_content_and_deleting_leaves_nothing(read, home):
    for name in ("a.txt", "b.txt"):
        (home / name).write_text("Only in this test")
    first = read.open(home / "a.txt")
    written = first.store.stat().st_mtime_ns
    assert read.open(home / "b.txt").store.stat().st_mtime_ns == written
    (home / "a.txt").write_text("Changed in this test")
    assert read.open(home / "a.txt").id != first.id
    assert first.original.read_text() == "Only in this test"
    read.library.delete([first.id])
    assert not list(read.library.folder.glob(f"{first.id[:24]}*"))
    assert "Only in this test" in read(home / "b.txt")
