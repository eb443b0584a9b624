"""A second look at a candidate answer, with the evidence beside it."""

import re
from typing import Literal

from pydantic import BaseModel

from agent_core.agents.checking import Checker
from agent_core.agents.conversation import Conversation, transcript
from agent_core.agents.second_query import second_query
from agent_core.agents.side_calls import ask_for
from agent_core.assets import prompt
from agent_core.checks.exact import finalize
from agent_core.checks.review import ClaimReview
from agent_core.checks.second_query import MISREAD, SecondQuery
from agent_core.config.agent import ExecutionConfig
from agent_core.documents.blocks import counted
from agent_core.events import Findings, PythonRan, QueryRan, Reviewed, ToolStarted
from agent_core.models.history import clip
from agent_core.steps import finished_steps
from agent_core.tools.answers import SEE_THE_TABLE
from agent_core.tools.checking import doubts_in
from agent_core.tools.comparing import CompareDocumentsTool
from agent_core.tools.context import AgentContext
from agent_core.tools.extraction import HAND_OVER, ExtractTableTool

Ruling = Literal["accept", "tighten", "send_back"]

LONGEST_EVIDENCE = 60_000
STEPS_SHOWN, LONGEST_STEP = 3, 1500
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_CITATION = re.compile(r"\[\^[^\]]+\]")


class _Review(BaseModel):
    claims: list[ClaimReview] = []
    verdict: Ruling
    reason: str = ""
    answer: str = ""


class _Salvage(BaseModel):
    answer: str


