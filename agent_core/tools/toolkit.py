"""The tools that the general assistant has, in the order in which models see them."""

from agent_core.tools.base import BaseTool
from agent_core.tools.changes import (
    DeleteFileTool,
    EditFileTool,
    MoveFileTool,
    ReplaceFileTool,
    SetCellTool,
    WriteFileTool,
)
from agent_core.tools.comparing import CompareDocumentsTool
from agent_core.tools.delegation import DelegateTool
from agent_core.tools.extraction import ExtractTableTool
from agent_core.tools.families import OpenToolsTool, UseToolTool
from agent_core.tools.files import FindFilesTool, GlobFilesTool, LsTool, ReadFileTool
from agent_core.tools.grep import GrepTool
from agent_core.tools.jobs import ProposeJobTool
from agent_core.tools.media import InspectPdfTool, InspectVisualContentTool, TranscribeAudioTool
from agent_core.tools.memory import RememberTool, SearchMemoryTool
from agent_core.tools.python import RunPythonTool
from agent_core.tools.report import CreateDeckTool, CreateReportTool
from agent_core.tools.run import ClarificationTool, FinalAnswerTool, RecallResultTool
from agent_core.tools.scholarly import (
    ArxivSearchTool,
    CountJournalArticlesTool,
    CrossrefSearchTool,
    FilterEntitiesTool,
)
from agent_core.tools.search import SearchFilesTool
from agent_core.tools.skills import UseSkillTool
from agent_core.tools.tables import QueryTablesTool
from agent_core.tools.web import ExtractPageContentTool, WebSearchTool
from agent_core.tools.youtube import YoutubeFrameAtTool, YoutubeTranscriptTool

FILE_TOOLS = (ReadFileTool, GrepTool, LsTool, GlobFilesTool, FindFilesTool, SearchFilesTool)

MEDIA_TOOLS = (InspectPdfTool, InspectVisualContentTool, TranscribeAudioTool)

CHANGE_TOOLS = (
    WriteFileTool,
    EditFileTool,
    SetCellTool,
    ReplaceFileTool,
    MoveFileTool,
    DeleteFileTool,
)

WEB_TOOLS = (WebSearchTool, ExtractPageContentTool, YoutubeTranscriptTool, YoutubeFrameAtTool)

SCHOLARLY_TOOLS = (
    ArxivSearchTool,
    CrossrefSearchTool,
    CountJournalArticlesTool,
    FilterEntitiesTool,
)

RUN_TOOLS = (
    OpenToolsTool,
    UseToolTool,
    CreateReportTool,
    CreateDeckTool,
    SearchMemoryTool,
    RememberTool,
    UseSkillTool,
    ProposeJobTool,
    RecallResultTool,
    ClarificationTool,
    FinalAnswerTool,
)

DEFAULT_TOOLS: tuple[type[BaseTool], ...] = (
    *FILE_TOOLS,
    *MEDIA_TOOLS,
    CompareDocumentsTool,
    QueryTablesTool,
    ExtractTableTool,
    DelegateTool,
    RunPythonTool,
    *CHANGE_TOOLS,
    *WEB_TOOLS,
    *SCHOLARLY_TOOLS,
    *RUN_TOOLS,
)

TOOL_GROUPS: dict[str, tuple[type[BaseTool], ...]] = {
    "default": DEFAULT_TOOLS,
    "files": FILE_TOOLS,
    "media": MEDIA_TOOLS,
    "changes": CHANGE_TOOLS,
    "web": WEB_TOOLS,
    "scholarly": SCHOLARLY_TOOLS,
}
"""The names by which an agent's definition can ask for several."""
