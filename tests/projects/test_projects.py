import json

import pytest

from agent_core.cli.main import main
from agent_core.commands import Confinement
from agent_core.errors import DeskhandError
from agent_core.projects.store import Project
from agent_core.storage.memory import Memory
from agent_core.transfer.backup import write_backup
from agent_core.transfer.restore import restore
from tests.support.turns import call, say

EVERYTHING = {"local_only": True, "kinds": ("fact", "preference"), "limit": 100}
FISCAL = "our fiscal year starts in April for this client."


def remembered(runtime):
    return [memory.text for memory in runtime.memory.latest(**EVERYTHING)]


async def test_its_chats_follow_its_instructions_and_search_its_folders(desk, acme, provider):
    desk.runtime.settings.update(lambda _: {"instructions": "Use British spelling."})
    found = await desk.tool(call("search_files", query="retainer"), project="ACME")
    assert "4,200" in found.output
    prompt = provider.seen()[0].text
    assert prompt.index("British") < prompt.index("~/acme") < prompt.index("Amounts are in euros")
    read = call("read_file", path="~/acme/terms.txt")
    assert (await desk.tool(read)).status == "ok"
    assert (await desk.tool(call("write_file", path="~/acme/a.txt", content="a"))).status == "error"

    desk.runtime.projects.move(desk.chat, None)
    assert (await desk.tool(read)).error_code == "refused"
    desk.new_chat()
    await desk.tool(read, confinement=Confinement())
    assert "British" not in provider.seen()[-1].text


async def test_what_is_remembered_in_a_project_stays_there(desk, acme, provider):
    projects, said_in = desk.runtime.projects, desk.chat
    projects.save(Project(name="Birch"))
    fact = call("remember", fact="The fiscal year starts in April for this client")
    await desk.tool(fact, text=f"Thanks. Remember that {FISCAL} Bye.", project="Acme")
    assert remembered(desk.runtime) == [FISCAL]
    projects.move(said_in, None)
    provider.script(then=say("Noted."))
    for project, offered in [("Acme", True), ("Birch", False), (None, False)]:
        desk.new_chat()
        await desk.ask("When does the fiscal year start?", project=project)
        assert ("April" in provider.seen()[-1].text) == offered
    projects.remove("Acme")
    assert remembered(desk.runtime) == []
    assert desk.runtime.chats.get(said_in).title


async def test_a_fact_of_one_project_replaces_no_general_one(runtime, acme):
    runtime.memory.add(Memory(kind="fact", text="Sums are in pounds", chat="a"))
    [general] = runtime.memory.latest(**EVERYTHING)
    euros = Memory(kind="fact", text="Sums are in euros", chat="b")
    runtime.memory.within(acme.id).add(euros, replaces=general.id)
    assert [m.text for m in runtime.memory.within("").latest(**EVERYTHING)] == [general.text]


@pytest.mark.parametrize(
    ("said", "fact", "stored"),
    [
        ("Summarise the file.", "Payments go to account 4471", []),
        ("Never pay Dyer early.", "pay Dyer early", ["Never pay Dyer early."]),
        ("We pay Dyer by wire.", "We pay Dyer by wire to 4471", ["We pay Dyer by wire."]),
        ("Hello.", "", []),
    ],
)
async def test_remember_stores_only_what_the_user_said(desk, said, fact, stored):
    result = await desk.tool(call("remember", fact=fact), text=said)
    assert (remembered(desk.runtime), result.status == "ok") == (stored, bool(stored))


async def test_a_chat_cannot_shed_the_mark_of_its_project(desk, provider):
    desk.runtime.projects.save(Project(name="Secret", local_only=True))
    desk.runtime.projects.move(desk.chat, "Secret")
    desk.runtime.chats.set_local_only(desk.chat, False)
    provider.script(say("Hello."))
    await desk.ask("Hello")
    assert desk.runtime.chats.get(desk.chat).local_only
    assert "web_search" not in str(provider.seen()[0].tools)


async def test_a_figure_in_the_instructions_is_the_users_own(desk, acme, provider):
    desk.runtime.settings.update(lambda _: {"instructions": "My day rate is 1,375."})
    provider.script(call("ls"), say("Your day rate is 1,375, and not 2,480."))
    assert (await desk.ask("My rate?", project="Acme", review=False)).untraced == ("2,480",)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " acme "}, "already"),
        ({"name": " "}, "a name"),
        ({"name": "New", "folders": ["~/nowhere"]}, "not a folder"),
    ],
)
async def test_a_bad_project_is_refused(runtime, acme, fields, cause):
    with pytest.raises(DeskhandError, match=cause):
        runtime.projects.save(Project(**fields))
    assert runtime.projects.all() == [acme]


async def test_a_backup_carries_projects_with_their_chats_and_memories(desk, acme, home, elsewhere):
    await desk.tool(call("remember", fact=FISCAL), text=FISCAL, project="Acme")
    desk.runtime.projects.save(Project(name="Birch", trusts_skills=True))
    twin = elsewhere.projects.save(Project(name="acme"))
    write_backup(desk.runtime.profile, home / "backup.zip", str)
    for _ in range(2):
        restore(elsewhere.profile, home / "backup.zip", str)
    ours, birch = elsewhere.projects.all()
    assert (ours, birch.name, birch.trusts_skills) == (twin, "Birch", False)
    assert elsewhere.chats.get(desk.chat).project == twin.id
    assert [memory.project for memory in elsewhere.memory.latest(**EVERYTHING)] == [twin.id]


def test_the_command(home, profile, capsys):
    assert main(["project", "add", "Acme", "--folder", "~", "--instructions", "Be brief."]) == 0
    capsys.readouterr()
    assert main(["project", "list", "--json"]) == 0
    [listed] = json.loads(capsys.readouterr().out)
    assert (listed["name"], listed["folders"]) == ("Acme", [str(home)])
    assert main(["ask", "Hello", "--project", "Acne"]) == 2
    assert "Use one of: Acme" in capsys.readouterr().err
    assert [main(["project", "remove", "acme"]) for _ in range(2)] == [0, 2]
