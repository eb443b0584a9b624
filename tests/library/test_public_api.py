import asyncio
import subprocess
import sys

import pytest
from openai import pydantic_function_tool

import agent_core
from agent_core import (
    AgentConfig,
    AgentDefinition,
    AgentFactory,
    AgentStatesEnum,
    BaseTool,
    DeskhandError,
    ExecutionConfig,
    PromptLoader,
    PromptsConfig,
    ToolCallingAgent,
    ask,
)
from agent_core.config.settings import SettingsFile
from tests.support.turns import call, fail, say, verdict

PROMISED = """AgentConfig AgentContext AgentDefinition AgentFactory AgentStatesEnum BaseAgent
BaseTool ClarificationTool CreateReportTool DeskhandError ExecutionConfig ExtractPageContentTool
FinalAnswerTool LLMConfig NextStepToolStub NextStepToolsBuilder PromptLoader PromptsConfig
ReasoningTool RunResult SGRAgent SGRToolCallingAgent SearchConfig ToolCallingAgent WebSearchTool
ask run_experiment Effects ToolResult"""
LONG = " ".join(f"Sentence {number} of a long answer." for number in range(30))


def python(code):
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def streamed(agent, **options):
    run = asyncio.create_task(agent.execute(**options))
    chunks = [chunk async for chunk in agent.streaming_generator]
    return chunks, await run


def pieces(chunks, field="content"):
    return [text for chunk in chunks if (text := chunk["choices"][0]["delta"].get(field))]


def test_the_public_names_are_these_and_each_is_the_real_thing():
    assert sorted(agent_core.__all__) == sorted(PROMISED.split())
    assert [getattr(agent_core, name).__name__ for name in agent_core.__all__] == agent_core.__all__


def test_importing_every_name_loads_nothing_heavy_and_writes_nothing(home):
    loaded = python("import sys; from agent_core import *; print(*sys.modules)").split()
    assert not {"PySide6", "litellm", "mcp", "starlette", "numpy", "httpx"} & set(loaded)
    assert list(home.iterdir()) == []


def test_a_question_from_a_script_takes_five_lines(provider, home):
    (home / "lease.txt").write_text("The rent is 1,450 euros.")
    provider.script(say("It is 1,450 euros."))
    printed = python(
        "from agent_core import ask\n"
        "result = ask('What is the rent?', files='~/lease.txt',\n"
        f"             model={provider.spec().model!r}, api_base={provider.url!r})\n"
        "print(result.answer)"
    )
    assert printed == "It is 1,450 euros.\n"
    assert "The rent is 1,450 euros." in provider.seen()[0].text


async def test_ask_works_under_a_running_loop_and_continues_a_chat(model):
    model.script(say("Pears."), say("Yes."))
    first = ask("Name a fruit.")
    assert ask("Sure?", chat=first.chat).answer == "Yes."
    assert "Pears." in model.seen()[1].text


def test_a_wrong_call_is_refused_before_any_model_is_asked(model):
    with pytest.raises(TypeError, match="no option file"):
        ask("Hello?", file="x")
    with pytest.raises(DeskhandError, match=r"gone\.txt does not exist"):
        ask("Hello?", files=["~/gone.txt"])
    with pytest.raises(DeskhandError, match="no agent named nobody"):
        ask("Hello?", "nobody")
    assert model.requests == []


async def test_a_library_agent_gets_the_path_rules_and_the_retries(model, home):
    (home / "private.txt").write_text("SECRET-CODE")
    model.script(fail("rate_limit"), call("read_file", path="~/private.txt"), say("No access."))
    agent = await AgentFactory.create(AgentDefinition(name="r", tools=["read_file"]), "Read it.")
    assert agent._context.state is AgentStatesEnum.INITED
    assert (await agent.execute()).answer == "No access."
    assert (agent._context.state, agent._context.iteration) == (AgentStatesEnum.COMPLETED, 2)
    assert "Refused" in agent.conversation[2]["content"]
    assert "SECRET-CODE" not in model.seen()[-1].text
    assert model.seen()[0].tools == ["read_file", "final_answer"]


