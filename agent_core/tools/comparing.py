"""Comparing two drafts, clause by clause."""

from collections import Counter
from pathlib import PurePath
from typing import Any

from pydantic import Field

from agent_core.config.agent import AgentConfig
from agent_core.documents.document import Document
from agent_core.documents.excerpts import Numbered, as_data, excerpt
from agent_core.events import Effects, FileAttached
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.context import AgentContext
from agent_core.tools.files import locate_document
from agent_core.tools.glance import TABULAR
from agent_core.tools.result import ToolResult, advice


class CompareDocumentsTool(BaseTool):
    """List every clause that differs between two drafts, with its text in both, to cite."""

    tool_family = "office"
    read_only = True
    tool_effects = Effects(reads=True, origin="source")

    old: str
    new: str
    offset: int = Field(0, ge=0)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        kinds = [file.kind for file in context.log.of_type(FileAttached)]
        return len(kinds) == 2 and kinds[0] == kinds[1] not in TABULAR

    @property
    def call_step(self) -> Step:
        return "look", f"for changes from {PurePath(self.old).name} to {PurePath(self.new).name}"

    @property
    def call_paths(self) -> tuple[str, ...]:
        return self.old, self.new

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        paths = [await locate_document(context, name) for name in self.call_paths]
        old, new = drafts = [await context.open_document(path, "full") for path in paths]
        found = await context.services.office.call(
            "compare", old=str(old.store), new=str(new.store)
        )
        counts = ", ".join(f"{n:,} {kind}" for kind, n in Counter(d["kind"] for d in found).items())
        summary = f"Paragraphs from {old.name} to {new.name}: {counts or 'none differs'}."
        unread = [f"{one.name}: {gap.cause}" for one in drafts for gap in one.facts.unread]
        if unread:
            summary += f" Not compared: {'; '.join(dict.fromkeys(unread))}."
        lines, blocks = _fitting(found[self.offset :], drafts, await context.reading_budget())
        end = self.offset + len(lines)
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
        numbers = one["blocks"] if one["kind"] != "renumbered" else ()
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
