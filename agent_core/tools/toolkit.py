"""The tools that the general assistant has, in the order in which models see them."""

from agent_core.tools.base import BaseTool
from agent_core.tools.files import FindFilesTool, GlobFilesTool, GrepTool, LsTool, ReadFileTool
from agent_core.tools.run import ClarificationTool, FinalAnswerTool, RecallResultTool

FILE_TOOLS = (ReadFileTool, GrepTool, LsTool, GlobFilesTool, FindFilesTool)

RUN_TOOLS = (RecallResultTool, ClarificationTool, FinalAnswerTool)

DEFAULT_TOOLS: tuple[type[BaseTool], ...] = (
    *FILE_TOOLS,
    *RUN_TOOLS,
)
