"""A stored document as the Markdown that the pipeline checks."""

import re
from collections.abc import Iterator
from itertools import groupby

from agent_core.checks.statements import cells_of, is_row
from agent_core.documents.document import Document
from agent_core.documents.readers.prose import DELETED, INSERTED, STRUCK

# What the readers put in brackets. Some of it is the author's text, and the rest claims nothing.
_BRACKETS = r"\[(?:{})(?: by [^:\]]*)?(?: on “[^”]*”)?: ((?:[^\[\]]|\[[^\[\]]*\])*)\]"
_WRITTEN = re.compile(_BRACKETS.format(f"text box|speaker notes|{INSERTED}"))
_APPARATUS = re.compile(
    _BRACKETS.format(
        f"picture|object|described as|link|header|footer|watermark|comment|{DELETED}|{STRUCK}"
    )
)
_NOTE = re.compile(r"\[(foot|end)note ?(\w*)(?:: (.*))?\]", re.DOTALL)
_NOTE_MARK = re.compile(r"\[(foot|end)note (\w+)\]")
_WITH_A_QUOTE = re.compile(r"[^“]*\.\w{2,4}\b[^“]*“.*”\W*", re.DOTALL)
_WITH_A_PAGE = re.compile(r"\b(?:pages?|pp?\.) ?\d", re.IGNORECASE)


def as_markdown(document: Document) -> str:
    """A text file keeps its lines. In other kinds, each block is a paragraph."""
    blocks = [block for _, block in document.whole_blocks() if block.via != "note"]
    if all(block.place.startswith("line=") for block in blocks):
        return "\n".join(_lines((int(b.place[5:].partition("-")[0]), b.text) for b in blocks))
    texts = [_as_written(block.text) for block in blocks]
    # A note follows its row, and would cut the table in two.
    body = [text for text in texts if text.strip() and not _NOTE.fullmatch(text)]
    lines = [line for text in body for line in [*text.splitlines(), *[""] * (not is_row(text))]]
    parts = [_table(list(run)) if rows else "\n".join(run) for rows, run in groupby(lines, is_row)]
    parts += [_note(found) for text in texts if (found := _NOTE.fullmatch(text))]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def _as_written(text: str) -> str:
    """As it reads with its tracked changes accepted, and with Markdown's marks for its notes."""
    return _NOTE_MARK.sub(r"[^\1\2]", _WRITTEN.sub(r"\1", _APPARATUS.sub("", text)))


def _note(found: re.Match[str]) -> str:
    """One that quotes a file is a citation, and one that only points to a page claims nothing."""
    kind, number, text = found.groups("")
    if number and _WITH_A_QUOTE.fullmatch(text):
        return f"[^{kind}{number}]: {' '.join(text.split())}"
    return "" if _WITH_A_PAGE.search(text) else text


def _lines(numbered: Iterator[tuple[int, str]]) -> Iterator[str]:
    """Readers leave out blank lines, which in Markdown end a paragraph."""
    following = 1
    for number, text in numbered:
        yield from [""] * (number > following)
        yield text
        following = number + text.count("\n") + 1


def _table(rows: list[str]) -> str:
    cells = [[cell.strip() for cell in cells_of(row.rstrip().removesuffix("|"))] for row in rows]
    cells = [row for row in cells if not set("".join(row)) <= set("-:")] or cells
    width = max(map(len, cells))
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in cells)