async def test_hooks_written_with_openai_helpers_work(model):
    class Shout(BaseTool):
        tool_name: str = "shout"
        description: str = "Shouts."
        text: str

        async def __call__(self, context, config, **kwargs):
            return self.text.upper()

    class ByHand(ToolCallingAgent):
        async def _prepare_context(self):
            prompts = self.config.prompts
            request = PromptLoader.get_initial_user_request(self.task, prompts)
            system = PromptLoader.get_system_prompt(self.toolkit, prompts)
            return [
                {"role": "system", "content": system},
                {"role": "user", "content": request},
                *self.conversation,
            ]

        async def _prepare_tools(self):
            if self._context.iteration >= self.config.execution.max_iterations:
                raise RuntimeError("Too many steps")
            return [pydantic_function_tool(tool, name=tool.tool_name) for tool in set(self.toolkit)]

    prompts = PromptsConfig(
        system_prompt="Have {available_tools}", initial_user_request="Do: {task}"
    )
    agent = ByHand("Greet.", [Shout], AgentConfig(prompts=prompts))
    agent.conversation.append({"role": "user", "content": "Added beforehand."})
    model.script(call("shout", text="hi"), say("HI"))
    assert (await agent.execute()).answer == "HI"
    for words in ("- shout: Shouts.", "Do: Greet.", "Added beforehand."):
        assert words in model.seen()[0].text
    assert agent.name == "ByHand"


async def test_clarifications_are_answered_until_their_limit_removes_the_tool(model):
    definition = AgentDefinition(name="asker", execution=ExecutionConfig(max_clarifications=1))
    agent = await AgentFactory.create(definition, "Book a room.")
    model.script(call("ask_user", question="Which city?"), say("Oslo it is."))
    asked = await agent.execute()
    assert (asked.status, asked.answer) == ("needs_input", "Which city?")
    done = await agent.provide_clarification("Oslo")
    assert (done.answer, done.chat) == ("Oslo it is.", asked.chat)
    assert agent._context.clarifications_used == 1
    assert ["ask_user" in seen.tools for seen in model.seen()] == [True, False]
    with pytest.raises(DeskhandError, match="asked no question"):
        await agent.provide_clarification("Bergen")


async def test_a_typed_section_keeps_its_class_through_the_layers(model, profile):
    class Limits(ExecutionConfig):
        retries: int = 4

    SettingsFile(profile).update(lambda _: {"agent": {"execution": {"max_seconds": 99}}})
    agent = await AgentFactory.create(AgentDefinition(name="a", execution=Limits()), "Go.")
    agent.config.search.max_searches = 0
    model.script(say("Done."))
    await agent.execute()
    assert (agent.config.execution.retries, agent.config.execution.max_seconds) == (4, 99)
    assert "web_search" not in model.seen()[0].tools


async def test_a_misspelt_field_gets_a_warning(model):
    definition = AgentDefinition(name="a", execution=ExecutionConfig(max_iteration=3))
    with pytest.warns(UserWarning, match=r"execution\.max_iteration: .* mean max_iterations"):
        await AgentFactory.create(definition, "Go.")


async def test_a_plain_answer_streams_as_it_is_written(model):
    model.script(say(LONG, pace=0.004))
    chunks, result = await streamed(await AgentFactory.create("assistant", "Write."))
    assert len(pieces(chunks)) > 1
    assert "".join(pieces(chunks)) == result.answer == LONG
    assert chunks[-1]["choices"][0]["finish_reason"] == "stop"
    assert chunks[-1]["usage"]["total_tokens"] == 120


async def test_neither_a_remark_nor_a_rejected_draft_is_streamed(model, home):
    draft = say("A draft that rambles on. " * 20)
    model.script(call("ls", path="~").but(text="Let me look."), draft, say("Nothing."))
    model.script(verdict("send_back"), purpose="review")
    chunks, _ = await streamed(await AgentFactory.create("assistant", "Look."), allow_read=home)
    assert pieces(chunks) == ["Nothing."]
    assert len(pieces(chunks, "reasoning_content")) == 1


async def test_a_reply_that_broke_off_is_followed_by_the_whole_answer(model):
    model.script(say(LONG, breaks="cut", pace=0.004), say("Short."))
    chunks, _ = await streamed(await AgentFactory.create("assistant", "Write."))
    assert pieces(chunks)[-1] == "\n\n---\n\nShort."
    assert chunks[-1]["deskhand"]["answer"] == "Short."


async def test_the_stream_ends_even_if_the_run_never_begins(model):
    with pytest.raises(DeskhandError, match="no chat"):
        await streamed(await AgentFactory.create("assistant", "Hello."), chat="nope")
