"""What a message asks of a guided model. These are calls of their own, since files distract it."""

from typing import Literal

from pydantic import BaseModel

from agent_core.agents.side_calls import ask_for
from agent_core.assets import prompt
from agent_core.models.history import clip
from agent_core.tools.context import AgentContext
from agent_core.tools.extraction import HAND_OVER
from agent_core.tools.more_tools import CHANGE, SLIDES, WRITE
from agent_core.tools.needs import has_folders

LONGEST_MESSAGE = 400
_PURPOSES = {"a new document": WRITE, "slides": SLIDES, "a file changed": CHANGE}


class _Intent(BaseModel):
    wants: Literal["an answer", "a new document", "slides", "a file changed"]


class _TableUse(BaseModel):
    wants: Literal["one result", "only a table"]
    question: str


async def work_asked_for(context: AgentContext, message: str) -> str | None:
    """What to ask `more_tools` for. The model would only say that it had done the work."""
    if has_folders(context):  # it takes a table of their files for a change to them
        return None
    request = prompt("intent", message=clip(message, LONGEST_MESSAGE))
    intent = await ask_for(_Intent, context, request, "intent")
    return _PURPOSES.get(intent.wants) if intent else None


async def use_of_table(context: AgentContext, message: str) -> str:
    """`HAND_OVER`, or the question that is left once the files have become a table."""
    request = prompt("table_use", message=clip(message, LONGEST_MESSAGE))
    use = await ask_for(_TableUse, context, request, "table_use")
    return (use.question or message) if use and use.wants == "one result" else HAND_OVER
