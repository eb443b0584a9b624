"""Comparing two drafts clause by clause, or two lists row by row."""

from pathlib import PurePath
from typing import Any

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.document import Document
from agent_core.documents.excerpts import Numbered, as_data, excerpt
from agent_core.events import Effects, FileAttached
from agent_core.markdown import literal
from agent_core.schemas import Schema
from agent_core.tools.answers import finish
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.chat_tables import shown_tables
from agent_core.tools.context import AgentContext
from agent_core.tools.files import locate_document
from agent_core.tools.glance import TABULAR
from agent_core.tools.result import ToolResult, advice


class CompareDocumentsTool(BaseTool):
    """List what differs between two drafts, or reconcile two lists of amounts, row by row."""

    tool_family = "office"
    read_only = True
    terse_arguments = ()
    tool_effects = Effects(reads=True, origin="source")

    old: str
    new: str
    offset: int = Field(0, ge=0)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        kinds = [file.kind for file in context.log.of_type(FileAttached)]
        return len(kinds) == 2 and (kinds[0] == kinds[1] or len(shown_tables(context)) == 2)

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        names = [file.name for file in context.log.of_type(FileAttached)]
        return {"old": {"enum": names}, "new": {"enum": names}} if cls.is_needed(context) else {}

    @property
    def call_step(self) -> Step:
        return "look", f"for changes from {PurePath(self.old).name} to {PurePath(self.new).name}"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return self.old, self.new

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        paths = [await locate_document(context, name) for name in self.call_paths]
        old, new = drafts = [await context.open_document(path, "full") for path in paths]
        office, stores = context.services.office, [str(one.store) for one in drafts]
        if all(one.tables() for one in drafts) and any(one.facts.kind in TABULAR for one in drafts):
            reply = await office.call("reconcile", stores=stores, names=[old.name, new.name])
        else:
            reply = await office.call("compare", old=stores[0], new=stores[1])
        summary, found = reply["summary"], reply["differences"]
        unread = [f"{one.name}: {gap.cause}" for one in drafts for gap in one.facts.unread]
        if unread:
            summary += f" Not compared: {'; '.join(dict.fromkeys(unread))}."
        lines, blocks = _fitting(found[self.offset :], drafts, await context.reading_budget())
        end = self.offset + len(lines)
        is_guided = (await context.models.capabilities()).guided
        if is_guided and not config.execution.exact and len(lines) == len(found):
            finish(context, _as_answer(summary, found, drafts))
        return ToolResult(
            summary,
            advice(as_data("\n".join(lines), "differences")) if lines else "",
            *(
                context.show(excerpt(draft, sorted(shown)))
                for draft, shown in zip(drafts, blocks, strict=True)
                if shown
            ),
            advice(f"More follow. Go on with offset={end}.") if end < len(found) else "",
        )


def _fitting(
    found: list[dict[str, Any]], drafts: list[Document], budget: int
) -> tuple[list[str], list[set[Numbered]]]:
    """At least one difference, so that reading always moves on."""
    lines: list[str] = []
    shown: list[set[Numbered]] = [set(), set()]
    for one in found:
        numbers = [side and side[0] for side in one["sides"]] * (one["kind"] != "renumbered")
        blocks = {
            side: next(drafts[side].blocks(n)) for side, n in enumerate(numbers) if n is not None
        }
        fresh = {side: block for side, block in blocks.items() if block not in shown[side]}
        budget -= len(one["text"]) + sum(len(block.text) for _, block in fresh.values())
        if budget < 0 and lines:
            break
        lines.append(one["text"])
        for side, block in fresh.items():
            shown[side].add(block)
    return lines, shown


def _as_answer(summary: str, found: list[dict[str, Any]], drafts: list[Document]) -> str:
    """A small model that retells the differences leaves some out."""
    lines, notes = [literal(summary), ""], list[str]()
    for one in (one for one in found if one["kind"] != "renumbered"):
        lines.append(f"- {literal(one['kind'][0].upper() + one['kind'][1:])}:")
        for draft, side in zip(drafts, one["sides"], strict=True):
            if side:
                words = " ".join(side[2].split())
                notes.append(f'[^{len(notes) + 1}]: {draft.name}#{side[1]} "{words}"')
                lines.append(f"  - {literal(draft.name)}: “{literal(words)}”[^{len(notes)}]")
    return "\n".join([*lines, "", *notes]).strip()
