"""Workbooks, databases, CSV and Parquet files, a block for each row."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from agent_core.documents import limits
from agent_core.documents.blocks import Block, counted, numbered
from agent_core.documents.decoding import decode
from agent_core.documents.grid import grid_extras
from agent_core.documents.readers.sheet_rows import colour_text, displayed_texts, row_blocks
from agent_core.documents.redaction import holds_any
from agent_core.documents.source import Source
from agent_core.documents.tables.bulk import connect, parquet_source, quoted
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.documents.tables.large import scan
from agent_core.documents.tables.load import WORKBOOKS
from agent_core.documents.tables.model import Bulk, Correction, Table
from agent_core.documents.tables.records import parquet_sheet
from agent_core.documents.tables.sheet import (
    NOT_CALCULATED,
    Sheet,
    address,
    letters,
    plain,
    texts_of,
)
from agent_core.errors import DeskhandError
from agent_core.workers.child import report

BULK_BYTES, BULK_CELLS = 20 * 2**20, 1_000_000
"""A larger CSV or Parquet file is kept for queries, with only a sample as text."""
_SAMPLED_ROWS = 1000
_MEMORY_MB = 256
_LISTED = 12
_PAINTED_MARGIN = 1000


def read_csv(source: Source) -> Iterator[Block]:
    report(label="Finding the columns")
    if not (sheet := _scanned(source)):
        sheet = delimited_sheet(decode(source.content(), source.options.encoding), "Table")
        source.add_sheet(sheet)
    return _lines(source, sheet)


def read_parquet(source: Source) -> Iterator[Block]:
    with connect(Path(gettempdir()), _MEMORY_MB) as connection:
        relation = connection.sql(f"FROM {parquet_source(source.path)}")
        [(count,)], names = relation.count("*").fetchall(), relation.columns
        large = count > _SAMPLED_ROWS and count * len(names) > BULK_CELLS
        sheet = parquet_sheet(relation, _SAMPLED_ROWS if large else count)
    sheet.lines = list(range(1, len(sheet.rows) + 1))
    [table] = source.add_sheet(sheet)
    if large:
        bulk = Bulk([quoted(names[column.position]) for column in table.columns])
        source.tables[-1] = replace(table, data_rows=count, bulk=bulk)
        if source.bulk:
            shutil.copyfile(source.path, source.bulk)
    sheet.rows = [list(texts_of(row)) for row in sheet.rows]
    yield from _lines(source, sheet)
    source.facts.extent["line"] = count + 1


def _scanned(source: Source) -> Sheet | None:
    """A large file's sample, unless it is better read cell by cell."""
    size, options = source.path.stat().st_size, source.options
    if not source.bulk or size < BULK_BYTES or holds_any(source.path, options.secrets):
        return None
    work, correction = source.bulk.parent, source.corrections.get(0, Correction())
    with connect(work, _MEMORY_MB) as connection:
        found = scan(connection, source.path, work, source.bulk, correction, options.encoding)
    if not found or (not found.regular and size <= limits.TEXT_BYTES):
        return None
    source.tables.append(found.table)
    return found.sample


def _lines(source: Source, sheet: Sheet) -> Iterator[Block]:
    facts, tables = source.facts, source.tables
    if not tables:
        raise DeskhandError("it is empty: there are no rows in it", "blank")
    if not any(table.rows for table in tables):
        header = ", ".join(tables[0].header)[:200]
        raise DeskhandError(f"it has a header ({header}) and no rows", "blank")
    facts.kind, facts.encoding = "table", sheet.encoding
    rows = counted(sum(table.data_rows for table in tables), "row")
    facts.summary = f"{rows}, {counted(len(tables[0].columns), 'column')}"
    if len(tables) > 1:
        facts.summary = f"{counted(len(tables), 'table')}, {rows}"
    for table in tables:
        facts.outline.append(f"Columns: {', '.join(f'{c.name} ({c.kind})' for c in table.columns)}")
    facts.notices += _notices(sheet, tables)
    facts.extent["line"] = sheet.number_of(len(sheet.rows) - 1)
    if tables[0].bulk:
        source.extras["bulk"] = "true"
        facts.left_out(
            f"Only {len(tables[0].rows):,} of its rows can be read or searched as text. A query "
            "reads them all"
        )
    _keep_grid(
        source, sheet, tables, [list(cells) for cells in zip_longest(*sheet.rows, fillvalue="")]
    )
    for row, cells in enumerate(sheet.rows):
        if any(cells):
            yield Block(f"line={sheet.number_of(row)}", " | ".join(cells))  # type: ignore[arg-type]


def read_workbook(source: Source) -> Iterator[Block]:
    return read_sheets(source, WORKBOOKS[source.kind](source.path))


