"""Putting stored tables into DuckDB, typed as the readers judged them."""

import csv
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from agent_core.documents.document import Document, bulk_file
from agent_core.documents.tables.bulk import literal, parquet_source, quoted, select_sql
from agent_core.documents.tables.model import Column, Table
from agent_core.documents.tables.rows import ComputedColumn, columns_to_compute
from agent_core.documents.tables.sheet import plain

_LONGEST_LINE = 2**28


class Loader:
    def __init__(self, connection: Any, scratch: Path) -> None:
        self.files: list[str] = []
        """Those that the views still read."""
        self._connection, self._scratch = connection, scratch
        self._loaded = 0

    def select(self, store: Path, number: int, all_rows: bool) -> str:
        """SQL that gives the table's rows of data, or with `all_rows` its totals too."""
        table = Document(store, "", "").table(number)
        if table.bulk:
            self.files.append(str(bulk_file(store)))
            return select_sql(table, parquet_source(bulk_file(store), table.bulk.closed), all_rows)
        self._loaded += 1
        name = f"stored.t{self._loaded}"
        self._load(name, table, all_rows)
        return f"SELECT * FROM {name}"

    def _load(self, name: str, table: Table, all_rows: bool) -> None:
        """Through a CSV file, since inserting row by row is a hundred times slower."""
        typed = {one.column.name: _typed(one) for one in columns_to_compute(table, all_rows)}
        declared = ", ".join(f"{quoted(column)} {kind}" for column, (kind, _) in typed.items())
        self._connection.execute("CREATE SCHEMA IF NOT EXISTS stored")
        self._connection.execute(f"CREATE TABLE {name} ({declared})")
        file = self._scratch / "loading.csv"
        with file.open("w", encoding="utf-8", errors="replace", newline="") as opened:
            csv.writer(opened).writerows(zip(*(cells for _, cells in typed.values()), strict=True))
        if file.stat().st_size:
            longest = min(file.stat().st_size + 1024, _LONGEST_LINE)
            self._connection.execute(
                f"COPY {name} FROM {literal(str(file))} (HEADER false, AUTO_DETECT false, "
                f"NEW_LINE '\\r\\n', ESCAPE '\"', MAX_LINE_SIZE {longest}, PARALLEL false)"
            )
        file.unlink()


def _typed(computed: ComputedColumn) -> tuple[str, list[Any]]:
    """Text among numbers or dates becomes NULL, which the table's guesses say."""
    column, values = computed
    if column.kind in ("number", "date", "boolean"):
        values = [None if isinstance(value, str) else value for value in values]
        return _sql_type(column, values), [_in_utc(v) if type(v) is datetime else v for v in values]
    return "VARCHAR", [None if value is None else plain(value) for value in values]


def _sql_type(column: Column, values: list[Any]) -> str:
    kinds = set(map(type, values)) - {type(None)}
    if column.kind == "date":
        return "DATE" if kinds <= {date} else "TIMESTAMP"
    if column.kind == "boolean":
        return "BOOLEAN"
    whole = kinds <= {int} and all(abs(value) < 2**63 for value in values if value)
    return "BIGINT" if whole else "DOUBLE"


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
