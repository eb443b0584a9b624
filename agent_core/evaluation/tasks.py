"""Task files, in GAIA's columns. Every fault is found here, before any model is called."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from agent_core.config.text import json_fault, once_each
from agent_core.documents import limits
from agent_core.documents.decoding import decode
from agent_core.documents.tables.delimited import delimited_sheet
from agent_core.errors import DeskhandError, explain

ID, QUESTION, LEVEL, ANSWER, FILES, HOME, LOCAL_ONLY = COLUMNS = (
    *("task_id", "Question", "Level", "Final answer", "file_name", "home", "local_only"),
)
REQUIRED = (ID, QUESTION, ANSWER)
FAULTS_LISTED = 10
HEADER_WITHIN = 1000
_COMMA_NUMBER = re.compile(r"-?(?:[\d.]+,\d+|\d{1,3}(?:,\d{3})+(?:\.\d+)?)")
_GAP = re.compile(r"(?:[\s,\ufeff\x1a\0]|(?:#|//|```)[^\r\n]*)++")

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Problem:
    task_id: str
    question: str
    answer: str
    level: str = ""
    files: tuple[Path, ...] = ()
    home: Path | None = None
    """A folder that stands for `~` in this task."""
    local_only: bool = False


def load_problems(path: Path, only_rows: list[int] | None = None) -> list[Problem]:
    try:
        rows = read_rows(path)
        return problems_from(
            map(rows.__getitem__, only_rows or range(len(rows))), path.parent, path
        )
    except (DeskhandError, OSError) as error:
        raise DeskhandError(f"{path.name} can't be used. {explain(error)}", "usage") from error


def read_rows(path: Path) -> list[tuple[str, Fields]]:
    """Each row, with its place in the file. The format is told from the content."""
    limits.require_within(path.stat().st_size, limits.TEXT_BYTES, "bytes")
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        if not content.endswith(b"PAR1"):
            raise DeskhandError("It is a damaged Parquet file: its end is missing.")
        return _parquet_rows(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise DeskhandError("It is a workbook or an archive. Save the tasks as CSV or JSON Lines.")
    decoded = decode(content)
    if decoded.text.startswith(("{", "["), _gap_end(decoded.text, 0)):
        return list(_json_rows(decoded.text))
    sheet = delimited_sheet(decoded, path.stem)
    filled = [(n, row) for n, row in zip(sheet.lines or (), sheet.rows, strict=True) if any(row)]
    return list(_table_rows(filled))


def ambiguous_answers(problems: Iterable[Problem]) -> str | None:
    """A warning about answers such as 12,000 or 1234,5, which are scored as lists."""
    if not (found := [one for one in problems if _COMMA_NUMBER.fullmatch(one.answer)]):
        return None
    named = "; ".join(f"{one.answer} in {one.task_id}" for one in found[:FAULTS_LISTED])
    more = f"; and {rest:,} more" if (rest := len(found[FAULTS_LISTED:])) else ""
    return (
        f"An answer with a comma is scored as a list: {named}{more}. If it is one number, write "
        "it as 12000 or 1234.5."
    )


def problems_from(
    rows: Iterable[tuple[str, Fields]], folder: Path, source: Path | None = None
) -> list[Problem]:
    """Attachments are looked for in `folder`, and may not hold `source`, which has the answers."""
    problems, faults, seen = [], [], dict[str, str]()
    for place, fields in rows:
        try:
            problem = _problem(fields, folder, source)
            if first := seen.get(problem.task_id):
                raise DeskhandError(f"the {ID} {problem.task_id} is a duplicate of {first}")
            seen[problem.task_id] = place
            problems.append(problem)
        except DeskhandError as error:
            faults.append(f"{place.capitalize()}: {error}.")
    if more := len(faults[FAULTS_LISTED:]):
        faults[FAULTS_LISTED:] = [f"And {more:,} more."]
    if faults or not problems:
        raise DeskhandError("\n".join(faults) or "There are no tasks in it.", "usage")
    return problems


def _problem(given: Fields, folder: Path, source: Path | None) -> Problem:
    by_key = {_key(name): value for name, value in given.items()}
    fields = {name: by_key[_key(name)] for name in COLUMNS if _key(name) in by_key}
    for name in REQUIRED:
        if name not in fields:
            raise DeskhandError(f'the column "{name}" is missing')
        if not _text(fields[name]):
            raise DeskhandError(f'"{name}" is empty')
    names = fields.get(FILES) if isinstance(fields.get(FILES), list) else [fields.get(FILES)]
    files = [_beside(name, folder, source) for name in map(_text, names or ()) if name]
    home = _beside(name, folder, source) if (name := _text(fields.get(HOME))) else None
    text = {name: _text(fields.get(name)) for name in COLUMNS}
    kept = text[LOCAL_ONLY].lower() not in ("", "0", "false", "no")
    answer = unicodedata.normalize("NFC", text[ANSWER])  # as models write accents
    return Problem(text[ID], text[QUESTION], answer, _level(text[LEVEL]), tuple(files), home, kept)


def _level(text: str) -> str:
    """pandas writes 1 as 1.0 in a column with a blank, and `--level 1` must still find it."""
    with suppress(ValueError):
        if (number := float(text)).is_integer():
            return _text(number)
    return text


def _beside(name: str, folder: Path, source: Path | None) -> Path:
    forms = [unicodedata.normalize(form, name) for form in ("NFC", "NFD")]
    spellings = [folder / one for one in (name, *forms, PureWindowsPath(name).as_posix())]
    if (path := next(filter(os.path.exists, spellings), None)) is None:
        raise DeskhandError(f"the attachment {name} is missing from {folder}")
    path = Path(os.path.abspath(path))
    # Someone else's task file must not be able to send the user's own files to a model.
    if source and not path.is_relative_to(os.path.abspath(folder)):
        raise DeskhandError(f"the attachment {name} is outside {folder}. Move it beside the tasks")
    if source and source.resolve().is_relative_to(path.resolve()):
        raise DeskhandError(f"the attachment {name} holds the answers")
    return path


def _key(column: object) -> str:
    return re.sub(r"[\W_]", "", str(column)).casefold()


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if value is None or value != value:  # pandas has NaN for a blank
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _gap_end(text: str, at: int) -> int:
    """After the white space, commas, comments and code fences that may stand between objects."""
    return found.end() if (found := _GAP.match(text, at)) else at


def _json_rows(text: str) -> Iterator[tuple[str, Fields]]:
    """One object on a line; but an array, or objects over several lines, are as clear."""
    decoder, at, line = json.JSONDecoder(object_pairs_hook=once_each), 0, 1
    text = re.sub(r"\r\n?", "\n", text)
    while (start := _gap_end(text, at)) < len(text):
        line += text.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # An object that is cut short is only noticed on the next line.
            line += text[start : error.pos].rstrip().count("\n")
            raise DeskhandError(f"Line {line}: it is not JSON ({json_fault(error)}).") from error
        except ValueError as error:
            raise DeskhandError(f"Line {line}: {error}.") from error
        several = isinstance(value, list)
        for number, one in enumerate(value if several else [value], 1):
            place = f"row {number}" if several else f"line {line}"
            if not isinstance(one, dict):
                raise DeskhandError(f"{place.capitalize()}: it is not a JSON object.")
            yield place, one
        line += text.count("\n", start, at)


def _table_rows(rows: list[tuple[int, list[Any]]]) -> Iterator[tuple[str, Fields]]:
    """The header is the first row with the most column names. A title above it may have one."""
    known = set(map(_key, COLUMNS))
    named = [len(known.intersection(map(_key, row))) for _, row in rows[:HEADER_WITHIN]]
    start = named.index(max(named)) if named else 0
    for line, header in rows[start:][:1]:
        keys = list(map(_key, header))
        for name in COLUMNS:
            if keys.count(_key(name)) > 1:
                raise DeskhandError(f'Line {line}: the column "{name}" is there twice.')
            if name in REQUIRED and _key(name) not in keys:
                raise DeskhandError(f'Line {line}: the column "{name}" is missing.')
        for line, row in rows[start + 1 :]:
            if any(row[len(header) :]):
                raise DeskhandError(f"Line {line}: it has more cells than the header. Quote them.")
            yield f"line {line}", dict(zip(header, [*row, *[""] * len(header)], strict=False))


def _parquet_rows(path: Path) -> list[tuple[str, Fields]]:
    from arro3.io import read_parquet

    try:
        table = read_parquet(str(path)).read_all()
        wanted = [name for name in table.column_names if _key(name) in map(_key, COLUMNS)]
        columns = {name: table[name].to_pylist() for name in wanted}
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # the reader panics, which is no Exception
        raise DeskhandError(f"It is a damaged Parquet file ({error}).") from error
    return [
        (f"row {number + 1}", {name: values[number] for name, values in columns.items()})
        for number in range(table.num_rows)
    ]
