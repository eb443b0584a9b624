import io
import json
import zipfile

import pytest

from agent_core.errors import DeskhandError
from agent_core.events import FileAttached, RunStarted
from agent_core.transfer.importing import import_chats
from tests.support.chats import answers
from tests.support.exports import CHATGPT, CLAUDE, chatgpt
from tests.support.turns import say


async def test_a_chatgpt_export_keeps_its_branches_and_dates(runtime, home):
    with zipfile.ZipFile(home / "export.zip", "w") as archive:
        archive.writestr("export/conversations-000.json", json.dumps([CHATGPT]))
        archive.writestr("export/conversations-001.json", json.dumps([chatgpt(name="empty")]))
    merged = await runtime.transfers.import_chats(home / "export.zip")
    assert (merged.added, len(merged.notes)) == (1, 1)
    [chat] = runtime.chats.recent()
    assert (chat.title, chat.created) == ("Rent", 1.7e9 + 1)
    branch = runtime.branch(chat.id)
    assert answers(branch.events) == ["1,450 ([law](https://a.example))", "17,400"]
    assert "picture was attached" in branch.events[1].summary
    versions = branch.versions[branch.events[-2].seq]
    ends = [answers(runtime.branch(chat.id, through=seq).events)[1] for seq in versions]
    assert ends == ["17,400", "It is 17,400. ?", ""]
    assert runtime.search("week")
    assert not runtime.search("hidden") + runtime.search("print")
    assert (await runtime.transfers.import_chats(home / "export.zip")).present == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_claude_export_can_be_continued(desk, provider, profile, home, encoding):
    (home / "conversations.json").write_text(json.dumps([CLAUDE]), encoding=encoding)
    import_chats(profile, home / "conversations.json", str)
    [chat] = desk.runtime.chats.recent()
    desk.chat = chat.id
    assert chat.title == "Sum this"
    assert answers(desk.events()) == ["Here:\n\n```\nsum(n)\n```"]
    assert (desk.events(RunStarted)[0].files, desk.events(FileAttached)[0].path) == ((), "")
    provider.script(say("4711."))
    assert (await desk.ask("And the result?")).error is None
    assert "n\n4711" in provider.seen()[0].text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"[]", "no conversation"),
        (b"\x89PNG\xff\xfe\xfd", "neither a zip file nor JSON"),
        (b"PK\x03\x04 and no more", "zip file is damaged"),
        (json.dumps([CHATGPT]).encode()[:-40], "cut short"),
        ([{"hello": 1}], "neither a ChatGPT nor a Claude"),
        ([{"uuid": "u", "chat_messages": [{"uuid": "m"}]}], "conversation 1: .*sender"),
        ([chatgpt(("a", "b", "user", ["x"]), ("b", "a", "user", ["y"]))], "circle"),
    ],
    ids=range(8),
)
async def test_an_export_with_nothing_to_import_is_refused(runtime, profile, home, content, cause):
    path = home / "conversations.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(DeskhandError, match=f"can't be imported: .*{cause}.*Nothing was changed"):
        import_chats(profile, path, str)
    assert runtime.chats.recent() == []


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return packed.getvalue()


async def test_what_is_damaged_is_left_out_and_named(runtime, profile, home):
    circle = chatgpt(("a", "b", "user", ["x"]), ("b", "a", "user", ["y"]), name="circle")
    broken = {"uuid": "u", "name": "Holiday", "chat_messages": [{"uuid": "m"}]}
    members = {
        "conversations-000.json": [None, broken, CHATGPT, circle],
        "conversations-001.json": json.dumps([CHATGPT]).encode()[:-40],
        "conversations-002.json": [CLAUDE],
        "Conversations_3.zip": b"PK\x03\x04 and no more",
    }
    (home / "export.zip").write_bytes(zipped(members))
    merged = import_chats(profile, home / "export.zip", str)
    assert merged.added == len(runtime.chats.recent()) == 2
    [note] = merged.notes
    for named in ("5", "“Holiday”", "circle", "conversations-001.json", "Conversations_3.zip"):
        assert named in note


def test_the_privacy_portals_zip_of_zips(profile, home):
    members = {
        "report.html": b"<html></html>",
        "User Online Activity/Files_ab-files-0001.zip": zipped({"conversations.json": b"upload"}),
        "User Online Activity/Conversations_ab-chatgpt-0001.zip": zipped(
            {"conversations-000.json": [CHATGPT]}
        ),
        "User Online Activity/Conversations_ab-chatgpt-0002.zip": zipped({"a.png": b"picture"}),
    }
    (home / "export.zip").write_bytes(zipped(members))
    merged = import_chats(profile, home / "export.zip", str)
    assert (merged.added, merged.notes) == (1, ())


def test_zips_nested_without_end_are_refused(profile, home):
    content = zipped({"conversations.json": [CLAUDE]})
    for _ in range(9):
        content = zipped({"conversations.zip": content})
    (home / "export.zip").write_bytes(content)
    with pytest.raises(DeskhandError, match="nested too deeply"):
        import_chats(profile, home / "export.zip", str)


def test_claudes_manifest_leads_to_the_zips_beside_it(profile, home):
    names = ("projects-000.zip", "conversations-000.zip", "conversations-001.zip")
    listed = [{"filename": name, "export_url": "https://claude.example/x"} for name in names]
    manifest = home / "manifest-9d86-2026-09-10.json"
    manifest.write_text(json.dumps({"data_files": listed}))
    with pytest.raises(DeskhandError, match=r"Download conversations-000\.zip, conversations-001"):
        import_chats(profile, manifest, str)
    (home / names[1]).write_bytes(zipped({"conversations.json": [CLAUDE]}))
    merged = import_chats(profile, manifest, str)
    assert merged.added == 1
    assert "conversations-001.zip" in merged.notes[0]
    (home / names[2]).write_bytes(zipped({"conversations.json": [CLAUDE | {"uuid": "u2"}]}))
    merged = import_chats(profile, manifest, str)
    assert (merged.added, merged.present, merged.notes) == (1, 1, ())
