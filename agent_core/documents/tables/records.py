"""Files whose columns have names and types of their own: Parquet, SQLite and JSON records."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from agent_core.documents import limits
from agent_core.documents.tables.analysis import find_tables
from agent_core.documents.tables.bulk import fetchable, quoted
from agent_core.documents.tables.model import Table
from agent_core.documents.tables.sheet import Sheet, Value

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_BETWEEN = re.compile(r"[\s,]*")
_DEEPEST = 3


def table_of_records(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    """A `Table` of values that a program holds. None is a blank, and ISO text is a date."""
    return find_tables(_sheet("", names, rows))[0]


def parquet_sheet(relation: Any, most: int) -> Sheet:
    return _sheet("Table", relation.columns, fetchable(relation).limit(most).fetchall())


def sqlite_sheets(path: Path) -> Iterator[Sheet]:
    """Its tables, without its views, which could run for ever."""
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as connection:
        connection.text_factory = lambda stored: stored.decode(errors="replace")
        listed = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 "
            "AND substr(name, 1, 7) <> 'sqlite_'"
        )
        journal, cells = path.with_name(f"{path.name}-wal"), 0
        for (name,) in listed.fetchall():
            [(count,)] = connection.execute(f"SELECT count(*) FROM {quoted(name)}")
            rows = connection.execute(f"SELECT * FROM {quoted(name)}")
            cells += count * len(rows.description)
            limits.require_within(cells, limits.CELLS, "cells")
            sheet = _sheet(name, [column[0] for column in rows.description], rows)
            if journal.exists() and journal.stat().st_size:
                sheet.notices.append("The database is in use, and its latest changes are missing.")
            yield sheet


def json_sheets(text: str, by_line: bool) -> Iterator[Sheet]:
    """Each list of objects, at the top or under keys. Nested objects give columns such as a.b."""
    with suppress(ValueError, RecursionError):  # the text's reader says that it is not valid
        lists: Iterable[tuple[str, list[tuple[int, Any]]]]
        if by_line:
            lines = enumerate(text.split("\n"), 1)
            lists = [("", [(n, json.loads(line)) for n, line in lines if line.strip()])]
        else:
            lists = _lists_in(text, len(text) - len(text.lstrip()), "", _DEEPEST)
        for name, items in lists:
            if items and all(isinstance(item, dict) and item for _, item in items):
                records = [dict(_flattened(item, "")) for _, item in items]
                names = list({key: None for record in records for key in record})
                if len(names) * len(records) <= limits.CELLS:
                    sheet = _sheet(name, names, (list(map(one.get, names)) for one in records))
                    sheet.places = [f"line={line}" for line, _ in (items[0], *items)]
                    yield sheet


def _lists_in(
    text: str, start: int, name: str, depth: int
) -> Iterator[tuple[str, list[tuple[int, Any]]]]:
    """Each item comes with its line, which `json.loads` would not tell."""
    opening, read = text[start : start + 1], json.JSONDecoder().raw_decode
    if opening not in ("[", "{") or (opening == "{" and not depth):
        return
    items, line, counted_to, at = [], text.count("\n", 0, start) + 1, start, start + 1
    while text[(at := _skip(text, at)) : at + 1] not in ("]", "}"):
        if opening == "{":
            key, at = read(text, at)
            at = _skip(text, text.index(":", at) + 1)
            yield from _lists_in(text, at, key, depth - 1)
        line, counted_to = line + text.count("\n", counted_to, at), at
        item, at = read(text, at)
        items.append((line, item))
    if opening == "[":
        yield name, items


def _skip(text: str, at: int) -> int:
    return _BETWEEN.match(text, at).end()  # type: ignore[union-attr]


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and value and prefix.count(".") < _DEEPEST:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _sheet(name: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Sheet:
    columns = [_dated(list(map(_value, cells))) for cells in zip(*rows, strict=True)]
    return Sheet(name, [list(names), *map(list, zip(*columns, strict=True))], records=True)


def _value(stored: Any) -> Value:
    match stored:
        case None:
            return ""
        case float() if stored != stored:
            return ""
        case Decimal():
            return float(stored)
        case bytes():
            return f"[{len(stored):,} bytes]"
        case list() | dict():
            return json.dumps(stored, ensure_ascii=False)
    return stored  # type: ignore[no-any-return]


def _dated(cells: list[Value]) -> list[Value]:
    """SQLite and JSON have no type for dates, and write them in ISO form."""

    def read(text: Any) -> Value:
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)

    if all(isinstance(cell, str) and (not cell or _ISO.fullmatch(cell)) for cell in cells):
        with suppress(ValueError):
            return [cell and read(cell) for cell in cells]
    return cells
