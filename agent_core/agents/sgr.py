"""Schema-guided reasoning, for models that can't call tools: each step is one JSON object."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from agent_core.agents.base import BaseAgent
from agent_core.agents.calls import CUT_OFF, InvalidCall, build_call, json_object
from agent_core.agents.conversation import tool_call
from agent_core.agents.toolset import described
from agent_core.assets import asset_text, prompt
from agent_core.events import FileAttached, Message, ToolFinished
from agent_core.models.history import clip
from agent_core.storage.chats import new_id
from agent_core.tools.base import BaseTool
from agent_core.tools.reasoning import (
    NextStepToolsBuilder,
    NextStepToolStub,
    ReasoningTool,
    arguments_for,
)
from agent_core.tools.run import FinalAnswerTool

LONGEST_REMINDER = 400
TRIES_TO_LOOK = 2

_FINAL = FinalAnswerTool.tool_name


class SGRAgent(BaseAgent):
    name = "sgr"

    async def _prepare_context(self) -> list[Message]:
        """Worked examples go in as turns: a small model follows those, and ignores descriptions.

        The tools differ from chat to chat, so they follow the examples, which then stay cached.
        """
        terse = (await self.models.capabilities()).terse_steps
        toolkit = described(await self._needed_tools())
        system = {"role": "system", "content": f"{await self._instructions()}\n\n{prompt('sgr')}"}
        names = {tool.tool_name for tool in toolkit}
        examples = _examples(names, exact=self.config.execution.exact)
        listing = "\n".join(_signature(tool, terse=terse) for tool in toolkit)
        tools = [
            {"role": "user", "content": prompt("sgr_tools", tools=listing)},
            {"role": "assistant", "content": "Understood."},
        ]
        return [system, *examples, *tools, *as_steps(self._history())]

    async def _reasoning_phase(self) -> ReasoningTool:
        offered, model = await self._offered_tools(), await self.models.capabilities()
        if model.needs_pointers and self._has_yet_to_look():
            offered = [tool for tool in offered if not tool.finishes] or offered
        step = NextStepToolsBuilder.build_NextStepTools(described(offered))
        # By the end of a result, a small model has forgotten what it was looking for.
        forgetful = model.needs_pointers and self._context.iteration > 1
        note = f"The question: {clip(self.task, LONGEST_REMINDER)}" if forgetful else ""
        schema = step.reply_schema(terse=model.terse_steps)
        reply = await self._ask(schema=schema, note=note, visible=answer_so_far)
        written = json_object(reply.text) or {}
        function = written.pop("function", None)
        if isinstance(function, dict) and isinstance(function.get("tool"), str):
            tool = build_call(function["tool"], function.get("arguments", {}), offered)
        else:
            problem = CUT_OFF if reply.truncated else prompt("sgr_malformed")
            tool = InvalidCall(name="step", problem=problem)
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

    def _has_yet_to_look(self) -> bool:
        """Left to itself, a small model answers from an overview, also after a call has failed."""
        events = self._context.log.own_events
        in_part = any(isinstance(event, FileAttached) and not event.whole for event in events)
        looked = any(isinstance(event, ToolFinished) and event.status == "ok" for event in events)
        return in_part and not looked and self._context.iteration <= TRIES_TO_LOOK


def as_steps(messages: Iterable[Message]) -> Iterator[Message]:
    """A history of tool calls as plain turns, so that any strategy can continue any chat."""
    delivered: str | None = None
    for message in messages:
        content = message.get("content") or ""
        if calls := message.get("tool_calls"):
            functions = [call["function"] for call in calls]
            steps = [_step(content, f["name"], json_object(f["arguments"])) for f in functions]
            delivered = calls[-1]["id"] if functions[-1]["name"] == _FINAL else None
            yield {"role": "assistant", "content": "\n".join(steps)}
        elif message["role"] == "tool":
            if message["tool_call_id"] != delivered or content.startswith("Error:"):
                delivered = None
                yield {"role": "user", "content": f"Result:\n{content}"}
        elif message["role"] == "assistant":
            if not delivered:
                yield {"role": "assistant", "content": _step("", _FINAL, {"answer": content})}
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


def _step(thought: str, tool: str, arguments: dict[str, Any] | None) -> str:
    step = {"current_situation": thought, "function": {"tool": tool, "arguments": arguments or {}}}
    return json.dumps(step, ensure_ascii=False)


def _signature(tool: type[BaseTool], *, terse: bool) -> str:
    schema = arguments_for(tool, terse=terse)
    required = schema.get("required", ())
    names = [name if name in required else f"{name}?" for name in schema["properties"]]
    return f"- {tool.tool_name}({', '.join(names)}): {tool.description}"


def _examples(tools: set[str], *, exact: bool) -> Iterator[Message]:
    """Those that need only this agent's tools. `unless` names a tool whose example replaces it."""
    for example in json.loads(asset_text("prompts/sgr_examples.json")):
        if {step["tool"] for step in example["steps"]} <= tools and example.get(
            "unless"
        ) not in tools:
            yield {"role": "user", "content": example["question"]}
            for step in example["steps"]:
                arguments = {"answer": step["exact"]} if exact and "exact" in step else None
                content = _step(step["thought"], step["tool"], arguments or step["arguments"])
                yield {"role": "assistant", "content": content}
                if "result" in step:
                    yield {"role": "user", "content": f"Result:\n{step['result']}"}
