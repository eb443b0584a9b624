"""Which of an agent's tools a step gets. These filter its toolkit, and never change it."""

from collections.abc import Sequence

from agent_core.config.agent import AgentConfig
from agent_core.models.capabilities import Capabilities
from agent_core.tools.answers import CalculateTool, CannotAnswerTool
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext
from agent_core.tools.families import UseToolTool
from agent_core.tools.more_tools import MoreToolsTool, was_asked_for
from agent_core.tools.run import FinalAnswerTool

Tools = Sequence[type[BaseTool]]

# A small model chooses badly among more than this.
FEW_TOOLS = 8


def needed(tools: Tools, context: AgentContext, model: Capabilities) -> list[type[BaseTool]]:
    chosen = list(tools)
    if _are_too_many(tools, model):
        chosen = [one for one in tools if one.is_needed(context) or was_asked_for(one, context)]
    return [*chosen, *aids(tools, model)]


def aids(tools: Tools, model: Capabilities) -> list[type[BaseTool]]:
    """What a small model gets beside its agent's tools."""
    added: list[type[BaseTool]] = [MoreToolsTool] if _are_too_many(tools, model) else []
    if model.guided and FinalAnswerTool in tools:
        added += [CalculateTool, CannotAnswerTool]
    return added


def _are_too_many(tools: Tools, model: Capabilities) -> bool:
    return model.lean and sum(not tool.finishes for tool in tools) > FEW_TOOLS


def is_available(tool: type[BaseTool], context: AgentContext, config: AgentConfig) -> bool:
    sends = tool.tool_effects is not None and tool.tool_effects.sends
    return tool.is_available(context, config) and (not sends or context.web.is_open)


def described(tools: Tools) -> list[type[BaseTool]]:
    """Those that the model is told of in full. It can call the rest through `use_tool`."""
    return [tool for tool in tools if not (tool.tool_family and UseToolTool in tools)]
