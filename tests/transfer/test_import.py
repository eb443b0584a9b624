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
    assert (await desk.ask("And the result?")).status == "completed"
    assert "n\n4711" in provider.seen()[0].text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"[]", "no conversation"),
        (b"\x89PNG\xff\xfe\xfd", "neither a zip file nor JSON"),
        (b"PK\x03\x04 and no more", "zip file is damaged"),
        (json.dumps([CHATGPT]).encode()[:-40], "cut short"),
        ([CHATGPT, {"hello": 1}], "entry 2 is neither"),
        ([CHATGPT, {"uuid": "u", "chat_messages": [{"uuid": "m"}]}], "conversation 2 .*sender"),
        ([chatgpt(("a", "b", "user", ["x"]), ("b", "a", "user", ["y"]))], "circle"),
    ],
    ids=range(8),
)
async def test_a_damaged_export_is_refused_whole(runtime, profile, home, content, cause):
    path = home / "conversations.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(DeskhandError, match=f"can't be imported: .*{cause}.*Nothing was changed"):
        import_chats(profile, path, str)
    assert runtime.chats.recent() == []
