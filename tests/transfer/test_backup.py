import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from agent_core.events import RunStarted
from agent_core.runtime import Runtime
from agent_core.storage.drafts import Draft
from agent_core.storage.memory import Memory
from agent_core.transfer.backup import DATABASE, MANIFEST, write_backup
from agent_core.transfer.restore import restore
from tests.support.chats import answers, converse
from tests.support.turns import say

KEY = "sk-dummy-0123456789"


@pytest.fixture
async def elsewhere(home, litellm):
    async with Runtime(Profile.under(home / "elsewhere"), litellm=litellm) as runtime:
        yield runtime


async def test_a_backup_carries_a_profile_to_another_computer_without_keys(
    desk, provider, home, elsewhere
):
    runtime, backup = desk.runtime, home / "backup.zip"
    runtime.keys.hold("openai", KEY)
    grants = [{"kind": "read", "target": "/"}]
    runtime.settings.update(lambda _: {"theme": "dark", "memory": False, "grants": grants})
    elsewhere.settings.update(lambda _: {"theme": "light"})
    pasted = await runtime.keep_pasted("minutes.txt", lambda: b"We agreed on May.")
    provider.script(say("In May."))
    await desk.ask(f"When? My key is {KEY}", files=[pasted])
    runtime.memory.add(Memory(kind="fact", text="Works in Graz", chat=desk.chat))
    runtime.drafts.keep(desk.chat, Draft(text="And where?"))
    converse(runtime, "Hushword", incognito=True)
    runtime.trash.put(converse(runtime, "Hushword"))

    assert await runtime.transfers.back_up(backup) == 1
    with zipfile.ZipFile(backup) as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert KEY.encode() not in content
    assert b"hushword" not in content

    assert (await elsewhere.transfers.restore(backup)).added == 1
    services, events = elsewhere._services, elsewhere.history(desk.chat)
    assert answers(events) == ["In May."]
    assert events[0].files == (str(services.profile.pasted / "minutes.txt"),)
    assert (services.profile.pasted / "minutes.txt").read_bytes() == b"We agreed on May."
    assert list(services.library.folder.glob("*.sqlite"))
    assert [hit.chat for hit in elsewhere.search("may")] == [desk.chat]
    assert services.memory.search("graz", local_only=False, limit=1)
    assert services.drafts.get(desk.chat).text == "And where?"
    assert services.ledger.by("day", 1) == runtime.ledger.by("day", 1)
    settings = elsewhere.settings.load()
    assert (settings.theme, settings.memory, settings.grants) == ("light", False, ())


async def test_restoring_merges_and_never_overwrites(runtime, profile, home, elsewhere):
    backup, there = home / "backup.zip", elsewhere.profile
    same, longer, forked = (converse(runtime, name, "1") for name in ("Same", "Longer", "Forked"))
    notes = profile.chat_folder(same) / "scratch/notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("old")
    write_backup(profile, backup, str)
    restore(there, backup, str)
    (there.chat_folder(same) / "scratch/notes.txt").write_text("new")
    elsewhere.chats.rename(longer, "My name for it")
    converse(elsewhere, "There", "there", forked)
    converse(runtime, "Here", "here", forked)
    converse(runtime, "More", "2", longer)
    write_backup(profile, backup, str)

    merged = restore(there, backup, str)
    assert (merged.added, merged.extended, merged.present) == (1, 1, 1)
    assert restore(there, backup, str).present == 3
    chats = [(c.title, answers(elsewhere.history(c.id))) for c in elsewhere.chats.recent()]
    assert sorted(chats) == [
        ("Forked", ["1", "here"]),
        ("Forked", ["1", "there"]),
        ("My name for it", ["1", "2"]),
        ("Same", ["1"]),
    ]
    assert (there.chat_folder(same) / "scratch/notes.txt").read_text() == "new"
    converse(elsewhere, "On", "3", longer)
    assert isinstance(elsewhere.history(longer)[-2], RunStarted)


def with_member(name, change):
    def damage(backup):
        with zipfile.ZipFile(backup) as archive:
            members = {member: archive.read(member) for member in archive.namelist()}
        members[name] = change(members.get(name), backup.with_suffix(".work"))
        with zipfile.ZipFile(backup, "w") as archive:
            for member, content in members.items():
                if content is not None:
                    archive.writestr(member, content)

    return damage


def with_sql(sql):
    def change(content, work):
        work.write_bytes(content)
        with closing(sqlite3.connect(work)) as database, database:
            database.execute(sql)
        return work.read_bytes()

    return with_member(DATABASE, change)


LAST = "rowid = (SELECT max(rowid) FROM events)"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda backup: backup.write_bytes(backup.read_bytes()[:2000]), "cut short"),
        (with_member(MANIFEST, lambda *_: None), "not a Deskhand backup"),
        (with_member(MANIFEST, lambda *_: json.dumps({"format": 99})), "newer Deskhand"),
        (with_member(DATABASE, lambda *_: None), "missing"),
        (with_member(DATABASE, lambda *_: b"rubbish" * 99), "history in it is damaged"),
        (with_member("settings.json", lambda *_: '{"theme": 5}'), "theme"),
        (with_member("data/chats/../../../evil", lambda *_: b"x"), "outside the profile"),
        (with_sql("PRAGMA user_version = 999"), "newer Deskhand"),
        (with_sql(f"UPDATE events SET body = '{{}}' WHERE {LAST}"), "damaged"),
        (with_sql("DELETE FROM events WHERE rowid = 3"), "“Second” in it is incomplete"),
    ],
)
async def test_a_damaged_backup_is_refused_and_changes_nothing(
    runtime, profile, home, elsewhere, damage, cause
):
    converse(runtime, "First")
    converse(runtime, "Second")
    write_backup(profile, home / "backup.zip", str)
    damage(home / "backup.zip")
    with pytest.raises(DeskhandError, match=f"backup.zip can't be restored: .*{cause}.*Nothing"):
        restore(elsewhere.profile, home / "backup.zip", str)
    assert elsewhere.chats.recent() == []
    assert not elsewhere.settings.path.exists()
