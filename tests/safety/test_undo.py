import asyncio
import errno
import itertools
import json
import os
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core.changes import moving
from agent_core.changes.journal import Journal
from agent_core.changes.plan import Plan
from agent_core.changes.undo import undo
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError, StorageError
from agent_core.events import FilesChanged, RunStarted
from agent_core.results import changed_paths
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_gate import PathGate
from agent_core.storage.run_log import RunLog
from tests.support.desk import deskhand
from tests.support.trees import contents, plant, snapshot
from tests.support.turns import call, calls, say

FILES = {"a": "alpha\r\n", "b": b"\xff\x00", "d/a": "", "d/e/b": "deep"}
TIDYING = calls(
    call("edit_file", path="a", old="alpha", new="omega"),
    call("write_file", path="new/n.txt", content="new"),
    call("move_file", source="d/e/b", destination="d/e/renamed"),
    call("delete_file", path="b"),
)


class Crash(BaseException):
    pass


@pytest.fixture
def docs(home):
    return plant(home / "docs", FILES)


@pytest.fixture
def plan_for(runtime, profile, home):
    """Makes plans for a run that may write anywhere in the home folder."""
    log = RunLog(runtime.chats, runtime.new_chat().id)
    grants = [Grant(kind="write", target=str(home))]
    gate = PathGate(
        profile, Approvals(log, runtime.settings, grants, interactive=False), [], log.chat
    )
    return lambda: Plan(gate)


