"""Schema-guided steps: the model fills in its reasoning, then one call, as JSON."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, ClassVar

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.events import Effects
from agent_core.tools.base import BaseTool, Schema
from agent_core.tools.context import AgentContext

# Left unbounded, a small model can write one string until its window is full.
_TERSE_STRING_LENGTHS = {"current_situation": 200, "answer": 1500, "code": 600, "content": 1500}
_TERSE_STRING_LENGTH = 300


class ReasoningTool(BaseTool):
    """Take stock before the next step."""

    read_only = True
    tool_effects = Effects(origin="model")

    reasoning_steps: list[str] = Field(default_factory=list, description="Two or three, brief")
    current_situation: str = ""
    plan_status: str = ""
    enough_data: bool = False
    remaining_steps: list[str] = Field(default_factory=list)
    task_completed: bool = False

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return self.model_dump_json()


class NextStepToolStub(ReasoningTool):
    """Reasoning, and the call that it leads to. `NextStepToolsBuilder` says which calls."""

    tools: ClassVar[tuple[type[BaseTool], ...]] = ()

    function: BaseTool

    @classmethod
    def reply_schema(cls, *, terse: bool) -> Schema:
        """If `terse`, one short thought and only the required arguments."""
        reasoning = ReasoningTool.arguments_schema()["properties"]
        if terse:
            reasoning = {"current_situation": reasoning["current_situation"]}
        calls = [
            _closed({"tool": {"type": "string", "enum": [tool.tool_name]}, "arguments": arguments})
            for tool in cls.tools
            for arguments in [arguments_for(tool, terse=terse)]
        ]
        reasoning = {name: _plain(name, field, terse=terse) for name, field in reasoning.items()}
        return _closed({**reasoning, "function": {"anyOf": calls}})


class NextStepToolsBuilder:
    @staticmethod
    def build_NextStepTools(tools: Iterable[type[BaseTool]]) -> type[NextStepToolStub]:
        return _next_step(tuple(tools))


def arguments_for(tool: type[BaseTool], *, terse: bool) -> Schema:
    schema = tool.arguments_schema()
    fields = schema.get("properties", {})
    if terse:
        kept = (*schema.get("required", ()), *tool.terse_arguments)
        fields = {name: _plain(name, fields[name], terse=True) for name in kept if name in fields}
    return {**schema, "properties": fields, "additionalProperties": False}


@lru_cache(maxsize=64)  # MCP tools are new classes in each run
def _next_step(tools: tuple[type[BaseTool], ...]) -> type[NextStepToolStub]:
    return type("NextStep", (NextStepToolStub,), {"tools": tools, "__module__": __name__})


def _closed(properties: dict[str, Any]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _plain(name: str, field: Schema, *, terse: bool) -> Schema:
    field = {key: value for key, value in field.items() if key != "default"}
    if terse and field.get("type") == "string":
        field.setdefault("maxLength", _TERSE_STRING_LENGTHS.get(name, _TERSE_STRING_LENGTH))
    return field
