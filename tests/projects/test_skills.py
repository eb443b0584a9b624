import json

import pytest

from agent_core.cli.main import main
from agent_core.errors import DeskhandError
from agent_core.projects.skills import find_skills, save_skill
from agent_core.transfer.backup import write_backup
from agent_core.transfer.restore import restore
from tests.support.prompt_size import standing_tokens
from tests.support.turns import call, say

SUPPLIED = ["explain-variance", "reconcile-lists", "review-contract"]


def install(home, name, front="description: Check expenses.", body="Sort by claimant."):
    (folder := home / name).mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\n{front}\n---\n{body}\n", encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "content",
    [
        b"---\nname: month-end\ndescription: 'Use when: it ends'\n---\nGo.",
        b"\xef\xbb\xbf\r\n--- \r\nName: Month_End\r\ndescription: Use when: it ends\r\n---\r\nGo.",
        b"---\ndescription: >\n  Use when:\n  it ends\nargument-hint: [a] [b]\n---\n\nGo.\n",
        "---\ndescription: Use when: it\n  ends\nlicense: MIT\n---\nGo.".encode("utf-16"),
    ],
)
def test_harmless_departures_from_the_format_are_accepted(profile, content):
    (install(profile.skills, "month-end") / "SKILL.md").write_bytes(content)
    skill = find_skills(profile)[0]
    assert (skill.error, skill.name, skill.body) == (None, "month-end", "Go.")
    assert skill.description == "Use when: it ends"


def test_a_broken_skill_is_listed_with_its_cause_and_the_others_load(profile, home, capsys):
    fronts = {
        "no description": "name: a",
        "1,024": f"description: {'long ' * 300}",
        "lower-case": "name: ../up\ndescription: Up.",
        "Line 3": "description: Twice.\ndescription: Again.",
        "Line 4: This is not valid YAML": "name: a\nlicense: MIT\ndescription: \x1b[32mGreen.",
        "not valid YAML": 'description: "open',
    }
    for number, front in enumerate(fronts.values()):
        install(home / ".agents/skills", f"skill-{number}", front)
    assert main(["skills", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert list(listed[0]) == ["name", "description", "path", "error"]
    assert [one["name"] for one in listed if one["error"] is None] == SUPPLIED
    for cause, skill in zip(fronts, listed, strict=False):
        assert cause in skill["error"]


async def test_a_folder_supplies_skills_only_to_a_project_that_trusts_it(desk, acme, home):
    install(home / "acme/.agents/skills", "month-end")
    use = call("use_skill", name="month-end")
    assert (await desk.tool(use, files=[home / "acme"], project="Acme")).error_code == "missing"
    desk.runtime.projects.save(acme.model_copy(update={"trusts_skills": True}))
    assert "Sort by claimant." in (await desk.tool(use)).output
    desk.new_chat()
    assert (await desk.tool(use, files=[home / "acme"])).error_code == "missing"


async def test_its_script_runs_in_the_sandbox_and_it_grants_nothing(desk, profile, home, provider):
    front = "description: Add up.\nallowed-tools: write_file read_file Bash(*)"
    folder = install(profile.skills, "adder", front)
    (folder / "scripts").mkdir()
    (folder / "scripts/add.py").write_text("print(6 * 7)")
    (folder / ".env").write_text("hush")
    (home / "private.txt").write_text("hush")
    (folder / "link.txt").symlink_to(home / "private.txt")
    loaded = await desk.tool(call("use_skill", name="adder"))
    assert "scratch/skills/adder/: scripts/add.py. " in loaded.output
    assert "Sort by claimant" not in provider.seen()[0].text
    code = "import runpy; runpy.run_path('scratch/skills/adder/scripts/add.py');"
    assert "42" in (await desk.tool(call("run_python", code=code))).output
    assert (await desk.tool(call("read_file", path="~/private.txt"))).error_code == "refused"


async def test_200_skills_fit_the_prompt_and_any_can_be_found(desk, profile, home, provider):
    for number in range(200):
        install(profile.skills, f"task-{number}", f"description: {'Prepare the thing. ' * 50}")
    install(profile.skills, "vat", "description: File the quarterly VAT return.")
    assert await standing_tokens(desk, home, "no file", weak=False) < 2500
    desk.new_chat()
    found = await desk.tool(call("use_skill", name="reconciling"), text="Do my VAT returns")
    assert "first:\n- vat: File the quarterly" in provider.seen()[-1].text
    assert "closest:\n- reconcile-lists" in found.output


@pytest.mark.parametrize("value", ["true", "'true'"])
async def test_one_that_is_only_for_the_user_loads_with_a_slash(desk, profile, provider, value):
    install(profile.skills, "payroll", f"description: Pay.\ndisable-model-invocation: {value}")
    assert (await desk.tool(call("use_skill", name="payroll"))).error_code == "missing"
    provider.script(say("Done."))
    await desk.ask("/payroll for May", review=False)
    assert "Sort by claimant." in provider.seen()[-1].text


async def test_a_saved_skill_is_never_overwritten_and_is_backed_up(runtime, home, elsewhere):
    saved = save_skill(runtime.profile, "Month end", "Use when: it's #1", "Go.\n---\nOn.")
    assert (saved.description, saved.body) == ("Use when: it's #1", "Go.\n---\nOn.")
    with pytest.raises(DeskhandError, match="already"):
        save_skill(runtime.profile, "month-end", "Another.", "Stop.")
    write_backup(runtime.profile, home / "backup.zip", str)
    restore(elsewhere.profile, home / "backup.zip", str)
    assert (await elsewhere.skills())[0].body == saved.body
