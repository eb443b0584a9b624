"""Keeping the conversation inside the model's window without losing what it found."""

from collections.abc import Iterator

from agent_core.agents.conversation import Conversation, Entry, transcript
from agent_core.agents.side_calls import ask
from agent_core.assets import prompt
from agent_core.config.models import Tier
from agent_core.errors import DeskhandError
from agent_core.events import Compacted, Notice
from agent_core.models.history import clip, estimate_tokens
from agent_core.tools.context import AgentContext

THRESHOLD = 0.75
# Models with larger windows get dearer and less attentive long before those are full.
LARGEST_WINDOW = 200_000
SHORTEST_WORTH_SUMMARISING = 300
LONGEST_SUMMARY = 1200


class Compactor:
    """Gives up detail in stages, oldest first, and stops as soon as the rest fits.

    Summaries are events, so no result is ever summarised twice.
    """

    def __init__(self, task: str, context: AgentContext, conversation: Conversation) -> None:
        self._task = task
        self._context = context
        self._conversation = conversation
        self._ceiling = LARGEST_WINDOW

    async def fit(self, request_tokens: int) -> bool:
        """Compact if a request of this size is near the window. Says whether anything changed."""
        window = (await self._context.models.capabilities()).context_window
        excess = request_tokens - int(min(window, self._ceiling) * THRESHOLD)
        return excess > 0 and await self._free(excess)

    async def recover_from_overflow(self) -> bool:
        """The provider's window is smaller than we thought. Says whether to try again."""
        size = self._size()
        self._ceiling = min(self._ceiling, max(size, 2048))
        self._context.log.emit(Notice(topic="compaction", text="The model's window overflowed."))
        return await self._free(size // 3)

    async def _free(self, tokens: int) -> bool:
        before = self._size()
        for stage in (self._older_results, self._older_turns, self._latest_results, self._question):
            if before - self._size() >= tokens:
                break
            await stage(tokens - (before - self._size()))
        return self._size() < before

    async def _older_results(self, wanted: int) -> None:
        await self._summarise_results(self._conversation.entries[: self._latest_step()])

    async def _latest_results(self, wanted: int) -> None:
        await self._summarise_results(self._conversation.entries)

    async def _older_turns(self, wanted: int) -> None:
        entries = self._conversation.entries
        questions = [entry for entry in entries if entry.kind == "question"]
        older = [
            e for e in entries[: self._latest_step()] if not questions or e is not questions[-1]
        ]
        # Not worth a call unless it frees much more than the summary will take.
        if estimate_tokens(_text(older)) < 2 * estimate_tokens("x" * await self._summary_length()):
            return
        summaries = [await self._summarise(batch) for batch in await self._batches(older)]
        replaces = tuple(dict.fromkeys(entry.seq for entry in older))
        summary = clip("\n".join(summaries), await self._summary_length())
        self._context.log.emit(Compacted(replaces=replaces, summary=summary, fold=True))

    async def _question(self, wanted: int) -> None:
        questions = [entry for entry in self._conversation.entries if entry.kind == "question"]
        text = questions[-1].message["content"] if questions else ""
        size = estimate_tokens(text)
        if size < max(wanted, 500):
            return
        summary = clip(text, max(int(len(text) * (1 - wanted / size) * 0.7), 400))
        self._context.log.emit(Compacted(replaces=(questions[-1].seq,), summary=summary))
        warning = (
            f"Your message is too long for this model: it was given {len(summary):,} of its "
            f"{len(text):,} characters, from the start and the end. Attach long text as a file."
        )
        self._context.log.emit(Notice(topic="compaction", text=warning, for_user=True))

    async def _summarise_results(self, entries: list[Entry]) -> None:
        results = [
            entry
            for entry in entries
            if entry.kind == "result" and len(entry.message["content"]) > SHORTEST_WORTH_SUMMARISING
        ]
        for batch in await self._batches(results):
            summary = await self._summarise(batch)
            self._context.log.emit(Compacted(replaces=tuple(e.seq for e in batch), summary=summary))

    async def _summarise(self, batch: list[Entry]) -> str:
        text = _text(batch)
        length = min(await self._summary_length(), len(text) // 3)
        tier, room = await self._summariser()
        if (size := estimate_tokens(text)) > room:
            text = clip(text, len(text) * room // size)
        request = prompt("summarise", task=clip(self._task, 600), length=length, text=text)
        if summary := await ask(self._context, request, "summary", tier):
            return clip(summary, length)
        return f"(No summary could be made. It began and ended:) {clip(text, length)}"

    async def _batches(self, entries: list[Entry]) -> list[list[Entry]]:
        return list(_in_batches(entries, (await self._summariser())[1])) if entries else []

    async def _summariser(self) -> tuple[Tier, int]:
        """The tier, and how many tokens it can take. `cheap` must be able to hold one result."""
        models = self._context.models
        tier: Tier = "cheap"
        try:
            window = (await models.capabilities(tier)).context_window
        except DeskhandError:
            window = 0
        if window < await self._context.reading_budget():
            tier, window = models.tier, (await models.capabilities()).context_window
        return tier, min(window, LARGEST_WINDOW) * 6 // 10

    async def _summary_length(self) -> int:
        return min(LONGEST_SUMMARY, await self._context.reading_budget() // 4)

    def _latest_step(self) -> int:
        """Where the material that the model has not yet acted on begins."""
        entries = self._conversation.entries
        for index in reversed(range(len(entries))):
            if entries[index].message["role"] == "assistant":
                return index if entries[index].message.get("tool_calls") else index + 1
        return 0

    def _size(self) -> int:
        return estimate_tokens(list(self._conversation))


def _in_batches(entries: list[Entry], room: int) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    used = 0
    for entry in entries:
        size = estimate_tokens(entry.message)
        if batch and used + size > room:
            yield batch
            batch, used = [], 0
        batch.append(entry)
        used += size
    yield batch


def _text(entries: list[Entry]) -> str:
    return transcript(entry.message for entry in entries)
