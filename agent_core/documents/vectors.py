"""Passages' vectors, kept by the digest of their text. A text waits here until it has its own."""

import hashlib
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from agent_core.documents.search_cache import UNUSED_SECONDS, open_cache

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, text, vector, used);
    CREATE INDEX IF NOT EXISTS waiting ON vectors (used) WHERE vector IS NULL;
"""
_DAY = 24 * 3600


def digest_of(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


class Vectors:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def similarities(self, digests: Iterable[bytes], query: list[float]) -> dict[bytes, float]:
        """For those that have their vectors."""
        import numpy as np

        now, asked, found = time.time(), np.array(query, np.float32), {}
        with self._database as database:
            for digest in digests:
                kept = "SELECT vector, used FROM vectors WHERE digest = ? AND vector IS NOT NULL"
                for vector, used in database.execute(kept, (digest,)).fetchall():
                    found[digest] = float(np.frombuffer(vector, np.float16) @ asked)
                    if used < now - _DAY:
                        database.execute(
                            "UPDATE vectors SET used = ? WHERE digest = ?", (now, digest)
                        )
        return found

    def request(self, texts: Iterable[str]) -> None:
        """They go before those that were requested earlier."""
        now = time.time()
        with self._database as database:
            database.execute("DELETE FROM vectors WHERE used < ?", (now - UNUSED_SECONDS,))
            database.executemany(
                "INSERT INTO vectors VALUES (?, ?, NULL, ?) "
                "ON CONFLICT DO UPDATE SET used = excluded.used",
                ((digest_of(text), text, now) for text in texts),
            )

    def waiting(self, most: int) -> dict[bytes, str]:
        newest = "SELECT digest, text FROM vectors WHERE vector IS NULL ORDER BY used DESC LIMIT ?"
        return dict(self._database.execute(newest, (most,)))

    def put(self, vectors: "Mapping[bytes, NDArray[Any]]") -> None:
        with self._database as database:
            database.executemany(
                "UPDATE vectors SET text = NULL, vector = ? WHERE digest = ?",
                ((one.astype("float16").tobytes(), digest) for digest, one in vectors.items()),
            )


@contextmanager
def open_vectors(path: str) -> Iterator[Vectors]:
    with open_cache(path) as database:
        yield Vectors(database)
