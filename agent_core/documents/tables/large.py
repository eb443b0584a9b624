"""A large CSV file. Its start and end are analysed cell by cell, and DuckDB checks the rest.

Only a regular file can be read this way: one table, whose cells are all written as the sample's.
"""

import re
import shutil
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agent_core.documents.blocks import counted
from agent_core.documents.decoding import decode
from agent_core.documents.tables.analysis import find_tables
from agent_core.documents.tables.bulk import file_literal, literal, parquet_source
from agent_core.documents.tables.columns import NAMES_A_CODE
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.documents.tables.model import Bulk, Column, Correction, Remark, Table
from agent_core.documents.tables.notation import DATE, MISSING
from agent_core.documents.tables.rows import gathered
from agent_core.documents.tables.sheet import Sheet
from agent_core.documents.tables.totals import TOTAL_STEMS, Sign, sign_of

_HEAD_BYTES, _TAIL_BYTES, _PIECE = 2**15, 2**13, 2**22
_BLANKS = ", ".join(map(literal, sorted({"", "-", "--", "–", "—", *MISSING})))
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?"


class Scanned(NamedTuple):
    sample: Sheet
    table: Table
    """Its `rows` are the sample's."""
    source: str
    """SQL for all that was scanned, for `bulk.select_sql`."""
    regular: bool
    """If not, reading it cell by cell would do better. The table's remarks say why."""


def scan(
    connection: Any,
    path: Path,
    work: Path,
    target: Path | None,
    correction: Correction,
    encoding: str | None = None,
) -> Scanned | None:
    """The typed rows go to the Parquet file `target`, or without one stay in `connection`."""
    import duckdb

    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    guessed = decode(start if b"\0" in start else start[: start.rfind(b"\n") + 1], encoding)
    try:
        path = _as_utf8(path, guessed.encoding, work)
        text, tail_lines, lines = _ends(path)
        sample = delimited_sheet(guessed._replace(text=text), "Table")
        _renumber_tail(sample, text.count("\n") - tail_lines, lines - text.count("\n"))
        tables = find_tables(sample, {0: correction})
        if len(tables) != 1 or correction.roles or not _is_plain(tables[0], text):
            return None
        source = _store(connection, _typed_rows(path, sample, tables[0]), target)
        table, regular = _completed(connection, source, sample, tables[0], lines)
    except (duckdb.Error, UnicodeError):  # such as a stray quote or byte
        return None
    return Scanned(sample, table, source, regular)


def _as_utf8(path: Path, encoding: str, work: Path) -> Path:
    if encoding in ("utf-8", "utf-8-sig", "ascii"):
        return path
    copy = work / "utf-8.csv"
    with (
        path.open(encoding=encoding, newline="") as original,
        copy.open("w", encoding="utf-8", newline="") as converted,
    ):
        shutil.copyfileobj(original, converted, _PIECE)
    return copy


def _ends(path: Path) -> tuple[str, int, int]:
    """The first and last lines as one text, how many the last are, and how many the file has."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES) + file.readline(_PIECE)
        while head.count(b'"') % 2 and len(head) < 2 * _HEAD_BYTES:
            head += file.readline(_PIECE) or b'"'
        after = file.tell()
        lines = sum(piece.count(b"\n") for piece in iter(partial(file.read, _PIECE), b""))
        file.seek(max(file.tell() - _TAIL_BYTES, after))
        tail = file.read().partition(b"\n")[2]
    while tail.count(b'"') % 2:  # it starts inside a quoted cell
        tail = tail.partition(b"\n")[2]
    lines += head.count(b"\n") + 1 - tail[len(tail.rstrip(b"\r\n")) :].count(b"\n")
    tail = tail.rstrip(b"\r\n") + b"\n"
    return (head + tail).decode("utf-8-sig"), tail.count(b"\n"), lines


def _renumber_tail(sample: Sheet, head_lines: int, between: int) -> None:
    sample.lines = [line + between * (line > head_lines) for line in sample.lines or ()]


def _is_plain(table: Table, text: str) -> bool:
    """Nothing but data, and perhaps some closing notes."""
    roles = "".join(row.role[0] for row in table.rows)
    regrouped = any("group names" in guess for guess in table.guesses)
    return bool(re.fullmatch("d{20,}n*", roles)) and not regrouped and '="' not in text


def _typed_rows(path: Path, sample: Sheet, table: Table) -> str:
    """Columns v0, v1…, and in `odd` a cell of the row that does not fit."""
    width = sample.width
    used = {column.position for column in table.columns}
    values, misfits = [], []
    for number, column in enumerate(table.columns):
        cell = f"c{column.position}"
        values.append(f"{_value(table, number, column, cell)} AS v{number}")
        if column.kind == "empty":
            misfits.append(f"WHEN regexp_matches({cell}, '^[-(]?\\d') THEN {cell}")
        elif column.kind != "text":
            blank = f"lower(trim({cell})) IN ({_BLANKS})"
            misfits.append(f"WHEN v{number} IS NULL AND NOT {blank} THEN {cell}")
    misfits += [f"WHEN c{n} <> '' THEN c{n}" for n in range(width + 1) if n not in used]
    cells = ", ".join(f"c{n}: 'VARCHAR'" for n in range(width + 1))
    multiline = any("\n" in str(cell) for row in sample.rows for cell in row)
    return (
        f"SELECT {', '.join(values)}, CASE {' '.join(misfits)} END AS odd "
        f"FROM read_csv({file_literal(path)}, auto_detect = false, header = false, "
        f"skip = {sample.number_of(table.rows[0].position) - 1}, columns = {{{cells}}}, "
        f"delim = {literal(sample.separator)}, quote = '\"', escape = '\"', null_padding = true, "
        f"parallel = {not multiline}, compression = 'none')"
    )


def _value(table: Table, number: int, column: Column, cell: str) -> str:
    """NULL for whatever is not strictly in the sample's notation."""
    texts, values = (gathered(table, name, column=number) for name in ("texts", "values"))
    written = [text for text, value in zip(texts, values, strict=True) if value is not None]
    if column.kind == "number":
        return _number(cell, column, written)
    if column.kind == "date":
        kind = "TIMESTAMP" if datetime in map(type, values) else "DATE"
        return _date(cell, bool(column.day_first), written[0], kind)
    if column.kind == "boolean":
        return f"CASE lower(trim({cell})) WHEN 'true' THEN true WHEN 'false' THEN false END"
    padded = f"starts_with({cell}, ' ') OR ends_with({cell}, ' ')"
    return f"CASE WHEN {padded} THEN nullif(trim({cell}), '') ELSE {cell} END"


