"""Passages ranked by BM25, in SQLite's full-text index. This runs in helper processes."""

import json
import os
import re
import sqlite3
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from agent_core.documents.blocks import Block
from agent_core.documents.document import in_pieces
from agent_core.documents.failures import storage_failure
from agent_core.errors import DeskhandError
from agent_core.file_names import escaped

PASSAGE_CHARACTERS = 500
UNUSED_SECONDS = 7 * 24 * 3600
MOST_HITS = 24
HITS_PER_FILE = 4
_MOST_TERMS = 40
_LOCK_SECONDS = 60
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_STOP_WORDS = re.compile(
    "an?|and|are|as|at|be|by|did|do|does|for|from|how|in|is|it|of|on|or|s|that|the|to|was|were|"
    "what|when|where|which|who|why|with",
    re.I,
)
_TOKENIZER = "tokenize='porter unicode61 remove_diacritics 2'"
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, stamp, effort, awaited, gaps, used);
    CREATE TABLE IF NOT EXISTS passages (
        id INTEGER PRIMARY KEY, file, path, place, first, count, start
    );
    CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, name, {_TOKENIZER});
"""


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
        database.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {_SCHEMA}")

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

    def put(self, file: str, entry: Entry, parts: dict[str, list[Block]]) -> None:
        """`parts` has the blocks of the file and of each of its members, by path."""
        with self._database as database:
            self._remove(file)
            row = (_bound(file), *entry[:3], json.dumps(entry.gaps), time.time())
            database.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
            for path, blocks in parts.items():
                for first, group in _passages(in_pieces(blocks)):
                    where = (group[0].place, first, len(group), group[0].text[:40])
                    added = database.execute(
                        "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        (_bound(file), _bound(path), *where),
                    )
                    text = _spaced("\n".join(block.text for block in group))
                    name = "" if first else _spaced(escaped(Path(path).name))
                    database.execute(
                        "INSERT INTO words (rowid, text, name) VALUES (?, ?, ?)",
                        (added.lastrowid, text, name),
                    )

    def search(self, query: str, files: set[str]) -> list[list[Any]]:
        """The best passages of `files`. No one file crowds the others out."""
        if not (terms := _terms(query)):
            return []
        rows = self._database.execute(
            "SELECT file, passages.path, effort, place, first, count, start FROM words "
            "JOIN passages ON id = words.rowid JOIN files ON files.path = file "
            "WHERE words MATCH ? ORDER BY rank",
            (_any_of(terms),),
        )
        hits: list[list[Any]] = []
        most = max(HITS_PER_FILE, MOST_HITS // max(len(files), 1))
        for file, path, *where in rows:
            hit = [os.fsdecode(path), *where]
            if os.fsdecode(file) in files and sum(other[0] == hit[0] for other in hits) < most:
                hits.append(hit)
                if len(hits) == MOST_HITS:
                    break
        if not hits:  # a damaged index can answer with nothing, and no error
            self._database.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        return hits

    def _remove(self, file: str) -> None:
        key = (_bound(file),)
        own = "SELECT id FROM passages WHERE file = ?"
        self._database.execute(f"DELETE FROM words WHERE rowid IN ({own})", key)
        self._database.execute("DELETE FROM passages WHERE file = ?", key)
        self._database.execute("DELETE FROM files WHERE path = ?", key)


@contextmanager
def open_index(path: str) -> Iterator[Index]:
    """Damage can show at any query. The index is then deleted, for the caller to fill again."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database:
            yield Index(database)
    except (sqlite3.DatabaseError, json.JSONDecodeError, OSError) as error:
        if failure := storage_failure(error):
            raise DeskhandError(f"The search failed: {failure}.", failure.code) from error
        if isinstance(error, OSError) or "BUSY" in getattr(error, "sqlite_errorname", ""):
            raise
        Path(path).unlink(missing_ok=True)
        raise DeskhandError("The search index was damaged. Search again.", "damaged") from error


def rank(blocks: list[Block], query: str) -> tuple[list[int], list[set[str]]]:
    """For one document: the numbers of the best blocks, and the places that hold each word."""
    database = sqlite3.connect(":memory:")
    try:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5(text, {_TOKENIZER})")
        rows = ((n, _spaced(block.text)) for n, block in enumerate(blocks) if block.via != "note")
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)

        def matching(expression: str) -> list[int]:
            found = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank"
            return [number for (number,) in database.execute(found, (expression,))]

        terms = _terms(query)
        best = matching(_any_of(terms))[:MOST_HITS] if terms else []
        return best, [{blocks[n].place for n in matching(f'"{term}"')} for term in terms]
    finally:
        database.close()


def _bound(path: str) -> str | bytes:
    """SQLite takes a path that is not valid text only as bytes."""
    return path if escaped(path) == path else os.fsencode(path)


def _passages(blocks: Iterable[Block]) -> Iterator[tuple[int, list[Block]]]:
    group: list[Block] = []
    first = size = 0
    for number, block in enumerate(blocks):
        paged = block.place.startswith(("page=", "slide="))
        if group and (size > PASSAGE_CHARACTERS or (paged and block.place != group[0].place)):
            yield first, group
            group, size, first = [], 0, number
        group.append(block)
        size += len(block.text)
    if group:
        yield first, group


def _spaced(text: str) -> str:
    """In scripts that put no spaces between words, each character is indexed as a word."""
    if text.isascii():
        return text
    return re.sub(f"[{_UNSPACED}]", r" \g<0> ", unicodedata.normalize("NFKC", text))


def _terms(query: str) -> list[str]:
    terms: list[str] = []
    query = unicodedata.normalize("NFKC", query)
    for run, word in re.findall(
        f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]|(?<=\\d)[-.,/](?=\\d))+)", query
    ):
        terms += [" ".join(run[n : n + 2]) for n in range(max(len(run) - 1, 1))] if run else [word]
    telling = [term for term in terms if not _STOP_WORDS.fullmatch(term)]
    return list(dict.fromkeys(telling or terms))[:_MOST_TERMS]


def _any_of(terms: list[str]) -> str:
    """Quoted, so that nothing typed is query syntax. The words in a row count once more."""
    phrases = [*terms, " ".join(terms)] if len(terms) > 1 else terms
    return " OR ".join(f'"{phrase}"' for phrase in phrases)