def read_sheets(source: Source, sheets: Iterable[Sheet]) -> Iterator[Block]:
    facts, rows, anything = source.facts, 0, False
    for sheet in sheets:
        _drop_stray_fills(sheet)
        tables = source.add_sheet(sheet)
        rows += sum(table.data_rows for table in tables)
        about = _about(sheet, tables)
        facts.outline.append(about)
        facts.notices += [f"Sheet “{sheet.name}”: {notice}" for notice in _notices(sheet, tables)]
        _note_what_is_missing(source, sheet)
        yield Block(f"sheet={sheet.name}", about, "note")
        stored = [texts_of(cells) for cells in zip_longest(*sheet.rows, fillvalue="")]
        displayed = [displayed_texts(sheet, column, texts) for column, texts in enumerate(stored)]
        _keep_grid(source, sheet, tables, displayed)
        yield from row_blocks(sheet, stored, displayed)
        yield from (Block(f"sheet={sheet.name}", text) for text in sheet.drawings)
        for (row, column), value in sheet.strays.items():
            yield Block(f"cell={sheet.name}!{address(row, column)}", plain(value))
        marks = (stored, sheet.strays, sheet.drawings, sheet.fills, sheet.comments, sheet.pictures)
        anything = anything or any(marks)
    if not anything:
        raise DeskhandError("it is empty: no sheet holds anything", "blank")
    facts.kind = "workbook"
    facts.summary = f"{counted(len(facts.sheets), 'sheet')}, {counted(rows, 'row')}"


def _drop_stray_fills(sheet: Sheet) -> None:
    """Colour far below the last value would stretch the sheet to a million rows."""
    end, dropped = len(sheet.rows) + _PAINTED_MARGIN, 0
    for column, fills in sheet.fills.items():
        if max(fills, default=0) >= end:
            sheet.fills[column] = {row: fill for row, fill in fills.items() if row < end}
            dropped += len(fills) - len(sheet.fills[column])
    if dropped:
        sheet.notices.append(
            f"The colour of {counted(dropped, 'empty cell')} below row {end:,} is left out."
        )


def _notices(sheet: Sheet, tables: list[Table]) -> list[str]:
    return list(dict.fromkeys([*sheet.notices, *(said for t in tables for said in t.notices)]))


def _keep_grid(
    source: Source, sheet: Sheet, tables: list[Table], displayed: list[list[Any]]
) -> None:
    # Where tables stand one below another, no name holds for a whole column of the sheet.
    owners = Counter(column.position for table in tables for column in table.columns)
    columns = [c for table in tables for c in table.columns if owners[c.position] == 1]
    names = {column.position: column.name for column in columns if column.tiers}
    source.extras |= grid_extras(len(source.facts.sheets), sheet, displayed, names)
    source.facts.sheets.append(sheet.name)
    by_letter = {letters(column.position): column.name for column in columns}
    source.facts.columns["" if source.facts.kind == "table" else sheet.name] = by_letter


def _about(sheet: Sheet, tables: list[Table]) -> str:
    name = f"Sheet “{sheet.name}”{' (hidden)' if sheet.hidden else ''}"
    parts = [] if tables else [f"{name} has no values"]
    for table in tables[:_LISTED]:
        header = [row.position + 1 for row in table.head if row.role == "header"]
        under = f" under the header in row {header[-1]}" if header else ""
        extent = table.span if len(tables) > 1 else f"A1:{address(*table.span[2:])}"
        columns = (f"{letters(c.position)} {c.name} ({c.kind})" for c in table.columns)
        parts += [
            f"{name}, {extent}: {counted(table.data_rows, 'row')} of data{under}",
            f"Columns: {', '.join(columns)}",
        ]
    fills = Counter(fill for column in sheet.fills.values() for fill in column.values())
    if fills:
        common = fills.most_common(_LISTED)
        parts.append(f"Fills: {', '.join(f'{n:,} {colour_text(fill)}' for fill, n in common)}")
    return f"{'. '.join(parts)}."


def _note_what_is_missing(source: Source, sheet: Sheet) -> None:
    facts, name = source.facts, f"Sheet “{sheet.name}”"
    hidden = []
    if rows := [row + 1 for row in sheet.hidden_rows if row < len(sheet.rows)]:
        hidden.append(numbered("row", rows))
    if sheet.hidden_columns:
        width = sheet.width
        if columns := [letters(n) for n in sorted(sheet.hidden_columns) if n < width]:
            hidden.append(f"column{'s' * (len(columns) > 1)} {', '.join(columns)}")
    if sheet.hidden or hidden:
        what = f"{name} is hidden" if sheet.hidden else f"{name} has hidden {' and '.join(hidden)}"
        facts.notices.append(f"{what}. Hidden cells are included; say whether you count them.")
    missing = [
        address(row, column)
        for column, formulas in sheet.formulas.items()
        for row in formulas
        if sheet.get(row, column) == NOT_CALCULATED
    ]
    if missing:
        facts.left_out(
            f"{name} has no cached value for {counted(len(missing), 'formula')} "
            f"({', '.join(missing[:_LISTED])}{', …' * (len(missing) > _LISTED)}): the file was "
            "saved without calculating. Such a cell is neither blank nor zero",
            f"cell={sheet.name}!{missing[0]}",
        )
    if sheet.pictures:
        facts.members += sheet.pictures
        facts.left_out(
            f"{name} has {counted(len(sheet.pictures), 'picture')}, not read here, such as "
            f"{sheet.pictures[0]}",
            f"sheet={sheet.name}",
        )
