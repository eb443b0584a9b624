"""What a chat has in it, by which a small model's tools and their choices are picked."""

from agent_core.events import Compacted, FileAttached, ToolFinished, ToolStarted
from agent_core.schemas import Schema
from agent_core.tools.context import AgentContext
from agent_core.tools.glance import TABULAR

A_PATH = r"~|[/\\]\w+[/\\.]"


def looks_beyond_attachments(context: AgentContext) -> bool:
    attached = context.log.of_type(FileAttached)
    return not attached or has_folders(context) or context.mentions(A_PATH)


def attached_names(context: AgentContext) -> dict[str, Schema]:
    """As the choices for `path`, where no other file can be meant."""
    attached = context.log.of_type(FileAttached)
    has_members = any(file.kind in ("archive", "mail") for file in attached)
    may_have_met_more = any(call.verb != "open" for call in context.log.of_type(ToolStarted))
    if has_members or looks_beyond_attachments(context) or may_have_met_more:
        return {}
    return {"path": {"enum": list(dict.fromkeys(file.name for file in attached))}}


def has_folders(context: AgentContext) -> bool:
    project, attached = context.scope.project, context.log.of_type(FileAttached)
    return bool(project and project.folders) or any(file.kind == "folder" for file in attached)


def has_more_to_read(context: AgentContext) -> bool:
    """Offered a way to read what it has just been shown, a small model reads it again."""
    attached = context.log.of_type(FileAttached)
    # A recording has its own tool, and so has a table.
    has_own_tool = ("audio", "video", *TABULAR)
    in_part = any(not e.whole and e.kind not in has_own_tool for e in attached)
    # A long transcript or page goes on in read_file, and compaction takes back what was shown.
    # A result of this run doesn't count: a changed list of tools has the prompt read again.
    log = context.log
    more = log.of_type(Compacted) or any(e.run != log.run for e in log.of_type(ToolFinished))
    return in_part or bool(more) or looks_beyond_attachments(context) or context.mentions("http")
