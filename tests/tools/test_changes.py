import asyncio
import codecs
import errno
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from agent_core.changes import journal
from agent_core.documents.tables.formulas import keep_as_text
from agent_core.events import ApprovalAsked, FileProduced, ToolFinished
from tests.support.trees import contents, needs_links, plant, snapshot
from tests.support.turns import Turn, call, calls, say


@pytest.fixture
def docs(home):
    return plant(home / "docs", {"a.txt": "alpha\n", "b.txt": "beta\n", "sub/c.txt": "gamma\n"})


def move(source, destination):
    return call("move_file", source=source, destination=destination)


async def test_scratch_is_free_and_its_files_are_offered(desk):
    for path in ("notes.md", "scratch/deep/notes.md"):
        assert (await desk.tool(call("write_file", path=path, content="hi"))).status == "ok"
    await desk.tool(call("edit_file", path="notes.md", old="hi", new="ho"))
    offered = [Path(event.path).read_text() for event in desk.events(FileProduced)]
    assert offered == ["ho", "hi", "ho"]


@pytest.mark.parametrize(
    "turn",
    [
        call("write_file", path="~/docs/new.txt", content="x"),
        call("write_file", path="docs/a.txt", content="x"),
        call("write_file", path="scratch/../../../../../docs/a.txt", content="x"),
        call("edit_file", path="a.txt", old="alpha", new="x"),
        move("a.txt", "scratch/a.txt"),
        call("delete_file", path="~/docs"),
    ],
)
async def test_a_read_grant_never_allows_writing(desk, docs, turn):
    before = snapshot(docs)
    assert "Refused" in (await desk.tool(turn, files=[docs], read=[docs])).output
    assert snapshot(docs) == before


@needs_links
async def test_a_link_does_not_widen_a_grant_and_is_deleted_as_a_link(desk, docs, home):
    plant(home, {"outside/x.txt": "theirs"})
    (docs / "link").symlink_to(home / "outside")
    for turn in (
        call("write_file", path="link/x.txt", content="x"),
        call("delete_file", path="link/x.txt"),
        move("a.txt", "link/a.txt"),
    ):
        assert "Refused" in (await desk.tool(turn, write=[docs])).output
    assert (await desk.tool(call("delete_file", path="link"), write=[docs])).status == "ok"
    assert contents(home / "outside") == {"x.txt": "theirs"}


async def test_closed_files_stay_closed_whatever_is_granted(desk, home):
    plant(home, {"app/.env": "K=1", ".config/gh/hosts.yml": "token", "x/hosts.yml": "x"})
    for turn in (
        call("write_file", path="~/.ssh/authorized_keys", content="x"),
        call("delete_file", path="~/app"),
        call("delete_file", path="~"),
        move("~/.config", "~/open"),
        move("~/x", "~/.config/rclone"),
    ):
        assert (await desk.tool(turn, write=[home])).status == "error"
    assert {path.name for path in home.iterdir()} == {"app", ".config", "x", "profile"}


async def test_an_edit_is_approved_by_its_diff(desk, docs):
    plant(docs, {"long.txt": "".join(f"line {n}\n" for n in range(1, 101))})
    desk.replies = ["chat"]
    await desk.tool(call("edit_file", path="long.txt", old="line 50\n", new="half\n"), read=[docs])
    [card] = desk.events(ApprovalAsked)
    assert (card.title, card.grant.target) == ("Edit ~/docs/long.txt", str(docs))
    assert "@@ line 47 @@\n line 47\n line 48\n line 49\n-line 50\n+half\n line 51" in card.detail
    assert (await desk.tool(move("a.txt", "z.txt"))).status == "ok"


async def test_an_edit_reveals_nothing_of_a_file_that_may_not_be_read(desk, docs):
    tries = [call("edit_file", path="~/docs/a.txt", old=guess, new="x") for guess in ("al", "no")]
    assert len({(await desk.tool(turn)).output for turn in tries}) == 1


@pytest.mark.parametrize("in_one_call", [False, True])
async def test_sixty_renames_are_one_card(desk, provider, home, in_one_call):
    old, new = ([f"{stem}{n}.jpg" for n in range(60)] for stem in ("IMG_", "trip "))
    photos = plant(home / "photos", {name: name for name in old})
    desk.replies = ["once"]
    provider.script(move(old, new) if in_one_call else calls(*map(move, old, new)), say("Done."))
    result = await desk.ask(read=[photos], review=False)
    [card] = desk.events(ApprovalAsked)
    assert card.title == "Move 60 files"
    assert card.detail.splitlines()[1:] == [
        f"Move {a} → {b}" for a, b in zip(old, new, strict=True)
    ]
    assert contents(photos) == dict(zip(new, old, strict=True))
    assert set(result.files_changed) == {str(photos / name) for name in old + new}


