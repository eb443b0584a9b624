"""Long-term memory as the model meets it: hints before the question, a search, and a note."""

import re
from datetime import date

from pydantic import Field

from agent_core.assets import prompt
from agent_core.config.agent import AgentConfig
from agent_core.documents.excerpts import as_data
from agent_core.errors import DeskhandError
from agent_core.events import Effects, Recalled, RunStarted, Steered
from agent_core.storage.memory import Memory
from agent_core.storage.terms import words
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext

MOST_PREFERENCES = 5
MOST_FACTS = 5
MOST_EPISODES = 2
MOST_FOUND = 10
# An episode has many words, so one in common with the question is mostly chance.
SHARED_WITH_EPISODE = 2
LONGEST_MEMORY = 600
MOST_SENTENCES = 3
SHARE_SAID = 0.6

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z\d])|(?<=[。！？])|\n+")
_REQUEST = re.compile(r"\A(please,? )?remember( that|( this)?[:,])\s+", re.IGNORECASE)


class SearchMemoryTool(BaseTool):
    """Search what the user said, and what was done, in earlier chats."""

    read_only = True
    tool_effects = Effects(origin="model")

    query: str = Field(min_length=1)

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return context.scope.memory is not None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "search", f"memory for “{self.query}”"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        if context.scope.memory is None:
            raise DeskhandError("Memory is switched off in this chat. Go on without it.")
        found = context.scope.memory.search(
            self.query, local_only=context.scope.local_only, limit=MOST_FOUND
        )
        if not found:
            return "Nothing is remembered about that. Try other words, or ask the user."
        context.log.emit(_recalled(found))
        return _listed(found)


class RememberTool(BaseTool):
    """Keep a fact for later chats when the user asks, in their words."""

    tool_effects = Effects(origin="model")

    fact: str

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return context.scope.memory is not None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return False

    @property
    def call_step(self) -> Step:
        return "write", "a note to memory"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        scope = context.scope
        if scope.memory is None:
            raise DeskhandError("Memory is switched off in this chat. Tell the user so.")
        typed = [e.text for e in context.log.events if isinstance(e, RunStarted | Steered)]
        if not (said := _as_said(self.fact, typed)):
            raise DeskhandError(
                "Nothing was stored: only what the user typed can be remembered. Quote their "
                "words, or ask them to state the fact.",
                "refused",
            )
        text, chat = _REQUEST.sub("", said), context.log.chat
        scope.memory.add(
            Memory(kind="fact", text=text, quote=said, chat=chat, local_only=scope.local_only)
        )
        where = f"the project {scope.project.name}" if scope.project else "all chats"
        return f"Remembered for {where}, in the user's words: {text}"


def _as_said(fact: str, messages: list[str]) -> str | None:
    """The user's whole sentences that `fact` repeats, so that no word is added or a "not" lost."""
    wanted = set(words(fact))
    passages = [
        " ".join(sentences[start : start + length])
        for sentences in map(_SENTENCE_END.split, reversed(messages))
        for start in range(len(sentences))
        for length in range(1, MOST_SENTENCES + 1)
    ]
    shared = {p: len(wanted & set(words(p))) for p in passages if len(p) <= LONGEST_MEMORY}
    best = max(shared, key=lambda passage: (shared[passage], -len(passage)), default="")
    return best.strip() if wanted and shared.get(best, 0) >= SHARE_SAID * len(wanted) else None


async def offer_hints(context: AgentContext, question: str) -> None:
    """Put the memories that bear on `question` before it, unless this chat has them already."""
    if (store := context.scope.memory) is None:
        return
    known = {memory for event in context.log.of_type(Recalled) for memory in event.memories}

    def search(shared: int) -> list[Memory]:
        return store.search(question, local_only=context.scope.local_only, limit=50, shared=shared)

    # A guided model would give an episode's answer, about other files, as its own.
    episodes = 0 if (await context.models.capabilities()).guided else MOST_EPISODES
    relevant = [
        *store.latest(
            local_only=context.scope.local_only, kinds=("preference",), limit=MOST_PREFERENCES
        ),
        *[memory for memory in search(1) if memory.kind == "fact"][:MOST_FACTS],
        *[m for m in search(SHARED_WITH_EPISODE) if m.kind == "episode"][:episodes],
    ]
    if new := [m for m in relevant if m.id not in known and m.chat != context.log.chat]:
        context.log.emit(_recalled(new, hint=prompt("hints", memories=_listed(new))))


def _recalled(memories: list[Memory], hint: str = "") -> Recalled:
    return Recalled(
        memories=tuple(memory.id for memory in memories),
        local_only=any(memory.local_only for memory in memories),
        about_files=any(memory.about_files for memory in memories),
        hint=hint,
        said="\n".join(memory.quote for memory in memories if memory.quote),
        noted="\n".join(memory.text for memory in memories),
    )


def _listed(memories: list[Memory]) -> str:
    lines = (f"- {m.kind}, {date.fromtimestamp(m.created)}: {m.text}" for m in memories)
    return as_data("\n".join(lines), "memory")
