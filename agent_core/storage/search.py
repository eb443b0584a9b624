"""Finding chats by their titles, their messages and the names of their files."""

import re

from agent_core.events import Record
from agent_core.storage.database import Database
from agent_core.storage.terms import indexed, locate

FIRST_BATCH = 1000
# A shorter prefix stands for so many words that gathering them would be slow, and of no use.
SHORTEST_PREFIX = 3
CONTEXT_BEFORE, EXCERPT_LENGTH = 24, 140

_TERM = re.compile(r'["“”]([^"“”]+)["“”]|(\S+)')
_MARKUP = re.compile(r"\*\*|`|\[\^\w+\]:?|^#+ ", re.MULTILINE)


class Hit(Record):
    chat: str
    title: str
    updated: float
    seq: int | None
    """The event with the words in it. None if only the title has them."""
    excerpt: str


def terms_of(query: str) -> list[str]:
    """Each word, or each phrase in quotes."""
    return [term for found in _TERM.findall(query) if indexed(term := "".join(found))]


def search(database: Database, query: str, limit: int = 50) -> list[Hit]:
    """The latest chats in which one message has every term, each with its last such message."""
    terms = terms_of(query)
    expression = " ".join(map(_phrase, terms))
    found: dict[str, int] = {}
    before, batch = 2**62, FIRST_BATCH
    # In growing batches, since a common word is in most messages and only the latest are wanted.
    while terms and len(found) < limit:
        rows = database.query(
            """SELECT hit.rowid, chats.id, seq FROM (SELECT rowid FROM message_terms(?)
                WHERE rowid < ? ORDER BY rowid DESC LIMIT ?) hit
            JOIN messages ON messages.id = hit.rowid
            LEFT JOIN listed_chats chats ON chats.id = chat ORDER BY 1 DESC""",
            *(expression, before, batch),
        )
        for _, chat, seq in rows:
            if chat and not found.get(chat):
                found[chat] = seq
        if len(rows) < batch:
            break
        before, batch = rows[-1][0], batch * 4
    hits = [_hit(database, chat, seq, terms) for chat, seq in list(found.items())[:limit]]
    return sorted(hits, key=lambda hit: -hit.updated)


def _phrase(term: str) -> str:
    """Quoted, so that nothing a user types is taken for syntax."""
    words = indexed(term)
    return f'"{words}"' + "*" * (len(words.rpartition(" ")[2]) >= SHORTEST_PREFIX or _hangul(words))


def _hangul(words: str) -> bool:
    """Korean words are short, and have their particles joined on."""
    return "가" <= words[-1] <= "힣"


def _hit(database: Database, chat: str, seq: int, terms: list[str]) -> Hit:
    [(title, updated, text)] = database.query(
        """SELECT title, updated, (SELECT text FROM said WHERE chat = id AND seq = ?)
        FROM chats WHERE id = ?""",
        *(seq, chat),
    )
    text = " ".join(_MARKUP.sub("", text or "").split())
    start = max(next(locate(terms[0], text), (0, 0))[0] - CONTEXT_BEFORE, 0)
    if start and (space := text.find(" ", start, start + CONTEXT_BEFORE)) >= 0:
        start = space + 1
    end = start + EXCERPT_LENGTH
    excerpt = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return Hit(chat=chat, title=title, updated=updated, seq=seq or None, excerpt=excerpt)
