"""A document that has been read, kept as a small SQLite file.

Helper processes write these. The app reads only the blocks it needs, so a huge file never passes
through the window's memory.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.config.keys import redact
from agent_core.documents.blocks import Block, Facts, Via
from agent_core.documents.tables.model import Row, Table
from agent_core.documents.tables.store import read_table, read_tables, rows_in, write_tables
from agent_core.errors import DeskhandError

# Any block must fit the smallest model's reading budget.
LONGEST_BLOCK = 1000
CONTENT_DIGITS = 24
"""An id starts with this much of the file's SHA-256. The rest says how it was read."""
_JOINTS = "joints"
"""The extra that has, for each piece that continues a block, what the cut took out before it."""


class Document:
    def __init__(self, store: Path, name: str, origin: str) -> None:
        self.id = store.stem
        """Depends on the content and on how it was read, never on the file's name or place."""
        self.name = name
        self.origin = origin
        self.store = store
        try:
            [(facts, length, characters)] = self._query("SELECT * FROM document")
            self.facts = Facts.stored(json.loads(facts))
        except (ValueError, TypeError) as error:
            raise self._damaged() from error
        self.length: int = length
        self.characters: int = characters

    @property
    def original(self) -> Path | None:
        """The file's bytes as they were read, unless it was too large to keep."""
        snapshot = companion(self.store, "original")
        return snapshot if snapshot.exists() else None

    def blocks(self, start: int = 0) -> Iterator[tuple[int, Block]]:
        """Numbered blocks, from the one numbered `start`."""
        for number, *block in self._query("SELECT * FROM blocks WHERE number >= ?", start):
            yield number, Block(*block)

    def whole_blocks(self) -> Iterator[tuple[int, Block]]:
        """The blocks as the reader gave them, each with the number of its first piece."""
        joints = self.extra(_JOINTS) or {}
        pieces = self.blocks()
        for first, block in pieces:
            texts, following = [block.text], first + 1
            while (joint := joints.get(str(following))) is not None:
                texts += joint, next(pieces)[1].text
                following += 1
            yield first, block._replace(text="".join(texts)) if len(texts) > 1 else block

    def tables(self) -> list[Table]:
        """Their rows are fetched as they are asked for."""
        return read_tables(self._query)

    def table(self, number: int) -> Table:
        return read_table(self._query, number)

    def table_rows(self, blocks: Iterable[tuple[int, int]]) -> list[tuple[Table, list[Row]]]:
        """The rows that these ranges of blocks show, by table. A range leaves out its end."""
        return rows_in(self._query, blocks)

    def number_of(self, place: str) -> int | None:
        """The first block at `place`, or at the row, the lines or the seconds that take it in."""
        [(number,)] = self._query("SELECT min(number) FROM blocks WHERE place = ?", place)
        if number is not None:
            return int(number)
        if cell := re.fullmatch(r"cell=(?:'?(.+?)'?!)?\$?[A-Za-z]+\$?(\d+)(?::.*)?", place):
            return self._row_number(cell[1], cell[2])
        unit, _, value = place.partition("=")
        if not re.fullmatch(r"[\d.]*\d", value) or value.count(".") > 1:
            return None
        if float(value) > self.facts.extent.get(unit, -1) or (unit != "t" and float(value) < 1):
            return None
        [(before,)] = self._query(
            "SELECT min(number) FROM blocks WHERE place = (SELECT place FROM blocks WHERE place "
            "LIKE ? AND cast(substr(place, ?) AS REAL) <= ? ORDER BY number DESC LIMIT 1)",
            *(f"{unit}=%", len(unit) + 2, float(value)),
        )
        return int(before or 0)

    def extra(self, key: str) -> Any:
        """What a reader kept beside the blocks, or None."""
        found = list(self._query("SELECT value FROM extras WHERE key = ?", key))
        return json.loads(found[0][0]) if found else None

    def _row_number(self, sheet: str | None, row: str) -> int | None:
        wanted = re.compile(f"cell={re.escape(sheet) if sheet else '.*'}![A-Z]+{row}", re.I)
        nearly = self._query("SELECT number, place FROM blocks WHERE place LIKE ?", f"cell=%{row}")
        return next((int(number) for number, place in nearly if wanted.fullmatch(place)), None)

    def _query(self, sql: str, *values: object) -> Iterator[sqlite3.Row]:
        address = f"{self.store.as_uri()}?mode=ro&immutable=1"
        try:
            # A reading that was left halfway is closed by whichever thread frees it.
            with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as connection:
                yield from connection.execute(sql, values)
        except sqlite3.DatabaseError as error:
            raise self._damaged() from error

    def _damaged(self) -> DeskhandError:
        return DeskhandError(
            f"Deskhand's copy of {self.name or 'this file'} is damaged or gone. Read or fetch it "
            "again to renew the copy.",
            "damaged",
        )


