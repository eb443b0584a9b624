"""A table's rows, held by column, which is compact to store and quick to compute on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import overload

from agent_core.documents.tables.model import Cell, Column, Role, Row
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
    blocks: list[int | None]
    texts: list[list[str]]
    values: list[list[Value | None]]
    measures: list[list[tuple[str, float]]]
    """Each cell's unit and scale. Empty for a column whose numbers all have the column's."""
    boxes: list[list[Box | None]]
    """Empty for a column that is on no page."""

    def part(self, start: int, end: int) -> "RowData":
        by_column = ("texts", "values", "measures", "boxes")
        return RowData(
            *(
                [one[start:end] for one in items] if name in by_column else items[start:end]
                for name, items in ((f.name, getattr(self, f.name)) for f in fields(self))
            )
        )

    def having(self, *roles: Role) -> list[int]:
        return [row for row, role in enumerate(self.roles) if role in roles]

    def column(self, number: int, column: Column, rows: list[int]) -> list[Value | None]:
        """Its values to compute on. In a column of text, a figure too is text."""
        values, texts = self.values[number], self.texts[number]
        if column.kind != "text":
            return [values[row] for row in rows]
        return [texts[row] if type(values[row]) in (int, float) else values[row] for row in rows]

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
        return Row(position, place, *about, self.blocks[number], tuple(cells), self.hidden[number])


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
