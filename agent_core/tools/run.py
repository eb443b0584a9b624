"""Tools that steer the run itself."""

from collections.abc import Iterable

from pydantic import Field, model_validator

from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Compacted, Effects, FileAttached, RunStarted, ToolFinished
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext, AgentStatesEnum


class FinalAnswerTool(BaseTool):
    """Give the answer and end the turn."""

    finishes = True
    tool_effects = Effects(origin="model")

    answer: str
    unsolvable_reason: str | None = Field(None, description="Only if it can't be answered: why")

    @model_validator(mode="after")
    def _says_something(self) -> "FinalAnswerTool":
        if not (self.answer.strip() or self.unsolvable_reason):
            raise ValueError("the answer is empty")
        return self

    @property
    def call_step(self) -> Step:
        return "answer", ""

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        context.execution_result = self.answer.strip() or self.unsolvable_reason or ""
        context.unsolvable_reason = self.unsolvable_reason or None
        context.state = AgentStatesEnum.COMPLETED
        return context.execution_result


def with_final_answer(tools: Iterable[type[BaseTool]]) -> list[type[BaseTool]]:
    tools = list(tools)
    can_answer = any(issubclass(tool, FinalAnswerTool) for tool in tools)
    return tools if can_answer else [*tools, FinalAnswerTool]


class ClarificationTool(BaseTool):
    """Ask the user a question and end the turn. Only when you can't go on without the reply."""

    tool_name = "ask_user"
    tool_effects = Effects(origin="model")

    question: str = Field(min_length=1)

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return context.clarifications_used < config.execution.max_clarifications

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "ask", "you"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        context.clarifications_used += 1
        context.execution_result = self.question
        context.state = AgentStatesEnum.WAITING_FOR_CLARIFICATION
        return "The question was put to the user."


class RecallResultTool(BaseTool):
    """Bring back the full text of a result that was compacted."""

    read_only = True
    tool_effects = Effects(origin="model")

    id: int
    offset: int = Field(0, ge=0)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return bool(context.log.of_type(Compacted))

    @property
    def call_step(self) -> Step:
        return "recall", "an earlier result"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        match next((event for event in context.log.events if event.seq == self.id), None):
            case ToolFinished(output=text) | FileAttached(text=text) | RunStarted(text=text):
                end = self.offset + await context.reading_budget()
                more = f"\nMore follows. Read on with offset={end}." if end < len(text) else ""
                return text[self.offset : end] + more
        raise DeskhandError(f"There is no result {self.id}. Use an id from a compacted summary.")
