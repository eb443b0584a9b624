"""An agent's prompts. What changes comes last, so that providers can cache the rest."""

from collections.abc import Sequence
from datetime import date

from agent_core.assets import prompt
from agent_core.config.agent import ExecutionConfig, PromptsConfig
from agent_core.safety.path_gate import shown
from agent_core.safety.path_rules import real_path
from agent_core.safety.scratch import SCRATCH
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext


class PromptLoader:
    @staticmethod
    def get_system_prompt(
        toolkit: Sequence[type[BaseTool]], prompts: PromptsConfig, *, weak: bool = False
    ) -> str:
        """In a prompt of your own, `{available_tools}` and `{current_date}` are filled in."""
        template = prompts.system_prompt or prompt("system_weak" if weak else "system")
        tools = "\n".join(f"- {tool.tool_name}: {tool.description}" for tool in toolkit)
        template = "\n\n".join(part.strip() for part in (template, prompts.instructions) if part)
        return _dated(template).replace("{available_tools}", tools)

    @staticmethod
    def get_initial_user_request(task: str, prompts: PromptsConfig) -> str:
        """In a template of your own, `{task}` and `{current_date}` are filled in."""
        return _dated(prompts.initial_user_request or "{task}").replace("{task}", task)


def briefing(
    context: AgentContext, limits: ExecutionConfig, toolkit: Sequence[type[BaseTool]]
) -> str:
    """The run's steps, and where it may write. It stays the same from turn to turn.

    Of the folders, only those named for this run are given: the others' names are private.
    """
    lines = [prompt("steps", steps=limits.max_iterations)]
    if any(tool.tool_effects and tool.tool_effects.writes for tool in toolkit):
        granted = (one.target for one in context.scope.options.grants if one.kind == "write")
        folders = [f"{SCRATCH}/", *(shown(real_path(folder)) for folder in granted)]
        otherwise = "asks the user" if context.approvals.interactive else "is refused"
        lines.append(prompt("writing", folders=", ".join(folders), otherwise=otherwise))
    return " ".join(lines)


def _dated(template: str) -> str:
    return template.replace("{current_date}", date.today().isoformat())
