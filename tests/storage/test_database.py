import sqlite3
from contextlib import closing

import pytest

from agent_core.errors import DeskhandError
from agent_core.events import RunFinished
from agent_core.storage.database import Database
from tests.support.turns import say

FIRST = ("CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('kept')")
SECOND = ("ALTER TABLE notes ADD COLUMN pinned DEFAULT 0",)


def rows(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.sqlite"
    Database(path, [FIRST]).close()
    return path


def test_a_migration_is_preceded_by_a_backup(old):
    Database(old, [FIRST, SECOND]).close()
    assert rows(old, "SELECT * FROM notes") == [("kept", 0)]
    assert rows(old, "PRAGMA journal_mode") == [("wal",)]
    assert rows(old.with_suffix(".v1.backup"), "SELECT * FROM notes") == [("kept",)]


def test_a_migration_that_fails_changes_nothing(old):
    with pytest.raises(DeskhandError):
        Database(old, [FIRST, SECOND, ("DELETE FROM notes", "NOT SQL")])
    assert rows(old, "SELECT * FROM notes") == [("kept",)]
    assert rows(old, "PRAGMA user_version") == [(1,)]


def test_a_newer_database_is_refused_and_left_alone(old):
    before = old.read_bytes()
    with pytest.raises(DeskhandError, match=r"newer Deskhand\. Upgrade"):
        Database(old, [])
    assert old.read_bytes() == before


def test_a_damaged_database_is_named_and_left_alone(old):
    old.write_bytes(b"not a database " * 100)
    with pytest.raises(DeskhandError, match=r"old\.sqlite.*damaged"):
        Database(old, [FIRST])
    assert old.read_bytes() == b"not a database " * 100


async def test_a_full_disk_is_reported_and_loses_no_chat(desk, provider, runtime):
    provider.script(say("The first answer."), say("x" * 200_000, piece=50_000), say("The third."))
    await desk.ask()
    database = runtime._services.database
    database.query(f"PRAGMA max_page_count = {database.query('PRAGMA page_count')[0][0] + 8}")
    result = await desk.ask()
    assert result.status == "failed"
    assert "The disk is full" in result.error

    database.query("PRAGMA max_page_count = 1000000")
    assert (await desk.ask()).answer == "The third."
    closings = desk.events(RunFinished)
    assert [closing.status for closing in closings] == ["completed", "failed", "completed"]
    assert closings[0].answer == "The first answer."


async def test_text_that_is_not_valid_unicode_is_stored(desk, provider):
    provider.script(say("Hello."))
    assert (await desk.ask("caf\udce9?")).answer == "Hello."
