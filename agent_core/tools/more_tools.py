"""How a small model gets the tools that the chat did not seem to need."""

from typing import Literal

from agent_core.assets import prompt
from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Effects, ToolStarted
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.comparing import CompareDocumentsTool
from agent_core.tools.context import AgentContext
from agent_core.tools.files import FindFilesTool, LsTool, ReadFileTool
from agent_core.tools.grep import GrepTool
from agent_core.tools.memory import RememberTool, SearchMemoryTool
from agent_core.tools.python import RunPythonTool
from agent_core.tools.reasoning import signature
from agent_core.tools.report import CreateDeckTool, CreateReportTool
from agent_core.tools.toolkit import CHANGE_TOOLS
from agent_core.tools.web import ExtractPageContentTool, WebSearchTool

CHANGE, WRITE, SLIDES = "change files", "write a document", "make slides"
PURPOSES: dict[str, tuple[type[BaseTool], ...]] = {
    CHANGE: CHANGE_TOOLS,
    "find files": (FindFilesTool, LsTool, GrepTool, ReadFileTool),
    "run Python": (RunPythonTool,),
    WRITE: (CreateReportTool,),
    SLIDES: (CreateDeckTool,),
    "compare documents": (CompareDocumentsTool,),
    "use the web": (WebSearchTool, ExtractPageContentTool),
    "remember": (RememberTool, SearchMemoryTool),
}


class MoreToolsTool(BaseTool):
    """Get the tools for another kind of work."""

    read_only = True
    tool_effects = Effects(origin="model")

    to: Literal[*PURPOSES]  # type: ignore[valid-type]

    @property
    def call_step(self) -> Step:
        return "open", "more tools"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        tools = [tool for tool in context.reachable_tools if issubclass(tool, PURPOSES[self.to])]
        if not tools:
            raise DeskhandError("None of those tools can be used in this chat. Go on without them.")
        # Told nothing, a guided model pastes in the passages it has seen. It would copy an example.
        form = [prompt("document_form")] if self.to in (WRITE, SLIDES) else []
        return "\n".join([*(signature(tool, terse=True) for tool in tools), *form])


def was_asked_for(tool: type[BaseTool], context: AgentContext) -> bool:
    calls = (e for e in context.log.of_type(ToolStarted) if e.name == MoreToolsTool.tool_name)
    return any(issubclass(tool, PURPOSES.get(str(e.arguments.get("to")), ())) for e in calls)
