"""A document that has been read, kept as a small SQLite file.

Helper processes write these. The app reads only the blocks it needs, so a huge file never passes
through the window's memory.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.documents.blocks import Block, Facts

# Any block must fit the smallest model's reading budget.
LONGEST_BLOCK = 1000
CONTENT_DIGITS = 24
"""An id starts with this much of the file's SHA-256. The rest says how it was read."""


class Document:
    def __init__(self, store: Path, name: str, origin: str) -> None:
        self.id = store.stem
        """Depends on the content and on how it was read, never on the file's name or place."""
        self.name = name
        self.origin = origin
        self.store = store
        [(facts, length, characters)] = self._query("SELECT * FROM document")
        self.facts = Facts.stored(json.loads(facts))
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
        address = f"{self.store.as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            yield from connection.execute(sql, values)


def companion(store: Path, suffix: str) -> Path:
    """A file that all readings of the same content share."""
    return store.with_name(f"{store.stem[:CONTENT_DIGITS]}.{suffix}")


def write_document(
    store: Path, blocks: Iterable[Block], facts: Facts, extras: Mapping[str, str] | None = None
) -> None:
    """`facts` and `extras` (JSON) are read after `blocks` ends, so a reader can fill them in."""
    with replacing(store) as draft, closing(sqlite3.connect(draft)) as connection, connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("CREATE TABLE blocks (number INTEGER PRIMARY KEY, place, text, via)")
        rows = ((number, *block) for number, block in enumerate(in_pieces(blocks)))
        connection.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?)", rows)
        connection.execute("CREATE TABLE extras (key PRIMARY KEY, value)")
        connection.executemany("INSERT INTO extras VALUES (?, ?)", (extras or {}).items())
        connection.execute(
            "CREATE TABLE document AS SELECT ? AS facts, count(*) AS length, "
            "coalesce(sum(length(text) + length(place)), 0) AS characters FROM blocks",
            (json.dumps(asdict(facts)),),
        )


def in_pieces(blocks: Iterable[Block]) -> Iterator[Block]:
    """Blocks as they are stored: none too long, and with no half of a surrogate pair."""
    for block in blocks:
        text = block.text
        if len(text) <= LONGEST_BLOCK and (text.isascii() or text.isprintable()):
            yield block
        else:
            whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            yield from (Block(block.place, piece, block.via) for piece in _pieces(whole))


def _pieces(text: str) -> Iterator[str]:
    """Cut at a line end if there is one, else between cells or words, else after a comma."""
    start = 0
    while len(text) - start > LONGEST_BLOCK:
        end = start + LONGEST_BLOCK
        gaps = (text.rfind(gap, start + 1, end) for gap in ("\n", " | ", " "))
        if cut := next((gap for gap in gaps if gap > 0), 0):
            yield text[start:cut]
            start = cut + 1
        else:
            cut = text.rfind(",", start, end) + 1 or end
            yield text[start:cut]
            start = cut
    yield text[start:]
