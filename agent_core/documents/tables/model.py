"""The one `Table`, whichever kind of file or query it came from. Indexes count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_core.documents.tables.sheet import Box, Span, Value

Kind = Literal["text", "number", "date", "boolean", "mixed", "empty"]
Role = Literal["data", "subtotal", "total", "note", "section", "header"]
"""Only `data` counts in a sum. A `section` row names the rows under it, and has no figures."""


class Cell(NamedTuple):
    place: str
    """As citations spell it: `cell=Sales!B7` in a workbook, and elsewhere the place of its row."""
    text: str
    """As written: `$(1,577)`."""
    value: Value | None
    """With its sign, and not scaled: -1577. `12.5%` is 0.125. None for a blank, `n/a` or a dash."""
    unit: str = ""
    """A currency as written, `%`, or a unit that the header gives."""
    scale: float = 1
    """1e6 under "in millions", and 0.01 for a bare 12.5 under "Margin (%)"."""
    box: Box | None = None

    @property
    def amount(self) -> float | None:
        """The quantity that a number stands for: -1,577,000,000."""
        value = self.value
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return value * self.scale if is_number else None  # type: ignore[operator, return-value]


class Row(NamedTuple):
    position: int
    """Its row in the sheet, or in the grid that the reader handed over. Corrections name this."""
    place: str
    role: Role
    label: str
    """What the row is about: the text before its first figure."""
    section: str
    """The section or group that it stands under. Nested ones are joined by " › "."""
    block: int | None
    """The number of the document's block that shows it. None outside a stored reading."""
    cells: tuple[Cell, ...]
    """One for each of the table's columns."""
    hidden: bool = False
    struck: bool = False
    """One of its cells is struck out."""


@dataclass(frozen=True)
class Column:
    position: int
    """Its column in the sheet or grid."""
    name: str
    """Unique in its table: the tiers joined, or the column's letter where there is no header."""
    tiers: tuple[str, ...] = ()
    """From the top: ("Years ended December 31", "2018")."""
    kind: Kind = "text"
    unit: str = ""
    scale: float = 1
    """`unit` and `scale` are those of most of its cells. Each cell has its own."""
    hidden: bool = False
    decimal: str = "."
    day_first: bool | None = None


class Remark(NamedTuple):
    """Something that was guessed, left out or left ambiguous."""

    notice: str
    """A sentence that says where."""
    guess: str = ""
    """The same in a few words, if a computed result could rest on it."""
    column: str | None = None
    """The only column that it concerns."""


@dataclass(frozen=True)
class Bulk:
    """A table too large to hold cell by cell: a Parquet file has it, and `rows` only a sample."""

    values: list[str]
    """For each column, the SQL that gives it from that file."""
    closed: bool = False
    """The file goes on after the rows of data, with a total or notes."""
    totalled: bool = False
    first_line: int = 0
    """That of the first row, if each row has one line."""


@dataclass(frozen=True)
class Table:
    name: str
    """Its sheet's name, or "Table 2". Unique in its document."""
    columns: tuple[Column, ...]
    rows: Sequence[Row] = field(repr=False)
    """All that is below the header, in order, whatever its role."""
    number: int = 0
    """Among the tables of its document."""
    title: str = ""
    """Its caption, or the lines above its header."""
    sheet: str = ""
    """The one of `Facts.sheets` that it stands on, if any."""
    span: Span = Span(0, 0, 0, 0)  # noqa: RUF009 (a tuple)
    """Its extent in the sheet or grid, with its title and notes."""
    head: tuple[Row, ...] = field(default=(), repr=False)
    """The header's rows, and as notes the rows above them."""
    data_rows: int = 0
    remarks: tuple[Remark, ...] = ()
    hidden: bool = False
    """Its sheet is hidden."""
    bulk: Bulk | None = None

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_cover(self) -> bool:
        """A few lines of text, as before the sheet that has the data."""
        return [column.kind for column in self.columns] in (["text"], ["empty"]) and len(
            self.rows
        ) < 5

    @property
    def guesses(self) -> list[str]:
        """Short phrases: "left out 2 total rows", "dates read day first"."""
        return list(dict.fromkeys(remark.guess for remark in self.remarks if remark.guess))

    @property
    def notices(self) -> list[str]:
        return [remark.notice for remark in self.remarks if remark.notice]


@dataclass(frozen=True)
class Correction:
    """What the user says of one table. Whatever is None or not named is still guessed."""

    header: tuple[int, ...] | None = None
    """The positions of the header's rows. Empty if there is no header."""
    roles: dict[int, Role] = field(default_factory=dict)
    """By the row's position."""
    decimal: str | None = None
    day_first: bool | None = None
    by_user: bool = field(default=False, compare=False, repr=False)
    """It was made in the viewer, and not by code that loads the table."""
