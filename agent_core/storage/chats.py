"""The event log: chats, and the tree of events in each."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from pydantic_core import PydanticSerializationError

from agent_core.errors import DeskhandError
from agent_core.events import EVENT_TYPES, Event, Record, RunFinished, RunStarted
from agent_core.file_names import escaped
from agent_core.storage.database import Database
from agent_core.storage.upgrades import upgraded

E = TypeVar("E", bound=Event)
Listener = Callable[[Event], None]

TITLE_LENGTH = 60


class Chat(Record):
    id: str
    title: str
    created: float
    updated: float
    head: int | None
    """The last event of the branch in view."""
    open_run: str | None
    local_only: bool
    incognito: bool
    pinned: bool = False
    project: str | None = None
    """The id of the project that it is in."""


def new_id() -> str:
    return secrets.token_hex(6)


def as_title(text: str) -> str:
    return " ".join(text.split())[:TITLE_LENGTH].encode(errors="replace").decode()


class ChatStore:
    """An event is redacted, stored, and only then published."""

    def __init__(self, database: Database, redact: Callable[[str], str]) -> None:
        self._database = database
        self._redact = redact
        self._listeners: list[Listener] = []
        self._child_listeners: list[Listener] = []
        self.on_delete: list[Callable[[str], None]] = []
        """Each is given the id of a deleted chat, to remove what it keeps outside the database."""

    def create(self, *, local_only: bool = False, incognito: bool = False) -> Chat:
        chat, now = new_id(), time.time()
        self._database.query(
            "INSERT INTO chats (id, created, updated, local_only, incognito) VALUES (?,?,?,?,?)",
            *(chat, now, now, local_only, incognito),
        )
        return self.get(chat)

    def get(self, chat: str) -> Chat:
        found = self._select("chats WHERE id = ?", chat)
        if not found:
            raise DeskhandError(f"There is no chat with the id {chat}. Check the id.", "no_chat")
        return found[0]

    def recent(self, limit: int = 500) -> list[Chat]:
        """The pinned ones first."""
        return self._select("listed_chats ORDER BY pinned DESC, updated DESC LIMIT ?", limit)

    def in_project(self, project: str, limit: int) -> list[Chat]:
        """The latest first."""
        return self._select(
            "listed_chats WHERE project = ? ORDER BY updated DESC LIMIT ?", project, limit
        )

    def with_open_run(self) -> list[Chat]:
        return self._select("chats WHERE open_run IS NOT NULL")

    def awaiting_reply(self) -> list[Chat]:
        """Those whose last run ended in a question to the user."""
        return self._select(
            "chats WHERE EXISTS (SELECT 1 FROM events WHERE chat = chats.id AND seq = chats.head "
            "AND type = 'run_finished' AND json_extract(body, '$.status') = 'needs_input')"
        )

    def rename(self, chat: str, title: str) -> None:
        title = as_title(self._redact(title))
        self._database.query("UPDATE chats SET title = ? WHERE id = ?", title, chat)

    def set_local_only(self, chat: str, local_only: bool) -> None:
        self._database.query("UPDATE chats SET local_only = ? WHERE id = ?", local_only, chat)

    def set_pinned(self, chat: str, pinned: bool) -> None:
        self._database.query("UPDATE chats SET pinned = ? WHERE id = ?", pinned, chat)

    def set_head(self, chat: str, head: int) -> None:
        self._database.query("UPDATE chats SET head = ? WHERE id = ?", head, chat)

    def delete(self, chat: str) -> None:
        if self._database.query("DELETE FROM chats WHERE id = ? RETURNING id", chat):
            for clean_up in self.on_delete:
                clean_up(chat)

    def append(self, event: E, *, advance: bool) -> E:
        """Number, store and publish `event`. With `advance`, it becomes the chat's head."""
        with self._database.transaction():
            numbered = self._database.query(
                "UPDATE chats SET last_seq = last_seq + 1 WHERE id = ? RETURNING last_seq",
                event.chat,
            )
            if not numbered:
                raise DeskhandError("This chat has been deleted. Start a new one.", "no_chat")
            event = event.model_copy(update={"seq": numbered[0][0], "at": time.time()})
            body = self._redact(to_json(event))
            event = type(event).model_validate_json(body)
            insert_event(self._database, event.chat, event, body)
            if advance:
                self._advance(event)
        self.publish(event)
        return event

    def events(
        self, chat: str, *, after: int = 0, passing: bool = True, child: str | None = ""
    ) -> list[Event]:
        """Every branch's events in order. Leaving out the `passing` ones is much faster.

        With `child`, they are those of that child run instead. None gives the chat's and all.
        """
        conditions = ["chat = ?1", "seq > ?2", "?3 IS NULL" if child is None else "child = ?3"]
        conditions += [] if passing else ["passing = 0"]
        rows = self._database.query(
            f"SELECT type, body FROM events WHERE {' AND '.join(conditions)} ORDER BY seq",
            *(chat, after, child),
        )
        return [upgraded(EVENT_TYPES[kind].model_validate_json(body)) for kind, body in rows]

    def event(self, chat: str, seq: int) -> Event | None:
        """Of the chat or of any child."""
        rows = self._database.query(
            "SELECT type, body FROM events WHERE chat = ? AND seq = ?", chat, seq
        )
        found = (upgraded(EVENT_TYPES[kind].model_validate_json(body)) for kind, body in rows)
        return next(found, None)

    def subscribe(self, listener: Listener, *, children: bool = False) -> Callable[[], None]:
        """Call `listener` with each new event of chats, or of `children`. Returns how to stop."""
        listeners = self._child_listeners if children else self._listeners
        listeners.append(listener)
        return lambda: listeners.remove(listener)

    def publish(self, event: Event) -> None:
        for listener in tuple(self._child_listeners if event.parent_run else self._listeners):
            try:
                listener(event)
            except Exception:  # a broken view must not end the run
                logging.getLogger(__name__).exception("A listener failed on %s", event.type)

    def _advance(self, event: Event) -> None:
        self._database.query(
            "UPDATE chats SET head = ?, updated = ?, open_run = ? WHERE id = ?",
            event.seq,
            event.at,
            None if isinstance(event, RunFinished) else event.run,
            event.chat,
        )
        if isinstance(event, RunStarted) and not self.get(event.chat).title:
            self.rename(event.chat, event.text or "Attached files")

    def _select(self, source: str, *values: object) -> list[Chat]:
        rows = self._database.query(f"SELECT * FROM {source}", *values)
        return [Chat.model_validate(dict(row)) for row in rows]


def insert_event(database: Database, chat: str, event: Event, body: str) -> None:
    child = event.run if event.parent_run else ""
    database.query(
        "INSERT INTO events (chat, seq, type, passing, child, body) VALUES (?,?,?,?,?,?)",
        *(chat, event.seq, event.type, not event.on_branch, child, body),
    )


def branch_to(leaf: int | None, events: Iterable[Event]) -> list[Event]:
    """The events from the chat's start to `leaf`."""
    by_seq = {event.seq: event for event in events}
    if leaf is not None and leaf not in by_seq:
        raise DeskhandError(f"This chat has no step {leaf} to continue from.")
    branch = []
    while leaf is not None:
        branch.append(by_seq[leaf])
        leaf = branch[-1].parent
    return branch[::-1]


def to_json(record: Record) -> str:
    try:
        return record.model_dump_json()
    except PydanticSerializationError:
        # Half a surrogate pair, from a model or a file name that is not UTF-8.
        return escaped(json.dumps(record.model_dump(), ensure_ascii=False))
