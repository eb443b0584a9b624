"""Long-term memory: what the user said about themselves, and how earlier tasks went."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Literal

from agent_core.errors import DeskhandError
from agent_core.events import Record
from agent_core.storage.database import Database
from agent_core.storage.terms import keywords, searchable, words

Kind = Literal["fact", "preference", "episode"]
"""A preference is a fact about how to answer, and so bears on every question."""

MOST_KEYWORDS = 40

# A memory keeps the mark that its chat had, and takes on one that the chat is given later.
_SELECT = """SELECT m.id, m.kind, m.text, m.quote, m.chat, m.created, m.about_files,
    m.local_only OR coalesce(c.local_only, 0) AS local_only, coalesce(c.title, '') AS chat_title,
    m.project FROM memories m LEFT JOIN chats c ON c.id = m.chat"""


class Memory(Record):
    kind: Kind
    text: str
    chat: str
    quote: str = ""
    """The user's own words, that a fact was taken from."""
    local_only: bool = False
    about_files: bool = False
    id: int = 0
    created: float = 0
    chat_title: str = ""
    project: str = ""
    """The id of the only project in which it is offered. Empty if it holds everywhere."""


class MemoryStore:
    def __init__(
        self, database: Database, redact: Callable[[str], str], project: str | None = None
    ) -> None:
        self._database = database
        self._redact = redact
        self._project = project

    def within(self, project: str) -> "MemoryStore":
        """As a chat sees it: without other projects' memories, and adding to its own project's."""
        return MemoryStore(self._database, self._redact, project)

    def add(self, memory: Memory, replaces: int | None = None) -> None:
        """A memory that is there already, in any case or punctuation, is not added again."""
        text = self._redact(memory.text.strip())
        project = memory.project if self._project is None else self._project
        with self._database.transaction():
            similar = self.within(project).search(text, local_only=memory.local_only, limit=3)
            duplicate = next((m.id for m in similar if words(m.text) == words(text)), None)
            # What is true of one project ends no general fact.
            if replaces not in (None, duplicate):
                self._database.query(
                    "DELETE FROM memories WHERE id = ? AND project = ?", replaces, project
                )
            if duplicate is not None:
                return
            [(added,)] = self._database.query(
                "INSERT INTO memories (kind, text, quote, chat, created, local_only, about_files, "
                "project) VALUES (?,?,?,?,?,?,?,?) RETURNING id",
                *(memory.kind, text, memory.quote, memory.chat, time.time()),
                *(memory.local_only, memory.about_files, project),
            )
            self._index(added, text)

    def edit(self, memory: int, text: str) -> None:
        if not (text := self._redact(text.strip())):
            raise DeskhandError("A memory can't be empty. Delete it instead.")
        with self._database.transaction():
            # A fact that the user rewrote is in their own words.
            if self._database.query(
                "UPDATE memories SET text = ?1, quote = iif(kind = 'episode', quote, ?1) "
                "WHERE id = ?2 RETURNING id",
                *(text, memory),
            ):
                self._index(memory, text)

    def delete(self, memory: int | None) -> None:
        self._database.query("DELETE FROM memories WHERE id = ?", memory)

    def latest(self, *, local_only: bool, kinds: tuple[Kind, ...], limit: int) -> list[Memory]:
        """With `local_only`, also those that may not leave this computer."""
        marks = ",".join("?" * len(kinds))
        condition = f"kind IN ({marks}) ORDER BY id DESC LIMIT ?"
        return self._select(local_only, condition, *kinds, limit)

    def search(self, query: str, *, local_only: bool, limit: int, shared: int = 1) -> list[Memory]:
        """Those with at least `shared` of the query's keywords; the most first, then the newest."""
        hits = Counter(
            row[0]
            for word in keywords(query)[:MOST_KEYWORDS]
            for row in self._database.query("SELECT rowid FROM memory_terms(?)", word)
        )
        ranked = sorted((m for m in hits if hits[m] >= shared), key=lambda m: (-hits[m], -m))
        found: list[Memory] = []
        for memory in ranked:
            found += self._select(local_only, "id = ?", memory)
            if len(found) == limit:
                break
        return found

    def _select(self, local_only: bool, condition: str, *values: object) -> list[Memory]:
        visible = "local_only <= ? AND project IN ('', coalesce(?, project))"
        sql = f"SELECT * FROM ({_SELECT}) WHERE {visible} AND {condition}"
        return [
            Memory.model_validate(dict(row))
            for row in self._database.query(sql, local_only, self._project, *values)
        ]

    def _index(self, memory: int, text: str) -> None:
        self._database.query("DELETE FROM memory_terms WHERE rowid = ?", memory)
        self._database.query(
            "INSERT INTO memory_terms (rowid, terms) VALUES (?,?)", memory, searchable(text)
        )
