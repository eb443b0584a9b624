"""The default agent."""

from collections.abc import Sequence

from agent_core.agents.base import BaseAgent
from agent_core.agents.react import ToolCallingAgent
from agent_core.agents.sgr import SGRAgent
from agent_core.events import Message
from agent_core.tools.base import BaseTool
from agent_core.tools.reasoning import ReasoningTool


class Assistant(ToolCallingAgent, SGRAgent):
    """Uses the strategy that suits the working model, which a rescue can change in mid-run."""

    name = "assistant"

    async def _prepare_context(self) -> list[Message]:
        return await (await self._strategy())._prepare_context(self)

    async def _reasoning_phase(self) -> ReasoningTool:
        return await (await self._strategy())._reasoning_phase(self)

    async def _select_action_phase(self, reasoning: ReasoningTool) -> BaseTool | Sequence[BaseTool]:
        return await (await self._strategy())._select_action_phase(self, reasoning)

    async def _strategy(self) -> type[BaseAgent]:
        return ToolCallingAgent if (await self.models.capabilities()).native_tools else SGRAgent
