"""What a tool is given to work with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from agent_core.changes.moving import digest_of
from agent_core.documents.document import CONTENT_DIGITS, Document
from agent_core.documents.excerpts import Excerpt
from agent_core.documents.source import Effort
from agent_core.errors import DeskhandError
from agent_core.events import FileProduced, FileUnreadable, RunStarted
from agent_core.models.client import ModelClient
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_gate import PathGate
from agent_core.safety.web_gate import WebGate
from agent_core.storage.run_log import RunLog
from agent_core.tools.result import ToolResult, advice
from agent_core.tools.scope import RunScope, ToolServices


class AgentStatesEnum(StrEnum):
    INITED = "inited"
    RESEARCHING = "researching"
    WAITING_FOR_CLARIFICATION = "waiting_for_clarification"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


FINISH_STATES = frozenset(AgentStatesEnum) - {AgentStatesEnum.INITED, AgentStatesEnum.RESEARCHING}


@dataclass
class AgentContext:
    """How far an agent has got, and the parts of its run. Before its first run it has no parts."""

    _scope: RunScope | None = None
    state: AgentStatesEnum = AgentStatesEnum.INITED
    iteration: int = 0
    clarifications_used: int = 0
    searches_used: int = 0
    execution_result: str | None = None
    unsolvable_reason: str | None = None
    working: str | None = None
    """How an exact answer was worked out. It is checked in the answer's place."""
    custom_context: Any = None
    offered_tools: Sequence[Any] = ()
    """The tool classes that the model may call in this step."""
    reachable_tools: Sequence[Any] = ()
    """Those too that a small model would have to ask for."""

    @property
    def scope(self) -> RunScope:
        if self._scope is None:
            raise DeskhandError("This agent has not begun a run. Call execute first.", "usage")
        return self._scope

    @property
    def services(self) -> ToolServices:
        return self.scope.services

    @property
    def log(self) -> RunLog:
        return self.scope.log

    @property
    def models(self) -> ModelClient:
        return self.scope.models

    @property
    def approvals(self) -> Approvals:
        return self.scope.approvals

    @property
    def paths(self) -> PathGate:
        return self.scope.paths

    @property
    def web(self) -> WebGate:
        return self.scope.web

    async def reading_budget(self) -> int:
        return (await self.models.capabilities()).reading_budget

    async def open_document(self, path: Path, effort: Effort = "usual") -> Document:
        """`path` has passed the gate. If it is locked, the user is asked for its password."""
        name = self.paths.name_of(path)

        async def ask_password(problem: str) -> str | None:
            detail = f"{problem.capitalize()}. What you type is not stored or sent to any model."
            return await self.approvals.ask_secret(f"Password for {name}", detail)

        try:
            return await self.services.library.open(
                path, name, self.log.progress, effort=effort, ask_password=ask_password
            )
        except DeskhandError as error:
            if error.code == "unreadable":
                self.log.emit(FileUnreadable(path=str(path), cause=str(error)))
            raise

    def mentions(self, pattern: str) -> bool:
        """Whether the user has written such a name or address in the chat."""
        return any(re.search(pattern, e.text, re.IGNORECASE) for e in self.log.of_type(RunStarted))

    def offer_file(self, path: Path, warnings: Sequence[str] = (), original: str = "") -> str:
        """Give the user a card for a file just written. Returns the model's name for it."""
        facts = {"size": path.stat().st_size, "warnings": tuple(warnings), "original": original}
        self.log.emit(
            FileProduced(path=str(path), document=digest_of(path)[:CONTENT_DIGITS], **facts)
        )
        return self.paths.name_of(path)

    def show(self, excerpt: Excerpt) -> ToolResult:
        """Log the blocks at once, so that they count even if a hook rewords the result."""
        self.log.emit(excerpt.shown)
        return advice(excerpt.text)
