"""In a helper process: an extraction, as `rows.as_json` gives it, saved as xlsx, CSV or JSON."""

import csv
import json
from datetime import date
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.documents.tables.formulas import as_text
from agent_core.queries.results_helper import sheet_cell

DOUBTED_FILL, HEADER_FILL = "FFD9D4", "EEEEEE"
_DOUBTS = ("contradicted", "unsupported")
_ABOUT_A_CELL = ("verdict", "reason", "place", "quote", "coverage")
_NARROWEST, _WIDEST = 12, 60


class _Formula(str):
    """One of our own. Any other text stays text."""


def save(table: dict[str, Any], target: str) -> None:
    write = {".xlsx": _write_workbook, ".csv": _write_csv, ".json": _write_json}
    with replacing(Path(target)) as draft:
        write[Path(target).suffix.lower()](table, draft)


def _write_json(table: dict[str, Any], target: Path) -> None:
    target.write_text(json.dumps(table, ensure_ascii=False, indent=1), "utf-8")


def _write_csv(table: dict[str, Any], target: Path) -> None:
    with target.open("w", encoding="utf-8-sig", newline="") as file:
        lines = ([as_text(c) if isinstance(c, str) else c for c in line] for line in _lines(table))
        csv.writer(file).writerows(lines)


def _write_workbook(table: dict[str, Any], target: Path) -> None:
    from openpyxl import Workbook

    from agent_core.office.calculation import recalculate

    book = Workbook(write_only=True)
    doubts_in_table = {
        (line, position)
        for line, row in enumerate(table["rows"], 1)
        for position, column in enumerate(table["columns"], 1)
        if row["cells"].get(column["name"], {}).get("verdict") in _DOUBTS
    }
    _add_sheet(book, "Table", _lines(table), doubts_in_table)
    sources: list[list[Any]] = [
        ["Row", "File", "Column", "Value", *map(str.capitalize, _ABOUT_A_CELL)]
    ]
    sources += [
        [line, row["file"], column["name"], _value(row, column), *map(cell.get, _ABOUT_A_CELL)]
        for line, row in enumerate(table["rows"], 2)
        for column in table["columns"]
        if (cell := row["cells"].get(column["name"]))
    ]
    doubts = {(line, 3) for line, cells in enumerate(sources) if cells[4] in _DOUBTS}
    _add_sheet(book, "Sources", sources, doubts)
    _add_totals(book, table, doubts_in_table)
    book.save(target)
    recalculate(target)


def _add_totals(book: Any, table: dict[str, Any], doubts: set[tuple[int, int]]) -> None:
    """On a sheet of their own, so that the table can be sorted and added to."""
    from openpyxl.utils import get_column_letter

    from agent_core.office.dependencies import LAST_ROW

    lines: list[list[Any]] = [["Column", "Sum", "Rows with a value", "Rows", "Doubted when saved"]]
    for position, column in enumerate(table["columns"], 1):
        if column["type"] == "number":
            cells = "Table!{0}2:{0}{1}".format(get_column_letter(position + 1), LAST_ROW)
            counts = (f"=SUM({cells})", f"=COUNT({cells})", f"=COUNTA(Table!A2:A{LAST_ROW})")
            doubted = sum(at == position for _, at in doubts)
            lines.append([column["name"], *map(_Formula, counts), doubted])
    if len(lines) > 1:
        _add_sheet(book, "Totals", lines, {(n, 1) for n, one in enumerate(lines) if one[-1]})


def _add_sheet(book: Any, name: str, lines: list[list[Any]], doubts: set[tuple[int, int]]) -> None:
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter

    sheet = book.create_sheet(name)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(lines[0]))}{len(lines)}"
    for position, first in enumerate(zip(*lines[:200], strict=True), 1):
        width = max(len(str(value or "")) + 3 for value in first)
        letter = get_column_letter(position)
        sheet.column_dimensions[letter].width = min(max(width, _NARROWEST), _WIDEST)
    for line, values in enumerate(lines):
        cells = [sheet_cell(sheet, value, styled=True) for value in values]
        for position, cell in enumerate(cells):
            if isinstance(values[position], _Formula):
                cell.data_type = "f"
            if not line:
                cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor=HEADER_FILL)
            elif (line, position) in doubts:
                cell.fill = PatternFill("solid", fgColor=DOUBTED_FILL)
        sheet.append(cells)


def _lines(table: dict[str, Any]) -> list[list[Any]]:
    """The last columns say in words what a colour would."""
    columns = table["columns"]
    lines = [["File", *(column["name"] for column in columns), "Status", "Doubted", "Error"]]
    for row in table["rows"]:
        doubted = [name for name, cell in row["cells"].items() if cell["verdict"] in _DOUBTS]
        values = (_value(row, column) for column in columns)
        lines.append(
            [row["file"], *values, row["status"], "; ".join(doubted) or None, row["error"]]
        )
    return lines


def _value(row: dict[str, Any], column: dict[str, str]) -> Any:
    value = row["cells"].get(column["name"], {}).get("value")
    if isinstance(value, list):
        return "; ".join(value)
    # A spreadsheet has no dates before 1900.
    is_date = value and column["type"] == "date" and value >= "1900"
    return date.fromisoformat(value) if is_date else value