def _number(cell: str, column: Column, written: list[str]) -> str:
    if column.decimal == "." and all(re.fullmatch(_PLAIN_NUMBER, text) for text in written):
        # The usual case is told without a regular expression, which would double the time.
        short = f"{cell} >= '1' AND {cell} < ':' AND strlen({cell}) < 16"
        return (
            f"CASE WHEN {short} AND NOT contains({cell}, '_') THEN TRY_CAST({cell} AS DOUBLE) "
            f"WHEN regexp_full_match({cell}, ' *{_PLAIN_NUMBER} *') THEN {cell}::DOUBLE END"
        )
    mark, group = column.decimal, "," if column.decimal == "." else "."
    unit = column.unit if column.unit != "%" else ""
    bare = f"trim(replace({cell}, {literal(unit)}, ''))"
    digits = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}([{group}]\d{{3}}){{1,4}})([{mark}]\d+)?"
    amount = f"replace(replace(trim({bare}, '()- '), '{group}', ''), ',', '.')::DOUBLE"
    return (
        f"CASE WHEN regexp_full_match({bare}, '{digits}') THEN {amount} "
        f"WHEN regexp_full_match({bare}, '- ?{digits}|{digits}-|\\({digits}\\)') THEN -{amount} END"
    )


def _date(cell: str, day_first: bool, example: str, kind: str) -> str:
    found = DATE.fullmatch(example)
    if not found or (len(found[1]) == 4 and found[2] == "-"):
        fits = f"strlen({cell}) = 10" if kind == "DATE" else f"strlen({cell}) BETWEEN 10 AND 19"
        return f"CASE WHEN {fits} AND {cell} LIKE '____-%' THEN TRY_CAST({cell} AS {kind}) END"
    year = "%Y" if len(found[4]) == 4 else "%y"
    parts = ["%d", "%m", year] if day_first else ["%m", "%d", year]
    day = found[2].join(["%Y", "%m", "%d"] if len(found[1]) == 4 else parts)
    times = ("",) if kind == "DATE" else ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    moment = f"try_strptime({cell}, [{', '.join(literal(day + time) for time in times)}])"
    return f"CASE WHEN year({moment}) > 999 THEN {moment}::{kind} END"


def _store(connection: Any, select: str, target: Path | None) -> str:
    if target is None:
        connection.execute(f"CREATE TABLE scanned AS {select}")
        return "(SELECT *, rowid AS file_row_number FROM scanned)"
    quickly = "WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 2000, COMPRESSION lz4"
    connection.execute(f"COPY ({select}) TO {literal(str(target))} (FORMAT parquet, {quickly})")
    return parquet_source(target, numbered=True)


