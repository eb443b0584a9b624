"""Tables in running text: Word, HTML, slides, Markdown and the like."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from agent_core.documents.blocks import Block
from agent_core.documents.tables.raw import RawRow, RawTable
from agent_core.documents.tables.sheet import Span

_LONGEST_CAPTION = 200
_DELIMITER_ROW = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?\s*")
_EMPHASIS = re.compile(r"(\*\*|__|\*|`)(\S(?:.*\S)?)\1")
_MERGED = re.compile(r"\[merged with above: (.*)\]", re.S)


class RowText(str):
    """A block's text that shows a table's row, and still has its cells."""

    __slots__ = ("cells", "spans", "table")
    cells: Sequence[str]
    spans: Sequence[tuple[int, int]]
    """The first and last column of each cell that spans several."""
    table: object
    """Anything that tells its table from one right before it."""

    @classmethod
    def of(
        cls,
        text: str,
        cells: Sequence[str],
        table: object = None,
        spans: Sequence[tuple[int, int]] = (),
    ) -> "RowText":
        row = cls(text)
        row.cells, row.table, row.spans = cells, table, spans
        return row


def gathering_tables(blocks: Iterable[Block], add: Callable[[RawTable], None]) -> Iterator[Block]:
    """Passes the blocks on, and hands over each run of rows with the text before it."""
    table, owner, before = RawTable(), None, ["", ""]
    for block in blocks:
        text = block.text
        if isinstance(text, RowText):
            if table.rows and text.table is not owner:
                add(table)
                table = RawTable()
            if not table.rows:
                owner = text.table
                short = takewhile(lambda line: len(line) <= _LONGEST_CAPTION, reversed(before))
                table.caption = " · ".join(filter(None, (t.strip("#* ") for t in [*short][::-1])))
                table.context, before = before[-1][-_LONGEST_CAPTION:], ["", ""]
            _append(table, block.place, text)
            block = block._replace(text=str(text))
        elif not table.rows:
            before = [before[1], text]
        elif block.place != table.rows[-1].place or text[:1] != "[":  # not a row's own footnote
            add(table)
            table, before = RawTable(), ["", text]
        yield block
    if table.rows:
        add(table)


def _append(table: RawTable, place: str, row: RowText) -> None:
    position, cells = len(table.rows), list(row.cells)
    if not cells:
        return
    table.merges += [Span(position, left, position, right) for left, right in row.spans]
    for column, cell in enumerate(cells):
        if merged := _MERGED.fullmatch(cell):
            cells[column] = "" if re.fullmatch(r"[\d\W]+", merged[1]) else merged[1]
    table.rows.append(RawRow(place, cells))


def with_markdown_rows(lines: Iterable[str]) -> Iterator[str]:
    """The same lines, with those of a Markdown table as `RowText`."""
    held: str | None = None
    table: object = None
    for line in lines:
        if table and "|" not in line:
            table = None
        if table:
            yield RowText.of(line, _markdown_cells(line), table)
        elif held and "|" in held and _DELIMITER_ROW.fullmatch(line):
            table = object()
            yield RowText.of(held, _markdown_cells(held), table)
            yield RowText.of(line, (), table)
            held = None
        else:
            if held is not None:
                yield held
            held = line
    if held is not None:
        yield held


def _markdown_cells(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells = (cell.strip() for cell in re.split(r"(?<!\\)\|", inner))
    bare = (found[2] if (found := _EMPHASIS.fullmatch(cell)) else cell for cell in cells)
    return [re.sub(r"\\([|$*_])", r"\1", re.sub(r"<br ?/?>", " ", cell)) for cell in bare]
