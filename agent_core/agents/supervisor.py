"""A second look at a candidate answer, with the evidence beside it."""

import re
from typing import Literal

from pydantic import BaseModel

from agent_core.agents.checking import Checker
from agent_core.agents.conversation import Conversation, transcript
from agent_core.agents.side_calls import ask_for
from agent_core.assets import prompt
from agent_core.checks.exact import finalize
from agent_core.checks.wording import UNTRACED
from agent_core.config.agent import ExecutionConfig
from agent_core.events import Reviewed, ToolStarted
from agent_core.models.history import clip
from agent_core.tools.context import AgentContext

Ruling = Literal["accept", "tighten", "send_back"]

LONGEST_EVIDENCE = 60_000
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_CITATION = re.compile(r"\[\^[^\]]+\]")


class _Verdict(BaseModel):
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
        self._grounds_used: set[str] = set()
        """In a turn, an answer goes back once for its figures and once by the model's verdict."""

    async def review(self, candidate: str) -> str | None:
        """The answer to give, or None if the candidate has gone back to the model."""
        if self._limits.review and "figures" not in self._grounds_used:
            checked = await self._checker.check(self._final(candidate), candidate)
            if figures := "; ".join(checked.untraced):
                note = prompt("untraced", figures=figures)
                self._send_back("figures", candidate, f"{UNTRACED}: {figures}", note)
                return None
        if not await self._is_wanted():
            return candidate
        evidence = await self._evidence()
        form = prompt("review_exact" if self._limits.exact else "review_chat")
        request = prompt("review", task=self._task, evidence=evidence, answer=candidate, form=form)
        verdict = await ask_for(_Verdict, self._context, request, "review")
        if verdict is None:
            return candidate
        if verdict.verdict == "send_back" and "verdict" not in self._grounds_used:
            note = prompt("sent_back", reason=verdict.reason)
            self._send_back("verdict", candidate, verdict.reason, note)
            return None
        if verdict.verdict == "tighten" and self._is_faithful(verdict.answer, candidate, evidence):
            self._record("tighten", candidate, verdict.answer, verdict.reason)
            return verdict.answer
        self._record("accept", candidate, candidate, verdict.reason)
        return candidate

    async def deliver(self, candidate: str) -> str:
        """The answer as the user gets it. What the checks find in it is logged."""
        answer = self._final(candidate)
        await self._checker.record(answer, candidate)
        return answer

    async def best_candidate(self) -> str | None:
        """What the trace supports, for a run that never gave an answer."""
        if not self._limits.review:
            return None
        request = prompt("salvage", task=self._task, evidence=await self._evidence())
        salvage = await ask_for(_Salvage, self._context, request, "review")
        return salvage.answer.strip() if salvage else None

    def _final(self, candidate: str) -> str:
        if not self._limits.exact:
            return candidate
        return finalize(candidate, strip_articles=self._limits.strip_articles)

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

    async def _evidence(self) -> str:
        """The latest messages, each cut to a fair share so that a long one hides no other."""
        window = (await self._context.models.capabilities()).context_window
        room = min(window, LONGEST_EVIDENCE)
        pieces = [transcript([message]) for message in self._conversation[-40:]]
        share = room
        while sum(min(len(piece), share) for piece in pieces) > room:
            share = share * 4 // 5
        return "\n".join(clip(piece, share) for piece in pieces)

    def _record(self, verdict: Ruling, before: str, after: str, reason: str) -> None:
        self._context.log.emit(Reviewed(verdict=verdict, before=before, after=after, reason=reason))


def _figures(text: str) -> set[str]:
    return {re.sub(r"\D", "", figure) for figure in _FIGURE.findall(text)}
