"""Deleting chats: first out of sight, so that it can be undone, and then for good."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from agent_core.storage.chats import Chat, ChatStore
from agent_core.storage.database import Database

# Longer than any window offers Undo, since another process may be the one that offers it.
LEFT_BEHIND_SECONDS = 120
# A file may be read or pasted and never asked about.
UNHELD_SECONDS = 30 * 24 * 3600
RELEASED_AT_ONCE = 50


class Trash:
    def __init__(
        self,
        database: Database,
        chats: ChatStore,
        lock_folder: Path,
        release_document: Callable[[str], None],
        release_file: Callable[[str], None],
    ) -> None:
        """Documents and attachments are released when the last chat that holds them has gone."""
        self._database = database
        self._chats = chats
        self._releases = {"document": release_document, "file": release_file}
        self._due: set[str] = set()
        self._lock_folder = lock_folder
        self._incognito: dict[str, FileLock] = {}
        chats.on_delete.append(self._unlock)
        chats.on_delete.append(lambda _: self._release_unheld())

    def put(self, chat: str) -> None:
        self._database.query("UPDATE chats SET deleted = ? WHERE id = ?", time.time(), chat)
        self._due.add(chat)

    def take_back(self, chat: str) -> None:
        self._database.query("UPDATE chats SET deleted = NULL WHERE id = ?", chat)
        self._due.discard(chat)

    def new_incognito_chat(self, *, local_only: bool) -> Chat:
        """It is deleted on quitting. If we are killed, its freed lock tells the next process to."""
        with self._database.transaction():  # so that no other process sees it unlocked
            chat = self._chats.create(local_only=local_only, incognito=True)
            self._incognito[chat.id] = self._lock(chat.id)
        return chat

    def empty(self, *chats: str) -> None:
        """Delete these for good, or all that this process has put here and its incognito chats."""
        due = self._due.intersection(chats) if chats else {*self._due, *self._incognito}
        self._due -= due
        self._delete(list(due))

    def empty_leftovers(self) -> None:
        """Delete what a process that crashed had meant to."""
        rows = self._database.query(
            "SELECT id FROM chats WHERE deleted < ?", time.time() - LEFT_BEHIND_SECONDS
        )
        left = [chat for (chat,) in rows]
        for (chat,) in self._database.query("SELECT id FROM chats WHERE incognito"):
            with suppress(Timeout):
                self._lock(chat).release()
                left.append(chat)
        self._delete(left)

    def release_unused(self, kind: str, written: dict[str, float]) -> None:
        """Release the old items that no chat or draft holds. `written` has the time of each.

        What is older than every chat stays: it may belong to a database that was moved aside.
        """
        [(first,)] = self._database.query("SELECT min(created) FROM chats")
        held = self._database.query(
            """SELECT item FROM holdings WHERE kind = ?
            UNION SELECT file.value FROM drafts, json_each(body, '$.files') file""",
            kind,
        )
        unheld = written.keys() - {item for (item,) in held}
        old = [i for i in unheld if first and first < written[i] < time.time() - UNHELD_SECONDS]
        for item in old[:RELEASED_AT_ONCE]:  # the app is waiting to start
            with suppress(OSError):
                self._releases[kind](item)

    def _lock(self, chat: str) -> FileLock:
        lock = FileLock(self._lock_folder / f"{chat}.incognito", blocking=False)
        lock.acquire()
        return lock

    def _unlock(self, chat: str) -> None:
        if lock := self._incognito.pop(chat, None):
            lock.release()
        with suppress(OSError):
            (self._lock_folder / f"{chat}.incognito").unlink()

    def _delete(self, chats: list[str]) -> None:
        for chat in chats:
            self._chats.delete(chat)
        if chats:
            self._database.scrub()

    def _release_unheld(self) -> None:
        gone = self._database.query("DELETE FROM holdings WHERE chat IS NULL RETURNING kind, item")
        for kind, item in {tuple(row) for row in gone}:
            held = "SELECT 1 FROM holdings WHERE kind = ? AND item = ?"
            if not self._database.query(held, kind, item):
                with suppress(OSError):  # Windows, while another program has it open
                    self._releases[kind](item)
