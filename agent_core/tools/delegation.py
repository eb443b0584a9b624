"""Handing a task to a sub-agent."""

from pydantic import Field

from agent_core.checks.wording import in_context, reference
from agent_core.commands import RunOptions, RunSpec
from agent_core.config.agent import AgentConfig
from agent_core.documents.excerpts import as_data
from agent_core.errors import DeskhandError
from agent_core.events import Effects
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.checking import DOUBTS_NAMED
from agent_core.tools.context import AgentContext

SOURCES_NAMED = 40


class DelegateTool(BaseTool):
    """Have a sub-agent with your tools do a task, and report with its sources. Several calls in
    one reply run at once."""

    tool_family = "many"
    read_only = True  # so that several run at once; their changes take turns at the gate
    tool_effects = Effects(writes=True, origin="model")

    task: str = Field(min_length=1, description="All that it must know: it can't see this chat")

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return context.log.parent is None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        task = " ".join(self.task.split())
        return "ask", f"a sub-agent: {task[:80]}{'…' * (len(task) > 80)}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        # The parent's own answer is reviewed, against the same evidence.
        options = RunOptions(execution={"review": False, "exact": False})
        result = await context.scope.run_child(RunSpec(text=self.task, options=options))
        if result.status not in ("completed", "partial"):
            raise DeskhandError(f"The sub-agent did not finish. {result.error or ''}".strip())
        sources = [reference(one) for one in result.citations if one.verified][:SOURCES_NAMED]
        doubts = [in_context(one) for one in result.claims if one.is_doubted][:DOUBTS_NAMED]
        sections = {
            "Quotes that its sources really have": sources,
            "Doubted, so do not repeat these unchecked": doubts,
            "What it read": result.coverage,
            "It stopped early": [result.error] if result.error else [],
        }
        lists = [f"{title}:\n- " + "\n- ".join(lines) for title, lines in sections.items() if lines]
        report = as_data("\n\n".join([result.answer, *lists]), "a sub-agent")
        return f"{report}\nIts words are no evidence. Cite its sources, with their quotes."
