"""In the sandbox: run one query that can only read the tables that it is given."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agent_core.documents.tables.bulk import connect, literal, quoted
from agent_core.errors import DeskhandError
from agent_core.queries.functions import MACROS
from agent_core.queries.loading import Loader
from agent_core.queries.names import slug
from agent_core.queries.results_helper import described, rows_of
from agent_core.queries.syntax import parse
from agent_core.workers.child import report

SHOWN_ROWS = 200
NEAREST = 3
LONGEST_SHOWN = 500_000
LARGEST_RESULT = 200 * 2**20
_PIECE = 2**20


def run_query(
    sql: str, tables: dict[str, dict[str, Any]], inputs: Path, scratch: Path, memory_mb: int
) -> dict[str, Any]:
    """`tables` has, for each name's slug, its `parts`, and whether it is for `all_rows`.

    The whole result goes back as a Parquet file, through `report`.
    """
    import duckdb

    with TemporaryDirectory(dir=scratch) as folder, connect(Path(folder), memory_mb) as connection:
        result = Path(folder, "result.parquet")
        try:
            syntax = parse(connection, sql)
            loader = Loader(connection, Path(folder))
            used = {name.lower(): name for name in syntax.tables if slug(name) in tables}
            for name in used.values():
                _create_view(connection, name, _select(loader, tables[slug(name)], inputs))
            for macro in MACROS:
                connection.execute(macro)
            _lock(connection, [*loader.files, str(result)])
            _storable(connection.sql(sql)).write_parquet(str(result), use_tmp_file=False)
        except duckdb.Error as error:
            return {"error": _explained(error), "kind": type(error).__name__}
        stored = connection.read_parquet(str(result))
        reply = described(stored) | {"rows": _within_a_message(rows_of(stored, 0, SHOWN_ROWS))}
        reply["unmatched"] = [*_unmatched(connection, [*used.values()], syntax.sought)]
        _send(result)
    return reply | {
        "tables": [slug(name) for name in used.values()],
        "named": sorted(syntax.columns),
        "constants": syntax.constants,
    }


def _unmatched(
    connection: Any, tables: list[str], sought: list[tuple[str, str]]
) -> Iterator[tuple[str, str, list[str], list[str]]]:
    """Each column and text that no cell equals, for which a count would just be 0.

    With the nearest cells, and the columns that have that text somewhere.
    """
    texts = [
        (name, f"SELECT {quoted(name)} AS cell FROM {quoted(table)}")
        for table in (tables if sought else ())
        for name, kind, *_ in connection.execute(f"DESCRIBE {quoted(table)}").fetchall()
        if kind == "VARCHAR"
    ]

    def has(cells: str, text: str) -> bool:
        within = f"FROM ({cells}) WHERE contains(lower(cell), ?) LIMIT 1"
        return bool(connection.execute(within, [text.lower()]).fetchall())

    for column, text in dict.fromkeys(sought):
        holders = [cells for name, cells in texts if name.lower() == column.lower()]
        cells = f"FROM ({' UNION ALL '.join(holders)})"
        if holders and not connection.execute(f"{cells} WHERE cell = ? LIMIT 1", [text]).fetchall():
            nearest = connection.execute(
                f"SELECT cell {cells} WHERE cell NOT NULL GROUP BY cell ORDER BY "
                "contains(lower(cell), $1) DESC, jaro_winkler_similarity(lower(cell), $1) DESC, "
                f"cell LIMIT {NEAREST}",
                [text.lower()],
            ).fetchall()
            yield (
                column,
                text,
                [cell[:200] for (cell,) in nearest],
                [n for n, c in texts if has(c, text)],
            )


def _select(loader: Loader, entry: dict[str, Any], inputs: Path) -> str:
    selects = []
    for store, number, file in entry["parts"]:
        select = loader.select(inputs / store, number, entry["all_rows"])
        selects.append(f"SELECT *, {literal(file)} AS _file FROM ({select})" if file else select)
    while len(selects) > 1:  # as a balanced tree, since a long chain is too deep to parse
        pairs = (selects[n : n + 2] for n in range(0, len(selects), 2))
        selects = [" UNION ALL BY NAME ".join(f"({one})" for one in pair) for pair in pairs]
    return selects[0]


def _create_view(connection: Any, name: str, select: str) -> None:
    connection.execute(f"CREATE VIEW {quoted(name)} AS {select}")
    schema, dot, rest = name.rpartition(".")
    if dot and schema:  # sales.csv without quotes
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(schema)}")
        connection.execute(f"CREATE VIEW {quoted(schema)}.{quoted(rest)} AS {select}")


def _lock(connection: Any, files: list[str]) -> None:
    connection.execute(f"SET allowed_paths = [{', '.join(map(literal, files))}]")
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")


def _storable(relation: Any) -> Any:
    """Parquet would round a sum of whole numbers to a double."""
    wide = [str(kind) == "HUGEINT" for kind in relation.types]
    if not any(wide):
        return relation
    return relation.project(
        ", ".join(
            f"#{number}{'::DECIMAL(38, 0)' * is_wide} AS {quoted(name)}"
            for number, (name, is_wide) in enumerate(zip(relation.columns, wide, strict=True), 1)
        )
    )


def _within_a_message(rows: list[list[Any]]) -> list[list[Any]]:
    room = LONGEST_SHOWN
    for count, row in enumerate(rows):
        row[:] = [f"{c[:1000]}…" if isinstance(c, str) and len(c) > 1000 else c for c in row]
        if (room := room - len(str(row))) < 0:
            return rows[:count]
    return rows


def _send(result: Path) -> None:
    if result.stat().st_size > LARGEST_RESULT:
        raise DeskhandError("The result is too large to keep. Group it, or filter it.", "too_large")
    with result.open("rb") as file:
        while piece := file.read(_PIECE):
            report(name=result.name, piece=base64.b64encode(piece).decode())
    report(name=result.name, last=True)


def _explained(error: Exception) -> str:
    """Without DuckDB's guesses at a table, which know only those that the query named."""
    return re.sub(r'\nDid you mean "[^\n]*', "", str(error))[:1500]
