"""Tools that few chats need, and that the model opens when it does.

Opening them adds a result to the conversation and leaves the declared tools as they are. A changed
list would void the provider's prompt cache, and the thinking that Claude has signed.
"""

import json
from typing import Literal

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Effects
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext


class OpenToolsTool(BaseTool):
    """Describe more tools, to call with use_tool. organise: move, rename, delete or glob files.
    recordings: transcribe audio or video; YouTube. scholarly: arXiv and Crossref. office:
    slide decks, compare, reconcile, set a cell. many: ask each file of a folder; sub-agents.
    jobs: repeat a task on a schedule or on new files."""

    read_only = True
    tool_effects = Effects(origin="model")

    family: Literal["organise", "recordings", "scholarly", "office", "many", "jobs"]

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "open", "more tools"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        members = [tool for tool in context.offered_tools if tool.tool_family == self.family]
        if not members:
            raise DeskhandError("None of those tools can be used in this chat. Go on without them.")
        return "\n".join(json.dumps(tool.function_schema()["function"]) for tool in members)


class UseToolTool(BaseTool):
    """Call a tool that open_tools described."""

    # `build_call` puts the tool that is named in its place, so this one never runs.
    tool_effects = Effects(origin="model")

    name: str
    arguments: str = Field(description="A JSON object")

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False
