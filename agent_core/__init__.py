"""Deskhand's agent core.

The names in `__all__` are public, and stay. Every module below is private. Each name is imported
when it is first used, so importing this package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from agent_core.agents.base import BaseAgent
    from agent_core.agents.prompts import PromptLoader
    from agent_core.agents.react import SGRToolCallingAgent, ToolCallingAgent
    from agent_core.agents.sgr import SGRAgent
    from agent_core.config.agent import (
        AgentConfig,
        ExecutionConfig,
        LLMConfig,
        PromptsConfig,
        SearchConfig,
    )
    from agent_core.config.definition import AgentDefinition
    from agent_core.errors import DeskhandError
    from agent_core.evaluation.runner import run_experiment
    from agent_core.events import Effects
    from agent_core.results import RunResult
    from agent_core.runtime.scripting import AgentFactory, ask
    from agent_core.tools.base import BaseTool
    from agent_core.tools.context import AgentContext, AgentStatesEnum
    from agent_core.tools.reasoning import NextStepToolsBuilder, NextStepToolStub, ReasoningTool
    from agent_core.tools.report import CreateReportTool
    from agent_core.tools.result import ToolResult
    from agent_core.tools.run import ClarificationTool, FinalAnswerTool
    from agent_core.tools.web import ExtractPageContentTool, WebSearchTool

__all__ = [
    "AgentConfig",
    "AgentContext",
    "AgentDefinition",
    "AgentFactory",
    "AgentStatesEnum",
    "BaseAgent",
    "BaseTool",
    "ClarificationTool",
    "CreateReportTool",
    "DeskhandError",
    "Effects",
    "ExecutionConfig",
    "ExtractPageContentTool",
    "FinalAnswerTool",
    "LLMConfig",
    "NextStepToolStub",
    "NextStepToolsBuilder",
    "PromptLoader",
    "PromptsConfig",
    "ReasoningTool",
    "RunResult",
    "SGRAgent",
    "SGRToolCallingAgent",
    "SearchConfig",
    "ToolCallingAgent",
    "ToolResult",
    "WebSearchTool",
    "ask",
    "run_experiment",
]

_HOMES = {
    "agents.base": ("BaseAgent",),
    "config.definition": ("AgentDefinition",),
    "agents.prompts": ("PromptLoader",),
    "agents.react": ("SGRToolCallingAgent", "ToolCallingAgent"),
    "agents.sgr": ("SGRAgent",),
    "config.agent": (
        "AgentConfig",
        "ExecutionConfig",
        "LLMConfig",
        "PromptsConfig",
        "SearchConfig",
    ),
    "errors": ("DeskhandError",),
    "evaluation.runner": ("run_experiment",),
    "events": ("Effects",),
    "results": ("RunResult",),
    "runtime.scripting": ("AgentFactory", "ask"),
    "tools.base": ("BaseTool",),
    "tools.context": ("AgentContext", "AgentStatesEnum"),
    "tools.reasoning": ("NextStepToolStub", "NextStepToolsBuilder", "ReasoningTool"),
    "tools.report": ("CreateReportTool",),
    "tools.result": ("ToolResult",),
    "tools.run": ("ClarificationTool", "FinalAnswerTool"),
    "tools.web": ("ExtractPageContentTool", "WebSearchTool"),
}

if not TYPE_CHECKING:  # or a checker would accept any name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                if module.startswith("agents."):  # `execute` needs a runtime, and this provides it
                    import_module(f"{__name__}.runtime.scripting")
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
