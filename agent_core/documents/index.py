"""Passages in SQLite's full-text index, found by their words and their meaning.

This runs in helper processes.
"""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import in_pieces
from agent_core.documents.passages import passages_of
from agent_core.documents.ranking import Candidate, best_first
from agent_core.documents.search_cache import UNUSED_SECONDS, open_cache
from agent_core.documents.source import Effort
from agent_core.documents.vectors import digest_of, open_vectors
from agent_core.documents.words import TOKENIZER, any_of, spaced, terms_of, unspaced
from agent_core.file_names import escaped

MOST_HITS = 32
HITS_PER_FILE = 4
MOST_EMBEDDED = 4000
"""Of one file's passages. The rest, and the rows of sheets, are found by their words alone."""
_MOST_REQUESTED = 20_000
_CONTEXT_WEIGHT = 3
_START_CHARACTERS = 40
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, stamp, effort, awaited, gaps, used);
    CREATE TABLE IF NOT EXISTS passages (
        id INTEGER PRIMARY KEY, file, path, place, first, length, start, section, table_share,
        digest
    );
    CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, context, name, {TOKENIZER});
"""


class Part(NamedTuple):
    """A file, or a member of one."""

    blocks: Sequence[Block]
    facts: Facts


class Hit(NamedTuple):
    path: str
    effort: Effort
    place: str
    first: int
    length: int
    """Its blocks."""
    start: str
    section: str


class Found(NamedTuple):
    hits: list[Hit]
    unembedded: int = 0
    """How many passages still wait for their vectors, and were judged by their words alone."""


class Meaning(NamedTuple):
    """What a search by meaning needs."""

    vectors: str
    query: list[float]


class Entry(NamedTuple):
    """How a file was indexed."""

    stamp: str
    effort: str
    awaited: str
    """If scans or speech were left out: the document that a full reading would make."""
    gaps: dict[str, str]
    """Why the file, or members of it, were not searched in full, by path."""


class Index:
    """A cache: a file leaves it when it is gone, or has not been searched for a week."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def entries(self) -> dict[str, Entry]:
        rows = self._database.execute("SELECT path, stamp, effort, awaited, gaps FROM files")
        return {os.fsdecode(path): Entry(a, b, c, json.loads(gaps)) for path, a, b, c, gaps in rows}

    def tidy(self, present: list[str], roots: list[str]) -> None:
        with self._database as database:
            now = time.time()
            database.executemany(
                "UPDATE files SET used = ? WHERE path = ?", ((now, _bound(p)) for p in present)
            )
            for key, used in database.execute(
                "SELECT path, used FROM files WHERE used < ?", (now,)
            ).fetchall():
                path = os.fsdecode(key)
                gone = path.startswith(tuple(roots)) and not Path(path).exists()
                if gone or used < now - UNUSED_SECONDS:
                    self._remove(path)

    def put(self, file: str, entry: Entry, parts: Mapping[str, Part]) -> None:
        """`parts` has the file and each of its members, by path."""
        with self._database as database:
            self._remove(file)
            row = (_bound(file), *entry[:3], json.dumps(entry.gaps), time.time())
            database.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
            for path, part in parts.items():
                self._add(file, path, part)

    def search(self, query: str, files: set[str], meaning: Meaning | None = None) -> Found:
        """The best passages of `files`. No one file or page crowds the others out."""
        if not terms_of(query):
            return Found([])
        self._choose(files)
        scores = dict(
            self._database.execute(
                f"SELECT id, -bm25(words, 1, {_CONTEXT_WEIGHT}, 1) FROM words CROSS JOIN passages "
                "ON id = words.rowid WHERE words MATCH ? AND file IN chosen",
                (any_of(query),),
            )
        )
        if not scores:  # a damaged index can answer with nothing, and no error
            self._database.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        rows = self._database.execute(
            "SELECT id, path, place, table_share, digest FROM passages WHERE file IN chosen"
        ).fetchall()
        similar, unembedded = self._similarities(rows, meaning) if meaning else ({}, 0)
        candidates = [
            Candidate(key, (path, place), share, scores.get(key, 0), similar.get(digest))
            for key, path, place, share, digest in rows
        ]
        return Found(self._hits(best_first(candidates), len(files)), unembedded)

    def places_with(self, query: str) -> list[set[str]]:
        """For each word of the query."""
        found = "SELECT place FROM words JOIN passages ON id = words.rowid WHERE text MATCH ?"
        rows = (self._database.execute(found, (f'"{term}"',)) for term in terms_of(query))
        return [{place for (place,) in one} for one in rows]

    def request_vectors(self, vectors: str, keys: Sequence[int] | None = None) -> None:
        """For these passages, or for all."""
        if keys is None:
            embeddable = "SELECT id FROM passages WHERE digest IS NOT NULL"
            keys = [key for (key,) in self._database.execute(embeddable)]
        kept = "SELECT text, context FROM words WHERE rowid = ?"
        rows = (self._database.execute(kept, (key,)).fetchone() for key in keys[:_MOST_REQUESTED])
        with open_vectors(vectors) as store:
            store.request([_to_embed(*row) for row in rows])

    def _add(self, file: str, path: str, part: Part) -> None:
        embedded = 0 if part.facts.sheets or part.facts.kind == "table" else MOST_EMBEDDED
        for number, one in enumerate(passages_of(in_pieces(part.blocks), part.facts.outline)):
            texts = spaced(one.text), spaced(one.context)
            digest = digest_of(_to_embed(*texts)) if number < embedded else None
            start = one.text.partition("\n")[0][:_START_CHARACTERS]
            where = one.place, one.first, one.length, start, one.section
            added = self._database.execute(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (_bound(file), _bound(path), *where, one.table_share, digest),
            )
            name = "" if number else spaced(escaped(Path(path).name))
            self._database.execute(
                "INSERT INTO words (rowid, text, context, name) VALUES (?, ?, ?, ?)",
                (added.lastrowid, *texts, name),
            )

    def _choose(self, files: set[str]) -> None:
        with self._database as database:
            database.execute("CREATE TEMP TABLE IF NOT EXISTS chosen (file PRIMARY KEY)")
            database.execute("DELETE FROM chosen")
            database.executemany("INSERT INTO chosen VALUES (?)", ((_bound(f),) for f in files))

    def _similarities(self, rows: list[Any], meaning: Meaning) -> tuple[dict[bytes, float], int]:
        digests = {row[0]: row[-1] for row in rows if row[-1]}
        with open_vectors(meaning.vectors) as store:
            similar = store.similarities(set(digests.values()), meaning.query)
        missing = [key for key, digest in digests.items() if digest not in similar]
        if missing:
            self.request_vectors(meaning.vectors, missing)
        return similar, len(missing)

    def _hits(self, ranked: list[Candidate], files: int) -> list[Hit]:
        most, counts = max(HITS_PER_FILE, MOST_HITS // files if files else 0), Counter[object]()

        def has_room(one: Candidate) -> bool:
            counts[one.place[0]] += 1
            return counts[one.place[0]] <= most

        where = (
            "SELECT passages.path, effort, place, first, length, start, section FROM passages "
            "JOIN files ON files.path = file WHERE id = ?"
        )
        best = islice(filter(has_room, ranked), MOST_HITS)
        rows = (self._database.execute(where, (one.key,)).fetchone() for one in best)
        return [Hit(os.fsdecode(path), *rest) for path, *rest in rows]

    def _remove(self, file: str) -> None:
        key = (_bound(file),)
        own = "SELECT id FROM passages WHERE file = ?"
        self._database.execute(f"DELETE FROM words WHERE rowid IN ({own})", key)
        self._database.execute("DELETE FROM passages WHERE file = ?", key)
        self._database.execute("DELETE FROM files WHERE path = ?", key)


@contextmanager
def open_index(path: str) -> Iterator[Index]:
    with open_cache(path) as database:
        yield Index(database)


def _to_embed(text: str, context: str) -> str:
    return unspaced(f"{context}\n{text}".strip())


def _bound(path: str) -> str | bytes:
    """SQLite takes a path that is not valid text only as bytes."""
    return path if escaped(path) == path else os.fsencode(path)