@contextmanager
def separate_disks():
    """Every folder behaves as a disk of its own, so that moves have to copy."""
    rename = moving.rename

    def within_one_disk(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(moving, "rename", within_one_disk)
        yield


@contextmanager
def dying_at(moment):
    """From this change to the disk on, none happens: not even those that would clean up."""
    count = itertools.count()

    def mortal(function):
        def wrapped(*arguments, **options):
            if next(count) >= moment:
                raise Crash
            return function(*arguments, **options)

        return wrapped

    with pytest.MonkeyPatch.context() as patch, suppress(Crash):
        for name in ("mkdir", "rmdir", "unlink", "replace", "touch", "write_bytes"):
            patch.setattr(Path, name, mortal(getattr(Path, name)))
        for owner, name in ((Journal, "_append"), (moving, "rename"), (moving, "copy_bytes")):
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        yield


def planned(plan, folder, wishes):
    changes = []
    for kind, name, other in wishes:
        path = folder / name
        with suppress(DeskhandError):
            attempt = plan.copy()
            if kind == "write":
                changes.append(attempt.write(path, attempt.content(path), other.encode()))
            else:
                changes.append(
                    attempt.move(path, folder / other) if kind == "move" else attempt.delete(path)
                )
            plan = attempt
    return changes


names = st.sampled_from(["a", "b", "c", "d", "d/a", "d/e", "d/e/b", "c/a", "c/e/b", "n/n/n"])
wishes = st.lists(
    st.tuples(st.sampled_from(["write", "move", "delete"]), names, names), max_size=10
)
numbers = itertools.count()


@settings(max_examples=150)
@given(wishes, st.booleans(), st.none() | st.integers(0, 40), st.none() | st.integers(0, 20))
def test_any_changes_then_undo_give_back_the_same_tree(
    plan_for, profile, home, wishes, copying, crash, crash_in_undo
):
    run = str(next(numbers))
    folder = plant(home / run, FILES)
    (folder / "a").chmod(0o640)
    if os.name != "nt":  # links need a privilege there
        (folder / "d/link").symlink_to("../a")
    (folder / "d/empty").mkdir(mode=0o750)
    before, changes = snapshot(folder), planned(plan_for(), folder, wishes)
    with separate_disks() if copying else nullcontext():
        with nullcontext() if crash is None else dying_at(crash):
            journal = Journal(profile, "chat", run)
            for change in changes:
                journal.apply(change)
        if crash_in_undo is not None:
            with dying_at(crash_in_undo):
                undo(Journal(profile, "chat", run))
        assert undo(Journal(profile, "chat", run)).complete
    assert snapshot(folder) == before


async def test_the_command_undoes_a_run_from_another_process_and_only_once(desk, docs, provider):
    await desk.tool(call("write_file", path="first.txt", content="1"), write=[docs])
    before = snapshot(docs)
    await desk.tool(TIDYING, write=[docs])
    await desk.tool(call("ls", path="~/docs"), read=[docs])

    done = deskhand("undo", desk.chat)
    assert (done.returncode, snapshot(docs)) == (0, before)
    assert "Undone: deleted ~/docs/b" in done.stdout
    assert not (await desk.runtime.undo(desk.chat)).changes
    assert snapshot(docs) == before

    provider.script(say("I see."))
    await desk.ask("And now?")
    assert "The user has undone your changes to a, n.txt" in provider.seen()[-1].text
    await desk.runtime.undo(desk.chat, done.stderr.split()[-1])
    assert not (docs / "first.txt").exists()


async def test_the_users_later_work_is_kept_and_named(desk, docs):
    await desk.tool(TIDYING, write=[docs])
    theirs = {"a": "mine", "new/n.txt": "mine too", "b": "another b"}
    plant(docs, {**theirs, "d/e/renamed": "edited after the move"})

    done = deskhand("undo", desk.chat)
    assert done.returncode == 3
    assert contents(docs) == {**theirs, "d/a": "", "d/e/b": "edited after the move"}
    for said in ("docs/a has been edited since", "docs/b is now another file", "that edit kept"):
        assert said in done.stdout

    (docs / "b").unlink()
    assert [change.action for change in (await desk.runtime.undo(desk.chat)).changes] == ["deleted"]
    assert (docs / "b").read_bytes() == FILES["b"]


async def test_an_earlier_step_never_takes_a_file_that_the_user_put_there(desk, docs):
    turn = calls(call("move_file", source="a", destination="z"), call("delete_file", path="z"))
    await desk.tool(turn, write=[docs])
    plant(docs, {"z": "the user's own"})
    assert not (await desk.runtime.undo(desk.chat)).complete
    assert (docs / "z").read_text() == "the user's own"


async def test_a_crashed_run_lists_its_changes_and_is_undone(runtime, profile, docs, plan_for):
    before, chat = snapshot(docs), runtime.new_chat().id
    log = RunLog(runtime.chats, chat)
    log.emit(RunStarted(text="Tidy up."))
    journal = Journal(profile, chat, log.run)
    for change in planned(plan_for(), docs, [("delete", "d", ""), ("write", "a", "x")]):
        journal.apply(change)
    [file] = profile.chat_folder(chat).rglob("journal.jsonl")
    file.write_bytes(file.read_bytes()[:-9])  # the last line is torn

    assert changed_paths(runtime.history(chat)) == (str(docs / "d"), str(docs / "a"))
    assert (await runtime.undo(chat)).complete
    assert snapshot(docs) == before


async def test_stop_ends_a_long_list_between_two_files(desk, home, provider, monkeypatch):
    folder = plant(home / "many", {str(n): "x" for n in range(200)})
    before, apply, loop = snapshot(folder), Journal.apply, asyncio.get_running_loop()

    def apply_and_stop(journal, change):
        apply(journal, change)
        loop.call_soon_threadsafe(desk.runtime.cancel, desk.chat)
        time.sleep(0.02)

    monkeypatch.setattr(Journal, "apply", apply_and_stop)
    provider.script(call("delete_file", path=list(before)))
    result = await desk.ask(write=[folder])
    assert result.status == "cancelled"
    assert 0 < len(result.files_changed) == 200 - len(snapshot(folder)) < 200
    await desk.runtime.undo(desk.chat)
    assert snapshot(folder) == before


async def test_a_copy_that_comes_out_short_never_costs_the_original(desk, docs, monkeypatch):
    before = snapshot(docs)
    monkeypatch.setattr(moving, "copy_bytes", lambda source, target: target.write_bytes(b""))
    with separate_disks():
        result = await desk.tool(call("delete_file", path="d"), write=[docs])
    assert "came out different" in result.output
    assert snapshot(docs) == before
    assert not desk.events(FilesChanged)


async def test_undo_on_a_full_disk_names_each_file_and_can_be_repeated(desk, docs, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def full_log(*_, **__):
        raise StorageError("The disk is full.")

    before = snapshot(docs)
    await desk.tool(TIDYING, write=[docs])
    with monkeypatch.context() as patch, separate_disks():
        patch.setattr(moving, "copy_bytes", full)
        patch.setattr(desk.runtime.chats, "append", full_log)
        undone = await desk.runtime.undo(desk.chat)
    assert not undone.complete
    for note, name in zip(undone.notes, ("b", "a"), strict=False):
        assert note.startswith(f"{Path('~/docs', name)} could not be put back. No space left")
    assert "could not be noted in the chat" in undone.notes[2]
    assert (await desk.runtime.undo(desk.chat)).complete
    assert snapshot(docs) == before


async def test_a_chat_without_changes_says_so(desk):
    with pytest.raises(DeskhandError, match="nothing to undo"):
        await desk.runtime.undo(desk.chat)


def test_a_journal_of_the_first_format_is_read(profile, docs):
    step = {"number": 0, "kind": "move", "path": str(docs / "was"), "to": str(docs / "a")}
    lines = [
        {**step, "before": None, "after": None, "state": "begun"},
        {"number": 0, "state": "done"},
    ]
    plant(profile.chat_folder("c"), {"undo/r/journal.jsonl": "\n".join(map(json.dumps, lines))})
    assert undo(Journal(profile, "c", "r")).steps == [0]
    assert (docs / "was").read_bytes() == b"alpha\r\n"
