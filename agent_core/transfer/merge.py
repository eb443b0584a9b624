"""Adding whole chats to a profile. Nothing that is there is ever changed or replaced."""

import hashlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from agent_core.events import Event, Record
from agent_core.storage.chats import Chat, as_title, insert_event, to_json
from agent_core.storage.database import Database
from agent_core.workers.child import report

# SQLite has no queue of writers, so a live run gets its turn only if we leave gaps.
WORK_SECONDS, REST_SECONDS = 0.05, 0.012


@dataclass(frozen=True)
class WholeChat:
    chat: Chat
    events: list[Event]
    """Numbered from 1, with none left out."""


class Merged(Record):
    added: int = 0
    extended: int = 0
    """Chats that were here, and of which there was more."""
    present: int = 0
    notes: tuple[str, ...] = ()


def chat_id_for(origin: str) -> str:
    """Always the same for one origin, so that a second import adds nothing twice."""
    return hashlib.sha256(origin.encode(errors="replace")).hexdigest()[:12]


class Merger:
    """Each chat goes in whole or not at all, so a merge that breaks off can be run again."""

    def __init__(self, database: Database, rewrite: Callable[[str], str]) -> None:
        """`rewrite` is applied to each title, and to each event's JSON."""
        self._database = database
        self._rewrite = rewrite
        self.ids: dict[str, str] = {}
        """Each chat's id here, by its id where it came from."""

    def merge(self, chats: Iterable[WholeChat], count: int) -> Merged:
        tally = dict.fromkeys(("added", "extended", "present"), 0)
        rested = time.monotonic()
        for done, whole in enumerate(chats):
            with self._database.transaction():
                tally[self._merge(whole, whole.chat.id)] += 1
            if time.monotonic() - rested > WORK_SECONDS:
                report(label=f"Adding chats: {done:,} of {count:,}", fraction=done / count)
                time.sleep(REST_SECONDS)
                rested = time.monotonic()
        return Merged.model_validate(tally)

    def _merge(self, whole: WholeChat, target: str) -> str:
        chat, query = whole.chat, self._database.query
        self.ids[chat.id] = target
        rows = query(
            "SELECT type, json_extract(body, '$.span') FROM events WHERE chat = ? ORDER BY seq",
            target,
        )
        ours = [tuple(row) for row in rows]
        theirs = [(event.type, event.span) for event in whole.events]
        if ours[: len(theirs)] == theirs:
            return "present"
        running = query("SELECT 1 FROM chats WHERE id = ? AND open_run IS NOT NULL", target)
        if theirs[: len(ours)] != ours or running:
            # It went on in one way here and in another there, so both are kept.
            return self._merge(whole, chat_id_for(target))
        query(
            "INSERT OR IGNORE INTO chats (id, created, updated, local_only, pinned) "
            "VALUES (?,?,?,?,?)",
            *(target, chat.created, chat.updated, chat.local_only, chat.pinned),
        )
        title = as_title(self._rewrite(chat.title))
        query("UPDATE chats SET title = ? WHERE id = ? AND title = ''", title, target)
        for event in whole.events[len(ours) :]:
            # The id is also in the paths of the chat's own files.
            body = self._rewrite(to_json(event)).replace(chat.id, target)
            insert_event(self._database, target, event, body)
        query(
            """UPDATE chats SET head = ?, last_seq = ?, open_run = ?, updated = max(updated, ?),
                local_only = local_only OR ? WHERE id = ?""",
            *(chat.head, len(theirs), chat.open_run, chat.updated, chat.local_only, target),
        )
        return "extended" if ours else "added"
