"""A sheet's cells, whichever format they came from. Rows and columns count from 0."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

from agent_core.documents import limits

Value = str | int | float | bool | date | datetime | time | timedelta
Marks = defaultdict[int, dict[int, str]]
"""Something that only some cells have, by column and then by row."""

NOT_CALCULATED = "#NOT_CALCULATED"
"""The value of a formula that was saved without its result."""
STRUCK = "struck out"


class Span(NamedTuple):
    """A block of cells, both ends included."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{address(self.top, self.left)}:{address(self.bottom, self.right)}"


class Box(NamedTuple):
    """Where a cell is on its page, in the units that its reader chose."""

    left: float
    top: float
    right: float
    bottom: float


def font_mark(struck: bool, colour: str) -> str:
    """As `Sheet.fonts` has it. Black and the greys near it are the usual ink."""
    coloured = len(colour) == 7 and max(bytes.fromhex(colour[1:])) > 0x44
    return f"{STRUCK * struck} {colour * coloured}".strip()


def _marks() -> Marks:
    return defaultdict(dict)


@dataclass
class Sheet:
    name: str
    rows: list[list[Value]] = field(default_factory=list)
    """From A1 on. A blank is "", and a row may stop short."""
    typed: bool = True
    """False where every cell is text, so that numbers and dates have to be recognised."""
    lines: list[int] | None = None
    """In a CSV file, the line on which each row starts."""
    places: list[str] | None = None
    """In a document that is no workbook, the place of each row. Such a grid is one table."""
    records: bool = False
    """True for a database's table: the first row has the names, and all the others are data."""
    caption: str = ""
    context: str = ""
    separator: str = ""
    encoding: str = ""
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merges: list[Span] = field(default_factory=list)
    formats: Marks = field(default_factory=_marks)
    shown: Marks = field(default_factory=_marks)
    """The displayed text, where the file stores that in place of a format."""
    formulas: Marks = field(default_factory=_marks)
    fills: Marks = field(default_factory=_marks)
    fonts: Marks = field(default_factory=_marks)
    """`STRUCK`, a colour as `#RRGGBB`, or both with a space between."""
    bold_rows: set[int] = field(default_factory=set)
    indents: dict[int, int] = field(default_factory=dict)
    """The depth of each row's label, where it has one."""
    boxes: dict[int, list[Box | None]] = field(default_factory=dict)
    comments: Marks = field(default_factory=_marks)
    links: Marks = field(default_factory=_marks)
    drawings: list[str] = field(default_factory=list)
    """The text of its charts and text boxes."""
    pictures: list[str] = field(default_factory=list)
    """Their names as members of the file."""
    strays: dict[tuple[int, int], Value] = field(default_factory=dict)
    """By row and column, a few cells so far below the others that they are not in `rows`."""
    notices: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    def put(self, row: int, column: int, value: Value) -> None:
        if row >= len(self.rows) or column >= len(self.rows[row]):
            limits.require_within((row + 1) * (column + 1), limits.CELLS, "cells")
            self.rows.extend([] for _ in range(row + 1 - len(self.rows)))
            self.rows[row] = self.rows[row] + [""] * (column + 1 - len(self.rows[row]))
        self.rows[row][column] = value

    def get(self, row: int, column: int) -> Value:
        cells = self.rows[row] if row < len(self.rows) else []
        return cells[column] if column < len(cells) else ""

    def box(self, row: int, column: int) -> Box | None:
        boxes = self.boxes.get(row, ())
        return boxes[column] if column < len(boxes) else None

    def struck_rows(self) -> set[int]:
        return {row for fonts in self.fonts.values() for row in fonts if STRUCK in fonts[row]}

    def number_of(self, row: int) -> int:
        """The row's number, or line, as people count."""
        return self.lines[row] if self.lines else row + 1


@cache
def letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)


@cache
def column_of(name: str) -> int:
    return (column_of(name[:-1]) + 1) * 26 + column_of(name[-1]) if name[1:] else ord(name) - 65


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row + 1}"


def span_of(reference: str) -> Span:
    """`B2:C4`, or one cell."""
    corners = re.findall(r"([A-Z]{1,3})\$?(\d+)", reference.upper())
    (left, top), (right, bottom) = corners[0], corners[-1]
    return Span(int(top) - 1, column_of(left), int(bottom) - 1, column_of(right))


def texts_of(cells: Sequence[Any]) -> list[str]:
    """`plain` for a whole column, with no call for the commonest kinds of cell."""
    return [
        cell
        if (kind := type(cell)) is str
        else f"{cell:.15g}"
        if kind is float
        else cell.isoformat()
        if kind is date
        else plain(cell)
        for cell in cells
    ]


def plain(value: Value) -> str:
    """A stored value as text: numbers to a spreadsheet's 15 digits, dates in ISO form."""
    match value:
        case str():
            return value
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return f"{value:.15g}"
        case datetime():
            return str(value).removesuffix(" 00:00:00")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
