"""From a file to its sheets, or to one table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from agent_core.documents import limits
from agent_core.documents.decoding import decode
from agent_core.documents.failures import naming
from agent_core.documents.kinds import kind_of
from agent_core.documents.tables.analysis import find_tables
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.documents.tables.markup import html_sheets, xml_workbook_sheets
from agent_core.documents.tables.model import Correction, Remark, Table
from agent_core.documents.tables.ods import ods_sheets
from agent_core.documents.tables.records import sqlite_sheets
from agent_core.documents.tables.sheet import Sheet
from agent_core.documents.tables.xls import xls_sheets
from agent_core.documents.tables.xlsx import xlsb_sheets, xlsx_sheets
from agent_core.errors import DeskhandError

WORKBOOKS = {
    "xlsx": xlsx_sheets,
    "xlsb": xlsb_sheets,
    "xls": xls_sheets,
    "ods": ods_sheets,
    "sqlite": sqlite_sheets,
    "xml-workbook": xml_workbook_sheets,
}

MOST_LISTED = 30


def load_table(
    path: Path | str,
    sheet: str | int | None = None,
    table: str | int | None = None,
    *,
    corrections: Mapping[int, Correction] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """A table of a CSV file, a workbook or a database, exactly as the readers understand it.

    `sheet` and `table` are as for `choose_table`. The other options overrule guesses.
    """
    path = Path(path)
    with naming(path.name):
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns
        sheets = _kept_sheets(path.absolute(), version, encoding, separator)
    wanted = _named(path.name, "sheet", sheet, [one.name for one in sheets])
    if sheet is None and table is None:
        filled = (n for n, one in enumerate(sheets) if any(one.rows))
        wanted = sorted(filled, key=lambda n: (sheets[n].hidden, _is_cover(sheets[n])))[:1]
    tables: list[Table] = []
    first = 0
    # Corrections go by a table's number in the whole file, so then all sheets are analysed.
    for number in range(len(sheets)) if corrections else wanted:
        one, given = sheets[number], defaultdict(Correction, corrections or {})
        own = first + (table if isinstance(table, int) else 0)
        given[own] = _overruled(given[own], one, header_row, decimal, day_first)
        found = find_tables(one, given, first)
        tables += found if number in wanted else []
        first += len(found)
    chosen = choose_table(path.name, tables, table)
    if sheet is None and len(sheets) > 1:
        names = ", ".join(one.name for one in sheets)
        said = Remark(f"This is the sheet {chosen.sheet}. The file has: {names}.")
        chosen = replace(chosen, remarks=(*chosen.remarks, said))
    return chosen


def choose_table(file: str, tables: list[Table], wanted: str | int | None) -> Table:
    """By its name, by its place, as `page=22`, or counting from 0. The default is the first."""
    if not tables:
        raise DeskhandError(f"{file} holds no table.")
    if there := [one for one in tables if isinstance(wanted, str) and _is_at(one, wanted)]:
        names = ", ".join(one.name for one in there)
        said = Remark(f"This is the first of the tables at {wanted}: {names}.")
        return replace(there[0], remarks=(*there[0].remarks, *[said] * (len(there) > 1)))
    table = tables[_named(file, "table", wanted, [one.name for one in tables])[0]]
    if wanted is None and len(tables) > 1:
        said = Remark(f"This is the first of {len(tables)} tables. table=1 gives the next.")
        table = replace(table, remarks=(*table.remarks, said))
    return table


def _is_at(table: Table, place: str) -> bool:
    is_paged = place.startswith(("page=", "slide="))
    return is_paged and any(row.cells[0].place == place for row in table.rows)


def _overruled(
    given: Correction,
    sheet: Sheet,
    header_row: int | None,
    decimal: str | None,
    day_first: bool | None,
) -> Correction:
    header = given.header
    if header_row is not None:
        header = tuple(row for row in range(len(sheet.rows)) if sheet.number_of(row) == header_row)
    order = given.day_first if day_first is None else day_first
    return replace(given, header=header, decimal=decimal or given.decimal, day_first=order)


def _is_cover(sheet: Sheet) -> bool:
    short = sum(map(any, sheet.rows[:100])) < 10
    return short and all(table.is_cover for table in find_tables(sheet))


def _named(file: str, noun: str, wanted: str | int | None, names: list[str]) -> list[int]:
    found = list(range(len(names)))
    if isinstance(wanted, int):
        found = found[wanted:][:1]
    elif wanted is not None:
        found = [n for n in found if names[n].strip().casefold() == wanted.strip().casefold()]
    if wanted is not None and not found:
        listed = names if len(names) <= MOST_LISTED else [*names[:MOST_LISTED], "…", names[-1]]
        raise DeskhandError(f"{file} has no {noun} {wanted!r}, only: {', '.join(listed)}.")
    return found


@lru_cache(1)
def _kept_sheets(
    path: Path, version: tuple[int, ...], encoding: str | None, separator: str | None
) -> list[Sheet]:
    """Code often loads each sheet of a workbook in turn."""
    return list(_sheets(path, encoding, separator))


def _sheets(path: Path, encoding: str | None, separator: str | None) -> Iterator[Sheet]:
    kind = kind_of(path)
    if kind in WORKBOOKS:
        return WORKBOOKS[kind](path)
    if kind not in ("csv", "text", "html"):
        raise DeskhandError("it is neither a workbook nor a CSV file")
    limits.require_within(path.stat().st_size, limits.TEXT_BYTES, "bytes")
    if kind == "html":
        return html_sheets(path.read_bytes(), encoding)
    return iter([delimited_sheet(decode(path.read_bytes(), encoding), path.stem, separator)])