async def test_changes_on_one_card_build_on_each_other(desk, docs):
    desk.replies = ["once"]
    turn = calls(
        call("edit_file", path="a.txt", old="alpha", new="one"),
        call("edit_file", path="a.txt", old="one", new="two"),
        move(["a.txt", "sub"], "archive"),
        move("b.txt", "a.txt"),
        call("edit_file", path="archive/sub/c.txt", old="gamma", new="three"),
    )
    await desk.tool(turn, read=[docs])
    assert [event.status for event in desk.events(ToolFinished)] == ["ok"] * 5
    wanted = {"a.txt": "beta\n", "archive/a.txt": "two\n", "archive/sub/c.txt": "three\n"}
    assert contents(docs) == wanted


@pytest.mark.skipif(os.name == "nt", reason="no name can hold a line break there")
async def test_deleting_a_folder_lists_its_files_and_can_be_undone(desk, docs):
    plant(docs, {"odd\nMove nothing": "x"})
    before, desk.replies = snapshot(docs), ["deny", "once"]
    assert "said no" in (await desk.tool(call("delete_file", path="~/docs"))).output
    assert snapshot(docs) == before
    await desk.tool(call("delete_file", path="~/docs"))
    card = desk.events(ApprovalAsked)[-1]
    assert (card.title, card.grant) == ("Delete ~/docs, with 4 files", None)
    assert card.detail.endswith("docs\n  a.txt\n  b.txt\n  odd\\nMove nothing\n  sub/c.txt")
    assert not docs.exists()
    await desk.runtime.undo(desk.chat)
    assert snapshot(docs) == before


@pytest.mark.parametrize(
    ("turn", "touched"),
    [
        (call("write_file", path="a.txt", content="x"), "a.txt"),
        (call("write_file", path="~/docs/new.txt", content="x"), "new.txt"),
        (move("a.txt", "z.txt"), "a.txt"),
        (calls(move("a.txt", "z.txt"), call("delete_file", path="~/docs/z.txt")), "z.txt"),
        (call("delete_file", path="sub"), "sub/added.txt"),
    ],
)
async def test_what_changed_while_the_card_was_open_is_left_alone(desk, docs, turn, touched):
    desk.replies, expected = ["once"], {**contents(docs), touched: "the user's"}
    desk.runtime.subscribe(
        lambda event: isinstance(event, ApprovalAsked) and plant(docs, {touched: "the user's"})
    )
    assert (await desk.tool(turn, read=[docs])).status == "error"
    assert contents(docs) == expected


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        (move("a.txt", "b.txt"), "never overwrites"),
        (move(["a.txt", "b.txt"], ["z.txt", "z.txt"]), "never overwrites"),
        (move(["a.txt", "b.txt", "sub"], ["y", "z"]), "as many destinations"),
        (move("sub", "sub/inner"), "into, itself"),
        (move("a.text", "z.txt"), "Did you mean"),
        (calls(move("sub/c.txt", "~/docs/a.txt"), call("delete_file", path="sub")), "Nothing was"),
        (call("delete_file", path=""), "empty"),
        (call("write_file", path="sub", content="x"), "is a folder"),
        (call("write_file", path="~/docs/a.txt/x", content="x"), "is a file"),
        (call("write_file", path="report.xlsx", content="a,b"), "run_python"),
        (call("edit_file", path="a.txt", old="a", new="b"), "2 times"),
        (call("edit_file", path="a.txt", old="omega", new="b"), "does not hold"),
        (Turn(calls=(("write_file", '{"path": "new.txt", "cont'),)), "nothing ran"),
        (call("write_file", path="new.txt"), "content"),
    ],
)
async def test_a_wrong_call_says_why_and_changes_nothing(desk, docs, turn, reason):
    before = snapshot(docs)
    assert reason in (await desk.tool(turn, write=[docs])).output
    assert snapshot(docs) == before


@pytest.mark.parametrize(
    ("mark", "codec", "word"),
    [
        (b"", "cp1252", "Köln"),
        (b"", "cp932", "東京の①です"),
        (codecs.BOM_UTF8, "utf-8", "Köln"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "Köln"),
    ],
)
async def test_encoding_line_ends_and_permissions_are_kept(desk, docs, mark, codec, word):
    file = plant(docs, {"f.txt": mark + f"{word}\r\none\r\ntwo\r\nodd\n".encode(codec)}) / "f.txt"
    file.chmod(0o750)
    mode = file.stat().st_mode
    await desk.tool(call("edit_file", path="f.txt", old="one\ntwo", new="1\n2\n3"), write=[docs])
    assert file.read_bytes() == mark + f"{word}\r\n1\r\n2\r\n3\r\nodd\n".encode(codec)
    await desk.tool(call("write_file", path="f.txt", content=f"{word}\nend\n"), write=[docs])
    assert file.read_bytes() == mark + f"{word}\r\nend\r\n".encode(codec)
    assert file.stat().st_mode == mode


