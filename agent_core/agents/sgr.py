"""Schema-guided reasoning, for models that can't call tools: each step is one JSON object."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from agent_core.agents.base import BaseAgent
from agent_core.agents.calls import CUT_OFF, InvalidCall, build_call, json_object
from agent_core.agents.conversation import tool_call
from agent_core.agents.intent import use_of_table, work_asked_for
from agent_core.agents.toolset import aids, described
from agent_core.assets import asset_text, prompt
from agent_core.checks.second_query import MISREAD
from agent_core.events import FileAttached, Message, QueryRan, Reviewed, SourceShown, ToolFinished
from agent_core.models.history import clip
from agent_core.storage.chats import new_id
from agent_core.tools.answers import CalculateTool, CannotAnswerTool
from agent_core.tools.base import BaseTool
from agent_core.tools.chat_tables import shown_tables
from agent_core.tools.extraction import ExtractTableTool
from agent_core.tools.glance import TABULAR, is_seen_whole
from agent_core.tools.more_tools import MoreToolsTool, was_asked_for
from agent_core.tools.needs import A_PATH
from agent_core.tools.reasoning import (
    FACTS,
    NextStepToolsBuilder,
    NextStepToolStub,
    ReasoningTool,
    signature,
)
from agent_core.tools.run import FinalAnswerTool
from agent_core.tools.tables import QueryTablesTool

LONGEST_REMINDER = 400
TRIES = 2
# At 0 it would write the same again.
RETRY_TEMPERATURE = 0.8

_ONLY_OUTLINED = {"folder", "audio", "video"}
_FINAL = FinalAnswerTool.tool_name
_ENDINGS = (_FINAL, CalculateTool.tool_name, CannotAnswerTool.tool_name)


class SGRAgent(BaseAgent):
    name = "sgr"

    async def _prepare_context(self) -> list[Message]:
        """Worked examples go in as turns: a small model follows those, and ignores descriptions.

        The tools differ from chat to chat, so they follow the examples, which then stay cached.
        """
        guided = (await self.models.capabilities()).guided
        opening = await self._opening()
        shown = "".join(message["content"] for message in opening) if guided else ""
        listing = "\n".join(
            signature(tool, terse=guided)
            for tool in described(await self._needed_tools())
            # Those that it asked for are described in the result, which keeps the start cached.
            if f'"{tool.tool_name}"' not in shown and not was_asked_for(tool, self._context)
        )
        tools = [
            {"role": "user", "content": prompt("sgr_tools", tools=listing)},
            {"role": "assistant", "content": "Understood."},
        ]
        return [*opening, *tools * bool(listing), *as_steps(self._history(), guided=guided)]

    async def _opening(self) -> list[Message]:
        """The instructions and the examples. For a guided model they are the same in every chat."""
        model = await self.models.capabilities()
        rules = prompt("guided" if model.guided else "sgr")
        system = {"role": "system", "content": f"{await self._instructions()}\n\n{rules}"}
        own = [*self.toolkit, *aids(self.toolkit, model)]
        tools = own if model.guided else described(await self._needed_tools())
        names = {tool.tool_name for tool in tools}
        return [system, *_examples(names, exact=self.config.execution.exact, guided=model.guided)]

    async def _reasoning_phase(self) -> ReasoningTool:
        offered, model = await self._offered_tools(), await self.models.capabilities()
        offered = self._worth_trying(offered, model.reading_budget) if model.guided else offered
        step = NextStepToolsBuilder.build_NextStepTools(described(offered))
        if model.guided and MoreToolsTool in offered and (work := await self._work_asked_for()):
            return step(function=build_call(MoreToolsTool.tool_name, {"to": work}, offered))
        asked = await self._guidance(step) if model.guided else {"schema": step.reply_schema()}
        reply = await self._ask(visible=answer_so_far, **asked)
        written = json_object(reply.text) or {}
        function = written.pop("function", None)
        if FACTS in written:
            written = {"current_situation": written[FACTS]}
        if isinstance(function, dict) and isinstance(function.get("tool"), str):
            tool = build_call(function["tool"], function.get("arguments", {}), offered)
            if model.guided and isinstance(tool, ExtractTableTool):
                exact = self.config.execution.exact  # its answer is never the table itself
                tool.then = self.task if exact else await use_of_table(self._context, self.task)
        else:
            problem = CUT_OFF if reply.truncated else prompt("sgr_malformed")
            tool = InvalidCall(name="step", problem=problem)
        if isinstance(tool, FinalAnswerTool) and tool.answer == CannotAnswerTool.tool_name:
            tool = CannotAnswerTool(reason="I found no answer in the files.")
        with suppress(ValidationError):
            return step(**written, function=tool)
        return step(function=tool)

    async def _select_action_phase(self, reasoning: ReasoningTool) -> BaseTool | Sequence[BaseTool]:
        if not isinstance(reasoning, NextStepToolStub):
            raise TypeError("SGRAgent selects from a step that NextStepToolsBuilder built")
        tool = reasoning.function
        tool._call_id = f"call_{new_id()}"
        call = tool_call(tool._call_id, tool.call_name, tool.call_arguments)
        thought = reasoning.current_situation
        self.conversation.append({"role": "assistant", "content": thought, "tool_calls": [call]})
        return tool

    async def _work_asked_for(self) -> str | None:
        is_due = self._context.iteration == 1 and self.task and not self.config.execution.exact
        return await work_asked_for(self._context, self.task) if is_due else None

    async def _guidance(self, step: type[NextStepToolStub]) -> dict[str, Any]:
        """What a guided model's call is made with."""
        guidance: dict[str, Any] = {
            "schema": await step.guided_schema(self._context, self.config),
            "fixed": len(await self._opening()),
        }
        if self._context.iteration > 1:  # by the end of a result, it has forgotten the question
            form = " Give the answer alone." * self.config.execution.exact
            guidance["note"] = f"The question: {clip(self.task, LONGEST_REMINDER)}{form}"
        if any(call.status == "error" for call in self._calls()[-1:]):
            guidance["temperature"] = RETRY_TEMPERATURE
        return guidance

    def _worth_trying(self, tools: list[type[BaseTool]], budget: int) -> list[type[BaseTool]]:
        """Left to itself, a small model answers from an outline, and repeats a call that failed."""
        calls = self._calls()
        failures = Counter(call.name for call in calls if call.status == "error")
        spent = {name for name, count in failures.items() if count >= TRIES}
        spent |= {call.name for call in calls if call.error_code == "repeat"}
        tools = [tool for tool in tools if tool.tool_name not in spent - {_FINAL}]
        if calls and calls[-1].error_code == "doubted":  # it has been given the right figures
            return [tool for tool in tools if tool.tool_name == calls[-1].name]
        if next_tools := _that_carry_on(calls, tools):
            return [*next_tools, *(tool for tool in tools if tool is CannotAnswerTool)]
        if len(calls) >= TRIES and any(call.status == "error" for call in calls):
            return tools
        may_give_up = not calls or calls[-1].name == CannotAnswerTool.tool_name
        if calls and not may_give_up and all(call.status == "error" for call in calls):
            # One call that failed says nothing of what the files hold.
            tools = [tool for tool in tools if tool is not CannotAnswerTool]
        has_looked = any(call.status == "ok" for call in calls)
        attached = [e for e in self._context.log.own_events if isinstance(e, FileAttached)]
        outlined = {file.kind for file in attached if not file.whole} & _ONLY_OUTLINED
        is_elsewhere = not attached and self._context.mentions(A_PATH)
        must_look = not has_looked and bool(outlined or is_elsewhere)
        if must_look or (len(calls) <= TRIES and self._has_unqueried_table(budget)):
            # A table's columns are known, so it may be plain that the answer is not there.
            may_lack = may_give_up and not must_look
            looking = [t for t in tools if not t.finishes or (may_lack and t is CannotAnswerTool)]
            return looking or tools
        return tools

    def _has_unqueried_table(self, budget: int) -> bool:
        """One of which this run has shown only the first rows, or that may have been misread."""
        events = self._context.log.own_events
        if any(isinstance(event, QueryRan) for event in events):
            return False
        shown = {event.document for event in events if isinstance(event, SourceShown)}
        is_disputed = any(isinstance(e, Reviewed) and e.reason == MISREAD for e in events)
        return is_disputed or any(
            one.id in shown and one.facts.kind in TABULAR and not is_seen_whole(one, budget)
            for one in shown_tables(self._context)
        )

    def _calls(self) -> list[ToolFinished]:
        return [event for event in self._context.log.own_events if isinstance(event, ToolFinished)]


