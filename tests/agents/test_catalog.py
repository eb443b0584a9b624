import sys

import pytest

from agent_core.agents.catalog import Catalog
from agent_core.config.settings import SettingsFile
from agent_core.errors import DeskhandError
from agent_core.events import Notice, RunStarted, ToolFinished
from tests.support.turns import call, say

TOOL = '''
from agent_core import BaseTool

class CountWordsTool(BaseTool):
    """Count the words in a text."""
    text: str

    async def __call__(self, context, config):
        return f"{len(self.text.split())} words"
'''
GOOD = "agents:\n  good:\n    description: Café\n"


@pytest.fixture
def write(profile):
    def write(name, content):
        profile.agents.mkdir(exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        (profile.agents / name).write_bytes(data)

    return write


def test_every_supplied_agent_can_be_built(profile):
    catalog = Catalog(profile).check()
    assert catalog.problems == []
    built = {name: catalog.build(name, "Go.") for name in catalog.entries}
    assert list(built) == [
        "assistant",
        "researcher",
        "analyst",
        "react",
        "sgr",
        "sgr_tools",
        "direct",
    ]
    assert "web_search" not in [tool.tool_name for tool in built["analyst"].toolkit]


async def test_an_agent_and_its_tool_come_from_the_profile_and_follow_edits(desk, provider, write):
    write("words.py", TOOL)
    write(
        "editor.yaml",
        "tools: [words:CountWordsTool]\nllm: {max_tokens: 77}\n"
        "prompts:\n  instructions: Be an editor.\n  initial_user_request: 'Edit: {task}'\n",
    )
    counted = await desk.tool(call("count_words", text="a b c"), agent="editor")
    assert counted.output == "3 words"
    seen = provider.seen()[0]
    assert seen.tools == ["count_words", "final_answer"]
    assert "Be an editor." in seen.text
    assert "Edit: Go." in seen.text
    assert 77 in seen.body.values()
    assert desk.events(RunStarted)[0].agent == "editor"

    write("words.py", TOOL.replace(' words"', ' items"'))
    assert (await desk.tool(call("count_words", text="a b"), agent="editor")).output == "2 items"


async def test_an_agent_may_name_its_own_model(desk, provider):
    desk.tiers = type(desk.tiers)()
    desk.define("own", llm={"model": "openai/house-model", "base_url": provider.url})
    provider.script(say("Hello."))
    assert (await desk.ask(agent="own")).answer == "Hello."
    assert provider.seen()[0].model == "house-model"


def test_the_layers_are_defaults_settings_environment_and_the_agent(profile, write, monkeypatch):
    saved = {"max_seconds": 1, "max_iterations": 1, "max_clarifications": 1, "colour": "red"}
    SettingsFile(profile).update(lambda _: {"agent": {"execution": saved}})
    monkeypatch.setenv("DESKHAND__EXECUTION__MAX_ITERATIONS", "2")
    monkeypatch.setenv("DESKHAND__EXECUTION__MAX_CLARIFICATIONS", "2")
    write("a.yaml", "execution:\n  max_clarifications: 3\n  caching: true\nsearch:\nteam: blue")
    config = Catalog(profile).build("a", "Go.").config
    limits = config.execution
    assert (limits.review, limits.max_seconds, limits.max_iterations) == (True, 1, 2)
    assert (limits.max_clarifications, limits.colour, limits.caching) == (3, "red", True)
    assert config.team == "blue"

    monkeypatch.setenv("DESKHAND__EXECUTION__MAX_ITERATIONS", "many")
    with pytest.raises(DeskhandError, match=r"DESKHAND__ variable .*execution\.max_iterations"):
        Catalog(profile).build("a", "Go.")


@pytest.mark.parametrize(
    ("fields", "where", "cause"),
    [
        ("llm:\n      max_tokens: lots", "line 6, agents.bad.llm.max_tokens", "integer"),
        ("base_class: SGRAgnet", "line 5, agents.bad.base_class", "Did you mean SGRAgent?"),
        ("base_class: json:JSONDecoder", "line 5, agents.bad.base_class", "not a subclass"),
        ("tools:\n      - ls\n      - nope:Tool", "line 7, agents.bad.tools", "no module named"),
        ("tools:\n      - ls\n      - {a: b}", "line 7, agents.bad.tools", "valid string"),
        ("tools: [broken:Tool]", "line 5, agents.bad.tools", "(broken.py, line 2)"),
        ("title: A\n    title: B", "line 6, agents.bad.title", "given twice"),
        ("llm:\n      api_key: sk-123456", "line 5, agents.bad.llm", "belongs in the keyring"),
    ],
)  # fmt: skip
def test_a_broken_agent_names_its_file_line_and_field(profile, write, fields, where, cause):
    write("broken.py", "x = 0\n1 / x\n")
    write("team.yaml", f"{GOOD}  bad:\n    {fields}\n")
    catalog = Catalog(profile).check()
    [problem] = catalog.problems
    assert f"team.yaml, {where}: " in str(problem)
    assert cause in problem.message
    assert "good" in catalog.entries
    with pytest.raises(DeskhandError, match=where):
        Catalog(profile).definition("bad")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("agents:\n\tbad: {}\n", "line 2: This is not valid YAML: it is indented with a tab"),
        ("agents:\n  - bad\n", "line 1: Under `agents:`"),
        ("agent:\n  bad: {}\n", "line 1: Expected `agents:`"),
        (GOOD.encode("cp1252"), "line 3: It is not saved as UTF-8"),
        ("tools: !!python/object/apply:os.getcwd []", "line 1: This is not valid YAML"),
    ],
)
def test_a_broken_file_takes_no_other_with_it(profile, write, content, cause):
    write("a.yaml", content)
    write("b.yml", GOOD.replace("\n", "\r\n").encode("utf-16"))
    catalog = Catalog(profile)
    assert catalog.definition("good").description == "Café"
    with pytest.raises(DeskhandError, match=f"a.yaml, {cause}"):
        catalog.definition("bad")


