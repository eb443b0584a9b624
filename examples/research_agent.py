"""An agent that narrows its own tools: it may not answer before it has read a page.

python examples/research_agent.py "When did the Øresund Bridge open?"
"""

import asyncio
import sys

from agent_core import (
    AgentDefinition,
    AgentFactory,
    ClarificationTool,
    CreateReportTool,
    ExecutionConfig,
    ExtractPageContentTool,
    FinalAnswerTool,
    NextStepToolsBuilder,
    NextStepToolStub,
    SearchConfig,
    SGRAgent,
    WebSearchTool,
)


class CarefulResearcher(SGRAgent):
    async def _prepare_tools(self) -> type[NextStepToolStub]:
        context, tools = self._context, set(self.toolkit)
        if context.iteration >= self.config.execution.max_iterations:
            tools &= {CreateReportTool, FinalAnswerTool}
        elif not self._has_tried_a_page():
            tools -= {CreateReportTool, FinalAnswerTool}
        if context.searches_used:
            tools -= {ClarificationTool}  # questions come before the work, or not at all
        return NextStepToolsBuilder.build_NextStepTools(list(tools))

    def _has_tried_a_page(self) -> bool:
        calls = [call for message in self.conversation for call in message.get("tool_calls", ())]
        return any(call["function"]["name"] == ExtractPageContentTool.tool_name for call in calls)


DEFINITION = AgentDefinition(
    name="careful_researcher",
    base_class=CarefulResearcher,
    tools=[
        WebSearchTool,
        ExtractPageContentTool,
        ClarificationTool,
        CreateReportTool,
        FinalAnswerTool,
    ],
    execution=ExecutionConfig(max_iterations=8),
    search=SearchConfig(max_searches=2),
)


async def main(question: str) -> None:
    agent = await AgentFactory.create(DEFINITION, question)
    run = asyncio.create_task(agent.execute())
    async for chunk in agent.streaming_generator:
        delta = chunk["choices"][0]["delta"]
        print(delta.get("reasoning_content") or delta.get("content", ""), end="", flush=True)
    result = await run
    while result.status == "needs_input":
        result = await agent.provide_clarification(await asyncio.to_thread(input, "\n> "))
        print(result.answer, end="")
    print(f"\n{result.error or ''}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
