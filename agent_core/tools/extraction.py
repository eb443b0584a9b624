"""Asking every file the same questions."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from agent_core.checks.terms import terms_in
from agent_core.config.agent import AgentConfig
from agent_core.events import Column, Effects, Extraction, FileAttached, RunStarted
from agent_core.extraction.columns import TYPES, parse_column
from agent_core.extraction.rows import Row, tally
from agent_core.schemas import Schema, closed
from agent_core.tools.answers import finish
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.chat_tables import tables_in_sight
from agent_core.tools.context import AgentContext
from agent_core.tools.extraction_job import Job, summary
from agent_core.tools.glance import tables_for_sql
from agent_core.tools.offered_tables import offer_extractions
from agent_core.tools.result import ToolResult, advice

# Let it begin with "Is", and a guided model asks whether a file has the value, and not for it.
_QUESTION = r'^(What|When|Who|Which|Where|How) [^:="?\\\n]{4,80}\?$'
HAND_OVER = "show the table"


class ExtractTableTool(BaseTool):
    """Ask every file in a folder the same questions, for a table with a cited row for each."""

    tool_family = "many"
    tool_effects = Effects(reads=True)

    path: str
    columns: list[str] = Field(
        description="Each is NAME:TYPE=QUESTION. Types: text, number, date, yesno, list"
    )
    row_per: str = Field("", description="For several rows from a file, as in: invoice line")

    then: SkipJsonSchema[str] = ""
    """For a guided model: `HAND_OVER`, or the question to answer from the table."""

    @field_validator("columns", mode="before")
    @classmethod
    def _from_objects(cls, given: Any) -> Any:
        """A model that has not opened the schema may well write them so."""
        if not isinstance(given, list):
            return given
        return [
            f"{one.get('name', '')}:{one.get('type') or 'text'}={one.get('question', '')}"
            if isinstance(one, dict)
            else one
            for one in given
        ]

    @classmethod
    def is_available(cls, context: AgentContext, config: AgentConfig) -> bool:
        return context.log.parent is None

    @classmethod
    def is_needed(cls, context: AgentContext) -> bool:
        return any(path.is_dir() for path in context.paths.attachments)

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        folders = [e.name for e in context.log.of_type(FileAttached) if e.kind == "folder"]
        # In this order each follows from the one before. In another, it mixes them up.
        fields: dict[str, Schema] = {
            "question": {"type": "string", "pattern": _QUESTION},
            "name": {"type": "string", "pattern": r'^[A-Z][^:="\\\n]{1,39}$'},
            "type": {"type": "string", "enum": [*TYPES]},
        }
        columns = {"items": closed(fields), "minItems": 1, "maxItems": 6}
        return {
            "path": {"enum": folders} if folders else {},
            "columns": {"type": "array", **columns},
        }

    @property
    def call_step(self) -> Step:
        return "ask", f"every file in {self.path}"

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        columns = tuple(map(parse_column, self.columns))
        if self.then:
            columns = _without_padding(columns, context.log.of_type(RunStarted)[-1].text)
        path = str(await context.paths.readable(self.path))
        job = Job(context, Extraction(paths=(path,), columns=columns, row_per=self.row_per))
        # A large folder takes hours. Only a limit that was set for this very run cuts it short.
        is_limited = "max_seconds" in context.scope.options.execution
        with nullcontext() if is_limited else context.approvals.pauses.pause():
            rows = await job.run()
        if self.then == HAND_OVER:
            finish(context, f"{tally(rows)} The table can be saved as a workbook.")
        elif self.then:  # in the form that its examples have
            return ToolResult(await guided_summary(context, job, rows), advice(self.then))
        return summary(job, rows)


async def guided_summary(context: AgentContext, job: Job, rows: Sequence[Row]) -> ToolResult:
    await offer_extractions(context)
    return ToolResult(summary(job, rows), tables_for_sql(await tables_in_sight(context)))


def _without_padding(columns: tuple[Column, ...], message: str) -> tuple[Column, ...]:
    """Asked for the state, a guided model adds "State Code" and the like until the list is full."""
    asked, covered, kept = terms_in(message), set[str](), dict[str, Column]()
    for column in columns:
        name = terms_in(column.name)
        is_named = column.name.casefold() in message.casefold()
        if name & asked and name & asked <= covered and not is_named:
            continue
        if name <= asked:
            covered |= name | terms_in(column.question)
        kept.setdefault(column.name.casefold(), column)  # a repeated name has a worse question
    return tuple(kept.values())
