"""Plain text and CSV, a block for each line."""

import codecs
import csv
import io
from collections.abc import Iterator
from pathlib import Path

from agent_core.documents.blocks import Block, Facts, counted
from agent_core.errors import DeskhandError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_COMMON_CODE_PAGES = ["cp1252", "cp1251", "cp1250", "cp932", "gb18030", "cp949", "big5"]


def read_text(path: Path, facts: Facts) -> Iterator[Block]:
    lines = io.StringIO(_decode(path.read_bytes(), facts), newline=None)
    number = 0
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield Block(f"line={number}", line.rstrip("\n"))
    facts.kind, facts.summary = "text", counted(number, "line")


def read_csv(path: Path, facts: Facts) -> Iterator[Block]:
    text = _decode(path.read_bytes(), facts)
    separator = max(",;\t|", key=text[:8192].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    rows, line = 0, 1
    for row in reader:
        if any(row):
            if not rows:
                facts.outline.append(f"Columns: {', '.join(row)}")
            rows += 1
            yield Block(f"line={line}", " | ".join(row))
        line = reader.line_num + 1
    facts.kind, facts.summary = "table", counted(max(rows - 1, 0), "row")


def _decode(content: bytes, facts: Facts) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return content.decode(encoding)
    if b"\0" in content:
        raise DeskhandError("it is not a kind of file that Deskhand reads")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        guess = from_bytes(content, cp_isolation=_COMMON_CODE_PAGES).best()
        encoding = guess.encoding if guess else "latin-1"
        facts.notices.append(f"The text is not UTF-8; it was read as {encoding}, which is a guess.")
        return content.decode(encoding)
