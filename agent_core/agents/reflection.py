"""After a run, in the background and on the cheap tier: a title, facts and an episode."""

import logging

from pydantic import BaseModel

from agent_core.agents.side_calls import ask, ask_for
from agent_core.assets import prompt
from agent_core.errors import KnownError
from agent_core.events import (
    FileAttached,
    RunFinished,
    RunStarted,
    Titled,
)
from agent_core.models.history import clip
from agent_core.safety.provenance import holds_local_content
from agent_core.steps import finished_steps
from agent_core.storage.chats import ChatStore, as_title
from agent_core.storage.memory import Memory, MemoryStore
from agent_core.storage.terms import words
from agent_core.tools.context import AgentContext
from agent_core.tools.memory import LONGEST_MEMORY

# A question this short is its own best title, and a message this short states no fact.
LONGEST_PLAIN_TITLE = 40
FEWEST_WORDS_IN_A_FACT = 3
FACTS_COMPARED = 20


class _Fact(BaseModel):
    quote: str
    text: str
    preference: bool = False
    replaces: int = 0


class _Facts(BaseModel):
    facts: list[_Fact]


async def reflect(context: AgentContext, chats: ChatStore, task: str, *, give_title: bool) -> None:
    try:
        capable = (await context.models.capabilities("cheap")).can_judge
        if capable and give_title:
            await _title(context, chats)
        if context.scope.memory and capable:
            await _learn_facts(context, context.scope.memory)
        if context.scope.memory:
            await _write_episode(context, context.scope.memory, task, by_model=capable)
    except KnownError as error:  # the chat was deleted meanwhile, or the disk is full
        logging.getLogger(__name__).info("Nothing was remembered: %s", error)


async def _title(context: AgentContext, chats: ChatStore) -> None:
    log = context.log
    first, *later = log.of_type(RunStarted)
    if later or 0 < len(first.text) <= LONGEST_PLAIN_TITLE:
        return
    before = chats.get(log.chat).title
    if first.text and before != as_title(first.text):  # the user or a job has named it
        return
    files = ", ".join(event.name for event in log.of_type(FileAttached)[:5]) or "none"
    reply = await ask(
        context, prompt("title", files=files, question=clip(first.text, 1000)), "title", "cheap"
    )
    title = (reply or "").partition("\n")[0].strip("#*\"“”'. ")
    if title and chats.get(log.chat).title == before:  # the user may have renamed it meanwhile
        chats.rename(log.chat, title)
        log.emit(Titled(title=chats.get(log.chat).title))


async def _learn_facts(context: AgentContext, store: MemoryStore) -> None:
    """The model sees only what the user typed, so no file or page can plant a fact."""
    said = clip(context.log.of_type(RunStarted)[-1].text, 4000)
    if len(words(said)) < FEWEST_WORDS_IN_A_FACT:
        return
    local_only = context.scope.local_only
    related = store.search(said, local_only=local_only, limit=FACTS_COMPARED)
    latest = store.latest(local_only=local_only, kinds=("fact", "preference"), limit=FACTS_COMPARED)
    known = {memory.id: memory.text for memory in (*related, *latest) if memory.kind != "episode"}
    listed = "\n".join(f"{number}: {text}" for number, text in known.items()) or "none"
    found = await ask_for(
        _Facts, context, prompt("facts", known=listed, said=said), "memory", "cheap"
    )
    for fact in found.facts if found else ():
        quoted = " ".join(words(fact.quote))
        if quoted and quoted in " ".join(words(said)) and fact.text.strip():
            memory = Memory(
                kind="preference" if fact.preference else "fact",
                text=fact.text[:LONGEST_MEMORY],
                quote=fact.quote,
                chat=context.log.chat,
                local_only=local_only,
            )
            store.add(memory, replaces=fact.replaces if fact.replaces in known else None)


async def _write_episode(
    context: AgentContext, store: MemoryStore, task: str, *, by_model: bool
) -> None:
    closing = context.log.of_type(RunFinished)[-1]
    steps = "; ".join(finished_steps(context.log.own_events))
    if not steps or closing.status == "needs_input":
        return
    plain = (
        f"Asked: {clip(task, 150)} Steps: {clip(steps, 1500 if by_model else 200)}. "
        f"The run ended {closing.status}: {clip(closing.answer, 600 if by_model else 120)}"
    )
    text = (
        await ask(context, prompt("episode", trace=plain), "memory", "cheap") if by_model else None
    )
    store.add(
        Memory(
            kind="episode",
            text=(text or plain)[:LONGEST_MEMORY],
            chat=context.log.chat,
            local_only=context.scope.local_only,
            about_files=holds_local_content(context.log.events),
        )
    )
