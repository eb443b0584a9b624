"""A document that has been read, kept as a small SQLite file.

Helper processes write these. The app reads only the blocks it needs, so a huge file never passes
through the window's memory.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from agent_core.config.atomic import replacing
from agent_core.documents.blocks import Block, Facts

# Any block must fit the smallest model's reading budget.
LONGEST_BLOCK = 1000


class Document:
    def __init__(self, store: Path, name: str, origin: str) -> None:
        self.id = store.stem
        """Depends on the content alone."""
        self.name = name
        self.origin = origin
        self._store = store
        [(facts, length, characters)] = self._query("SELECT * FROM document")
        self.facts = Facts(**json.loads(facts))
        self.length: int = length
        self.characters: int = characters

    def blocks(self, start: int = 0) -> Iterator[tuple[int, Block]]:
        """Numbered blocks, from the one numbered `start`."""
        for number, place, text in self._query("SELECT * FROM blocks WHERE number >= ?", start):
            yield number, Block(place, text)

    def number_of(self, place: str) -> int | None:
        """The first block at `place`."""
        [(number,)] = self._query("SELECT min(number) FROM blocks WHERE place = ?", place)
        return None if number is None else int(number)

    def _query(self, sql: str, *values: object) -> Iterator[sqlite3.Row]:
        address = f"{self._store.as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            yield from connection.execute(sql, values)


def write_document(store: Path, blocks: Iterable[Block], facts: Facts) -> None:
    """`facts` is read after `blocks` has run out, so a reader can fill it in as it goes."""
    pieces = ((block.place, piece) for block in blocks for piece in _pieces(block.text))
    with replacing(store) as draft, closing(sqlite3.connect(draft)) as connection, connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("CREATE TABLE blocks (number INTEGER PRIMARY KEY, place, text)")
        connection.executemany(
            "INSERT INTO blocks VALUES (?, ?, ?)",
            ((number, *piece) for number, piece in enumerate(pieces)),
        )
        connection.execute(
            "CREATE TABLE document AS SELECT ? AS facts, count(*) AS length, "
            "coalesce(sum(length(text) + length(place)), 0) AS characters FROM blocks",
            (json.dumps(asdict(facts)),),
        )


def _pieces(text: str) -> Iterator[str]:
    """Cut at a line end if there is one, else at a space."""
    start = 0
    while len(text) - start > LONGEST_BLOCK:
        end = start + LONGEST_BLOCK
        cut = max(text.rfind("\n", start + 1, end), 0) or max(text.rfind(" ", start + 1, end), 0)
        yield text[start : cut or end]
        start = cut + 1 if cut else end
    yield text[start:]
