"""The app is killed 200 times, at random points, and its profile is checked after each."""

import asyncio
import random
import sys
from asyncio.subprocess import PIPE
from collections import Counter

import psutil
import pytest

from agent_core.config.settings import SettingsFile
from agent_core.events import RunFinished
from agent_core.runtime import Runtime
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


async def run_and_kill(folder, chance):
    """Returns the chats whose run the app had seen finish. The kill comes as the app starts,
    in its first run, or in a later one."""
    command = (sys.executable, "-m", "tests.desktop.jobs.busy_app", folder)
    app = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=PIPE)
    lines = [await app.stdout.readline() for _ in range(chance.randrange(3))]
    await asyncio.sleep(chance.uniform(0, 2))
    assert app.returncode is None
    helpers = psutil.Process(app.pid).children(recursive=True)
    app.kill()
    printed = b"".join([*lines, (await app.communicate())[0]]).decode().split()
    await until(lambda: all(map(is_gone, helpers)))
    return [chat for chat in printed if chat != "ready"]


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("seed", range(PROFILES))
async def test_the_profile_is_whole_after_each_kill(profile, provider, litellm, home, seed):
    names = {f"{number}.jpg": f"photo {number}" for number in range(20)}
    folder = plant(home / "desk", {"notes.txt": "It is untidy.", **names})
    before, chance, finished, checked = snapshot(folder), random.Random(seed), set(), set()
    SettingsFile(profile).set_tier("strong", provider.spec())
    provider.script(then=tidy(folder))
    endings = Counter()
    for _ in range(KILLS):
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
                if runtime._services.changes.runs(chat):
                    assert (await runtime.undo(chat)).complete
            checked |= chats
        assert snapshot(folder) == before
    assert endings.keys() == {"completed", "interrupted"}
    print(endings)


def assert_sound(database):
    assert [tuple(row) for row in database.query("PRAGMA integrity_check")] == [("ok",)]
    assert database.query("PRAGMA foreign_key_check") == []
    for index in ("message_terms", "memory_terms"):
        database.query(f"INSERT INTO {index}({index}) VALUES ('integrity-check')")
