"""Drafting a skill from a chat that went well."""

from agent_core.agents.side_calls import ask_for
from agent_core.assets import prompt
from agent_core.commands import RunOptions, RunSpec
from agent_core.errors import DeskhandError
from agent_core.events import Event, Record, RunFinished, RunStarted, Steered, ToolStarted
from agent_core.models.history import clip
from agent_core.results import RunResult
from agent_core.runtime.scopes import root_scope
from agent_core.runtime.services import Services
from agent_core.steps import finished_steps
from agent_core.storage.run_log import RunLog
from agent_core.storage.terms import words
from agent_core.tools.context import AgentContext
from agent_core.tools.steering import Steering

LONGEST_ACCOUNT = 12_000


class SkillDraft(Record):
    name: str
    description: str
    body: str


async def draft_skill(services: Services, chat: str) -> SkillDraft:
    """By the chat's model, or failing that, from the user's words and the steps as they were."""
    context = _after_last_run(services, chat)
    events = context.log.events
    account = clip("\n".join(filter(None, map(_line, events))), LONGEST_ACCOUNT)
    if (await context.models.capabilities()).can_judge:
        draft = await ask_for(SkillDraft, context, prompt("skill", chat=account), "skill")
        if draft and draft.body.strip():
            return draft
    said = [e.text for e in events if isinstance(e, RunStarted | Steered) and e.text] or [""]
    steps = [f"{number}. {step}" for number, step in enumerate(finished_steps(events), 1)]
    return SkillDraft(
        name="-".join(words(said[0])[:4]),
        description=" ".join(said[0].split())[:200],
        body="\n\n".join([*said, *(["What worked before:", "\n".join(steps)] if steps else [])]),
    )


def _after_last_run(services: Services, chat: str) -> AgentContext:
    """The call is logged and paid for as the chat's title is, and under the same privacy marks."""

    async def no_children(_: RunSpec) -> RunResult:
        raise DeskhandError("A draft starts no runs.", "usage")

    log = RunLog(services.chats, chat)
    if not (log.events and isinstance(log.events[-1], RunFinished)):
        raise DeskhandError("This chat is still working. Wait for its answer.", "busy")
    log.run, log.closed = log.events[-1].run, True
    settings = services.settings.load()
    parts = services, log, RunOptions(), settings.agent, Steering(), no_children
    return AgentContext(root_scope(settings, *parts))


def _line(event: Event) -> str:
    match event:
        case RunStarted() | Steered():
            return f"User: {clip(event.text, 1500)}"
        case ToolStarted() if event.is_step:
            return f"Tool {event.name}: {clip(str(event.arguments), 800)}"
        case RunFinished():
            return f"Answer: {clip(event.answer, 1000)}"
    return ""
