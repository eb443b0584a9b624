import asyncio
import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agent_core.cli.main import main
from agent_core.commands import Answer, RunOptions, RunSpec
from agent_core.config.models import Tiers
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.events import ApprovalAsked, RunStarted, ToolFinished
from agent_core.projects.jobs import Job
from agent_core.projects.schedule import next_time
from agent_core.runtime import Runtime, services
from agent_core.transfer.backup import write_backup
from agent_core.transfer.restore import restore
from tests.support.turns import call, fail, say

BERLIN = ZoneInfo("Europe/Berlin")
DAY = 24 * 3600


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


class Office:
    """A runtime whose scheduler goes by a clock that the test moves."""

    def __init__(self, runtime, provider):
        self.runtime, self.jobs, self.now = runtime, runtime.jobs, at("2026-05-04 08:00")
        self.jobs.clock = lambda: self.now
        self.started = asyncio.Event()
        runtime.subscribe(lambda event: isinstance(event, RunStarted) and self.started.set())
        self._tiers = Tiers(strong=provider.spec())

    def add(self, grants=(), project=None, **fields):
        own = {"grants": grants, "project": project, "execution": {"review": False}}
        options = RunOptions(tiers=self._tiers, memory=False, **own)
        spec = RunSpec(text="Report.", options=options)
        return self.jobs.save(Job(name="Report", spec=spec, **fields))

    async def after(self, *waits):
        for seconds in waits:
            self.now += seconds
            await self.runtime.scheduler.tick()
            await asyncio.gather(*self.runtime.scheduler.running.values())

    def runs(self):
        chats = reversed(self.runtime.chats.recent())
        events = (event for chat in chats for event in self.runtime.history(chat.id))
        return [event for event in events if isinstance(event, RunStarted)]


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone", lambda: BERLIN)


@pytest.fixture
def office(runtime, provider):
    provider.script(then=say("Done."))
    return Office(runtime, provider)


@pytest.fixture
def inbox(home):
    (home / "inbox").mkdir()
    return home / "inbox"


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 9 * * *", "2026-03-28T09:00+01:00", "2026-03-29T09:00+02:00"),
        ("30 2 * * *", "2026-03-28T02:30+01:00", "2026-03-29T03:00+02:00"),
        ("30 2 * * *", "2026-10-25T02:30+02:00", "2026-10-26T02:30+01:00"),
        ("30 2 * * *", "2026-10-25T02:10+01:00", "2026-10-26T02:30+01:00"),
        ("0 * * * *", "2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00"),
        ("0 17 L * *", "2028-02-01T00:00+01:00", "2028-02-29T17:00+01:00"),
    ],
)
def test_a_schedule_is_right_across_daylight_saving(cron, after, expected):
    after, expected = (datetime.fromisoformat(one).timestamp() for one in (after, expected))
    assert next_time(cron, after) == expected


async def test_it_runs_on_time_and_catches_up_once(office):
    office.add(schedule="0 9 * * *")
    await office.after(3599)
    assert office.runs() == []
    await office.after(1, 2, 60)
    assert len(office.runs()) == 1
    await office.after(10 * DAY, 2, 2)
    assert len(office.runs()) == 2
    assert office.jobs.get("report").next_run == at("2026-05-15 09:00")


async def test_two_runtimes_on_one_profile_run_it_once(office, profile, litellm, provider):
    office.add(schedule="0 9 * * *")
    async with Runtime(profile, litellm=litellm) as second:
        other = Office(second, provider)
        running = asyncio.create_task(office.after(3600))
        await office.started.wait()
        with pytest.raises(DeskhandError, match="running already"):
            await second.job_runner.run("Report")
        await asyncio.gather(running, other.after(3600, 2))
        await other.after(2)
    assert len(office.runs()) == 1


async def test_a_watcher_gathers_finished_files_and_passes_over_its_own(office, inbox, provider):
    (inbox / "old.txt").write_text("Here before.")
    office.add(watch=str(inbox), grants=[Grant(kind="write", target=str(inbox))])
    provider.script(call("write_file", path=str(inbox / "summary.txt"), content="Two."))
    for name in ("a.txt", "~$a.docx", ".~lock.a#", "c.pdf.crdownload"):
        (inbox / name).write_text("One.")
    for size in range(1, 4):
        (inbox / "b.txt").write_text("More. " * size)
        await office.after(4)
    assert office.runs() == []
    await office.after(5, 5, 5, 200, 5)
    [run] = office.runs()
    assert run.files == (str(inbox / "a.txt"), str(inbox / "b.txt"))
    await office.runtime.undo(run.chat)
    assert not (inbox / "summary.txt").exists()

    (inbox / "a.txt").write_text("Corrected.")
    await office.after(200, 5, 5, 5)
    assert [run.files for run in office.runs()[1:]] == [(str(inbox / "a.txt"),)]