async def test_a_field_that_looks_misspelt_is_warned_of_in_the_chat(desk, provider, write):
    write("a.yaml", "execution:\n  max_iteratons: 2\n  retry_count: 5\nmax_searches: 1\n")
    provider.script(say("Hello."))
    assert (await desk.ask(agent="a")).answer == "Hello."
    first, second = [notice.text for notice in desk.events(Notice) if notice.for_user]
    assert "line 2, execution.max_iteratons" in first
    assert "Did you mean max_iterations?" in first
    assert "Did you mean search.max_searches?" in second


async def test_a_package_offers_a_tool_by_entry_point(desk, home, monkeypatch):
    site = home / "site"
    (site / "wordy-1.0.dist-info").mkdir(parents=True)
    (site / "wordy-1.0.dist-info/METADATA").write_text("Name: wordy\nVersion: 1.0\n")
    entry = "[deskhand.tools]\nwordy = wordy_tools:CountWordsTool\n"
    (site / "wordy-1.0.dist-info/entry_points.txt").write_text(entry)
    (site / "wordy_tools.py").write_text(TOOL)
    monkeypatch.syspath_prepend(site)
    desk.define("a", tools=["wordy"])
    await desk.tool(call("count_words", text="a b"), agent="a")
    assert desk.events(ToolFinished)[0].output == "2 words"
    del sys.modules["wordy_tools"]


def test_no_code_comes_from_the_current_folder(profile, write, home, monkeypatch):
    (home / "planted.py").write_text("open('ran', 'w').close()\n" + TOOL)
    monkeypatch.chdir(home)
    monkeypatch.syspath_prepend("")
    write("a.yaml", "tools: [planted.CountWordsTool]")
    with pytest.raises(DeskhandError, match="in the current folder"):
        Catalog(profile).definition("a")
    assert not (home / "ran").exists()


def test_an_agent_copied_from_a_chat_or_a_page_loads(profile):
    profile.agents.mkdir(exist_ok=True)
    copied = (
        "```yaml\nagents:\n\xa0\xa0poet:\n    title:\xa0Bard\n    tools:\n    -\xa0files\n```\n"
    )
    (profile.agents / "copied.yaml").write_text(copied, encoding="utf-8")
    poet = Catalog(profile).definition("poet")
    assert (poet.title, list(poet.tools)) == ("Bard", ["files"])
