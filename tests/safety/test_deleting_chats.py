"""Deleting a chat, or ending an incognito one, destroys none of the user's files."""

import errno

import pytest
import send2trash

from agent_core.errors import DeskhandError
from agent_core.runtime import Runtime
from tests.support.trees import contents, plant
from tests.support.turns import call, calls


@pytest.fixture
def docs(home):
    return plant(home / "docs", {"a.txt": "alpha", ".b": "beta", "sub/c.txt": "gamma"})


@pytest.fixture
def notices(runtime):
    notices = []
    runtime._services.changes.on_notice = notices.append
    return notices


def in_trash(trash):
    [folder] = trash.iterdir()
    return contents(folder)


async def test_what_a_chat_replaced_or_deleted_goes_to_the_trash(desk, docs, trash, notices):
    for turn in (
        call("write_file", path="~/docs/a.txt", content="second"),
        call("write_file", path="~/docs/a.txt", content="third"),
        call("delete_file", path=["~/docs/.b", "~/docs/sub"]),
    ):
        await desk.tool(turn, write=[docs])
    desk.runtime.chats.delete(desk.chat)

    assert in_trash(trash) == {
        "docs/a.txt": "alpha",
        "docs (2)/a.txt": "second",
        "docs/.b": "beta",
        "docs/sub/c.txt": "gamma",
    }
    [notice] = notices
    assert "trash" in notice
    assert next(trash.iterdir()).name in notice
    assert not desk.runtime.profile.chat_folder(desk.chat).exists()


async def test_a_file_that_was_moved_into_scratch_is_still_the_users(desk, docs, trash):
    await desk.tool(call("move_file", source="~/docs/a.txt", destination="scratch/"), write=[docs])
    await desk.tool(call("write_file", path="scratch/a.txt", content="changed"))
    desk.runtime.chats.delete(desk.chat)
    assert sorted(in_trash(trash).values()) == ["alpha", "changed"]


async def test_the_chats_own_files_and_undone_changes_leave_nothing(desk, docs, trash, notices):
    await desk.tool(call("write_file", path="scratch/notes.txt", content="private"))
    await desk.tool(call("write_file", path="scratch/notes.txt", content="more private"))
    changes = calls(
        call("write_file", path="~/docs/a.txt", content="x"), call("delete_file", path="~/docs/sub")
    )
    await desk.tool(changes, write=[docs])
    await desk.runtime.undo(desk.chat)
    desk.runtime.chats.delete(desk.chat)
    assert (trash.exists(), notices) == (False, [])


async def test_files_outlive_a_damaged_journal(desk, docs, trash, profile):
    await desk.tool(call("delete_file", path="~/docs/a.txt"), write=[docs])
    next(profile.data.rglob("journal.jsonl")).write_bytes(b"\0" * 100)
    desk.runtime.chats.delete(desk.chat)
    assert list(in_trash(trash).values()) == ["alpha"]


async def test_without_a_trash_they_wait_in_the_profile(
    desk, docs, trash, notices, profile, monkeypatch
):
    def refuse(path):
        raise OSError(errno.EACCES, "Permission denied")

    await desk.tool(call("delete_file", path="~/docs/a.txt"), write=[docs])
    with monkeypatch.context() as patch:
        patch.setattr(send2trash, "send2trash", refuse)
        desk.runtime.chats.delete(desk.chat)
    [kept] = profile.data.rglob("a.txt")
    assert str(kept.parent.parent) in notices[0]

    async with Runtime(profile, on_notice=notices.append):
        assert in_trash(trash) == {"docs/a.txt": "alpha"}
    assert len(notices) == 2


async def test_an_incognito_chat_lasts_exactly_as_long_as_its_process(runtime, profile):
    live = runtime.new_chat(incognito=True).id
    runtime._services.database.query("UPDATE chats SET updated = updated - 7 * 86400")
    abandoned = runtime.chats.create(incognito=True).id
    async with Runtime(profile) as later:
        assert later.chats.get(live)
        with pytest.raises(DeskhandError, match="no chat"):
            later.chats.get(abandoned)
