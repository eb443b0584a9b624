"""In the sandbox: a file as the readers understand it, as a DataFrame or as text."""

import hashlib
import re
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import TYPE_CHECKING, Any

from agent_core.documents import limits
from agent_core.errors import DeskhandError
from agent_core.sandbox.notebook.capture import without_logs

if TYPE_CHECKING:
    from agent_core.documents.blocks import Block
    from agent_core.documents.source import Source
    from agent_core.documents.tables.model import Correction, Table

_SCANNED_BYTES = 2**19
_MEMORY_MB = 512


class _Numbers(tuple[int, ...]):
    """pandas copies `attrs` deeply in every operation, which for a long list is slow."""

    def __deepcopy__(self, memo: object) -> "_Numbers":
        return self


class TableLoader:
    def __init__(self) -> None:
        self.corrections: dict[str, str] = {}
        """The user's, as JSON, by the start of a file's hash."""
        self._guesses: dict[str, None] = {}

    def load_table(
        self,
        name: str,
        sheet: str | int | None = None,
        table: str | int | None = None,
        **given: Any,
    ) -> Any:
        """Read a table of any document. What was guessed or set aside is printed.

        `sheet` and `table` are names, or count from 0. `encoding`, `separator`, `header_row`,
        `decimal` and `day_first` overrule the guesses. `.attrs` has each row's number in the file,
        and the hidden rows and columns.
        """
        from agent_core.documents.tables.corrections import corrections_from

        with (path := Path(name)).open("rb") as file:  # a wrong name raises what it would anywhere
            digest = hashlib.file_digest(file, "sha256").hexdigest() if self.corrections else ""
        own = (text for start, text in self.corrections.items() if digest.startswith(start))
        corrections = corrections_from(next(own, "{}"))
        plainly = not (sheet or table or corrections or given)
        found, frame = (plainly and _large(path)) or _whole(path, sheet, table, corrections, given)
        hidden = frame.attrs["hidden_rows"]
        hidden_columns = [column.name for column in found.columns if column.hidden]
        frame.attrs |= {"sheet": found.sheet or found.name, "hidden_columns": hidden_columns}
        for notice in found.notices:
            print(f"Notice: {notice}")
        if hidden:
            print(f"Notice: Hidden rows are included ({len(hidden):,}); see .attrs['hidden_rows'].")
        if hidden_columns:
            print(f"Notice: Hidden columns are included: {', '.join(hidden_columns)}.")
        self._guesses |= dict.fromkeys(found.guesses)
        return frame

    def take_guesses(self) -> list[str]:
        guesses, self._guesses = list(self._guesses), {}
        return guesses


def _whole(
    path: Path,
    sheet: str | int | None,
    wanted: str | int | None,
    corrections: "dict[int, Correction]",
    given: dict[str, Any],
) -> "tuple[Table, Any]":
    import pandas

    from agent_core.documents.tables import load
    from agent_core.documents.tables.rows import columns_to_compute, gathered

    status = path.stat()
    kind = _kind(path, status.st_size, status.st_mtime_ns)
    textual = kind in ("text", "html")
    gridded = kind in (*load.WORKBOOKS, "csv") or (textual and (given or sheet is not None))
    tables = [] if gridded else _read(path, None, corrections)[0].tables
    if gridded or (textual and not tables):
        table = load.load_table(path, sheet, wanted, corrections=corrections, **given)
    else:
        table = load.choose_table(path.name, tables, sheet if wanted is None else wanted)
    if table.bulk:
        return table, _frame_of_parquet(path, table)
    frame = pandas.DataFrame(
        {c.name: _series(pandas, c, values) for c, values in columns_to_compute(table)}
    )
    numbers = [int(re.findall(r"\d+", f"0 {place}")[-1]) for place in gathered(table, "places")]
    hidden = compress(numbers, gathered(table, "hidden"))
    frame.attrs = {"row_numbers": _Numbers(numbers), "hidden_rows": _Numbers(hidden)}
    return table, frame


