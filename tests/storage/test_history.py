import asyncio
import os
import sqlite3
import time
from contextlib import closing

import pytest

from agent_core.errors import DeskhandError
from agent_core.events import RunStarted, Steered, ToolStarted
from agent_core.runtime import Runtime
from agent_core.storage.database import Database
from agent_core.storage.drafts import Draft
from agent_core.storage.migrations import MIGRATIONS
from agent_core.storage.terms import locate
from tests.support.chats import answers, converse
from tests.support.desk import deskhand
from tests.support.turns import call, say


@pytest.mark.parametrize(
    ("answer", "query"),
    [
        ("Das Café in der Hauptstraße", "HAUPTSTRASSE cafe"),
        ("A plain resume", "résumé"),
        ("Decomposed cafe\u0301s", "cafés"),
        ("Łódź and Tromsø", "lodz tromso"),
        ("Η Αθήνα", "αθηνα"),
        ("明日の東京の天気は晴れ", "天気"),
        ("明日の東京の天気", "気"),
        ("第三季度销售额为58500元", "销售额 58500"),
        ("ｶﾞｲﾄﾞ and ＡＢＣ", "ガイド abc"),
        ("서울에서 만나요", "서울"),
        ("مَرْحَبًا بكم", "مرحبا"),
        ("The quarterly figures", "quart"),
        ('He said "NEAR(a) OR -b*"', 'NEAR(a) OR -b* "'),
    ],
)
async def test_search_ignores_case_accents_and_width_in_any_script(runtime, answer, query):
    chat = converse(runtime, "A question", answer)
    converse(runtime, "Another question", "気温 is not 天")
    hits = [hit for hit in runtime.search(query) if query != "気" or hit.chat == chat]
    assert [(hit.chat, hit.seq, hit.excerpt) for hit in hits] == [(chat, 2, answer)]


async def test_search_finds_phrases_and_titles_but_no_hidden_chat(runtime):
    chat = converse(runtime, "Which lease?", "The rent is due monthly.")
    converse(runtime, "Secret rent", incognito=True)
    runtime.trash.put(converse(runtime, "Deleted rent"))
    runtime.chats.rename(chat, "Flat in Graz")
    assert [hit.chat for hit in runtime.search("rent")] == [chat]
    assert runtime.search('"due monthly"')
    assert not runtime.search('"monthly due"')
    assert [hit.seq for hit in runtime.search("graz")] == [None]
    assert runtime.search(" ?! ") == []


async def test_one_talkative_chat_hides_no_other_from_search(runtime):
    quiet, talkative = converse(runtime, "Budget"), runtime.new_chat().id
    for _ in range(250):
        runtime.chats.append(RunStarted(chat=talkative, text="Budget"), advance=False)
    assert {hit.chat for hit in runtime.search("budget")} == {quiet, talkative}


def test_a_match_is_located_in_the_text_as_written():
    text = "Straße, cafe\u0301 und Käse"
    assert [text[a:b] for word in ("STRASSE", "kase") for a, b in locate(word, text)] == [
        "Straße",
        "Käse",
    ]


async def test_the_search_command_lists_ids(runtime):
    chat = converse(runtime, "Käufe im März", "Drei\x1b[2J Käufe.")
    [line] = deskhand("search", "kaufe", "drei").stdout.splitlines()
    assert line.split("\t")[::2] == [chat, "Käufe im März"]
    assert "\x1b" not in line


async def test_a_profile_from_two_versions_earlier_opens_whole_and_searchable(profile):
    Database(profile.database, MIGRATIONS[:1]).close()
    with closing(sqlite3.connect(profile.database)) as old, old:
        old.execute("INSERT INTO chats VALUES ('a', 'Old title', 1, 1, 1, 1, NULL, 0, 0)")
        body = RunStarted(chat="a", seq=1, text="Früher").model_dump_json()
        old.execute("INSERT INTO events VALUES ('a', 1, 'run_started', 0, ?)", (body,))
    async with Runtime(profile) as runtime:
        assert [event.text for event in runtime.history("a")] == ["Früher"]
        assert [hit.chat for hit in runtime.search("fruher") + runtime.search("title")] == ["a"] * 2
    assert profile.database.with_suffix(".v1.backup").exists()


async def test_switching_shows_each_branch_to_its_end(runtime):
    chat = converse(runtime, "One", "1")
    converse(runtime, "Two", "2", chat)
    converse(runtime, "Three", "3", chat)
    converse(runtime, "Two, edited", "2b", chat, after=2)
    assert runtime.branch(chat).versions == {3: [3, 7], 7: [3, 7]}
    assert answers(runtime.history(chat)) == ["1", "2b"]
    assert answers(runtime.branch(chat, through=3).events) == ["1", "2", "3"]
    assert answers(runtime.branch(chat, through=1).events) == ["1", "2", "3"]
    assert answers(runtime.branch(chat, through=8).events) == ["1", "2b"]


async def test_pinned_chats_come_first_and_deleting_can_be_undone(runtime):
    first, second = converse(runtime, "First"), converse(runtime, "Second")
    runtime.chats.set_pinned(first, True)
    trash = runtime.trash
    trash.put(second)
    assert [chat.id for chat in runtime.chats.recent()] == [first]
    trash.take_back(second)
    trash.empty()
    assert [chat.id for chat in runtime.chats.recent()] == [first, second]


