"""In a helper process: page, sort and save a query's stored result."""

import csv
import math
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.documents.tables.bulk import connect, fetchable, kind_of_type, parquet_source
from agent_core.documents.tables.formulas import as_text
from agent_core.documents.tables.sheet import plain
from agent_core.errors import DeskhandError

SHEET_ROWS = 2**20 - 1
_BATCH = 50_000
_MEMORY_MB = 512


def page(
    path: str, spill: str, sort: int | None, descending: bool, start: int, count: int
) -> list[list[Any]]:
    return rows_of(_sorted(path, spill, sort, descending), start, count)


def save(path: str, spill: str, sort: int | None, descending: bool, target: str) -> None:
    relation = _sorted(path, spill, sort, descending)
    write = _write_workbook if target.lower().endswith(".xlsx") else _write_csv
    with replacing(Path(target)) as draft:
        write(relation, draft)


def described(relation: Any) -> dict[str, Any]:
    [(count,)] = relation.count("*").fetchall()
    kinds = [kind_of_type(str(kind)) for kind in relation.types]
    return {"columns": relation.columns, "kinds": kinds, "count": count}


def rows_of(relation: Any, start: int, count: int) -> list[list[Any]]:
    """As JSON can carry them, with dates in ISO form."""
    rows = fetchable(relation).limit(count, start).fetchall()
    return [[plain(v) if isinstance(v, date) else v for v in map(_value, row)] for row in rows]


@lru_cache(2)
def _sorted(path: str, spill: str, sort: int | None, descending: bool) -> Any:
    if not Path(path).is_file():
        raise DeskhandError("The stored result is gone. Ask again to renew it.", "missing")
    connection = connect(Path(spill), _MEMORY_MB)
    select = f"FROM {parquet_source(Path(path))}"
    if sort is None:
        return connection.sql(select)
    order = f"#{sort + 1} {'DESC' if descending else 'ASC'} NULLS LAST"
    connection.execute(f"CREATE TABLE sorted AS SELECT * {select} ORDER BY {order}")
    return connection.table("sorted")


def _value(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return str(value)
    # A long sum of binary fractions has noise in its last digits. Cents are always kept.
    value = float(f"{value:.13g}") if abs(value) < 1e11 else round(value, 2)
    return int(value) if value.is_integer() and abs(value) < 1e16 else value


def _all_rows(relation: Any) -> Iterator[list[Any]]:
    yield relation.columns
    rows = fetchable(relation)
    for start in range(0, described(relation)["count"], _BATCH):
        yield from (list(map(_value, row)) for row in rows.limit(_BATCH, start).fetchall())


def _write_csv(relation: Any, target: Path) -> None:
    with target.open("w", encoding="utf-8-sig", newline="") as file:
        rows = ([as_text(c) if isinstance(c, str) else c for c in r] for r in _all_rows(relation))
        csv.writer(file).writerows(rows)


def _write_workbook(relation: Any, target: Path) -> None:
    from openpyxl import Workbook

    if (count := described(relation)["count"]) > SHEET_ROWS:
        raise DeskhandError(f"A sheet can't hold {count:,} rows. Save them as CSV.", "too_large")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Result")
    sheet.freeze_panes = "A2"
    for row in _all_rows(relation):
        sheet.append([sheet_cell(sheet, value) for value in row])
    book.save(target)


def sheet_cell(sheet: Any, value: Any, styled: bool = False) -> Any:
    """For a write-only sheet. One that is to be `styled` is a cell, where a value would do."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if isinstance(value, int) and abs(value) >= 1e15:  # a spreadsheet would round it
        value = str(value)
    if not isinstance(value, str):
        value = value.replace(tzinfo=None) if isinstance(value, datetime) else value
        return WriteOnlyCell(sheet, value) if styled else value
    text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
    text.data_type = "s"  # never a formula
    return text
