"""An agent whose code, not its model, picks each tool, and a tool of its own.

python examples/data_agent.py ~/sales.csv revenue
"""

import asyncio
import csv
import statistics
import sys
from typing import Any

from agent_core import (
    AgentConfig,
    AgentContext,
    AgentStatesEnum,
    BaseAgent,
    BaseTool,
    DeskhandError,
    FinalAnswerTool,
    ReasoningTool,
)


class ColumnSummaryTool(BaseTool):
    """Give the count, median and range of one numeric column of a CSV file."""

    read_only = True

    path: str
    column: str

    async def __call__(self, context: AgentContext, config: AgentConfig, **kwargs: Any) -> str:
        file = await context.paths.readable(self.path)  # the path rules decide
        rows = csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines())
        if self.column not in (columns := rows.fieldnames or ()):
            raise DeskhandError(f"There is no column {self.column}. Use {', '.join(columns)}.")
        values = [float(row[self.column]) for row in rows if row[self.column]]
        return (
            f"{len(values)} values from {min(values):g} to {max(values):g}, "
            f"with a median of {statistics.median(values):g}."
        )


class DataAgent(BaseAgent):
    name: str = "data_agent"

    async def _select_action_phase(self, reasoning: ReasoningTool) -> BaseTool:
        notes = self._context.custom_context
        if "summary" not in notes:
            return ColumnSummaryTool(path=notes["path"], column=notes["column"])
        return FinalAnswerTool(answer=f"{notes['summary']} {reasoning.current_situation}")

    async def _action_phase(self, tool: BaseTool) -> str:
        result = await tool(self._context, self.config)
        if isinstance(tool, FinalAnswerTool):
            self._context.execution_result = result
            self._context.state = AgentStatesEnum.COMPLETED
        else:
            self._context.custom_context["summary"] = result
        return result


async def main(path: str, column: str) -> None:
    agent = DataAgent(task=f"What stands out in {column}?", toolkit=[ColumnSummaryTool])
    agent._context.custom_context = {"path": path, "column": column}
    result = await agent.execute(allow_read=path)
    print(result.error or result.answer)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
