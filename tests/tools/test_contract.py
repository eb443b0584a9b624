"""What a tool declares and returns decides what is evidence, what is private, and what is said."""

import pytest
from PIL import Image

from agent_core import BaseTool, Effects, ToolCallingAgent, ToolResult, WebSearchTool
from agent_core.agents.factory import TOOL_CLASSES
from agent_core.safety.provenance import holds_local_content
from agent_core.steps import finished_steps
from agent_core.storage.memory import Memory
from agent_core.tools.result import picture
from tests.support.desk import deskhand
from tests.support.turns import Turn, call, calls, say


class SelectTool(BaseTool):
    """Declares nothing, as tools written for the first release do."""

    sql: str

    async def __call__(self, context, config):
        return "total\n" + (self.sql.split()[-1] if self.sql[-1].isdigit() else "4180")


class SecondOpinionTool(BaseTool):
    """Declares nothing, and has a model answer."""

    async def __call__(self, context, config):
        question = [{"role": "user", "content": "Guess."}]
        return (await context.models.complete(question, purpose="opinion")).text


class HunchTool(BaseTool):
    """Says itself that a model wrote its result."""

    async def __call__(self, context, config):
        return ToolResult("It is 73,912.", origin="model")


class SketchTool(BaseTool):
    """Returns a picture."""

    tool_effects = Effects()

    async def __call__(self, context, config):
        path = context.paths.new_scratch_file("sketch.png")
        Image.new("RGB", (8, 8)).save(path)
        return ToolResult("Drawn.", picture(path))


class Rewording(ToolCallingAgent):
    async def _action_phase(self, tool):
        return f"{await super()._action_phase(tool)} Be careful."


@pytest.fixture
def own(desk):
    tools = ["files", "search_memory", "SelectTool", "SecondOpinionTool", "HunchTool", "SketchTool"]
    desk.define("own", tools=tools)
    desk.define("rewording", tools=tools, base_class="Rewording")
    return {"agent": "own", "review": False}


def test_every_built_in_tool_declares_its_effects():
    tools = set(TOOL_CLASSES.built_in.values())
    assert len(tools) > 25
    assert [tool.tool_name for tool in tools if tool.tool_effects is None] == []


def test_a_declaration_is_not_inherited_by_other_code():
    class Renamed(WebSearchTool):
        pass

    class Rewritten(WebSearchTool):
        async def __call__(self, context, config):
            return "Anything."

    assert (Renamed.tool_effects, Rewritten.tool_effects) == (WebSearchTool.tool_effects, None)


async def test_a_plain_tool_still_backs_a_figure_and_counts_as_local(desk, provider, own):
    provider.script(call("select", sql="SELECT sum(x) FROM t"), say("The total is 4,180."))
    result = await desk.ask(**own)
    assert (result.untraced, [one.source for one in result.citations]) == ((), ["select"])
    assert holds_local_content(desk.events())


@pytest.mark.parametrize(
    "turns",
    [
        [call("select", sql="SELECT 73912")],
        [call("second_opinion"), say("It is 73,912.")],
        [call("hunch")],
    ],
    ids=["typed into the call", "from a model call", "declared a model's"],
)
async def test_what_a_model_wrote_is_no_evidence(desk, provider, own, turns):
    name = turns[0].calls[0][0]
    provider.script(*turns, say(f'The total is 73,912.[^1]\n\n[^1]: {name} "73912"'))
    result = await desk.ask(**own)
    assert result.untraced == ("73,912",)
    assert not any(one.verified for one in result.citations)


@pytest.mark.parametrize("agent", ["own", "rewording"])
@pytest.mark.parametrize("searches", [False, True])
async def test_memory_launders_no_figure(desk, provider, own, agent, searches):
    note = "Asked for the harbour revenue, which was 73,912."
    desk.runtime.memory.add(Memory(kind="episode", text=note, chat="earlier"))
    looks = [call("search_memory", query="harbour")] if searches else []
    provider.script(*looks, say("It was 73,912. A year has 365 days."))
    question = "And last time?" if searches else "What was the harbour revenue?"
    result = await desk.ask(question, **own | {"agent": agent})
    assert "73,912" in provider.seen()[-1].text
    assert (result.untraced, result.citations) == (("73,912",), ())


async def test_a_remembered_fact_counts_only_in_the_users_own_words(desk, provider, own, home):
    memory = desk.runtime.memory
    memory.add(
        Memory(
            kind="fact",
            text="Their budget is 5,250 of 9,100.",
            quote="my budget is 5,250",
            chat="x",
        )
    )
    (file := home / "a.txt").write_text("Nothing.")
    provider.script(then=say("Your budget is 5,250 of 9,100."))
    assert (await desk.ask("My budget?", files=[file], **own)).untraced == ("9,100",)

    memory.edit(1, "My budget is 5,250 of 9,100.")
    desk.new_chat()
    assert (await desk.ask("My budget?", files=[file], **own)).untraced == ()


async def test_a_hook_that_rewords_a_result_keeps_its_source(desk, provider, own, home):
    (home / "lease.txt").write_text("The rent is 1,450 euros.")
    provider.script(
        call("read_file", path="~/lease.txt"),
        say('It is due.[^1]\n\n[^1]: lease.txt "rent is 1,450"'),
    )
    result = await desk.ask(read=[home], **own | {"agent": "rewording"})
    assert [one.verified for one in result.citations] == [True]


async def test_a_picture_follows_the_results_of_its_step(desk, provider, own):
    provider.script(calls(call("sketch"), call("hunch")), say("Black."))
    await desk.ask(**own)
    *_, first, second, last = provider.seen()[-1].body["messages"]
    assert (first["role"], second["role"], last["role"]) == ("tool", "tool", "user")
    assert last["content"][0]["image_url"]["url"].startswith("data:image/png")


@pytest.mark.parametrize("depth", [300, 5000])
async def test_arguments_nested_too_deeply_fail_the_call_and_not_the_run(desk, depth):
    nested = '{"where": [], "entities": [{"a": ' + "[" * depth + "]" * depth + "}]}"
    failed = await desk.tool(Turn(calls=(("filter_entities", nested),)))
    assert failed.error_code == "invalid_call"


async def test_a_steps_wording_follows_its_outcome(desk, provider, home):
    for name in ("open/a.txt", "shut/b.txt", "shut/c.txt"):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text("x")
    provider.script(
        call("write_file", path="~/shut/summary.md", content="x"),
        call("delete_file", path=["~/open/a.txt", "~/shut/b.txt"]),
        call("read_file", path="~/open/gone.txt"),
        call("write_file", path="~/open/summary.md", content="x"),
        then=say(""),
    )
    result = await desk.ask(write=[home / "open"], max_iterations=4, review=False)
    steps = [
        "Not allowed to write summary.md",
        "Deleted 2 files, only in part",
        "Could not read gone.txt",
        "Wrote summary.md",
    ]
    assert finished_steps(desk.events()) == steps
    assert result.answer.endswith("\n- ".join(steps))


def test_the_terminal_never_says_that_a_refused_step_was_done(provider, profile, home):
    provider.script(call("write_file", path="~/summary.md", content="x"), say("I may not."))
    model = ("--model", provider.spec().model, "--api-base", provider.url)
    said = deskhand("ask", "Write it.", *model, "--no-review", "--no-memory").stderr
    assert "Not allowed to write summary.md" in said
    assert "Wrote" not in said
