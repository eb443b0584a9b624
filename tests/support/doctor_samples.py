"""Makes the files that `deskhand doctor` reads. It needs LibreOffice and espeak-ng.

python -m tests.support.doctor_samples
"""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

import av
import pptx
from msoffcrypto.format.ooxml import OOXMLFile
from pypdf import PdfWriter

from agent_core.assets import asset
from agent_core.doctor.reading import MEMBER, PASSWORD, SAMPLES, WORDS
from agent_core.evaluation.desk import files
from tests.support.samples import compound_file, saved_by_libreoffice, speech


def documents(folder):
    files.archive(folder / "a.zip", [files.text(folder / MEMBER, [WORDS])])
    files.text(folder / "a.txt", [WORDS])
    files.text(folder / "text-named.pdf", [WORDS])
    rows = [["Item", "Amount"], [WORDS, 7], ["Köln", 8]]
    files.table(folder / "a.csv", rows, ";", "cp1252")
    files.text(folder / "a.html", [f"<html><body><p>{WORDS}</p></body></html>"])
    cells = [{"cell_type": "markdown", "metadata": {}, "source": [WORDS]}]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    files.text(folder / "a.ipynb", [json.dumps(notebook)])
    files.mail(folder / "a.eml", "Rent", WORDS)
    body = {"__substg1.0_1000001F": WORDS.encode("utf-16-le")}
    compound_file(folder / "a.msg", {"__properties_version1.0": bytes(32), **body})
    (folder / "a.txt.gz").write_bytes(gzip.compress(WORDS.encode(), mtime=0))

    locked = PdfWriter(clone_from=files.pdf(folder / "a.pdf", [[WORDS]]))
    locked.encrypt(PASSWORD, algorithm="AES-256")
    locked.write(folder / "locked.pdf")
    book = files.workbook(folder / "a.xlsx", {"Rent": rows})
    with book.open("rb") as plain, (folder / "locked.xlsx").open("wb") as target:
        OOXMLFile(plain).encrypt(PASSWORD, target)

    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = WORDS
    deck.save(folder / "a.pptx")
    conversions = {
        folder / "a.txt": ("docx", "doc", "odt", "rtf", "epub"),
        book: ("xls", "ods"),
        folder / "a.pptx": ("odp",),
    }
    for source, suffixes in conversions.items():
        for suffix in suffixes:
            shutil.move(saved_by_libreoffice([source], suffix)[0], folder)


def pictures(folder):
    for name in ("a.jpg", "scan.pdf"):
        files.scan(folder / name, [WORDS], tilt=1)


def recordings(folder):
    spoken = speech(folder / "a.wav", "Good morning. The weather is very nice today.")
    with av.open(spoken) as source, av.open(folder / "a.ogg", "w") as target:
        stream = target.add_stream("libopus", rate=16_000, layout="mono", bit_rate=24_000)
        for frame in (*source.decode(audio=0), None):
            target.mux(stream.encode(frame))
    spoken.unlink()


if __name__ == "__main__":
    for make in (documents, pictures, recordings):
        target = asset(f"{SAMPLES}/{make.__name__}")
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        with tempfile.TemporaryDirectory() as scratch:
            make(Path(scratch))
            for file in filter(Path.is_file, Path(scratch).iterdir()):
                shutil.copy(file, target)