def as_steps(messages: Iterable[Message], *, guided: bool = False) -> Iterator[Message]:
    """A history of tool calls as plain turns, so that any strategy can continue any chat."""
    delivered: str | None = None
    for message in messages:
        content = message.get("content") or ""
        if calls := message.get("tool_calls"):
            functions = [call["function"] for call in calls]
            steps = [
                _step(content, f["name"], json_object(f["arguments"]), guided) for f in functions
            ]
            delivered = calls[-1]["id"] if functions[-1]["name"] in _ENDINGS else None
            yield {"role": "assistant", "content": "\n".join(steps)}
        elif message["role"] == "tool":
            if message["tool_call_id"] != delivered or content.startswith("Error:"):
                delivered = None
                yield {"role": "user", "content": f"Result:\n{content}"}
        elif message["role"] == "assistant":
            if not delivered:
                yield {
                    "role": "assistant",
                    "content": _step("", _FINAL, {"answer": content}, guided),
                }
        else:
            delivered = None
            yield message


def answer_so_far(text: str) -> str:
    """The part of an unfinished step that is the answer, so that it can stream."""
    with suppress(ValueError, KeyError, TypeError):
        function = from_json(text, allow_partial="trailing-strings")["function"]
        if function["tool"] == _FINAL and isinstance(function["arguments"]["answer"], str):
            return str(function["arguments"]["answer"])
    return ""


