"""A write saves what was meant, and replaces only what the model has seen."""

import pytest

from tests.support.turns import call

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def notes(home):
    (home / "notes.txt").write_text("one\n\ntwo\n")
    return home / "notes.txt"


@pytest.fixture
def do(desk, home):
    async def do(tool, path="~/notes.txt", **arguments):
        return await desk.tool(call(tool, path=path, **arguments), write=[home])

    return do


def user_adds_a_line(path):
    path.write_text(path.read_text() + "the user's\n")


@pytest.mark.parametrize("learned_by", ["reading", "attachment", "writing"])
async def test_a_file_saved_since_the_model_saw_it_must_be_read_again(desk, do, notes, learned_by):
    if learned_by == "attachment":
        await desk.tool(call("ls", path="scratch"), files=[notes])
    else:
        await (do("read_file") if learned_by == "reading" else do("write_file", content="one\n"))
    user_adds_a_line(notes)

    refused = await do("write_file", content="mine\n")
    assert refused.status == "error"
    assert "Read it again" in refused.output
    assert "the user's" in notes.read_text()

    await do("read_file")
    await do("write_file", content="mine\n")
    assert notes.read_text() == "mine\n"


async def test_an_edit_a_move_or_a_glimpse_is_not_reading_it_again(desk, do, notes, home):
    notes.write_text("one\n" + "filler\n" * 400)
    await do("read_file")
    user_adds_a_line(notes)
    assert (await do("edit_file", old="one", new="uno")).status == "ok"
    assert (await do("write_file", content="mine")).status == "error"
    assert "uno" in (await do("grep", pattern="uno")).output
    assert (await do("write_file", content="mine")).status == "error"
    await desk.tool(call("move_file", source="~/notes.txt", destination="n.txt"), write=[home])
    assert "Read it again" in (await do("write_file", "~/n.txt", content="mine")).output


async def test_the_models_own_changes_and_a_mere_touch_need_no_new_reading(do, notes):
    await do("read_file")
    notes.write_bytes(notes.read_bytes())
    await do("edit_file", old="one", new="uno")
    await do("write_file", content="second")
    await do("write_file", content="third")
    assert notes.read_text() == "third"


async def test_a_file_that_the_user_emptied_can_be_written(do, notes):
    await do("read_file")
    notes.write_text("\n")
    assert (await do("write_file", content="mine")).status == "ok"


@pytest.mark.parametrize("key", ["placeholder", "maxlength"])
async def test_a_key_that_is_an_ordinary_word_is_written_as_the_model_wrote_it(
    runtime, do, home, key
):
    runtime.keys.hold("openai", key)
    await do("write_file", "~/form.html", content=f'<input {key}="5">')
    assert (home / "form.html").read_text() == f'<input {key}="5">'


@pytest.mark.parametrize("key", ["placeholder", "not-needed", "sk-no-key-required", "lm-studio"])
async def test_a_stand_in_for_a_key_is_no_secret(runtime, key):
    runtime.keys.hold("openai", key)
    assert runtime.keys.redact(f"a {key} b") == f"a {key} b"


async def test_the_mark_is_never_saved_in_place_of_a_key(runtime, do, notes, home):
    runtime.keys.hold("openai", KEY)
    notes.write_text(f"[secret]\nkey = {KEY}\nport = 1\n")
    assert "key = [secret]" in (await do("read_file")).output
    for refused in (
        await do("write_file", content="key = [secret]\nport = 2\n"),
        await do("write_file", "~/copy.txt", content="key = [secret]\n"),
        await do("edit_file", old="port = 1", new="spare = [secret]"),
        await do("edit_file", old="key = [secret]", new="key=[secret]"),
    ):
        assert refused.status == "error"
        assert "stands for a key" in refused.output
    await do("edit_file", old="port = 1", new="port = 2")
    assert notes.read_text() == f"[secret]\nkey = {KEY}\nport = 2\n"
    assert not (home / "copy.txt").exists()
