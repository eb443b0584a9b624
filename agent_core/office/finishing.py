"""Making a new sheet look finished. Whatever the code set itself stays."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from datetime import date, datetime, time
from itertools import islice
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from openpyxl.styles import Alignment, Border, PatternFill, Side
from openpyxl.utils import get_column_letter

from agent_core.office.calculation import recalculate
from agent_core.office.workbook import StoredWorkbook

ROWS_MEASURED = 500
HEADER_WITHIN = 5
NARROWEST, WIDEST, FOR_A_FORMULA = 9, 60, 13

_PANDAS_DATE = "YYYY-MM-DD HH:MM:SS"
_IDENTIFIER = re.compile(r"\b(id|no|nr|number|code|zip|postcode|phone|sku)\b|#", re.I)


def finish_book(
    book: Any, loaded: list[Any], save: Callable[[Any, Path], None], trial: Path
) -> None:
    """The sheets that are not among `loaded`, and the new columns of those that are.

    A formula's format suits its value, so the book may first be saved as `trial` and calculated.
    """
    work = {one: one.new_columns() for one in book.worksheets if hasattr(one, "new_columns")}
    work |= {sheet: None for sheet in book.worksheets if sheet not in loaded}
    cells = (cell for sheet, columns in work.items() for cell in _filled(sheet, columns))
    results = None
    # openpyxl can save a picture only once.
    if any(c.data_type == "f" and c.number_format == "General" for c in cells) and not any(
        sheet._images for sheet in book.worksheets
    ):
        save(book, trial)
        recalculate(trial)
        results = StoredWorkbook(trial, data_only=True)
    for sheet, columns in work.items():
        finish(sheet, columns, results and results[sheet.title])


def finish(sheet: Any, columns: set[int] | None = None, results: Any = None) -> None:
    """`columns` are the only new ones, in a user's sheet. `results` has its formulas' values."""

    def value_of(cell: Any) -> Any:
        if cell.data_type != "f":
            return cell.value
        return results.value_of(results.stored.cell(cell.row, cell.column)) if results else None

    by_column: dict[int, list[Any]] = {}
    for cell in _filled(sheet, columns):
        by_column.setdefault(cell.column, []).append(cell)
    header = _header_row(by_column) if columns is None else None
    merged = {(one.min_row, one.min_col) for one in sheet.merged_cells.ranges}
    for column, filled in by_column.items():
        body = [cell for cell in filled if cell.row > (header or 0)]
        heads = [cell for cell in filled if cell.row == header]
        _format({cell: value_of(cell) for cell in body}, str((heads or filled)[0].value))
        for cell in heads:
            _head(cell, right=bool(body) and not isinstance(value_of(body[0]), str))
        if columns is not None:
            _like_its_neighbour(filled[0])
        measured = [
            c for c in islice([*heads, *body], ROWS_MEASURED) if (c.row, column) not in merged
        ]
        widths = [_width(value_of(cell), cell.number_format) for cell in measured]
        _widen(sheet, get_column_letter(column), widths, only_wider=columns is not None)
    if header and sheet.freeze_panes is None:
        sheet.freeze_panes = f"A{header + 1}"


def _filled(sheet: Any, columns: set[int] | None) -> Iterator[Any]:
    cells = getattr(sheet._cells, "loaded", sheet._cells)
    for at in sorted(at for at in cells if columns is None or at[1] in columns):
        if cells[at].value is not None:
            yield cells[at]


def _header_row(by_column: dict[int, list[Any]]) -> int | None:
    """The first row that spans the table, if it is all text. A title may stand above it."""
    for row in range(1, HEADER_WITHIN + 1):
        cells = [c for filled in by_column.values() for c in filled[:HEADER_WITHIN] if c.row == row]
        if len(cells) > 1 or (cells and len(by_column) == 1):
            has_body = any(filled[-1].row > row for filled in by_column.values())
            words = sum(cell.data_type == "s" for cell in cells)
            years = sum(type(c.value) is int and 1900 <= c.value <= 2100 for c in cells)
            return row if has_body and words and words + years == len(cells) else None
    return None


def _format(cells: dict[Any, Any], heading: str) -> None:
    moments = [cell for cell in cells if isinstance(cell.value, datetime)]
    if all(cell.value.time() == time() for cell in moments):
        for cell in moments:
            if cell.number_format in (_PANDAS_DATE, "yyyy-mm-dd h:mm:ss"):
                cell.number_format = "yyyy-mm-dd"
    plain = [c for c in cells if _is_number(cells[c]) and c.number_format == "General"]
    numbers = [abs(float(cells[cell])) for cell in plain]
    if not numbers:
        return
    if all(number.is_integer() for number in numbers):
        may_be_years = max(numbers) < 10_000
        if may_be_years or _IDENTIFIER.search(heading.replace("_", " ")):
            return
        code = "#,##0"
    elif (smallest := min(filter(None, numbers))) < 0.001:
        return  # a fixed number of places would show it as 0
    else:
        exact = all(round(number, 2) == round(number, 9) for number in numbers)
        code = "#,##0.00" if exact or smallest >= 1 else "#,##0.0000"
    for cell in plain:
        cell.number_format = code


def _head(cell: Any, *, right: bool) -> None:
    if cell.fill.fill_type or (cell.font.color and cell.font.color.type == "rgb"):
        return
    font = copy(cell.font)
    font.bold = True
    cell.font, cell.fill = font, PatternFill("solid", fgColor="EEF1F4")
    cell.border = Border(bottom=Side("thin", color="8A94A0"))
    cell.alignment = Alignment(horizontal="right" if right else "left", vertical="center")


def _like_its_neighbour(cell: Any) -> None:
    """A new column's heading."""
    beside = cell.parent._cells.get((cell.row, cell.column - 1))
    if beside and beside.data_type == cell.data_type == "s" and not cell.has_style:
        cell._style = copy(beside._style)


def _widen(sheet: Any, letter: str, widths: list[float], *, only_wider: bool) -> None:
    known = sheet.column_dimensions.get(letter)
    if not widths or (known and not only_wider):
        return
    width = min(max(NARROWEST, max(widths) + 2), WIDEST)
    if width > (known.width if known else NARROWEST):
        sheet.column_dimensions[letter].width = width


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


def _width(value: Any, code: str) -> float:
    if value is None:
        return FOR_A_FORMULA
    if isinstance(value, date | time):
        return max(len(code) + 5 * code.lower().count("mmmm") + 5 * code.lower().count("dddd"), 10)
    if _is_number(value):
        if code == "General":
            return min(len(str(value)), 12)
        places = len(re.findall(r"(?<=\.)0*|$", code)[0]) + 2 * ("%" in code)
        return len(f"{value:,.{places}f}") + 3
    lines = str(value).splitlines() or [""]
    letters = max(sum(1 + (east_asian_width(one) in "WF") for one in line) for line in lines)
    return letters * 1.1
