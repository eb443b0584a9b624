"""A sheet's cells, whichever format they came from. Rows and columns count from 0."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple

from agent_core.documents import limits

Value = str | int | float | bool | date | datetime | time | timedelta
Marks = defaultdict[int, dict[int, str]]
"""Something that only some cells have, by column and then by row."""

NOT_CALCULATED = "#NOT_CALCULATED"
"""The value of a formula that was saved without its result."""


class Span(NamedTuple):
    """A block of cells, both ends included."""

    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{address(self.top, self.left)}:{address(self.bottom, self.right)}"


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
    comments: Marks = field(default_factory=_marks)
    links: Marks = field(default_factory=_marks)
    drawings: list[str] = field(default_factory=list)
    """The text of its charts and text boxes."""
    pictures: list[str] = field(default_factory=list)
    """Their names as members of the file."""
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
