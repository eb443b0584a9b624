"""Writing the files that tasks are about.

None holds the time of writing, so results still fit a suite that is drawn again from its seed.
"""

import csv
import io
import re
import shutil
import subprocess
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from email.message import EmailMessage
from pathlib import Path
from typing import Any, NamedTuple

import docx
import openpyxl
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from openpyxl.styles import PatternFill
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from pypdf import PdfWriter
from pypdf.generic import (
    ContentStream,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

Rows = Iterable[Sequence[object]]


class NoVoiceError(Exception):
    """There is nothing on this computer to speak a recording with."""


class Revised(NamedTuple):
    """A sentence in which `old` is struck for `new`, as a tracked change."""

    before: str
    old: str
    new: str
    after: str


def text(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def table(path: Path, rows: Rows, separator: str = ",", encoding: str = "utf-8") -> Path:
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def in_german(cents: int) -> str:
    return f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,"))


def book(sheets: Mapping[str, Rows]) -> Any:
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    return made


def workbook(path: Path, sheets: Mapping[str, Rows]) -> Path:
    return saved(path, book(sheets))


def saved(path: Path, document: Any) -> Path:
    """A workbook or a Word document."""
    document.save(made := io.BytesIO())
    with zipfile.ZipFile(made) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    about = "docProps/core.xml"
    parts[about] = re.sub(rb"[\d-]{10}T[\d:]{8}", b"2025-07-01T09:00:00", parts[about])
    return _zipped(path, parts)


def _zipped(path: Path, members: Mapping[str, bytes]) -> Path:
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in members.items():
            packed.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return path


def fill(cell: Any, colour: str) -> None:
    cell.fill = PatternFill("solid", fgColor=colour)


def word(path: Path, title: str, *parts: str | Revised | list[Sequence[object]]) -> Path:
    """A part is a paragraph, a revised one, or a table."""
    document = docx.Document()
    document.add_heading(title)
    for part in parts:
        if isinstance(part, str):
            document.add_paragraph(part)
        elif isinstance(part, Revised):
            paragraph = document.add_paragraph(part.before)
            paragraph._p.extend([_tracked("del", part.old), _tracked("ins", part.new)])
            paragraph.add_run(part.after)
        else:
            grid = document.add_table(0, len(part[0]))
            for row in part:
                for cell, value in zip(grid.add_row().cells, row, strict=True):
                    cell.text = str(value)
    return saved(path, document)


def _tracked(kind: str, words: str) -> Any:
    about = {qn("w:id"): str(int(kind == "ins")), qn("w:author"): "Legal"}
    change, run = OxmlElement(f"w:{kind}", about), OxmlElement("w:r")
    content = OxmlElement("w:t" if kind == "ins" else "w:delText")
    content.text = words
    run.append(content)
    change.append(run)
    return change


def pdf(path: Path, pages: Iterable[Sequence[str]]) -> Path:
    writer = PdfWriter()
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(one) for key, one in names.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    for lines in pages:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content = ContentStream(None, writer)
        content.operations = [
            ([], b"BT"),
            ([NameObject("/F"), NumberObject(11)], b"Tf"),
            ([NumberObject(18)], b"TL"),
            ([NumberObject(64), NumberObject(790)], b"Td"),
            *(([TextStringObject(line)], b"'") for line in lines),
            ([], b"ET"),
        ]
        page.replace_contents(content)
    writer.write(path)
    return path


def scan(path: Path, lines: Sequence[str], tilt: float) -> Path:
    """A picture of the lines, a little crooked and soft, in the format of the path's suffix."""
    image = Image.new("L", (1100, 160 + 64 * len(lines)), 244)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(34)
    for number, line in enumerate(lines):
        pen.text((80, 80 + 64 * number), line, 30, font)
    image = image.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=244)
    image = image.filter(ImageFilter.GaussianBlur(0.6)).convert("RGB")
    image.save(path, resolution=150, creationDate=None, modDate=None)
    return path


def recording(path: Path, words: str) -> Path:
    if not (voice := shutil.which("espeak-ng")):
        raise NoVoiceError
    command = [voice, "-v", "en-us", "-s", "140", "-w", str(path), "--stdin"]
    subprocess.run(command, input=words.encode(), check=True, capture_output=True)
    return path


def archive(path: Path, members: Iterable[Path]) -> Path:
    """The members are moved into it."""
    contents = {}
    for member in members:
        contents[member.name] = member.read_bytes()
        member.unlink()
    return _zipped(path, contents)


def mail(path: Path, subject: str, body: str, attachment: Path | None = None) -> Path:
    """An attachment is moved into it."""
    message = EmailMessage()
    message["From"], message["To"] = "office@example.com", "you@example.com"
    message["Subject"], message["Date"] = subject, "Tue, 04 Mar 2025 09:30:00 +0000"
    message.set_content(body)
    if attachment:
        message.add_attachment(
            attachment.read_bytes(), "application", "octet-stream", filename=attachment.name
        )
        message.set_boundary("part")
        attachment.unlink()
    path.write_bytes(bytes(message))
    return path
