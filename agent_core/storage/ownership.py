"""Telling a live run from a crashed one.

A run holds a file lock on its chat. The system releases it however the process ends, so an open
run whose lock is free has crashed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_core.errors import DeskhandError, KnownError
from agent_core.storage.chats import ChatStore
from agent_core.storage.locks import exclusive
from agent_core.storage.run_log import INTERRUPTED, RunLog


class Ownership:
    def __init__(
        self,
        store: ChatStore,
        lock_folder: Path,
        catch_up: Callable[[RunLog], None] = lambda _: None,
    ) -> None:
        """`catch_up` may add to a crashed run's log before it is closed."""
        self._catch_up = catch_up
        self._store = store
        self._lock_folder = lock_folder

    @contextmanager
    def own(self, chat: str) -> Iterator[None]:
        """Be the chat's only writer, after closing any run that crashed in it."""
        self._store.get(chat)
        busy = "This chat is already working on a question. Wait for it, or stop it."
        with exclusive(self._lock_folder / f"{chat}.lock", DeskhandError(busy, "busy")):
            if crashed := self._store.get(chat).open_run:
                log = RunLog(self._store, chat, run=crashed)
                with suppress(KnownError, OSError):
                    self._catch_up(log)
                log.close(INTERRUPTED)
            yield

    def recover(self) -> None:
        """Close every crashed run."""
        for chat in self._store.with_open_run():
            with suppress(DeskhandError), self.own(chat.id):
                pass