def _completed(
    connection: Any, source: str, sample: Sheet, table: Table, lines: int
) -> tuple[Table, bool]:
    """With the count of its rows, and what only all of them can tell."""

    def ask(select: str, where: str) -> Any:
        return connection.execute(f"SELECT {select} FROM {source} WHERE {where}").fetchall()[0]

    [scanned] = ask("count(*)", "true")
    end = scanned - (len(table.rows) - table.data_rows)
    numbers = [n for n, column in enumerate(table.columns) if column.kind == "number"]
    amounts = [n for n in numbers if not NAMES_A_CODE.search(table.columns[n].name)]
    remarks = [one for one in table.remarks if "may be a total" not in one.guess]
    last = table.rows[table.data_rows - 1]
    sums = ask(", ".join([*(f"fsum(v{n})" for n in amounts), "0"]), f"file_row_number < {end - 1}")
    pairs = [(last.cells[n].value, total) for n, total in zip(amounts, sums, strict=False)]
    agree = [abs(a - (b or 0)) < 0.006 for a, b in pairs if a and isinstance(a, int | float)]
    if totalled := bool(agree) and all(agree):
        end -= 1
        said = f"Line {sample.number_of(last.position)} holds the totals, so it is not counted"
        remarks.append(Remark(f"{said} as data.", "left out 1 total row"))
        table.rows.pages[0].roles[table.data_rows - 1] = "total"  # type: ignore[attr-defined]
    data = f"file_row_number < {end}"
    wholes = (f"bool_and(v{n} = trunc(v{n}))" for n in numbers)
    odd, example, *whole = ask(", ".join(["count(odd)", "min(odd)", *wholes]), data)
    suspects = _subtotals(connection, source, data, table, amounts)
    suspects += sign_of(last.cells[0].text) == Sign.NAMED and not totalled
    if odd:
        said = f"skipped a cell that does not fit its column in {counted(odd, 'row')}"
        remarks.append(Remark(f"Computing {said}, such as “{example[:40]}”.", said))
    if suspects:
        said = f"counted {counted(suspects, 'row')} that may be a total"
        remarks.append(Remark(f"Computing {said}.", said))
    values = [f"v{n}" for n in range(len(table.columns))]
    for n, is_whole in zip(numbers, whole, strict=True):
        if is_whole and float not in map(type, gathered(table, "values", column=n)):
            values[n] += "::BIGINT"
    first = sample.number_of(table.rows[0].position)
    bulk = Bulk(values, end < scanned, totalled, first if first + scanned - 1 == lines else 0)
    undecided = any("day first or month first" in one.notice for one in remarks)
    table = replace(table, data_rows=end, remarks=tuple(remarks), bulk=bulk)
    return table, not (odd or suspects or undecided)


def _subtotals(connection: Any, source: str, data: str, table: Table, amounts: list[int]) -> int:
    """How many rows with a missing label, or "total" in it, sum the rows up to the next such."""
    labels = [n for n, column in enumerate(table.columns) if column.kind in ("text", "date")][:3]
    if not (labels and amounts):
        return 0
    tests = [f"v{n} IS NULL" for n in labels if None not in gathered(table, "values", column=n)]
    # Short groups would have shown in the sample, so a subtotal is large or lacks a cell.
    unusual = [f"v{n} IS NULL" for n in range(len(table.columns))]
    for n in amounts:
        values = gathered(table, "values", column=n)
        sizes = sorted(abs(value) for value in values if isinstance(value, int | float)) or [0]
        unusual.append(f"abs(v{n}) > {sizes[len(sizes) * 49 // 50]}")
    for n in (n for n in labels if table.columns[n].kind == "text"):
        worded = f"regexp_matches(v{n}, {literal(TOTAL_STEMS)})"
        tests.append(f"CASE WHEN {' OR '.join(unusual)} THEN {worded} END")
    suspect = f"coalesce({' OR '.join(tests or ['false'])}, false)"
    if not connection.execute(f"FROM {source} WHERE {data} AND {suspect} LIMIT 1").fetchall():
        return 0
    owns = ", ".join(f"max(v{n}) FILTER (suspect) AS own{n}" for n in amounts)
    sums = ", ".join(f"fsum(v{n}) FILTER (NOT suspect) AS sum{n}" for n in amounts)
    agree = " OR ".join(
        f"(abs(a.own{n}) > 9 AND abs(a.own{n} - b.sum{n}) < 0.006)" for n in amounts
    )
    found = connection.execute(
        f"WITH marked AS (SELECT {', '.join(f'v{n}' for n in amounts)}, {suspect} AS suspect, "
        f"sum(suspect::INT) OVER (ORDER BY file_row_number) AS run FROM {source} WHERE {data}), "
        f"runs AS (SELECT run, count(*) AS size, {owns}, {sums} FROM marked GROUP BY run) "
        "SELECT count(DISTINCT a.run) FROM runs a, (VALUES (0), (1)) back(step), runs b "
        f"WHERE b.run = a.run - step AND b.size > 2 AND ({agree})"
    )
    return int(found.fetchall()[0][0])
