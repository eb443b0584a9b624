"""Keep a profile, its backup and the interface of this version. Run it once for each release:

pytest tests/profiles/record.py --basetemp /tmp/deskhand
"""

import json
import shutil
from pathlib import Path

from agent_core import __version__
from agent_core.commands import RunOptions, RunSpec
from agent_core.config.settings import Grant
from agent_core.extraction.columns import parse_column
from agent_core.extraction.rows import listings
from agent_core.projects.jobs import Job, in_project
from agent_core.projects.skills import save_skill
from agent_core.projects.store import Project
from agent_core.runtime import Runtime
from agent_core.storage.drafts import Draft
from agent_core.storage.memory import Memory
from tests.library.test_released_interface import offered
from tests.support.desk import Desk
from tests.support.extraction import RENT, extract, reader, write_leases
from tests.support.samples import pdf_of
from tests.support.turns import call, fail, say

CITED = 'It is 1,450 euros.[^1]\n\n[^1]: lease.pdf#page=1 "monthly rent is 1,450 euros"'


async def test_record(profile, provider, litellm, home):
    target = Path(__file__).with_name(f"{__version__}.zip")
    interface = target.parents[1] / "library" / f"interface-{__version__}.json"
    assert not target.exists(), "A released profile is never written again."
    async with Runtime(profile, litellm=litellm) as runtime:
        interface.write_text(json.dumps(sorted(set(offered(runtime))), indent=0) + "\n")
        await hold_chats(Desk(runtime, provider), home)
        await do_work_that_comes_back(Desk(runtime, provider), home)
        await runtime.transfers.back_up(target.parent / "backups" / target.name)
        chats = runtime.chats.recent()
        stored = {
            "settings": json.loads(runtime.settings.path.read_bytes()),
            "chats": [chat.model_dump(mode="json") for chat in chats],
            "events": {
                chat.id: [one.model_dump(mode="json") for one in runtime.chats.events(chat.id)]
                for chat in chats
            },
        }
    folder = profile.data.parent
    shutil.rmtree(profile.cache)
    (folder / "stored.json").write_text(json.dumps(stored, indent=1), encoding="utf-8")
    shutil.make_archive(str(target.with_suffix("")), "zip", folder)


async def hold_chats(desk, home):
    runtime, provider = desk.runtime, desk.provider
    runtime.settings.update(
        lambda _: {
            "tiers": {"strong": {"model": "anthropic/claude-sonnet-4-5"}},
            "grants": [Grant(kind="read", target="~/Documents")],
            "mcpServers": {"time": {"command": "mcp-server-time", "disabled": True}},
            "theme": "dark",
            "daily_cap": 2.5,
        }
    )
    desk.define("auditor", prompts={"instructions": "Check every sum."})

    lease = pdf_of(home / "lease.pdf", "The monthly rent is 1,450 euros.")
    provider.script(say(CITED))
    await desk.ask("What is the rent in Köln?", files=[lease])
    first, fork = desk.chat, runtime.chats.get(desk.chat).head
    await desk.tool(call("run_python", code="plt.plot([1, 2]); 1450 * 12"), text="And a year?")
    await desk.tool(call("write_file", path="~/note.txt", content="Rent"), write=[home], after=fork)
    runtime.chats.rename(first, "The lease")
    runtime.chats.set_pinned(first, True)
    runtime.drafts.keep(first, Draft(text="And the deposit?"))
    runtime.memory.add(Memory(kind="fact", text="The user lives in Köln.", chat=first))

    desk.new_chat(local_only=True)
    provider.script(then=fail("bad_key"))
    assert (await desk.ask("This one fails.")).status == "failed"


async def do_work_that_comes_back(desk, home):
    runtime, leases = desk.runtime, write_leases(home / "leases", 2)
    runtime.projects.save(Project(name="Acme", folders=[str(leases)], instructions="In euros."))
    save_skill(runtime.profile, "month-end", "Check the month.", "Sort by claimant.")
    spec = RunSpec(
        text="What changed?", options=in_project(RunOptions(project="Acme"), runtime.projects)
    )
    runtime.jobs.save(Job(name="Digest", spec=spec))

    desk.provider.script(purpose="extract", then=reader)
    _, rows = await extract(desk, leases, RENT)
    [listing] = listings(desk.events()).values()
    runtime.extractions.correct(listing.extraction, rows[0], parse_column(RENT), "999")
    runtime.chats.rename(desk.chat, "The rents")
