"""ReAct: the model calls tools natively, and reasons as it pleases in the same reply."""

import json
from collections.abc import Sequence
from typing import Any

from agent_core.agents.base import BaseAgent
from agent_core.agents.calls import CUT_OFF, InvalidCall, SpokenAnswer, build_call, written_call
from agent_core.agents.conversation import tool_call
from agent_core.agents.toolset import described
from agent_core.assets import prompt
from agent_core.events import Notice
from agent_core.models.gateway import Reply
from agent_core.storage.chats import new_id
from agent_core.tools.base import BaseTool
from agent_core.tools.reasoning import ReasoningTool


class ToolCallingAgent(BaseAgent):
    name = "react"

    async def _reasoning_phase(self) -> ReasoningTool:
        return ReasoningTool()

    async def _select_action_phase(self, reasoning: ReasoningTool) -> BaseTool | Sequence[BaseTool]:
        offered = await self._offered_tools()
        schemas = [tool.function_schema() for tool in described(offered)]
        reply = await self._ask(tools=schemas or None, visible=lambda text: text)
        if not reply.calls and (written := written_call(reply.text, offered)):
            message = {**reply.message, "content": None, "tool_calls": [tool_call("", *written)]}
            reply = reply.model_copy(update={"message": message})
        if reply.calls:
            return self._accept_calls(reply, offered)
        self.conversation.append(reply.message)
        if reply.truncated:
            warning = "The answer was cut off at the model's output limit. Ask it to continue."
            self._context.log.emit(Notice(topic="cut_off", text=warning, for_user=True))
        return SpokenAnswer(answer=reply.text)

    def _accept_calls(self, reply: Reply, offered: list[type[BaseTool]]) -> list[BaseTool]:
        """Record the reply in a form that the provider will take back, and return its calls."""
        tools, calls = [], []
        taken = {message.get("tool_call_id") for message in self.conversation}
        for call in reply.calls:
            name = call["function"].get("name") or "unnamed"
            tool = build_call(name, call["function"].get("arguments", ""), offered)
            if reply.truncated and call is reply.calls[-1]:
                tool = InvalidCall(name=name, problem=CUT_OFF)
            # Some servers number their calls from zero in each reply, or not at all.
            fresh = call.get("id") and call["id"] not in taken
            tool._call_id = call["id"] if fresh else f"call_{new_id()}"
            taken.add(tool._call_id)
            if isinstance(tool, InvalidCall) or not call["function"].get("arguments"):
                call = {**call, **tool_call("", name, _stored(tool, name))}
            tools.append(tool)
            calls.append({**call, "id": tool._call_id})
        self.conversation.append({**reply.message, "tool_calls": calls})
        return tools


def _stored(tool: BaseTool, name: str) -> dict[str, Any]:
    """The arguments of a call that the model made under `name`, which may be `use_tool`."""
    if name == tool.call_name:
        return tool.call_arguments
    return {"name": tool.call_name, "arguments": json.dumps(tool.call_arguments)}


class SGRToolCallingAgent(ToolCallingAgent):
    """Two calls a step: the model takes stock by schema, and then calls tools natively."""

    name = "sgr_tools"

    async def _reasoning_phase(self) -> ReasoningTool:
        return await BaseAgent._reasoning_phase(self)

    async def _select_action_phase(self, reasoning: ReasoningTool) -> BaseTool | Sequence[BaseTool]:
        stock = reasoning.model_dump_json(exclude_defaults=True)
        self.conversation.nudge(prompt("act_on_plan", reasoning=stock))
        return await super()._select_action_phase(reasoning)