async def test_a_missing_folder_is_reported_only_while_it_is_watched(office, home):
    (drive := home / "drive").mkdir()
    job = office.add(watch=str(drive))
    drive.rmdir()
    await office.after(2)
    assert "drive" in office.runtime.scheduler.unreachable[job.id]
    office.jobs.save(job.model_copy(update={"watch": None}))
    await office.after(2)
    assert office.runtime.scheduler.unreachable == {}


async def test_approval_waits_across_a_restart_and_no_other_grant_holds(
    office, acme, home, profile, litellm, provider
):
    everything = [Grant(kind="read", target=str(home))]
    office.runtime.settings.update(lambda _: {"grants": everything})
    office.add(project=acme.id)
    read = call("read_file", path="~/acme/terms.txt")
    provider.script(read, read)
    for _ in range(2):
        waiting = await office.runtime.job_runner.run("Report", attended=False)
        assert (waiting.status, len(provider.seen())) == ("needs_input", 1)

    async with Runtime(profile, litellm=litellm) as restarted:
        restarted.subscribe(
            lambda event: (
                isinstance(event, ApprovalAsked)
                and restarted.answer(Answer(request=event.request, choice="once"))
            )
        )
        await Office(restarted, provider).after(2, 2)
    results = [e for e in office.runtime.history(waiting.chat) if isinstance(e, ToolFinished)]
    assert "4,200" in results[-1].output
    assert office.jobs.get("Report").last_run.status == "completed"
    with pytest.raises(DeskhandError, match="Report"):
        office.runtime.projects.remove("Acme")


async def test_a_run_that_quitting_cut_off_is_carried_on(office):
    office.add(schedule="0 9 * * *")
    office.now += 3600
    await office.runtime.scheduler.tick()
    await office.started.wait()
    await asyncio.sleep(0)
    office.runtime.interrupt()
    await office.runtime.scheduler.stop()
    await office.after(2, 2)
    assert [run.text for run in office.runs()] == ["Report.", ""]
    assert len(office.runtime.chats.recent()) == 1


async def test_three_failures_in_a_row_pause_it_and_say_why(office, provider):
    office.add(schedule="0 9 * * *")
    provider.script(fail("bad_key"), say("Done."), then=fail("bad_key"))
    await office.after(*[DAY] * 7)
    assert len(office.runs()) == 5
    assert "3 times in a row" in (reason := office.jobs.get("Report").paused)
    assert "key" in reason
    office.jobs.resume("Report")
    assert office.jobs.get("Report").next_run > office.now


async def test_the_cap_holds(office, provider):
    office.add(max_cost=0)
    result = await office.runtime.job_runner.run("Report")
    assert (result.status == "completed", provider.seen()) == (False, [])


@pytest.mark.parametrize(("reply", "saved"), [("once", ["Weekly"]), ("deny", [])])
async def test_the_model_proposes_and_the_user_decides(desk, inbox, reply, saved):
    desk.replies = [reply]
    job = {"name": "Weekly", "question": "Sum up.", "schedule": "0 9 * * 1", "write": ["~/inbox"]}
    await desk.tool(call("propose_job", **job))
    [card] = desk.events(ApprovalAsked)
    assert all(words in card.detail for words in ("Monday", "Change files in ~/inbox", "$1.00"))
    assert [job.name for job in desk.runtime.jobs.all()] == saved


async def test_a_restored_job_is_paused_and_has_no_grants(office, acme, inbox, home, elsewhere):
    office.add([Grant(kind="write", target=str(home))], acme.id, watch=str(inbox))
    write_backup(office.runtime.profile, home / "backup.zip", str)
    for _ in range(2):
        restore(elsewhere.profile, home / "backup.zip", str)
    [job] = elsewhere.jobs.all()
    assert (job.spec.options.grants, job.spec.options.project) == ((), acme.id)
    assert "backup" in job.paused
    with pytest.raises(DeskhandError, match="backup"):
        await elsewhere.job_runner.run("Report")


def test_the_command(profile, provider, litellm, capsys, monkeypatch):
    start = services.Services.__init__
    monkeypatch.setattr(services.Services, "__init__", lambda it, on, _: start(it, on, litellm))
    add = ["job", "add", "Daily", "--question", "Hello?"]
    for bad in ("every day", "0 9 30 2 *", "61 * * * *", ""):
        assert main([*add, "--schedule", bad]) == 2
    model = ["--model", "openai/gpt-4o", "--api-base", provider.url]
    assert main([*add, "--schedule", "0 9 * * *"]) == 0
    assert "At 09:00 every day" in capsys.readouterr().out
    provider.script(say("Hello."))
    assert main(["job", "run", "daily", "--allow-read", "~"]) == 2
    assert main(["job", "run", "daily", "--json", *model]) == 0
    result = json.loads(capsys.readouterr().out)
    assert main(["job", "list", "--json"]) == 0
    [listed] = json.loads(capsys.readouterr().out)
    assert (result["answer"], listed["last_run"]["chat"]) == ("Hello.", result["chat"])
    assert [main(["job", "remove", "Daily"]) for _ in range(2)] == [0, 2]
