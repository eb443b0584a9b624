"""An agent's prompts. What changes comes last, so that providers can cache the rest."""

from collections.abc import Sequence
from datetime import date

from agent_core.assets import prompt
from agent_core.config.agent import PromptsConfig
from agent_core.tools.base import BaseTool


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


def _dated(template: str) -> str:
    return template.replace("{current_date}", date.today().isoformat())
