"""From a definition to an agent."""

from collections.abc import Iterator
from pathlib import Path

from agent_core.agents.assistant import Assistant
from agent_core.agents.base import BaseAgent
from agent_core.agents.classes import ClassFinder
from agent_core.agents.direct import DirectAgent
from agent_core.agents.react import SGRToolCallingAgent, ToolCallingAgent
from agent_core.agents.sgr import SGRAgent
from agent_core.config.agent import EVERY_SERVER, AgentConfig
from agent_core.config.definition import AgentDefinition
from agent_core.config.layers import Place, layered
from agent_core.errors import DeskhandError
from agent_core.tools.base import BaseTool
from agent_core.tools.reasoning import ReasoningTool
from agent_core.tools.toolkit import DEFAULT_TOOLS, TOOL_GROUPS

_STRATEGIES = (Assistant, ToolCallingAgent, SGRAgent, SGRToolCallingAgent, DirectAgent)
_TOOLS: tuple[type[BaseTool], ...] = (*DEFAULT_TOOLS, ReasoningTool)

AGENT_CLASSES = ClassFinder(
    BaseAgent,
    {name: kind for kind in _STRATEGIES for name in (kind.__name__, kind.name)},
    "deskhand.agents",
)
TOOL_CLASSES = ClassFinder(
    BaseTool,
    {name: tool for tool in _TOOLS for name in (tool.__name__, tool.tool_name)},
    "deskhand.tools",
)


def build_agent(
    definition: AgentDefinition, task: str, saved: AgentConfig, folder: Path
) -> BaseAgent:
    """`saved` is the settings' layer, and `folder` holds the user's own modules."""
    kind = AGENT_CLASSES.find(definition.base_class, folder)
    wanted = ["default"] if definition.tools is None else definition.tools
    # Of two tools with one name, the later stands: that is how a built-in one is replaced.
    tools = {tool.tool_name: tool for name in wanted for tool in _tools(name, folder)}
    config = layered(saved, definition)
    if config.mcp.servers is None and "default" in wanted:
        config.mcp.servers = (EVERY_SERVER,)
    agent = kind(task=task, toolkit=list(tools.values()), config=config)
    agent.name = definition.name
    return agent


def unknown_classes(definition: AgentDefinition, folder: Path) -> Iterator[tuple[Place, str]]:
    """Each class that can't be had, and why."""
    try:
        AGENT_CLASSES.find(definition.base_class, folder)
    except DeskhandError as error:
        yield ("base_class",), str(error)
    for index, name in enumerate(definition.tools or ()):
        try:
            _tools(name, folder)
        except DeskhandError as error:
            yield ("tools", index), str(error)


def _tools(name: str | type, folder: Path) -> tuple[type[BaseTool], ...]:
    if isinstance(name, str) and name in TOOL_GROUPS:
        return TOOL_GROUPS[name]
    return (TOOL_CLASSES.find(name, folder),)