def _that_carry_on(calls: list[ToolFinished], tools: list[type[BaseTool]]) -> list[type[BaseTool]]:
    """The tools that can go on from its last call that worked, if that only prepared the work."""
    last = next((call.name for call in reversed(calls) if call.status == "ok"), None)
    if last == ExtractTableTool.tool_name:
        return [tool for tool in tools if issubclass(tool, QueryTablesTool)]
    if last == MoreToolsTool.tool_name:
        return [tool for tool in tools if not (tool.finishes or tool is MoreToolsTool)]
    return []


def _step(thought: str, tool: str, arguments: dict[str, Any] | None, guided: bool) -> str:
    call = {"tool": tool, "arguments": arguments or {}}
    step = {FACTS if guided else "current_situation": thought, "function": call}
    return json.dumps(step, ensure_ascii=False)


def _examples(tools: set[str], *, exact: bool, guided: bool) -> Iterator[Message]:
    """Those that need only this agent's tools. `unless` names a tool whose example replaces it."""
    for example in json.loads(asset_text(f"prompts/{'guided' if guided else 'sgr'}_examples.json")):
        used = {step["tool"] for step in example["steps"]}
        if used <= tools and example.get("unless") not in tools:
            yield {"role": "user", "content": example["question"]}
            for step in example["steps"]:
                bare = {"answer": step["exact"]} if exact and "exact" in step else {}
                content = _step(step["thought"], step["tool"], step["arguments"] | bare, guided)
                yield {"role": "assistant", "content": content}
                if "result" in step:
                    yield {"role": "user", "content": f"Result:\n{step['result']}"}
