"""Configuration fields of your own: this agent gives each tool a time limit, and tries again.

python examples/custom_config.py "Roll two dice."
"""

import asyncio
import random
import sys
from contextlib import suppress

from agent_core import (
    AgentConfig,
    AgentContext,
    AgentDefinition,
    BaseTool,
    DeskhandError,
    ExecutionConfig,
    ToolCallingAgent,
    ask,
)


class RollDiceTool(BaseTool):
    """Roll dice with six sides."""

    count: int

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return ", ".join(str(random.randint(1, 6)) for _ in range(self.count))


class ImpatientAgent(ToolCallingAgent):
    async def _action_phase(self, tool: BaseTool) -> str:
        limits = self.config.execution
        for _ in range(limits.tool_attempts):
            with suppress(TimeoutError):
                return await asyncio.wait_for(tool(self._context, self.config), limits.tool_seconds)
        raise DeskhandError(f"No reply in {limits.tool_attempts} attempts. Go on without it.")


DEFINITION = AgentDefinition(
    name="impatient",
    base_class=ImpatientAgent,
    tools=["RollDiceTool", "FinalAnswerTool"],
    execution=ExecutionConfig(max_iterations=5, tool_seconds=10, tool_attempts=2),
)

if __name__ == "__main__":
    result = ask(sys.argv[1], DEFINITION)
    print(result.error or result.answer)
