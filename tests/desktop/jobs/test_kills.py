"""The app is killed 240 times, at random points, and its profile is checked after each."""

import asyncio
import random
import sys
from asyncio.subprocess import PIPE
from collections import Counter

import psutil
import pytest

from agent_core.config.settings import SettingsFile
from agent_core.evaluation.desk import files
from agent_core.events import FileExtracted, RunFinished
from agent_core.extraction.rows import listings
from agent_core.runtime import Runtime
from tests.support.extraction import reader, write_leases
from tests.support.installed import ROOT
from tests.support.logs import assert_whole
from tests.support.sandbox import is_gone, until
from tests.support.trees import plant, snapshot
from tests.support.turns import call, calls, say

PROFILES, KILLS = 8, 25
ANSWER = "The folder is tidy now. " * 20


def tidy(folder):
    photos = [f"{folder}/{number}.jpg" for number in range(20)]
    changes = calls(
        call("edit_file", path="notes.txt", old="untidy", new="tidy"),
        call("move_file", source=photos[:15], destination=f"{folder}/photos"),
        call("delete_file", path=photos[15:]),
    )
    return lambda seen: say(ANSWER) if seen.body["messages"][-1]["role"] == "tool" else changes


def edit_the_plan(seen):
    code = "b = open_workbook('plan.xlsx'); b.active['A1'] = 7; b.save('output/plan.xlsx')"
    replace = call("replace_file", path="plan.xlsx", source="scratch/plan.xlsx")
    done = sum(message["role"] == "tool" for message in seen.body["messages"])
    return (call("run_python", code=code), replace, say(ANSWER))[min(done, 2)]


async def run_and_kill(folder, chance):
    """Returns the chats whose run the app had seen finish. The kill comes as the app starts,
    in its first run, or in a later one."""
    command = (sys.executable, "-m", "tests.desktop.jobs.busy_app", folder)
    app = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=PIPE)
    lines = [await app.stdout.readline() for _ in range(chance.randrange(4))]
    await asyncio.sleep(chance.uniform(0, 2))
    assert app.returncode is None
    helpers = psutil.Process(app.pid).children(recursive=True)
    app.kill()
    printed = b"".join([*lines, (await app.communicate())[0]]).decode().split()
    await until(lambda: all(map(is_gone, helpers)))
    return [chat for chat in printed if chat != "ready"]


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("seed", range(PROFILES))
async def test_while_files_are_changed(profile, provider, litellm, home, seed):
    names = {f"{number}.jpg": f"photo {number}" for number in range(20)}
    folder = plant(home / "desk", {"notes.txt": "It is untidy.", **names})
    provider.script(then=tidy(folder))
    await assert_whole_after_each_kill(profile, provider, litellm, folder, seed, KILLS)


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("seed", range(2))
async def test_during_extractions_jobs_and_office_edits(profile, provider, litellm, home, seed):
    (folder := home / "office").mkdir()
    write_leases(folder / "leases", 12)
    files.workbook(folder / "plan.xlsx", {"Plan": [[5, "=A1*2"]]})
    provider.script(then=edit_the_plan)
    provider.script(purpose="extract", then=reader)
    await assert_whole_after_each_kill(profile, provider, litellm, folder, seed, 20)


async def assert_whole_after_each_kill(profile, provider, litellm, folder, seed, kills):
    before, chance, finished, checked = snapshot(folder), random.Random(seed), set(), set()
    SettingsFile(profile).set_tier("strong", provider.spec())
    endings = Counter()
    for _ in range(kills):
        finished.update(await run_and_kill(folder, chance))
        async with Runtime(profile, litellm=litellm) as runtime:
            assert runtime.settings.load().tiers.strong == provider.spec()
            assert_sound(runtime._services.database)
            chats = {row["id"] for row in runtime._services.database.query("SELECT id FROM chats")}
            assert finished <= chats
            for chat in chats - checked:
                events = runtime.history(chat)
                ends = [event for event in events if isinstance(event, RunFinished)]
                # A call for a title or a memory comes after its run, and may stay open.
                assert_whole([one for one in events if not ends or one.seq <= ends[-1].seq])
                endings.update(end.error_code or end.status for end in ends)
                if chat in finished:
                    assert [end.answer for end in ends] == [ANSWER.strip()]
                for listing in listings(events).values():
                    rows = await runtime.extractions.rows(listing)
                    ended = {e.number for e in events if isinstance(e, FileExtracted)}
                    assert all(rows[n].value("Rent") == 1000 + n for n in ended)
                if runtime._services.changes.runs(chat):
                    assert (await runtime.undo(chat)).complete
            checked |= chats
            for job in runtime.jobs.all():  # or the next start would carry on what was undone
                runtime.jobs.remove(job.name)
        assert snapshot(folder) == before
    assert endings.keys() == {"completed", "interrupted"}
    print(endings)


def assert_sound(database):
    assert [tuple(row) for row in database.query("PRAGMA integrity_check")] == [("ok",)]
    assert database.query("PRAGMA foreign_key_check") == []
    for index in ("message_terms", "memory_terms"):
        database.query(f"INSERT INTO {index}({index}) VALUES ('integrity-check')")
