"""What a released version stored opens, whole, in this one. The zip files are never changed."""

import json
import shutil
from pathlib import Path

import pytest

from agent_core.config.profile import Profile
from agent_core.events import Checked, RunFinished, ToolStarted
from agent_core.projects.skills import find_skills
from agent_core.runtime import Runtime
from agent_core.safety.provenance import holds_local_content
from agent_core.steps import finished_steps
from tests.support.desk import Desk
from tests.support.extraction import rows_of
from tests.support.turns import say

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


def holds(now, then):
    """Later versions may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def of_releases(releases):
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.stem)


@pytest.fixture
def stored(release, home):
    shutil.unpack_archive(release, home / "profile")
    return json.loads((home / "profile" / "stored.json").read_bytes())


@pytest.fixture
async def runtime(stored, litellm):
    async with Runtime(Profile.current(), litellm=litellm) as runtime:
        yield runtime


def test_the_first_release_is_kept():
    assert "0.1.0" in [path.stem for path in RELEASES]


@of_releases(RELEASES)
async def test_settings_chats_and_events_are_whole(runtime, stored):
    settings = runtime.settings.load().model_dump(mode="json")
    assert holds(settings, {**stored["settings"], "version": settings["version"]})
    assert holds([chat.model_dump(mode="json") for chat in runtime.chats.recent()], stored["chats"])
    for chat, events in stored["events"].items():
        assert holds([one.model_dump(mode="json") for one in runtime.chats.events(chat)], events)
    assert (await runtime.agents()).definition("auditor").name == "auditor"


@of_releases(RELEASES)
async def test_a_chat_is_found_shows_its_source_and_goes_on(runtime, provider):
    services, [lease] = runtime._services, [one.id for one in runtime.chats.recent() if one.pinned]
    assert lease in [hit.chat for hit in runtime.search("Köln")]
    assert services.drafts.get(lease).text == "And the deposit?"
    [memory] = services.memory.search("Köln lives", local_only=False, limit=5, shared=2)
    assert memory.text == "The user lives in Köln."
    assert sum(spent.calls for spent in services.ledger.by("model", days=10_000)) > 0

    events = runtime.history(lease)
    [citation] = next(one for one in events if isinstance(one, Checked)).citations
    opened = await runtime.viewer.open(citation, events)
    assert "1,450 euros" in opened.passage.blocks[0].text

    desk = Desk(runtime, provider)
    desk.chat = lease
    provider.script(say("As I said."))
    assert (await desk.ask("Once more?")).status == "completed"
    assert "It is 1,450 euros." in provider.seen()[-1].text


@of_releases(RELEASES)
async def test_its_backup_is_restored_whole(release, stored, home, litellm):
    async with Runtime(Profile.under(home / "elsewhere"), litellm=litellm) as runtime:
        merged = await runtime.transfers.restore(release.parent / "backups" / release.name)
        assert merged.added == len(stored["chats"])
        for chat, events in stored["events"].items():
            now = [(one.seq, one.type) for one in runtime.chats.events(chat)]
            assert now == [(one["seq"], one["type"]) for one in events]
        [lease] = [one.id for one in runtime.chats.recent() if one.pinned]
        events = runtime.history(lease)
        [citation] = next(one for one in events if isinstance(one, Checked)).citations
        assert "1,450 euros" in (await runtime.viewer.open(citation, events)).passage.blocks[0].text
        assert runtime.drafts.get(lease).text == "And the deposit?"
        assert runtime.memory.search("Köln", local_only=False, limit=1)
        assert (await runtime.agents()).definition("auditor").name == "auditor"
        assert runtime.settings.load().theme == "dark"


@of_releases(RELEASES[1:])
async def test_projects_skills_jobs_and_corrected_cells_are_whole(runtime, provider):
    assert runtime.projects.get("Acme").instructions == "In euros."
    assert "month-end" in [skill.name for skill in find_skills(runtime.profile)]
    assert runtime.jobs.get("Digest").spec.text == "What changed?"
    desk = Desk(runtime, provider)
    [desk.chat] = [one.id for one in runtime.chats.recent() if one.title == "The rents"]
    assert [row.value("Rent") for row in await rows_of(desk)] == [999, 1001]


@of_releases(RELEASES[:1])
async def test_calls_that_were_stored_with_no_declarations_keep_their_meaning(runtime, provider):
    [lease] = [one.id for one in runtime.chats.recent() if one.pinned]
    events = runtime.chats.events(lease)
    assert finished_steps(events) == ["Ran Python", "Wrote note.txt"]
    assert all(one.effects.writes for one in events if isinstance(one, ToolStarted))
    assert holds_local_content(events)

    desk = Desk(runtime, provider)
    desk.chat = lease
    with_python = [one.seq for one in events if isinstance(one, RunFinished)][1]
    provider.script(say("That is 17,400 a year, and 98,765 in all."))
    result = await desk.ask("And in all?", review=False, after=with_python)
    assert ([one.via for one in result.citations], result.untraced) == (["computed"], ("98,765",))
