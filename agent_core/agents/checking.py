"""An answer's findings: the mechanical ones, the review's, and later the local checker's."""

from collections.abc import Sequence
from functools import partial

from agent_core.checks.evidence import Evidence
from agent_core.checks.marks import as_event
from agent_core.checks.pipeline import check_answer
from agent_core.checks.review import ClaimReview, Dossier
from agent_core.checks.second_query import SecondQuery, with_second_query
from agent_core.checks.sentences import Judgement, with_judgements
from agent_core.events import Findings
from agent_core.tools.checking import evidence_for, safely
from agent_core.tools.context import AgentContext
from agent_core.workers.threads import in_thread


class Checker:
    def __init__(self, context: AgentContext) -> None:
        self._context = context
        self._last: tuple[object, Evidence, Findings] | None = None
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

    async def record(self, answer: str, drafted: str, second: SecondQuery | None) -> None:
        """Log what there is to say of the answer that the user gets."""
        findings = await self.check(answer, drafted)
        if second:
            findings = with_second_query(findings, second)
        if findings.claims or findings.citations or findings.coverage or findings.warnings:
            self._context.log.emit(as_event(findings))

    async def _mechanical(self, answer: str, drafted: str) -> tuple[Evidence, Findings]:
        asked = (answer, drafted, self._context.iteration)
        if self._last is None or self._last[0] != asked:
            evidence = await evidence_for(self._context, drafted)
            findings = await safely(partial(check_answer, drafted=drafted), answer, evidence)
            self._last = asked, evidence, findings
        return self._last[1:]
