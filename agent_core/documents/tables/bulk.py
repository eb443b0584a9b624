"""Tables too large to hold cell by cell. DuckDB reads them from a Parquet file."""

import os
import secrets
from pathlib import Path
from typing import Any

from agent_core.documents.tables.model import Kind, Table

MOST_THREADS = 4
_NUMBER_TYPES = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


def connect(spill: Path, memory_mb: int) -> Any:
    """A database in memory that spills to a folder in `spill`, and never fetches an extension."""
    import duckdb

    spill.mkdir(parents=True, exist_ok=True)
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "allow_community_extensions": False,
        "allow_persistent_secrets": False,
        "python_enable_replacements": False,
        "memory_limit": f"{memory_mb}MiB",
        "threads": min(os.cpu_count() or 1, MOST_THREADS),
        "temp_directory": str(spill / f"spill-{secrets.token_hex(4)}"),
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


def kind_of_type(sql_type: str) -> Kind:
    if sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP", "UNION", "ENUM", "INTERV")):
        return "text"
    if any(word in sql_type for word in _NUMBER_TYPES):
        return "number"
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return "date"
    return "boolean" if sql_type == "BOOLEAN" else "text"


def file_literal(file: Path) -> str:
    """DuckDB takes a path for a pattern, so `sales [2].csv` must be escaped."""
    return literal("".join(f"[{c}]" if c in "[*?" else c for c in str(file)))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def fetchable(relation: Any) -> Any:
    """Lists, intervals and the like as text. A time zone would need pytz."""
    casts = (
        "::VARCHAR" if kind_of_type(kind) == "text" else "::TIMESTAMP" if "ZONE" in kind else ""
        for kind in map(str, relation.types)
    )
    return relation.project(", ".join(f"#{n}{cast}" for n, cast in enumerate(casts, 1)))


def parquet_source(file: Path, numbered: bool = False) -> str:
    return f"read_parquet({file_literal(file)}, file_row_number = {numbered})"


def select_sql(table: Table, source: str, all_rows: bool = False) -> str:
    """Its rows of data, or with `all_rows` its total too. If closed, `source` is numbered."""
    bulk, rows = table.bulk, table.data_rows
    assert bulk
    columns = [f"{sql} AS {quoted(n)}" for sql, n in zip(bulk.values, table.header, strict=True)]
    role = f"if(file_row_number < {rows}, 'data', 'total')" if bulk.totalled else "'data'"
    columns += [f"{role} AS _role"] * all_rows
    kept = f" WHERE file_row_number < {rows + (all_rows and bulk.totalled)}" * bulk.closed
    return f"SELECT {', '.join(columns)} FROM {source}{kept}"