def is_intact(store: Path) -> bool:
    """Whether the reading exists and can be gone through from end to end."""
    try:
        document = Document(store, "", "")
        for (extra,) in document._query("SELECT value FROM extras"):
            json.loads(extra)
        if document.extra("bulk") and not bulk_file(store).exists():
            return False
        return sum(1 for _ in document._query("SELECT * FROM blocks")) == document.length
    except (DeskhandError, ValueError, TypeError):
        return False


def companion(store: Path, suffix: str) -> Path:
    """A file that all readings of the same content share."""
    return store.with_name(f"{store.stem[:CONTENT_DIGITS]}.{suffix}")


def bulk_file(store: Path) -> Path:
    """Where a reading keeps a table that is too large for its store."""
    return companion(store, f"{store.stem[CONTENT_DIGITS:]}.parquet")


def write_document(
    store: Path,
    blocks: Iterable[Block],
    facts: Facts,
    extras: Mapping[str, str] | None = None,
    tables: Sequence[Table] = (),
    secrets: Sequence[str] = (),
) -> None:
    """`facts`, `extras` (JSON) and `tables` are read after `blocks`, so a reader can fill them."""
    with replacing(store) as draft, closing(sqlite3.connect(draft)) as connection, connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("CREATE TABLE blocks (number INTEGER PRIMARY KEY, place, text, via)")
        joints: dict[int, str] = {}
        connection.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?)", _rows(blocks, joints))
        write_tables(connection, tables, partial(redact, secrets=secrets))
        extras = {**(extras or {}), _JOINTS: json.dumps(joints)}
        connection.execute("CREATE TABLE extras (key PRIMARY KEY, value)")
        connection.executemany("INSERT INTO extras VALUES (?, ?)", extras.items())
        connection.execute(
            "CREATE TABLE document AS SELECT ? AS facts, count(*) AS length, "
            "coalesce(sum(length(text) + length(place)), 0) AS characters FROM blocks",
            (json.dumps(asdict(facts)),),
        )


def in_pieces(blocks: Iterable[Block]) -> Iterator[Block]:
    """Blocks as they are stored: none too long, and with no half of a surrogate pair."""
    return (Block(*row[1:]) for row in _rows(blocks, {}))


def _rows(blocks: Iterable[Block], joints: dict[int, str]) -> Iterator[tuple[int, str, str, Via]]:
    """Fills in `joints` as it goes."""
    numbers = count()
    for place, text, via in blocks:
        if len(text) <= LONGEST_BLOCK and (text.isascii() or text.isprintable()):
            yield next(numbers), place, text, via
            continue
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        last_end = 0
        for start, end in piece_spans(text):
            number = next(numbers)
            if start:
                joints[number] = text[last_end:start]
            yield number, place, text[start:end], via
            last_end = end


def piece_spans(text: str) -> Iterator[tuple[int, int]]:
    """Cut at a line end if there is one, else between cells or words, else after a comma."""
    start = 0
    while len(text) - start > LONGEST_BLOCK:
        end = start + LONGEST_BLOCK
        gaps = (text.rfind(gap, start + 1, end) for gap in ("\n", " | ", " "))
        if cut := next((gap for gap in gaps if gap > 0), 0):
            yield start, cut
            start = cut + 1
        else:
            cut = text.rfind(",", start, end) + 1 or end
            yield start, cut
            start = cut
    yield start, len(text)
