"""A workbook's rows as text: each cell with its address, its format and its marks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from agent_core.documents.blocks import Block
from agent_core.documents.tables.formats import displayer
from agent_core.documents.tables.sheet import (
    NOT_CALCULATED,
    STRUCK,
    Sheet,
    Value,
    address,
    letters,
    plain,
)
from agent_core.documents.tables.styles import colour_name
from agent_core.workers.child import report

_REPORTED_ROWS = 20_000
# Beyond this many, a merge's label is stated once and not in each row.
_LONGEST_REPEATED_MERGE = 5000


def displayed_texts(sheet: Sheet, column: int, stored: list[str]) -> list[str]:
    displayed = stored.copy()
    rows, height = sheet.rows, len(stored)
    for row, code in sheet.formats.get(column, {}).items():
        if row < height and stored[row]:
            displayed[row] = displayer(code)(rows[row][column])
    for row, text in sheet.shown.get(column, {}).items():
        displayed[row] = text
    return displayed


def _annotated(
    sheet: Sheet, stored: list[list[str]], displayed: list[list[str]]
) -> list[list[str]]:
    """Each column's cells, with all that the file says of them in brackets."""
    columns = [
        texts
        if texts == shown
        else [a if a == b else f"{a} [shown as {b}]" for a, b in zip(texts, shown, strict=True)]
        for texts, shown in zip(stored, displayed, strict=True)
    ]
    for column, remarks in _remarks(sheet, stored).items():
        columns += [[] for _ in range(column + 1 - len(columns))]
        cells = columns[column]
        cells += [""] * (max(remarks, default=-1) + 1 - len(cells))
        for row, remark in remarks.items():
            value = "[no cached value]" if cells[row] == NOT_CALCULATED else cells[row]
            cells[row] = f"{value}{remark}".lstrip(" ")
    return columns


def _remarks(sheet: Sheet, stored: list[list[str]]) -> dict[int, dict[int, str]]:
    remarks: defaultdict[int, defaultdict[int, str]] = defaultdict(lambda: defaultdict(str))
    names = {
        fill: colour_text(fill) for fill in {f for c in sheet.fills.values() for f in c.values()}
    }
    for marks, wording in (
        (sheet.formulas, " [formula {}]".format),
        (sheet.fills, lambda fill: f" [fill {names[fill]}]"),
        (sheet.fonts, _font),
        (sheet.comments, " [comment: {}]".format),
        (sheet.links, " [link: {}]".format),
    ):
        for column, by_row in marks.items():
            for row, mark in by_row.items():
                remarks[column][row] += wording(mark)
    for span in sheet.merges:
        if (value := sheet.get(span.top, span.left)) != "":
            remarks[span.left][span.top] += f" [merged {span}]"
            for row in range(span.top + 1, min(span.bottom + 1, len(sheet.rows)))[
                :_LONGEST_REPEATED_MERGE
            ]:
                remarks[span.left][row] += _continued(value, address(span.top, span.left))
    for column in sheet.hidden_columns.intersection(range(len(stored))):
        for row in (row for row, text in enumerate(stored[column]) if text):
            remarks[column][row] += " [hidden column]"
    return dict(remarks)


def _continued(value: Value, first: str) -> str:
    if isinstance(value, int | float):
        return f" [merged with {first}, counted there]"
    return f" {plain(value)} [merged with {first}]"


def colour_text(code: str) -> str:
    return f"{colour_name(code)} {code}"


def _font(font: str) -> str:
    colour = font.removeprefix(STRUCK).strip()
    return f" [{STRUCK}]" * font.startswith(STRUCK) + (colour and f" [font {colour_text(colour)}]")


def row_blocks(
    sheet: Sheet, stored: list[list[str]], displayed: list[list[str]]
) -> Iterator[Block]:
    """The place names a row's first cell, and each further cell has its address before it."""
    columns = _annotated(sheet, stored, displayed)
    names = [letters(column) for column in range(len(columns))]
    full_row = "{1}" + "".join(f" | {name}{{0}}: {{{n}}}" for n, name in enumerate(names[1:], 2))
    prefix, hidden = f"cell={sheet.name}!", sheet.hidden_rows
    for row, cells in enumerate(zip_longest(*columns, fillvalue="")):
        number = str(row + 1)
        if all(cells):
            first, text = "A", full_row.format(number, *cells)
        elif any(cells):
            (first, text), *rest = [pair for pair in zip(names, cells, strict=True) if pair[1]]
            text += "".join([f" | {name}{number}: {cell}" for name, cell in rest])
        else:
            continue
        if not row % _REPORTED_ROWS:
            report(
                label=f"Reading the sheet {sheet.name}", fraction=row / max(len(sheet.rows), row, 1)
            )
        yield Block(f"{prefix}{first}{number}", f"{text} [hidden row]" if row in hidden else text)
