"""A stored document as the Markdown that the pipeline checks."""

from collections.abc import Iterator
from itertools import groupby

from agent_core.checks.statements import cells_of, is_row
from agent_core.documents.document import Document


def as_markdown(document: Document) -> str:
    """A text file keeps its lines. In other kinds, each block is a paragraph."""
    blocks = [block for _, block in document.whole_blocks() if block.via != "note"]
    if all(block.place.startswith("line=") for block in blocks):
        return "\n".join(_lines((int(b.place[5:].partition("-")[0]), b.text) for b in blocks))
    lines = [
        line
        for block in blocks
        for line in [*block.text.splitlines(), *[""] * (not is_row(block.text))]
    ]
    parts = (_table(list(run)) if rows else "\n".join(run) for rows, run in groupby(lines, is_row))
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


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
