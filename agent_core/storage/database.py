"""The SQLite connection: opening, migrating, and turning its failures into plain words."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError, explain
from agent_core.storage.migrations import MIGRATIONS
from agent_core.storage.terms import indexed

Migrations = Sequence[Sequence[str]]

# Rewriting a larger database would hold up the other chats for seconds.
REWRITTEN_UP_TO = 100_000_000

_REMEDIES = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space and try again; saved chats are intact.",
    sqlite3.SQLITE_IOERR: "The disk refused a write. Check that it has free space and try again.",
    sqlite3.SQLITE_BUSY: "Another program is holding it. Close that program and try again.",
    sqlite3.SQLITE_READONLY: "It is read-only. Check its permissions.",
    sqlite3.SQLITE_CANTOPEN: "It can't be opened. Check its folder's permissions and free space.",
}
_DAMAGED = "It may be damaged. Restore a backup, or move it away to start afresh."


class Database:
    """Belongs to the thread that opened it. Other processes may use the same file at once."""

    def __init__(self, path: Path | None, migrations: Migrations = MIGRATIONS) -> None:
        """Open `path`, or a private database in memory if it is None."""
        self.path = path
        with self._explained():
            self._connection = sqlite3.connect(path or ":memory:", timeout=10, isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        self._connection.create_function("index_terms", 1, indexed, deterministic=True)
        try:
            with self._explained():
                self._prepare(migrations)
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside: every task shares the one connection."""
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    def scrub(self) -> None:
        """Leave no trace of deleted rows. An index only marks them, and the WAL keeps old pages."""
        for index in ("message_terms", "memory_terms"):
            self.query(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        # Even with secure_delete, a row that once moved between pages leaves a copy behind.
        [(size,)] = self.query(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        if size <= REWRITTEN_UP_TO:
            with suppress(DeskhandError):  # it needs room, and the deletion itself has succeeded
                self.query("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _prepare(self, migrations: Migrations) -> None:
        if self._version(migrations) < len(migrations):
            self._migrate(migrations)
        # With WAL, NORMAL loses nothing when the app is killed, and can't corrupt on a power cut.
        for pragma in ("synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            self.query(f"PRAGMA {pragma}")

    def _version(self, migrations: Migrations) -> int:
        version: int = self.query("PRAGMA user_version")[0][0]
        if version > len(migrations):
            raise DeskhandError(
                f"{self.path} was written by a newer Deskhand. Upgrade to open it; it has not "
                "been changed.",
                "newer_version",
            )
        return version

    def _migrate(self, migrations: Migrations) -> None:
        with self._migration_lock():
            version = self._version(migrations)
            if self.path and 0 < version < len(migrations):
                backup = self.path.with_suffix(f".v{version}.backup")
                with replacing(backup) as draft, closing(sqlite3.connect(draft)) as copy:
                    self._connection.backup(copy)
            self.query("PRAGMA journal_mode = WAL")
            with self.transaction():
                for migration in migrations[version:]:
                    for statement in migration:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {len(migrations)}")

    @contextmanager
    def _migration_lock(self) -> Iterator[None]:
        """Two processes that start together must not both back up and migrate."""
        if self.path is None:
            yield
            return
        from filelock import FileLock

        with FileLock(self.path.with_suffix(".lock"), timeout=120):
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DAMAGED)
            message = f"The chat history in {self.path} can't be used ({error}). {remedy}"
            raise DeskhandError(message, "storage") from error
        except OSError as error:
            raise DeskhandError(explain(error), "storage") from error
