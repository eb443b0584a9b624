"""A guided model's ways to end a turn. Code puts a result into its answer, so none is retyped."""

import re
from decimal import Decimal
from math import inf
from typing import Any

from pydantic import Field

from agent_core.checks.formulas import evaluated
from agent_core.config.agent import AgentConfig
from agent_core.documents.tables.scales import SCALE_WORDS
from agent_core.documents.tables.sheet import plain
from agent_core.errors import DeskhandError
from agent_core.events import Effects, MessageAdded, QueryRan, RunStarted, ToolFinished
from agent_core.schemas import Schema
from agent_core.tools.base import BaseTool, Step
from agent_core.tools.chat_tables import shown_tables
from agent_core.tools.context import AgentContext, AgentStatesEnum
from agent_core.tools.glance import is_seen_whole

GAP = "{}"
_WORDS = r'[^{}"\\\n]{0,120}'
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_SCALE_WORD = re.compile(rf"(?<=\{{\}}) ({SCALE_WORDS})s?\b")
MOST_ROWS_IN_AN_ANSWER = 12
SEE_THE_TABLE = "Here is the table."
MATCHES = 600
"""In characters."""


class CalculateTool(BaseTool):
    """Work out a formula of figures from the files, and answer with it."""

    finishes = True
    tool_effects = Effects(origin="model")

    formula: str
    answer: str = Field(pattern=r"\{\}")

    @classmethod
    async def choices(cls, context: AgentContext, config: AgentConfig) -> dict[str, Schema]:
        # One figure alone is no formula.
        formula = r"^[(-]*[0-9][0-9,.]*\)* ?[+*/-][0-9 .,()+*/-]{1,160}$"
        return {"formula": {"pattern": formula}, "answer": with_a_gap(config)}

    @property
    def call_step(self) -> Step:
        return "answer", ""

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        try:
            value = evaluated(self.formula)
        except ValueError:
            raise DeskhandError(
                f"{self.formula} can't be worked out. Write plain numbers, as in (1200.5 - 80) / 4."
            ) from None
        exact = config.execution.exact
        # The step's facts say what each figure is, so that the checks can hold it to its cell.
        facts = context.log.of_type(MessageAdded)[-1].message["content"]
        # Without its comma, 1812 would be taken for a year.
        grouped = _NUMBER.sub(
            lambda number: f"{Decimal(number[0].replace(',', '')):,}", self.formula
        )
        formula = grouped.replace("**", "^").replace("*", "×").replace("/", "÷")
        working = f"{facts} {formula} = {_written(value, grouped_from=1000)}".strip()
        result = _written(value, grouped_from=inf if exact else 1000)
        worded = _filled(context, self.answer, result, self.formula)
        context.working = working if exact else None
        finish(context, result if exact else f"{worded}\n\n{working}")
        return "Delivered."


class CannotAnswerTool(BaseTool):
    """Say that the files don't hold the answer."""

    finishes = True
    tool_effects = Effects(origin="model")

    reason: str = Field(min_length=1)

    @property
    def call_step(self) -> Step:
        return "answer", ""

    async def __call__(self, context: AgentContext, config: AgentConfig) -> str:
        if not any(isinstance(event, ToolFinished) for event in context.log.own_events):
            await _search_unseen_rows(context)
        context.unsolvable_reason = self.reason
        finish(context, self.reason)
        return "Delivered."


async def _search_unseen_rows(context: AgentContext) -> None:
    """Raise with those that match the question. A model takes the first rows for the whole."""
    question, budget = context.log.of_type(RunStarted)[-1].text, await context.reading_budget()
    for document in shown_tables(context):
        if not is_seen_whole(document, budget):
            found = await context.services.finder.best_passages(document, question, MATCHES, 0)
            if any(number for number, _ in found.blocks):  # more than the header
                raise DeskhandError(
                    f"These rows match the question. Use them, or a query, if they have what is "
                    f"asked.\n{context.show(found.excerpt())}"
                )


def with_a_gap(config: AgentConfig, *, or_empty: bool = False) -> Schema:
    """The choices for an answer. An empty one asks to see the result first."""
    words = "" if config.execution.exact else _WORDS
    return {"pattern": rf"^({words}\{{\}}{words}){'?' * or_empty}$"}


def answer_from_query(context: AgentContext, ran: QueryRan, answer: str, *, exact: bool) -> None:
    """End the turn with `answer`, unless the result is empty or too large to be one."""
    grouped_from = inf if exact else 10_000  # four digits may be a year
    rows = [[_written(cell, grouped_from) for cell in row] for row in ran.rows]
    has_gaps = any(cell is None for row in ran.rows for cell in row)
    if has_gaps or not 0 < len(rows) == ran.row_count <= MOST_ROWS_IN_AN_ANSWER:
        return
    if len(rows) == len(ran.columns) == 1:
        [[cell]], printed = rows, ran.printed.splitlines()[-1]
        cited = f'{_filled(context, answer, cell, ran.sql)}[^1]\n\n[^1]: query_tables "{printed}"'
        finish(context, cell if exact else cited)
    elif not exact:
        header = ["Count" if name == "count_star()" else name for name in ran.columns]
        lines = [header, ["---"] * len(ran.columns), *rows]
        cells = ([" ".join(one.replace("|", "\\|").split()) for one in line] for line in lines)
        finish(context, "\n".join(f"| {' | '.join(line)} |" for line in cells))


def without_stray_scale(answer: str, sql: str) -> str:
    """For a query on tables that state no scale. A model copies "thousand" from its examples."""
    word = _SCALE_WORD.search(answer)
    is_stray = word and "/" not in sql and word[1] not in sql.lower()
    return _SCALE_WORD.sub("", answer) if is_stray else answer


def _filled(context: AgentContext, answer: str, result: str, working: str) -> str:
    """The result alone, if the model wrote figures of its own beside the gap.

    Forbidding digits in the schema is no cure: it then writes them in words, or in Chinese.
    """
    question = context.log.of_type(RunStarted)[-1].text
    given = set(_NUMBER.findall(f"{question} {working}"))
    return answer.replace(GAP, result) if set(_NUMBER.findall(answer)) <= given else result


def _written(value: Any, grouped_from: float) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return plain(value)
    if abs(value) < 1:
        return f"{value:.4g}"
    grouping = "," if abs(value) >= grouped_from else ""
    return f"{value:{grouping}.2f}".rstrip("0").rstrip(".")


def finish(context: AgentContext, answer: str) -> None:
    context.execution_result, context.state = answer, AgentStatesEnum.COMPLETED
