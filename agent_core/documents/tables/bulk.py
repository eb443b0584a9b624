"""Tables too large to hold cell by cell. They stay in their file, and DuckDB reads that."""

from pathlib import Path
from typing import Any

from agent_core.documents.tables.model import Bulk, Column, Kind, Table
from agent_core.documents.tables.notation import MISSING

MOST_THREADS = 4
BLANKS = sorted({"", "-", "--", "–", "—"} | {f(t) for t in MISSING for f in (str, str.upper)})
_NUMBER_TYPES = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


def connect(spill: Path, memory_mb: int) -> Any:
    """A database in memory that spills to a folder in `spill`, and never fetches an extension."""
    import os
    import secrets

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


def csv_source(file: Path, bulk: Bulk) -> str:
    """Its cells as text, in columns c0, c1… One more than the header has shows a long row."""
    columns = ", ".join(f"c{n}: 'VARCHAR'" for n in range(bulk.width + 1))
    return (
        f"read_csv({file_literal(file)}, auto_detect = false, header = false, "
        f"skip = {bulk.skipped}, delim = {literal(bulk.separator)}, quote = '\"', "
        f"escape = '\"', null_padding = true, "
        f"parallel = {not bulk.multiline}, compression = 'none', columns = {{{columns}}})"
    )


def select_sql(table: Table, file: Path, all_rows: bool = False) -> str:
    bulk = table.bulk
    assert bulk
    if bulk.suffix == "parquet":
        role = ", 'data' AS _role" * all_rows
        return f"SELECT *{role} FROM read_parquet({file_literal(file)})"
    columns = [
        f"{sql} AS {_quoted(column)}"
        for sql, column in zip(bulk.values, table.columns, strict=True)
    ]
    roles = " ".join(f"WHEN {_is_row(cells)} THEN '{role}'" for cells, role in bulk.left_out)
    role = f"CASE {roles} ELSE 'data' END" if roles else "'data'"
    kept = f"{role} IN ('data', 'total', 'subtotal')" if all_rows else f"{role} = 'data'"
    columns += [f"{role} AS _role"] * all_rows
    return f"SELECT {', '.join(columns)} FROM {csv_source(file, bulk)} WHERE {kept}"


def _quoted(column: Column) -> str:
    return '"' + column.name.replace('"', '""') + '"'


def _is_row(cells: list[str]) -> str:
    tests = (f"c{n} = {literal(cell)}" if cell else f"c{n} IS NULL" for n, cell in enumerate(cells))
    return " AND ".join(tests)
