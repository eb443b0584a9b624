"""An openpyxl worksheet that reads each row when it is first used, and knows what has changed."""

import io
import re
import warnings
from collections.abc import Iterator, MutableMapping
from copy import copy
from typing import Any, NoReturn

from openpyxl.cell.cell import Cell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.worksheet._reader import WorksheetReader
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.dimensions import RowDimension
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from agent_core.documents.tables.sheet import column_of
from agent_core.errors import DeskhandError
from agent_core.office.sheet_xml import FORMULA, Position, SheetXml, StoredCell, attributes

# Formatting often runs on to the last of 16,384 columns, which are slow to list one by one.
COLUMNS_LISTED = 256


class StoredSheet(Worksheet):  # type: ignore[misc]
    def __init__(self, book: Any, title: str, stored: SheetXml, data_only: bool) -> None:
        super().__init__(book, title)
        self.stored = stored
        frame = f"{stored.head}<sheetData/>{stored.tail}".encode()
        reader = WorksheetReader(self, io.BytesIO(frame), [], data_only, False)
        with warnings.catch_warnings(action="ignore"):  # that extensions will be lost: they won't
            reader.bind_cells()
        reader.bind_formatting()
        reader.bind_col_dimensions()
        reader.bind_properties()
        if merged := reader.parser.merged_cells:
            self.merged_cells = MultiCellRange([one.ref for one in merged.mergeCell])
        self._part_column_groups()
        self._cells = LazyCells(self, data_only)
        self.row_dimensions = LazyRows(self)
        filled = (row for row in sorted(stored.rows, reverse=True) if "<c " in stored.rows[row])
        self._current_row = next(filled, 0)

    def value_of(self, cell: StoredCell) -> Any:
        """What the cell holds, or what its formula last gave."""
        book, text = self.parent, cell.value
        if text is None or cell.kind in ("str", "e"):
            return text
        if cell.kind != "n":
            return text in ("1", "true") if cell.kind == "b" else from_ISO8601(text)
        number = int(text) if text.lstrip("-").isdecimal() else float(text)
        if cell.style not in book._date_formats:
            return number
        try:
            return from_excel(number, book.epoch, cell.style in book._timedelta_formats)
        except (OverflowError, ValueError):
            return number

    def new_columns(self) -> set[int]:
        """Those that the code has filled, and that held nothing."""
        cells = self._cells
        filled = {at[1] for at, cell in cells.loaded.items() if cell._value is not None}
        filled -= {at[1] for at, (content, _) in cells.as_read.items() if content}
        xml = "".join(self.stored.rows.values()) if filled else ""
        held = r'<c r="{}\d+"[^>/]*>'
        return {one for one in filled if not re.search(held.format(get_column_letter(one)), xml)}

    def _move_cells(self, *arguments: object, **options: object) -> NoReturn:
        raise DeskhandError(
            f"Rows and columns of {self.title} can't be inserted or deleted: the formulas, charts "
            "and pivots that refer to it would point at the wrong cells. Add after the last row or "
            "column, clear or hide cells, or build a new sheet."
        )

    def _part_column_groups(self) -> None:
        """openpyxl keeps B:E under B alone. A width for C would overlap it, which Excel refuses."""
        for group in list(self.column_dimensions.values()):
            first, last = group.min, group.max
            for number in range(first + 1, min(last, COLUMNS_LISTED) + 1):
                group.max, group = number - 1, copy(group)
                group.index, group.min, group.max = get_column_letter(number), number, last
                self.column_dimensions[group.index] = group


class LazyCells(MutableMapping[Position, Any]):
    def __init__(self, sheet: StoredSheet, data_only: bool) -> None:
        self._sheet = sheet
        self._data_only = data_only
        self._unread = set(sheet.stored.rows)
        self._unread_positions: list[Position] | None = None
        self.loaded: dict[Position, Any] = {}
        self.as_read: dict[Position, tuple[tuple[Any, ...], Any]] = {}
        """The `content_of` each stored cell, and its style."""

    def __getitem__(self, position: Position) -> Any:
        self._read(position[0])
        return self.loaded[position]

    def __setitem__(self, position: Position, cell: Any) -> None:
        self._read(position[0])
        self.loaded[position] = cell

    def __delitem__(self, position: Position) -> None:
        self._read(position[0])
        self.loaded.pop(position, None)

    def __iter__(self) -> Iterator[Position]:
        if self._unread_positions is None:
            xml = "".join(self._sheet.stored.rows[row] for row in self._unread)
            found = re.findall(r'<c r="([A-Z]+)(\d+)', xml)
            self._unread_positions = [(int(row), column_of(name) + 1) for name, row in found]
        unread = [one for one in self._unread_positions if one[0] in self._unread]
        return iter([*self.loaded, *unread])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _read(self, row: int) -> None:
        if row not in self._unread:
            return
        self._unread.remove(row)
        sheet = self._sheet
        for column, stored in sheet.stored.cells(row).items():
            cell = Cell(sheet, row, column, style_array=sheet.parent._cell_styles[stored.style])
            if stored.formula and not self._data_only:
                cell._value, cell.data_type = self._formula(stored.formula, row, column), "f"
            else:
                cell._value = value = sheet.value_of(stored)
                is_date = stored.kind in "nd" and not isinstance(value, int | float | None)
                cell.data_type = "d" if is_date else stored.kind[0]
            self.loaded[row, column] = cell
            self.as_read[row, column] = content_of(cell), copy(cell._style)

    def _formula(self, text: str, row: int, column: int) -> Any:
        if 't="array"' in self._sheet.stored.rows[row]:
            found = FORMULA.search(self._sheet.stored.elements(row)[column])
            if found and (given := attributes(found[0])).get("t") == "array":
                return ArrayFormula(given["ref"], text)
        return text


class LazyRows(dict[int, Any]):
    """Heights and hidden rows."""

    def __init__(self, sheet: StoredSheet) -> None:
        self._sheet = sheet

    def __missing__(self, row: int) -> Any:
        self[row] = self.as_read(row)
        return self[row]

    def as_read(self, row: int) -> Any:
        given: dict[str, Any] = attributes(self._sheet.stored.rows.get(row, "<row>"))
        if "s" in given:
            given["s"] = self._sheet.parent._cell_styles[int(given["s"])]
        return RowDimension(self._sheet, **given | {"r": row})

    def group(self, start: int, end: int = 0, outline_level: int = 1, hidden: bool = False) -> None:
        for row in range(start, max(start, end) + 1):
            self[row].outlineLevel, self[row].hidden = outline_level, hidden


def content_of(cell: Any) -> tuple[Any, ...]:
    """Equal for two cells that would be stored alike, styles aside."""
    value = cell._value
    if isinstance(value, ArrayFormula):
        return "f", value.ref, value.text
    return () if value is None else (cell.data_type, value)
