"""An answer's findings: the mechanical ones, the review's, and later the local checker's."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from agent_core.agents.calls import json_object
from agent_core.agents.side_calls import ask
from agent_core.assets import prompt
from agent_core.checks.evidence import Evidence
from agent_core.checks.marks import as_event
from agent_core.checks.pipeline import check_answer
from agent_core.checks.review import ClaimReview, Dossier
from agent_core.checks.second_query import SecondQuery, with_second_query
from agent_core.checks.sentences import Judgement, with_judgements
from agent_core.errors import DeskhandError
from agent_core.events import Findings, QueryRan, SourceShown
from agent_core.schemas import closed
from agent_core.tools.chat_tables import tables_in_sight
from agent_core.tools.checking import evidence_for, safely
from agent_core.tools.context import AgentContext
from agent_core.tools.tables import only_naming, second_query
from agent_core.workers.threads import in_thread

SAMPLE_ROWS = 2


class Checker:
    def __init__(self, context: AgentContext) -> None:
        self._context = context
        self._last: tuple[object, Evidence, Findings] | None = None
        self._second: SecondQuery | None = None
        self._judgements: dict[str, Judgement] = {}

    async def check(self, answer: str, drafted: str) -> Findings:
        """`drafted` is the answer with its footnotes, which exact mode cuts off."""
        return with_judgements((await self._mechanical(answer, drafted))[1], self._judgements)

    async def dossier(self, answer: str, drafted: str, room: int) -> Dossier:
        evidence, findings = await self._mechanical(answer, drafted)
        return await in_thread(Dossier, findings, evidence, room)

    async def take(self, dossier: Dossier, reviews: Sequence[ClaimReview]) -> None:
        """They hold for those sentences in any later wording of the answer."""
        self._judgements |= await in_thread(dossier.judgements, reviews)

    async def record(self, answer: str, drafted: str, ask_again: str = "") -> None:
        """Log what there is to say of the answer that the user gets.

        If that rests on tables, the question `ask_again` is put to a second query.
        """
        findings = await self.check(answer, drafted)
        if ask_again and (second := await self.second_query(ask_again)):
            findings = with_second_query(findings, second)
        if findings.claims or findings.citations or findings.coverage or findings.warnings:
            self._context.log.emit(as_event(findings))

    async def second_query(self, question: str) -> SecondQuery | None:
        """None if the answer does not rest on tables. It is asked for once."""
        self._second = self._second or await self._write_second_query(question)
        return self._second

    async def _write_second_query(self, question: str) -> SecondQuery | None:
        """It is written without sight of the first, or of the examples that led to it."""
        context = self._context
        tables, shown = await tables_in_sight(context), context.log.of_type(SourceShown)
        ran = any(isinstance(event, QueryRan) for event in context.log.own_events)
        in_tables = {part.document.id for entry in tables.entries for part in entry.parts}
        if not (tables.entries and (ran or {event.document for event in shown} <= in_tables)):
            return None
        request = prompt("second_query", tables=tables.sampled(SAMPLE_ROWS), question=question)
        field = {"type": "string", "pattern": only_naming(tables.names())}
        schema = closed({"sql": field})
        reply = json_object(await ask(context, request, "review", schema=schema) or "")
        sql = str((reply or {}).get("sql", ""))
        with suppress(DeskhandError):
            return await second_query(context, sql) if sql else SecondQuery(sql)
        return SecondQuery(sql)

    async def _mechanical(self, answer: str, drafted: str) -> tuple[Evidence, Findings]:
        asked = (answer, drafted, self._context.iteration)
        if self._last is None or self._last[0] != asked:
            evidence = await evidence_for(self._context, drafted)
            findings = await safely(partial(check_answer, drafted=drafted), answer, evidence)
            self._last = asked, evidence, findings
        return self._last[1:]
