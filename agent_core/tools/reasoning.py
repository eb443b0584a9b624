"""Schema-guided steps: the model fills in its reasoning, then one call, as JSON."""

from collections.abc import Iterable
from functools import lru_cache
from typing import ClassVar

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.events import Effects
from agent_core.schemas import Schema, closed
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext

FACTS = "facts"
"""What a guided step has in place of the reasoning."""
# Left unbounded, a small model can write one string until its window is full.
_TERSE_STRING_LENGTHS = {FACTS: 400, "answer": 1500, "code": 600, "content": 1500}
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
    def reply_schema(cls) -> Schema:
        reasoning = ReasoningTool.arguments_schema()["properties"]
        calls = {tool: arguments_for(tool, terse=False) for tool in cls.tools}
        return _step(
            {name: _plain(name, one, terse=False) for name, one in reasoning.items()}, calls
        )

    @classmethod
    async def guided_schema(cls, context: AgentContext, config: AgentConfig) -> Schema:
        """The facts, then a call with only the required arguments, which name only what exists."""
        calls = {}
        for tool in cls.tools:
            arguments, choices = (
                arguments_for(tool, terse=True),
                await tool.choices(context, config),
            )
            fields = {name: {"type": "string", **keywords} for name, keywords in choices.items()}
            required = list(dict.fromkeys([*arguments.get("required", ()), *fields]))
            properties = arguments["properties"] | fields
            calls[tool] = arguments | {"properties": properties, "required": required}
        return _step({FACTS: _plain(FACTS, {"type": "string"}, terse=True)}, calls)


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


def signature(tool: type[BaseTool], *, terse: bool) -> str:
    schema = arguments_for(tool, terse=terse)
    required = schema.get("required", ())
    names = [name if name in required else f"{name}?" for name in schema["properties"]]
    fields = (schema["properties"].get(name, {}).get("description") for name in required)
    forms = (f" {name}: {form}." for name, form in zip(required, fields, strict=True) if form)
    return f"- {tool.tool_name}({', '.join(names)}): {tool.description}{''.join(forms)}"


def _step(reasoning: dict[str, Schema], arguments: dict[type[BaseTool], Schema]) -> Schema:
    calls = [
        closed({"tool": {"type": "string", "enum": [tool.tool_name]}, "arguments": own})
        for tool, own in arguments.items()
    ]
    return closed({**reasoning, "function": {"anyOf": calls}})


@lru_cache(maxsize=64)  # MCP tools are new classes in each run
def _next_step(tools: tuple[type[BaseTool], ...]) -> type[NextStepToolStub]:
    return type("NextStep", (NextStepToolStub,), {"tools": tools, "__module__": __name__})


def _plain(name: str, field: Schema, *, terse: bool) -> Schema:
    field = {key: value for key, value in field.items() if key != "default"}
    if terse and field.get("type") == "string":
        field.setdefault("maxLength", _TERSE_STRING_LENGTHS.get(name, _TERSE_STRING_LENGTH))
    return field
