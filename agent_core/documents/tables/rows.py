"""A table's rows, held by column, which is compact to store and quick to compute on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from typing import Any, NamedTuple, overload

from agent_core.documents.tables.model import Cell, Column, Kind, Role, Row, Table
from agent_core.documents.tables.sheet import Box, Value, address


@dataclass
class RowData:
    """Lists with an item for each row, then lists of those for each column."""

    positions: list[int]
    places: list[str]
    roles: list[Role]
    labels: list[str]
    sections: list[str]
    hidden: list[bool]
    struck: list[bool]
    blocks: list[int | None]
    texts: list[list[str]]
    values: list[list[Value | None]]
    measures: list[list[tuple[str, float]]]
    """Each cell's unit and scale. Empty for a column whose numbers all have the column's."""
    boxes: list[list[Box | None]]
    """Empty for a column that is on no page."""
    fills: list[str] = field(default_factory=list)
    """The name of each row's colour. Empty for a sheet that has none."""

    def part(self, start: int, end: int) -> "RowData":
        by_column = ("texts", "values", "measures", "boxes")
        return RowData(
            *(
                [one[start:end] for one in items] if name in by_column else items[start:end]
                for name, items in ((f.name, getattr(self, f.name)) for f in fields(self))
            )
        )

    def row(self, number: int, columns: Sequence[Column]) -> Row:
        position, place = self.positions[number], self.places[number]
        sheet = place.rpartition("!")[0] if place.startswith("cell=") else ""
        cells = []
        for n, column in enumerate(columns):
            value = self.values[n][number]
            unit, scale = "", 1.0
            if type(value) in (int, float):
                own = self.measures[n]
                unit, scale = own[number] if own else (column.unit, column.scale)
            box = self.boxes[n][number] if self.boxes[n] else None
            where = f"{sheet}!{address(position, column.position)}" if sheet else place
            cells.append(Cell(where, self.texts[n][number], value, unit, scale, box and Box(*box)))
        about = self.roles[number], self.labels[number], self.sections[number]
        marks = self.hidden[number], self.struck[number]
        return Row(position, place, *about, self.blocks[number], tuple(cells), *marks)


class Rows(Sequence[Row]):
    """Makes each `Row` when it is asked for."""

    def __init__(self, columns: Sequence[Column], pages: Sequence[RowData], length: int) -> None:
        """All of `pages` but the last have the same length."""
        self.pages = pages
        self._columns, self._length = columns, length

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[number] for number in range(self._length)[index]]
        page, number = divmod(range(self._length)[index], len(self.pages[0].positions))
        return self.pages[page].row(number, self._columns)


class ComputedColumn(NamedTuple):
    column: Column
    values: list[Value | None]


def gathered(
    table: Table, name: str, all_rows: bool = False, column: int | None = None
) -> list[Any]:
    """One of `RowData`'s lists, for the rows of data, or with `all_rows` for the totals too."""
    assert isinstance(table.rows, Rows)
    wanted = ("data", "subtotal", "total") if all_rows else ("data",)
    found = []
    for page in table.rows.pages:
        items = getattr(page, name) if column is None else getattr(page, name)[column]
        items = items or [""] * len(page.roles)
        found += [item for item, role in zip(items, page.roles, strict=True) if role in wanted]
    return found


def columns_to_compute(
    table: Table, all_rows: bool = False, sample: bool = False
) -> list[ComputedColumn]:
    """What SQL and Python get: its columns, then what only the layout said of its rows.

    A `sample` is of the first page of rows.
    """
    assert isinstance(table.rows, Rows)
    pages = [*table.rows.pages] if not sample else [*islice(table.rows.pages, 1)]
    table = replace(table, rows=Rows(table.columns, pages, len(table.rows)))
    computed = []
    for number, column in enumerate(table.columns):
        values = gathered(table, "values", all_rows, number)
        if column.kind == "text":  # in which a figure too is text
            texts = gathered(table, "texts", all_rows, number)
            values = [
                t if type(v) in (int, float) else v for v, t in zip(values, texts, strict=True)
            ]
        computed.append(ComputedColumn(column, values))
    extras: list[tuple[str, str, Kind]] = [
        ("_section", "sections", "text"),
        ("_hidden", "hidden", "boolean"),
        ("_struck", "struck", "boolean"),
        ("_fill", "fills", "text"),
    ]
    if all_rows:
        extras.append(("_role", "roles", "text"))
    for name, source, kind in extras:
        values = gathered(table, source, all_rows)
        tells_apart = len(set(values)) > 1 if source == "fills" else any(values)
        if name not in table.header and (tells_apart or source == "roles"):
            values = [None if value == "" else value for value in values]
            computed.append(ComputedColumn(Column(-1, name, kind=kind), values))
    return computed
