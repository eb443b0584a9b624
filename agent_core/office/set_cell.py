"""Giving one cell of a workbook another value, as a user would type it."""

import re
from datetime import date
from typing import Any

from agent_core.documents.places import Place
from agent_core.errors import DeskhandError
from agent_core.office.workbook import StoredWorkbook

_ADDRESS = re.compile(r"[A-Z]{1,3}[1-9]\d{0,6}")
_NUMBER = re.compile(r"([-+]?(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?) ?(%?)")


def set_cell(book: StoredWorkbook, place: str, text: str) -> None:
    where = Place("cell", place.removeprefix("cell="))
    if not _ADDRESS.fullmatch(address := where.address.replace("$", "").upper()):
        raise DeskhandError(f"{place} is not one cell. Write it as Sheet1!B3.")
    cell = _sheet(book, where.sheet.strip("'"))[address]
    cell.value = _value_for(cell, text.strip())
    if isinstance(cell.value, str):
        cell.data_type = "s"  # openpyxl would take #N/A for an error


def _sheet(book: StoredWorkbook, name: str) -> Any:
    sheets = [one for one in book.worksheets if not name or one.title.lower() == name.lower()]
    if len(sheets) != 1:
        names = ", ".join(one.title for one in book.worksheets)
        raise DeskhandError(f"Name the sheet, as in Sheet1!B3. The sheets are: {names}.")
    return sheets[0]


def _value_for(cell: Any, text: str) -> float | date | str | None:
    """Of the kind that the cell has, since formulas that use it would fail on another."""
    if text.startswith("="):
        raise DeskhandError("This sets only values. For a formula, use run_python.")
    if not text or (cell.value is not None and cell.data_type == "s"):
        return text or None
    if isinstance(cell.value, date):
        try:
            return date.fromisoformat(text)
        except ValueError:
            raise DeskhandError(
                f"{cell.coordinate} holds a date. Write it as YYYY-MM-DD."
            ) from None
    if not (found := _NUMBER.fullmatch(text)):
        if cell.value is None:
            return text
        raise DeskhandError(f"{cell.coordinate} holds no text. Write a number as 1234.5 or 6%.")
    number = float(found[1].replace(",", "") + "e-2" * bool(found[2]))
    if "%" in cell.number_format and not found[2] and abs(number) > 1:
        raise DeskhandError(f"{cell.coordinate} holds a percentage. Write it as {text}%.")
    return int(number) if number.is_integer() else number
