import pytest

from agent_core.safety.scratch import unused_path
from tests.support.turns import call


@pytest.fixture
def note(desk, profile):
    path = profile.chat_folder(desk.chat) / "scratch" / "note.txt"
    path.parent.mkdir(parents=True)
    path.write_text("kept for later")
    return path


@pytest.mark.parametrize("name", ["scratch/note.txt", "note.txt"])
async def test_the_scratch_folder_is_read_without_asking(desk, note, name):
    read = await desk.tool(call("read_file", path=name))
    assert "kept for later" in read.output
    assert 'source="scratch/note.txt"' in read.output


async def test_another_chats_scratch_folder_is_closed(desk, note):
    desk.new_chat()
    assert "is closed" in (await desk.tool(call("read_file", path=str(note)))).output


async def test_the_folder_goes_with_its_chat(desk, note):
    desk.runtime.chats.delete(desk.chat)
    assert not note.parent.parent.exists()


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("../../up.txt", "_.._up.txt"),
        ("NUL.csv", "_NUL.csv"),
        ("Q3: plan?.md", "Q3_ plan_.md"),
        ("..", "file"),
        ("é" * 300 + ".pdf", "é" * 60 + ".pdf"),
        ("taken.png", "taken (2).png"),
    ],
)
def test_any_name_gets_a_free_and_valid_place(home, given, used):
    (home / "taken.png").touch()
    assert unused_path(home, given) == home / used
