"""A tool is one pydantic class."""

import inspect
import re
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, PrivateAttr

from agent_core.config.agent import AgentConfig
from agent_core.events import Effects, Verb
from agent_core.schemas import Schema, compact_schema
from agent_core.tools.context import AgentContext

Step = tuple[Verb, str]
"""A verb and what follows it: ("read", "lease.pdf")."""

_ABOUT_THE_TOOL = ("tool_name", "description")


class BaseTool(BaseModel):
    """Fields are the arguments, the docstring is what the model reads, and a call does the work.

    To fail, raise `DeskhandError` with what to try next: the model gets it as an error result.
    """

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    tool_name: ClassVar[str]
    description: ClassVar[str]
    read_only: ClassVar[bool] = False
    """It changes nothing, so it may run beside others, and again."""
    finishes: ClassVar[bool] = False
    """It is still offered when the budget is spent."""
    tool_family: ClassVar[str | None] = None
    """Set on a tool that few chats need. It is described only once the model opens its family."""
    terse_arguments: ClassVar[tuple[str, ...]] = ("offset",)
    """The optional arguments that even a small model is told of."""
    tool_effects: ClassVar[Effects | None] = None
    """Undeclared, the privacy rules assume that it reads and writes any file."""

    _call_id: str | None = PrivateAttr(None)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # `tool_name: str = "…"` in a subclass names the tool; it does not declare an argument.
        for name in _ABOUT_THE_TOOL:
            if name in cls.__annotations__:
                cls.__annotations__[name] = ClassVar[str]
        if "__call__" in vars(cls) and "tool_effects" not in vars(cls):
            cls.tool_effects = None  # the inherited ones describe other code
        if "tool_name" not in vars(cls):
            words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__.removesuffix("Tool"))
            cls.tool_name = words.lower()
        if "description" not in vars(cls) and (cls.__doc__ or not hasattr(cls, "description")):
            cls.description = " ".join(inspect.cleandoc(cls.__doc__ or cls.tool_name).split())

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        raise NotImplementedError

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        """Asked before each step. Limits are enforced by no longer offering the tool."""
        return True

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        """A small model chooses badly among many tools, so it gets those that the chat needs.

        It can ask for others with `more_tools`.
        """
        return True

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        """By argument, keywords of JSON Schema that hold a guided model to what exists."""
        return {}

    @classmethod
    def arguments_schema(cls) -> Schema:
        return compact_schema(cls)

    @classmethod
    def function_schema(cls) -> Schema:
        """The tool as providers take it."""
        function = {
            "name": cls.tool_name,
            "description": cls.description,
            "parameters": cls.arguments_schema(),
        }
        return {"type": "function", "function": function}

    @property
    def call_name(self) -> str:
        return self.tool_name

    @property
    def call_arguments(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, by_alias=True)

    @property
    def call_step(self) -> Step:
        """The call as the chat lists it."""
        return "use", self.call_name

    @property
    def call_paths(self) -> tuple[str, ...] | None:
        """The only files that this call reads, as the model named them. None if it may read any."""
        return None