async def test_what_can_not_be_rewritten_faithfully_is_refused(desk, docs):
    plant(docs, {"old.txt": "Köln".encode("cp1252"), "x.bin": bytes(range(32)) * 9, "locked": "a"})
    (docs / "locked").chmod(0o444)
    for name, reason in {
        "old.txt": "can't hold",
        "x.bin": "not a text",
        "locked": "read-only",
    }.items():
        turn = call("write_file", path=name, content="東京")
        assert reason in (await desk.tool(turn, write=[docs])).output


async def test_a_full_disk_leaves_the_old_file_whole(desk, docs, provider, monkeypatch):
    def full(source, draft):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(journal, "copy_details", full)
    before = snapshot(docs)
    provider.script(call("write_file", path="a.txt", content="x"), say("I saved a.txt."))
    assert (await desk.ask(write=[docs], review=False)).files_changed == ()
    assert "a.txt: No space left on device. Free some" in desk.events(ToolFinished)[-1].output
    assert snapshot(docs) == before
    assert not desk.events(FileProduced)


@pytest.mark.parametrize("marks", [{"st_file_attributes": 0x400000}, {"st_flags": 0x40000000}])
async def test_an_online_only_file_stops_a_reorganisation(desk, docs, monkeypatch, marks):
    before, real = snapshot(docs), Path.lstat

    def lstat(path):
        status = real(path)
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | marks) if path.name == "c.txt" else status

    monkeypatch.setattr(Path, "lstat", lstat)
    result = await desk.tool(move(["a.txt", "sub"], "sorted"), write=[docs])
    assert "c.txt is online-only, so nothing was changed" in result.output
    assert snapshot(docs) == before


async def test_a_write_that_arrives_after_stop_does_not_happen(desk, docs, provider):
    provider.script(call("write_file", path="a.txt", content="late").but(delay=0.3))
    run = asyncio.create_task(desk.ask(write=[docs]))
    while not provider.seen():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    desk.runtime.cancel(desk.chat)
    assert (await run).status == "cancelled"
    await asyncio.sleep(0.5)
    assert (contents(docs)["a.txt"], len(provider.seen())) == ("alpha\n", 1)


async def test_new_csv_text_stays_text_and_the_users_formulas_stay_formulas(desk, docs):
    plant(docs, {"t.csv": "a,b\n1,=A2*2\n"})
    turn = call("edit_file", path="t.csv", old="a,b\n", new="a,b\n-3.5,=cmd()\n")
    assert "stay text" in (await desk.tool(turn, write=[docs])).output
    assert contents(docs)["t.csv"] == "a,b\n-3.5,'=cmd()\n1,=A2*2\n"


@pytest.mark.parametrize(
    ("table", "guarded"),
    [
        ('"=a,b",+x\r\n', "\"'=a,b\",'+x\r\n"),
        ("a;b;c\n-1.234,5 €;@me;-\n", "a;b;c\n-1.234,5 €;'@me;-\n"),
        ('a,"two\n=lines",-1e-05,x=1\n', 'a,"two\n=lines",-1e-05,x=1\n'),
        ("\ufeff=1, =2,-2+3", "\ufeff'=1,' =2,'-2+3"),
        # Whichever mark is the more common, and wherever the other one is.
        ("at;n\nElm St, 5, Ulm;=1+1\n", "at;n\nElm St, 5, Ulm;'=1+1\n"),
        ("at;n\nUlm, +49 731, -2nd floor;@a\n", "at;n\nUlm, +49 731, -2nd floor;'@a\n"),
        ("tags,n\na;-b;@c;d,=1+1\n", "tags,n\na;-b;@c;d,'=1+1\n"),
        ("sep=;\na,b;-x\nc,d\n", "sep=;\na,b;'-x\nc,d\n"),
        # A spreadsheet splits by its own country's separator, whatever the file meant.
        ('Q1, 2026\nUlm, 5;=1+1;"@SUM(A1)"\n', "Q1, 2026\nUlm, 5;'=1+1;\"'@SUM(A1)\"\n"),
        ("a;b\nx,-cmd|y!A1;2\n", "a;b\nx,'-cmd|y!A1;2\n"),
        ('a,b\n"x;=y",2\n', 'a,b\n"x;=y",2\n'),
    ],
)
def test_only_cells_that_would_run_are_guarded(table, guarded):
    assert keep_as_text(table, ".csv")[0] == guarded
