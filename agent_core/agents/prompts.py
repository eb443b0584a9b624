"""The system prompt. What changes comes last, so that providers can cache the rest."""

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
        today = date.today().isoformat()
        return template.replace("{available_tools}", tools).replace("{current_date}", today)
