"""From what a model wrote to tools. What makes no sense becomes a call that fails."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field, ValidationError

from agent_core.config.agent import AgentConfig
from agent_core.config.settings import describe_invalid
from agent_core.errors import DeskhandError
from agent_core.events import Effects
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext
from agent_core.tools.families import UseToolTool
from agent_core.tools.run import FinalAnswerTool

# Past this, a call can't be stored as an event.
DEEPEST_ARGUMENTS = 50
CUT_OFF = "Your reply hit the output limit, so this call did not run. Send it again, shorter."

_ONLY_AN_OBJECT = re.compile(r"\s*(?:<tool_call>\s*)?\{.*\}\s*(?:</tool_call>\s*)?", re.DOTALL)


class InvalidCall(BaseTool):
    """A call that can't run. Its result tells the model why."""

    read_only = True
    tool_effects = Effects(origin="model")

    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    problem: str

    @property
    def call_name(self) -> str:
        return self.name

    @property
    def call_arguments(self) -> dict[str, Any]:
        return self.arguments

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        raise DeskhandError(self.problem, "invalid_call")


class SpokenAnswer(FinalAnswerTool):
    """An answer that the model simply wrote. It is in the conversation already, and is no step."""

    tool_name = FinalAnswerTool.tool_name


def build_call(name: str, arguments: object, offered: Sequence[type[BaseTool]]) -> BaseTool:
    """`arguments` is an object, or JSON text of one."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            arguments = None
    if _is_deeper(arguments, DEEPEST_ARGUMENTS):
        problem = f"The arguments are nested over {DEEPEST_ARGUMENTS} deep, so nothing ran."
        return InvalidCall(name=name, problem=problem)
    if not isinstance(arguments, dict):
        problem = "The arguments are not a complete JSON object, so nothing ran. Send them again."
        return InvalidCall(name=name, problem=problem)
    tool = next((tool for tool in offered if tool.tool_name == name), None)
    if tool is None:
        names = ", ".join(tool.tool_name for tool in offered)
        problem = f"The tool {name} is not available now. Use one of: {names}."
        return InvalidCall(name=name, arguments=arguments, problem=problem)
    if tool is UseToolTool and isinstance(wanted := arguments.get("name"), str):
        others = [one for one in offered if one is not UseToolTool]
        return build_call(wanted, arguments.get("arguments") or {}, others)
    try:
        # Models often write null for an argument that they mean to leave out.
        required = tool.arguments_schema().get("required", ())
        return tool.model_validate(
            {key: value for key, value in arguments.items() if value is not None or key in required}
        )
    except ValidationError as error:
        problem = f"Wrong arguments for {name} ({describe_invalid(error)}). Correct them."
        if tool.tool_family:  # the model may not have opened it
            problem += f" Its schema: {json.dumps(tool.arguments_schema())}"
        return InvalidCall(name=name, arguments=arguments, problem=problem)


def written_call(text: str, offered: Sequence[type[BaseTool]]) -> tuple[str, dict[str, Any]] | None:
    """A reply that is only a call. A server hands one on as text if it lacks the model's tags."""
    found = json_object(text) if _ONLY_AN_OBJECT.fullmatch(text) else None
    match found:
        case {"name": str(name), "arguments": dict(arguments), **rest} if not rest:
            return (name, arguments) if any(one.tool_name == name for one in offered) else None
    return None


def _is_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(one, depth - 1) for one in inner)


def json_object(text: str) -> dict[str, Any] | None:
    """The first JSON object in `text`. Models wrap them in fences and remarks."""
    try:
        found, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None
