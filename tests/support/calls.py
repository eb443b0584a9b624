"""The events of a tool call, as the loop would log them."""

from agent_core.events import ToolFinished, ToolStarted
from agent_core.tools.result import content_of
from agent_core.tools.toolkit import DEFAULT_TOOLS

BUILT_IN = {tool.tool_name: tool for tool in DEFAULT_TOOLS}


def call_events(name, result, *within, span, code=None, **arguments):
    """A name that is not built in stands for a tool that declares nothing."""
    tool = BUILT_IN[name].model_construct(**arguments) if name in BUILT_IN else None
    effects = tool and tool.tool_effects
    paths = tool.call_paths if arguments.keys() & {"path", "code", "files"} and tool else None
    about = {"call_id": span, "name": name}
    outcome = {"status": "ok", "content": content_of(result, effects and effects.origin)}
    if code:
        outcome = {"status": "error", "error_code": code}
    events = [
        ToolStarted(**about, arguments=arguments, label=name, effects=effects, paths=paths),
        *within,
        ToolFinished(**about, output=result, **outcome),
    ]
    return [event.model_copy(update={"span": span}) for event in events]