class Supervisor:
    """It can only help: whenever it fails or oversteps, the candidate stands."""

    def __init__(
        self, task: str, context: AgentContext, limits: ExecutionConfig, conversation: Conversation
    ) -> None:
        self._task = task
        self._context = context
        self._limits = limits
        self._conversation = conversation
        self.sent_back: str | None = None
        """The last candidate that was sent back."""
        self._checker = Checker(context)
        self._second: SecondQuery | None = None
        self._grounds_used: set[str] = set()
        """In a turn, an answer goes back at most once on each of these grounds."""

    async def review(self, candidate: str) -> str | None:
        """The answer to give, or None if the candidate has gone back to the model."""
        answer = self._final(candidate)
        if self._limits.review and "checks" not in self._grounds_used:
            findings = await self._checker.check(self._context.working or answer, candidate)
            if any(one.by != "review" for one in findings.doubts):
                await self._return_doubts("checks", candidate, findings)
                return None
        if "query" not in self._grounds_used and (fault := await self._by_second_query(answer)):
            self._send_back("query", candidate, *fault)
            return None
        if not await self._is_wanted():
            return candidate
        dossier = await self._checker.dossier(answer, candidate, await self._room())
        findings = await self._checker.check(answer, candidate)
        evidence = "\n\n".join(filter(None, [self._work(findings), dossier.text]))
        form = prompt("review_exact" if self._limits.exact else "review_chat")
        request = prompt("review", task=self._task, evidence=evidence, answer=candidate, form=form)
        verdict = await ask_for(_Review, self._context, request, "review")
        if verdict is None:
            return candidate
        await self._checker.take(dossier, verdict.claims)
        if "review" not in self._grounds_used:
            findings = await self._checker.check(answer, candidate)
            if any(one.by == "review" for one in findings.doubts):
                await self._return_doubts("review", candidate, findings)
                return None
            if verdict.verdict == "send_back":
                note = prompt("sent_back", reason=verdict.reason)
                self._send_back("review", candidate, verdict.reason, note)
                return None
        if verdict.verdict == "tighten" and self._is_faithful(verdict.answer, candidate, evidence):
            self._record("tighten", candidate, verdict.answer, verdict.reason)
            return verdict.answer
        self._record("accept", candidate, candidate, verdict.reason)
        return candidate

    async def deliver(self, candidate: str, *, completed: bool) -> str:
        """The answer as the user gets it. What the checks find in it is logged."""
        answer = self._final(candidate)
        context = self._context
        second = await self._second_query() if completed else None
        await self._checker.record(context.working or answer, candidate, second)
        return answer

    async def best_candidate(self) -> str | None:
        """What the trace supports, for a run that never gave an answer."""
        if not self._limits.review:
            return None
        request = prompt("salvage", task=self._task, evidence=await self._trace())
        salvage = await ask_for(_Salvage, self._context, request, "review")
        return salvage.answer.strip() if salvage else None

    async def _second_query(self) -> SecondQuery | None:
        """For a guided model's answer that rests on tables. It is asked for once."""
        context = self._context
        states_nothing = context.unsolvable_reason or context.execution_result == SEE_THE_TABLE
        is_a_finding = not (states_nothing or self._is_beyond_a_query())
        is_wanted = is_a_finding and self._limits.review
        if not (is_wanted and (await context.models.capabilities()).guided):
            return None
        self._second = self._second or await second_query(context, self._left_to_answer())
        return self._second

    def _left_to_answer(self) -> str:
        """The task, without its request for a table if that has been made."""
        calls = (event for event in self._context.log.own_events if isinstance(event, ToolStarted))
        left = [
            one.arguments.get("then") for one in calls if one.name == ExtractTableTool.tool_name
        ]
        return str(left[-1]) if left and left[-1] not in (None, HAND_OVER) else self._task

    async def _by_second_query(self, answer: str) -> tuple[str, str] | None:
        """Why the answer goes back, and what the model is told. It is never told the result."""
        if not (second := await self._second_query()):
            return None
        # Asked about what a table lacks, a small model answers for another row or column.
        if quantity := second.no_column:
            return f"No column holds “{quantity}”", prompt("absent", part="column", text=quantity)
        if absent := second.lacks(self._task):
            return f"No cell has “{absent}”", prompt("absent", part="cell", text=absent)
        was_queried = any(isinstance(event, QueryRan) for event in self._context.log.own_events)
        is_misread = not was_queried and second.disputes(answer)
        return (MISREAD, prompt("query_it")) if is_misread else None

    def _is_beyond_a_query(self) -> bool:
        """The run has changed files, or compared two."""
        calls = (event for event in self._context.log.own_events if isinstance(event, ToolStarted))
        return any(
            (call.effects and call.effects.writes) or call.name == CompareDocumentsTool.tool_name
            for call in calls
        )

    def _final(self, candidate: str) -> str:
        if not self._limits.exact:
            return candidate
        return finalize(candidate, strip_articles=self._limits.strip_articles)

    async def _return_doubts(self, grounds: str, candidate: str, findings: Findings) -> None:
        doubted = (one.figure or one.text for one in findings.doubts)
        reason = (
            f"{counted(len(findings.doubts), 'claim')} doubted: {clip('; '.join(doubted), 200)}"
        )
        guided = (await self._context.models.capabilities()).guided
        note = prompt("doubted_guided" if guided else "doubted", doubts=doubts_in(findings))
        self._send_back(grounds, candidate, reason, note)

    def _send_back(self, grounds: str, candidate: str, reason: str, note: str) -> None:
        self._record("send_back", candidate, "", reason)
        self._grounds_used.add(grounds)
        self.sent_back = candidate
        self._conversation.nudge(note)

    async def _is_wanted(self) -> bool:
        """Small talk costs no extra call."""
        used_tools = any(
            isinstance(event, ToolStarted) and event.is_step
            for event in self._context.log.own_events
        )
        called_for = self._limits.review and (used_tools or self._limits.exact)
        return called_for and (await self._context.models.capabilities()).can_judge

    def _is_faithful(self, tightened: str, candidate: str, evidence: str) -> bool:
        """Tightening may not bring in a figure from nowhere, nor cost a chat its citations."""
        invented = _figures(tightened) - _figures(f"{candidate} {evidence}")
        lost = set(_CITATION.findall(candidate)) - set(_CITATION.findall(tightened))
        return bool(tightened.strip()) and not invented and (self._limits.exact or not lost)

    def _work(self, findings: Findings) -> str:
        """The steps by name, and the last code that ran: a result is only as good as its code."""
        events = self._context.log.own_events
        lines = [
            f"- {step}" for step in (*dict.fromkeys(finished_steps(events)), *findings.coverage)
        ]
        ran = [event for event in events if isinstance(event, PythonRan)][-STEPS_SHOWN:]
        code = (
            f"Code:\n{clip(e.code, LONGEST_STEP)}\nIt printed:\n{clip(e.printed, LONGEST_STEP)}"
            for e in ran
        )
        return "\n".join([*lines, *code])

    async def _room(self) -> int:
        return min((await self._context.models.capabilities()).context_window, LONGEST_EVIDENCE)

    async def _trace(self) -> str:
        """The latest messages, each cut to a fair share so that a long one hides no other."""
        room = await self._room()
        pieces = [transcript([message]) for message in self._conversation[-40:]]
        share = room
        while sum(min(len(piece), share) for piece in pieces) > room:
            share = share * 4 // 5
        return "\n".join(clip(piece, share) for piece in pieces)

    def _record(self, verdict: Ruling, before: str, after: str, reason: str) -> None:
        self._context.log.emit(Reviewed(verdict=verdict, before=before, after=after, reason=reason))


def _figures(text: str) -> set[str]:
    return {re.sub(r"\D", "", figure) for figure in _FIGURE.findall(text)}
