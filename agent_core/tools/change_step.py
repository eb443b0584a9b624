"""The changes that one reply asks for: planned together, approved on one card, made in order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import ClassVar

from pydantic import PrivateAttr

from agent_core.changes.in_use import require_closed
from agent_core.changes.journal import Journal, changed_meanwhile
from agent_core.changes.plan import Change, Plan, Region
from agent_core.changes.preview import contents_of, detail_of, title_of
from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError, ErrorCode, StorageError, code_of, explain
from agent_core.events import Effects, FilesChanged
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext
from agent_core.workers.threads import checkpoint, in_thread

LINES_REPORTED = 20


@dataclass
class Proposal:
    changes: list[Change]
    notes: list[str] = field(default_factory=list)


class ChangeTool(BaseTool):
    """A tool that changes files. It only says what it wants; its step does the rest."""

    tool_effects = Effects(reads=True, writes=True, origin="model")
    deletes: ClassVar[bool] = False

    _step: "ChangeStep | None" = PrivateAttr(None)

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return any(grant.kind == "write" for grant in context.approvals.grants)

    async def prepare(self, context: AgentContext) -> None:
        """Ask for whatever `propose` needs."""

    async def work_out(self, plan: Plan, context: AgentContext) -> Proposal:
        """For a tool whose proposal takes a helper process."""
        return await in_thread(self.propose, plan)

    def propose(self, plan: Plan) -> Proposal:
        """Runs in a thread, and changes nothing. Raising rejects the whole call."""
        raise NotImplementedError

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        return await (self._step or ChangeStep([self])).carry_out(self, context)


def share_cards(tools: Sequence[BaseTool]) -> None:
    """Put a reply's changes in one step, unless code that may make their files runs between."""
    acting = (tool for tool in tools if not tool.read_only)
    for _, group in groupby(acting, key=lambda tool: isinstance(tool, ChangeTool)):
        changing = [tool for tool in group if isinstance(tool, ChangeTool)]
        step = ChangeStep(changing)
        for tool in changing:
            tool._step = step


class ChangeStep:
    def __init__(self, tools: Sequence[ChangeTool]) -> None:
        self._tools = [(tool, tool.call_arguments) for tool in tools]
        self._proposals: dict[int, Proposal | Exception] | None = None
        self._barred: dict[Change, Exception] = {}
        self._made, self._not_made = Region(), Region()

    async def carry_out(self, tool: ChangeTool, context: AgentContext) -> str:
        if self._proposals is None:
            self._proposals = await self._plan(context)
        # An agent may have altered or replaced a call since the step was formed.
        as_planned = any(tool is one and tool.call_arguments == said for one, said in self._tools)
        if not as_planned or (proposal := self._proposals.pop(id(tool), None)) is None:
            return await ChangeStep([tool]).carry_out(tool, context)
        if isinstance(proposal, Exception):
            raise proposal
        async with context.scope.journal.held() as journal:
            start = len(journal.steps)
            try:
                failures = await in_thread(self._apply, journal, proposal.changes)
            finally:
                if made := journal.changes(start):
                    detail = "\n".join(filter(None, map(contents_of, proposal.changes)))
                    context.log.emit(FilesChanged(changes=tuple(made), detail=detail))
        done = [change for change in proposal.changes if change not in failures]
        lines = first_lines([_tell(change, context) for change in done])
        if failures:
            reasons = first_lines(list(dict.fromkeys(map(explain, failures.values()))))
            refused = all(code_of(one) == "refused" for one in failures.values())
            code: ErrorCode = "partial" if done else "refused" if refused else "error"
            raise DeskhandError("\n".join([*reasons, *lines]), code)
        return "\n".join([*lines, *proposal.notes])

    async def _plan(self, context: AgentContext) -> dict[int, Proposal | Exception]:
        plan = Plan(context.paths)
        proposals: dict[int, Proposal | Exception] = {}
        # A deletion that follows a move or a write often counts on it, as in emptying a folder.
        keeping_failed = False
        for tool, _ in self._tools:
            try:
                await tool.prepare(context)
                attempt = plan.copy()
                proposal = await tool.work_out(attempt, context)
                if keeping_failed and tool.deletes:
                    raise DeskhandError("Nothing was deleted, because a change before it failed.")
                proposals[id(tool)], plan = proposal, attempt
            except StorageError:
                raise
            except Exception as error:
                proposals[id(tool)] = error
                keeping_failed |= not tool.deletes
        changes = [
            c for one in proposals.values() if isinstance(one, Proposal) for c in one.changes
        ]
        await self._approve([change for change in changes if change.needs_approval], context)
        for change in await in_thread(lambda: [one for one in changes if one.is_stale]):
            self._barred.setdefault(change, changed_meanwhile(change))
        return proposals

    async def _approve(self, changes: list[Change], context: AgentContext) -> None:
        if not changes:
            return
        grant = context.paths.write_grant(path for change in changes for path in change.paths)
        detail = await in_thread(detail_of, changes)
        try:
            await context.approvals.require("change", title_of(changes), detail, grant)
        except DeskhandError as error:
            if error.code != "refused":
                raise
            self._barred = dict.fromkeys(changes, error)

    def _apply(self, journal: Journal, changes: list[Change]) -> dict[Change, Exception]:
        failures: dict[Change, Exception] = {}
        for change in changes:
            checkpoint()
            try:
                self._require_still_right(change)
                journal.apply(change)
                self._made.add(change.paths)
            except (DeskhandError, OSError) as error:
                failures[change] = error
                self._not_made.add(change.paths)
        return failures

    def _require_still_right(self, change: Change) -> None:
        if change in self._barred:
            raise self._barred[change]
        if self._not_made.touches(change.paths):
            raise DeskhandError(
                f"{change.path.name} was left alone, because a change that it builds on failed."
            )
        if not self._made.touches(change.paths) and change.is_stale:
            raise changed_meanwhile(change)
        if change.kind == "write":
            require_closed(change.path)


def _tell(change: Change, context: AgentContext) -> str:
    name = context.paths.name_of(change.path)
    result = change.paths[-1]
    is_new_file = change.kind == "write" and change.old is None
    if is_new_file or (change.kind == "write" and result.is_relative_to(context.paths.scratch)):
        with suppress(FileNotFoundError):
            context.offer_file(result)
    if change.to:
        return f"Moved {name} to {context.paths.name_of(change.to)}."
    if change.kind == "delete":
        return f"Deleted {name}."
    return f"{'Created' if is_new_file else 'Saved'} {name} ({len(change.new):,} bytes)."


def first_lines(lines: list[str]) -> list[str]:
    more = len(lines) - LINES_REPORTED
    return lines[:LINES_REPORTED] + ([f"And {more:,} more like these."] if more > 0 else [])
