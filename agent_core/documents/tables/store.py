"""Tables in a document's store. Rows are kept in pages, so that a few are at hand in a moment."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from agent_core.documents.tables.model import Bulk, Cell, Column, Remark, Row, Table
from agent_core.documents.tables.rows import RowData, Rows
from agent_core.documents.tables.sheet import Box, Span
from agent_core.documents.words import squeezed

PAGE_ROWS = 500
Query = Callable[..., Iterator[Any]]

_ROW_OF_CELL = re.compile(r"(?<=!)[A-Z]+(?=\d+$)")
_TIMES: dict[str, Callable[[Any], object]] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda seconds: timedelta(seconds=seconds),
}


def write_tables(
    connection: sqlite3.Connection, tables: Sequence[Table], clean: Callable[[str], str]
) -> None:
    """After the blocks. `clean` takes secrets out of what is stored."""
    connection.execute("CREATE TABLE tables (number INTEGER PRIMARY KEY, about, length)")
    connection.execute(
        "CREATE TABLE table_pages (number, page, first_block, last_block, data, "
        "PRIMARY KEY (number, page))"
    )
    finder = _BlockFinder(connection) if tables else None
    for table in tables:
        assert finder
        assert isinstance(table.rows, Rows)
        head = [
            row._replace(block=finder.find(row.place, (cell.text for cell in row.cells)))
            for row in table.head
        ]
        about = vars(table) | {"columns": list(map(vars, table.columns)), "head": head, "rows": []}
        about["bulk"] = table.bulk and vars(table.bulk)
        described = (table.number, clean(_encoded(about)), len(table.rows))
        connection.execute("INSERT INTO tables VALUES (?, ?, ?)", described)
        [data] = table.rows.pages
        data.blocks = [
            finder.find(place, (texts[row] for texts in data.texts))
            for row, place in enumerate(data.places)
        ]
        for page, start in enumerate(range(0, len(table.rows), PAGE_ROWS)):
            part = data.part(start, start + PAGE_ROWS)
            blocks = [block for block in part.blocks if block is not None] or [-1]
            kept = (table.number, page, min(blocks), max(blocks), clean(_encoded(vars(part))))
            connection.execute("INSERT INTO table_pages VALUES (?, ?, ?, ?, ?)", kept)


def read_table(query: Query, number: int) -> Table:
    [described] = query("SELECT about, length FROM tables WHERE number = ?", number)
    return _table(query, *described)


def read_tables(query: Query) -> list[Table]:
    if not _has_tables(query):
        return []
    return [_table(query, *found) for found in list(query("SELECT about, length FROM tables"))]


def rows_in(query: Query, ranges: Iterable[tuple[int, int]]) -> list[tuple[Table, list[Row]]]:
    if not _has_tables(query):
        return []
    wanted: defaultdict[int, defaultdict[int, list[range]]] = defaultdict(lambda: defaultdict(list))
    pages = list(query("SELECT number, page, first_block, last_block FROM table_pages"))
    for start, end in ranges:
        for number, page, first, last in pages:
            if first < end and last >= start:
                wanted[number][page].append(range(start, end))
    found = []
    for number, by_page in sorted(wanted.items()):
        table, rows = read_table(query, number), []
        assert isinstance(table.rows, Rows)
        for page, spans in sorted(by_page.items()):
            data = table.rows.pages[page]
            rows += [
                data.row(row, table.columns)
                for row, block in enumerate(data.blocks)
                if block is not None and any(block in span for span in spans)
            ]
        if rows:
            found.append((table, rows))
    return found


def _has_tables(query: Query) -> bool:
    """A reading made by an earlier version has none."""
    return bool(list(query("SELECT 1 FROM sqlite_master WHERE name = 'tables'")))


def _table(query: Query, described: str, length: int) -> Table:
    about = _decoded(described)
    columns = tuple(Column(**one | {"tiers": tuple(one["tiers"])}) for one in about["columns"])
    head = (Row(*row) for row in about["head"])
    return replace(
        Table(**about),
        columns=columns,
        rows=Rows(columns, _StoredPages(query, about["number"], length), length),
        bulk=about["bulk"] and Bulk(**about["bulk"]),
        span=Span(*about["span"]),
        head=tuple(row._replace(cells=tuple(map(_cell, row.cells))) for row in head),
        remarks=tuple(Remark(*remark) for remark in about["remarks"]),
    )


def _cell(stored: Any) -> Cell:
    cell = Cell(*stored)
    return cell._replace(box=cell.box and Box(*cell.box))


class _StoredPages(Sequence[RowData]):
    def __init__(self, query: Query, number: int, rows: int) -> None:
        self._query, self._number, self._length = query, number, -(-rows // PAGE_ROWS)
        self._page = lru_cache(4)(self._load)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, page: Any) -> Any:
        return self._page(range(self._length)[page])

    def _load(self, page: int) -> RowData:
        sql = "SELECT data FROM table_pages WHERE number = ? AND page = ?"
        [(data,)] = self._query(sql, self._number, page)
        return RowData(**_decoded(data))


class _BlockFinder:
    """Finds the block that shows a row. Rows are asked for in the order in which they stand."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._numbers: defaultdict[str, list[int]] = defaultdict(list)
        for number, place in connection.execute("SELECT number, place FROM blocks"):
            self._numbers[_row_place(place)].append(number)
        self._place, self._offset = "", 0
        self._text, self._ends = "", [0]

    def find(self, place: str, cells: Iterable[str]) -> int | None:
        numbers = self._numbers.get(_row_place(place))
        if not numbers or len(numbers) == 1 or place.startswith(("cell=", "line=")):
            return numbers[0] if numbers else None
        if place != self._place:
            self._turn_to(place, numbers)
        texts = [text for text in map(squeezed, cells) if text]
        # A wrapped label may be shown apart from its figures, which matter more.
        for wanted in ("".join(texts), "".join(texts[1:]), *texts[::-1]):
            for start in (self._offset, 0):
                if wanted and (found := self._text.find(wanted, start)) >= 0:
                    self._offset = found + len(wanted)
                    return numbers[sum(end < self._offset for end in self._ends)]
        return numbers[0]

    def _turn_to(self, place: str, numbers: list[int]) -> None:
        self._place, self._offset, self._text, self._ends = place, 0, "", []
        for number in numbers:
            [(text,)] = self._connection.execute("SELECT text FROM blocks WHERE number=?", [number])
            self._text += squeezed(text)
            self._ends.append(len(self._text))


def _row_place(place: str) -> str:
    return _ROW_OF_CELL.sub("", place) if place.startswith("cell=") else place


def _encoded(value: object) -> str:
    def tagged(one: Any) -> dict[str, object]:
        stored = one.total_seconds() if isinstance(one, timedelta) else one.isoformat()
        return {type(one).__name__: stored}

    return json.dumps(value, separators=(",", ":"), default=tagged)


def _decoded(text: str) -> Any:
    def untagged(fields: dict[str, Any]) -> object:
        if len(fields) == 1:
            [(kind, stored)] = fields.items()
            return _TIMES[kind](stored)
        return fields

    return json.loads(text, object_hook=untagged)