@lru_cache(1)
def _kind(path: Path, size: int, changed: int) -> str:
    """Finding it out lists all the sheets of a workbook, which may be loaded one by one."""
    from agent_core.documents.failures import naming
    from agent_core.documents.kinds import kind_of

    with naming(path.name):
        return kind_of(path)


def _large(path: Path) -> "tuple[Table, Any] | None":
    """A regular CSV file, by DuckDB. A container's image may not have that."""
    from agent_core.documents.tables.bulk import connect
    from agent_core.documents.tables.large import scan
    from agent_core.documents.tables.model import Correction

    size, changed = path.stat().st_size, path.stat().st_mtime_ns
    if size < _SCANNED_BYTES or _kind(path, size, changed) != "csv" or not find_spec("duckdb"):
        return None
    with TemporaryDirectory() as work, connect(Path(work), _MEMORY_MB) as connection:
        found = scan(connection, path, Path(work), None, Correction())
        if not found or not (found.regular or size > limits.TEXT_BYTES):
            return None
        return found.table, _frame_of_bulk(connection, found.table, found.source)


def _frame_of_parquet(path: Path, table: "Table") -> Any:
    from agent_core.documents.tables.bulk import connect, parquet_source

    with TemporaryDirectory() as work, connect(Path(work), _MEMORY_MB) as connection:
        return _frame_of_bulk(connection, table, parquet_source(path))


def _frame_of_bulk(connection: Any, table: "Table", source: str) -> Any:
    from agent_core.documents.tables.bulk import select_sql

    frame = connection.sql(select_sql(table, source)).df()
    with_blanks = [name for name, kind in frame.dtypes.items() if str(kind) == "Int64"]
    frame = frame.astype(dict.fromkeys(with_blanks, float))
    first = table.bulk.first_line if table.bulk else 0
    numbers = range(first, first + len(frame)) if first else ()
    frame.attrs = {"row_numbers": numbers, "hidden_rows": ()}
    return frame


def load_text(name: str | Path, encoding: str | None = None) -> str:
    """Read any document whole, with its scanned pages and tracked changes. Gaps are printed.

    Each page or slide starts with a line such as `[page=3]`.
    """
    (path := Path(name)).open("rb").close()
    source, blocks = _read(path, encoding, {})
    for notice in source.facts.notices:
        print(f"Notice: {path.name}: {notice}")
    lines, last = [], None
    for block in (one for one in blocks if one.via != "note"):
        if block.place != last and block.place.startswith(("page=", "slide=")):
            lines.append(f"[{block.place}]")
        lines.append(block.text)
        last = block.place
    return "\n".join(lines)


def _read(
    path: Path, encoding: str | None, corrections: "dict[int, Correction]"
) -> "tuple[Source, list[Block]]":
    from agent_core.documents.failures import naming
    from agent_core.documents.helper import opened
    from agent_core.documents.readers.choice import read, unlocked
    from agent_core.documents.source import Options

    reading = opened(path, "", Path(gettempdir()), Options("full", encoding))
    with without_logs(), naming(path.name), reading as (source, work):
        if source.kind == "recording":
            raise DeskhandError("it is a recording. Use the tool transcribe_audio")
        source.corrections = corrections
        return source, list(read(unlocked(source, work)))


def _series(pandas: Any, column: Any, values: list[Any]) -> Any:
    if column.kind == "date":
        series = pandas.Series(values, dtype=object)
        # Words among the dates stay words, and dates in several time zones keep theirs.
        if not any(isinstance(value, str) for value in values):
            with suppress(ValueError):
                return pandas.to_datetime(series)
        return series
    # Beside a blank, whole numbers become floats, which would round the long ones.
    long = column.kind == "number" and any(isinstance(v, int) and abs(v) > 2**53 for v in values)
    return pandas.Series(values, dtype=object if long or column.kind == "mixed" else None)
