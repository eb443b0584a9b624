"""In the sandbox: a file as the readers understand it, as a DataFrame or as text."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.sandbox.notebook.capture import without_logs


class _Numbers(tuple[int, ...]):
    """pandas copies `attrs` deeply in every operation, which for a long list is slow."""

    def __deepcopy__(self, memo: object) -> "_Numbers":
        return self


def load_table(name: str, sheet: str | int | None = None, **guesses: Any) -> Any:
    """Read a CSV file or a sheet. What was guessed or set aside is printed.

    `encoding`, `separator`, `header_row`, `decimal` and `day_first` overrule the guesses.
    `.attrs` has each row's number in the file, and the hidden rows and columns.
    """
    import pandas

    from agent_core.documents.tables import load
    from agent_core.documents.tables.rows import columns_to_compute, gathered

    Path(name).open("rb").close()  # so that a wrong name raises what it would anywhere else
    table = load.load_table(name, sheet, **guesses)
    frame = pandas.DataFrame(
        {c.name: _series(pandas, c, values) for c, values in columns_to_compute(table)}
    )
    numbers = [int(re.findall(r"\d+", place)[-1]) for place in gathered(table, "places")]
    hidden = [
        n for n, is_hidden in zip(numbers, gathered(table, "hidden"), strict=True) if is_hidden
    ]
    hidden_columns = [column.name for column in table.columns if column.hidden]
    frame.attrs = {
        "sheet": table.name,
        "row_numbers": _Numbers(numbers),
        "hidden_rows": _Numbers(hidden),
        "hidden_columns": hidden_columns,
    }
    for notice in table.notices:
        print(f"Notice: {notice}")
    if hidden:
        print(f"Notice: Hidden rows are included ({len(hidden):,}); see .attrs['hidden_rows'].")
    if hidden_columns:
        print(f"Notice: Hidden columns are included: {', '.join(hidden_columns)}.")
    return frame


def load_text(name: str | Path, encoding: str | None = None) -> str:
    """Read any document whole, with its scanned pages and tracked changes. Gaps are printed.

    Each page or slide starts with a line such as `[page=3]`.
    """
    from tempfile import gettempdir

    from agent_core.documents.failures import naming
    from agent_core.documents.helper import opened
    from agent_core.documents.readers.choice import read, unlocked
    from agent_core.documents.source import Options

    (path := Path(name)).open("rb").close()
    reading = opened(path, "", Path(gettempdir()), Options("full", encoding))
    with without_logs(), naming(path.name), reading as (source, work):
        if source.kind == "recording":
            raise DeskhandError("it is a recording. Use the tool transcribe_audio")
        blocks = [block for block in read(unlocked(source, work)) if block.via != "note"]
    for notice in source.facts.notices:
        print(f"Notice: {path.name}: {notice}")
    lines, last = [], None
    for block in blocks:
        if block.place != last and block.place.startswith(("page=", "slide=")):
            lines.append(f"[{block.place}]")
        lines.append(block.text)
        last = block.place
    return "\n".join(lines)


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