async def test_a_deleted_chat_takes_its_cached_content_but_not_what_is_shared(
    desk, provider, profile, home
):
    runtime, shared = desk.runtime, home / "shared.txt"
    shared.write_text("Both chats read this.")
    pasted = await runtime.keep_pasted("pasted.txt", lambda: b"Only zanzibar here.")
    provider.script(then=say("It says zanzibar."))
    await desk.ask("On zanzibar", files=[shared, pasted])
    doomed = desk.chat
    runtime.drafts.keep(doomed, Draft(text="More on zanzibar"))
    desk.new_chat()
    provider.script(then=say("Fine."))
    await desk.ask(files=[shared])

    runtime.trash.put(doomed)
    runtime.trash.empty(doomed)
    stored = b"".join(file.read_bytes() for file in profile.data.rglob("*") if file.is_file())
    assert b"zanzibar" not in stored
    assert shared.exists()
    assert len(list(runtime._services.library.folder.glob("*.sqlite"))) == 1


async def test_what_a_crash_left_in_the_trash_goes_at_the_next_start(runtime, profile):
    old, fresh = converse(runtime, "Old"), converse(runtime, "Fresh")
    for chat, age in ((old, 3600), (fresh, 1)):
        sql = "UPDATE chats SET deleted = ? WHERE id = ?"
        runtime._services.database.query(sql, time.time() - age, chat)
    async with Runtime(profile) as later:
        assert later.chats.get(fresh)
        with pytest.raises(DeskhandError, match="no chat"):
            later.chats.get(old)


async def test_what_was_read_or_pasted_and_never_sent_goes_after_a_month(desk, provider, profile):
    runtime, pasted = desk.runtime, {}
    for name in ("sent", "drafted", "forgotten", "recent", "of another database"):
        pasted[name] = await runtime.keep_pasted(f"{name}.txt", name.encode)
        before = set(profile.data.glob("documents/*"))
        await runtime.preview(pasted[name], lambda **_: None)
        then = time.time() - {"recent": 29, "of another database": 90}.get(name, 31) * 86400
        for file in (pasted[name], *set(profile.data.glob("documents/*")) - before):
            os.utime(file, (then, then))
    provider.script(say("Fine."))
    await desk.ask(files=[pasted["sent"]])
    runtime.drafts.keep(None, Draft(files=(str(pasted["drafted"]),)))
    runtime._services.database.query("UPDATE chats SET created = created - 60 * 86400")

    async with Runtime(profile):
        assert [name for name, path in pasted.items() if not path.exists()] == ["forgotten"]
        copies = {path.read_text() for path in profile.data.glob("documents/*.original")}
        assert copies == {"sent", "recent", "of another database"}


async def test_a_draft_keeps_no_key(runtime):
    runtime.keys.hold("openai", "sk-dummy-0123456789")
    runtime.drafts.keep(None, Draft(text="Try sk-dummy-0123456789", files=("/a",)))
    draft = runtime.drafts.get(None)
    assert (draft.text[:4], draft.files) == ("Try ", ("/a",))
    assert "dummy" not in draft.text


async def test_typing_during_a_run_reaches_the_model_after_the_tools_result(desk, provider, home):
    provider.script(call("ls", path=str(home)), say("In euros."))
    started = desk.next_event(ToolStarted)
    asking = asyncio.create_task(desk.ask("List it.", read=[home]))
    await started
    assert await desk.runtime.steer(desk.chat, "Use euros.")
    await asking
    assert [m["role"] for m in provider.seen()[1].body["messages"][-2:]] == ["tool", "user"]
    assert provider.seen()[1].body["messages"][-1]["content"] == "Use euros."


async def test_steering_that_comes_too_late_is_handed_back(desk, provider):
    provider.script(say("Done.", delay=0.3))
    asking = asyncio.create_task(desk.ask())
    while not provider.requests:  # noqa: ASYNC110 - the fake provider is in another thread
        await asyncio.sleep(0.01)
    assert not await desk.runtime.steer(desk.chat, "Also this.")
    assert (await asking).answer == "Done."
    assert not desk.events(Steered)
    assert not await desk.runtime.steer(desk.chat, "And this.")


async def test_spending_is_summed_and_the_daily_cap_outlives_a_deleted_chat(desk, provider):
    runtime, ledger = desk.runtime, desk.runtime.ledger
    desk.use(local=False)
    provider.script(then=say("Hello.", tokens=(100_000, 1000)))
    cost = (await desk.ask()).usage.cost_usd
    [day], [model], [chat] = (ledger.by(grouping, days=1) for grouping in ("day", "model", "chat"))
    assert (day.key, day.tokens, day.cost_usd) == (time.strftime("%Y-%m-%d"), 101_000, cost)
    assert (model.name, chat.key, chat.name) == (desk.tiers.strong.model, desk.chat, "Go.")

    runtime.settings.update(lambda _: {"daily_cap": cost})
    runtime.chats.delete(desk.chat)
    desk.new_chat()
    refused = await desk.ask()
    assert refused.status == "failed"
    assert "daily cap" in refused.error
    assert len(provider.requests) == 1
    runtime._services.database.query("UPDATE spending SET at = at - 2 * 86400")
    assert (await desk.ask()).status == "completed"
