"""The SQLite files that searches keep, which can always be made again."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent_core.documents.failures import storage_failure
from agent_core.errors import DeskhandError

UNUSED_SECONDS = 7 * 24 * 3600
_LOCK_SECONDS = 60


@contextmanager
def open_cache(path: str) -> Iterator[sqlite3.Connection]:
    """Damage can show at any query. The file is then deleted, for the caller to fill again."""
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database:
            database.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
            yield database
    except (sqlite3.DatabaseError, json.JSONDecodeError, OSError) as error:
        if failure := storage_failure(error):
            raise DeskhandError(f"The search failed: {failure}.", failure.code) from error
        if isinstance(error, OSError) or "BUSY" in getattr(error, "sqlite_errorname", ""):
            raise
        Path(path).unlink(missing_ok=True)
        raise DeskhandError("The search index was damaged. Search again.", "damaged") from error
