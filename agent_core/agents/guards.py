"""Noticing that a turn is going nowhere, or has used what it may."""

import json
import time
from collections import Counter

from agent_core.agents.conversation import Conversation
from agent_core.config.agent import ExecutionConfig
from agent_core.errors import DeskhandError, code_of
from agent_core.events import Notice
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext

FAILURES_IN_A_ROW = 3
# A result may hold a time or a random number, so beyond this it counts as a repeat regardless.
SAME_CALL_IN_A_ROW = 4
STALLS_BEFORE_RESCUE = 2
STALLS_BEFORE_FAIL_SAFE = 3
WARN_AT = 0.8

_REPEAT = (
    "You already made this exact call, and its result above still holds. Use that result, try "
    "something different, or give your answer."
)


class Guards:
    """Scoped to one turn. A step that only repeats or keeps failing is a stall."""

    def __init__(
        self, context: AgentContext, limits: ExecutionConfig, conversation: Conversation
    ) -> None:
        self._context = context
        self._limits = limits
        self._conversation = conversation
        self._started = self._clock()
        self._warned = False
        self.out_of_money = False
        self._results: dict[str, int] = {}
        self._last_call = ""
        self._times_in_a_row = 0
        self._last_call_worked = False
        self._failures: Counter[str] = Counter()
        self._failed_calls: set[tuple[str, str]] = set()
        self._stalls = 0
        self._step_stalled = ""
        self._step_advanced = False
        self._step_failed = False

    @property
    def time_limit(self) -> str:
        return f"The time limit of {self._limits.max_seconds:g} s"

    def seconds_left(self, more: float = 0) -> float:
        return self._started + self._limits.max_seconds + more - self._clock()

    def _clock(self) -> float:
        """It stands still while the user is being asked, or every file is."""
        return time.monotonic() - self._context.approvals.pauses.seconds

    def before(self, tool: BaseTool) -> None:
        """Raise if `tool` should not run."""
        if tool.finishes:
            if self._step_failed:
                raise DeskhandError("A call in this step failed. Read its result, then answer.")
            return
        call = _signature(tool)
        self._times_in_a_row = self._times_in_a_row + 1 if call == self._last_call else 1
        self._last_call = call
        # What changes things can't be run again just to see whether it comes out the same.
        again = self._times_in_a_row > 1 and self._last_call_worked and not tool.read_only
        if again or self._times_in_a_row > SAME_CALL_IN_A_ROW:
            raise DeskhandError(_REPEAT, "repeat")

    def after(self, tool: BaseTool, output: str) -> None:
        """Raise if `tool` only found out what it had before. A changed file reads differently."""
        call, result = _signature(tool), hash(output)
        self._last_call_worked = True
        if tool.read_only and self._results.get(call) == result:
            raise DeskhandError(_REPEAT, "repeat")
        self._step_advanced |= self._results.get(call) != result
        if not tool.finishes and self._results.get(call) == result:
            self._step_stalled = "it keeps repeating a call"
        self._results[call] = result
        self._failures[tool.call_name] = 0

    def failed(self, tool: BaseTool, error: Exception) -> str:
        """Note the failure, and return any advice to add to its result."""
        if code_of(error) == "repeat":
            self._step_stalled = "it keeps repeating a call"
            return ""
        self._step_failed, self._last_call_worked = True, False
        self._failures[tool.call_name] += 1
        if (attempt := (_signature(tool), str(error))) in self._failed_calls:
            self._step_stalled = "it keeps repeating a call that fails"
        self._failed_calls.add(attempt)
        if (count := self._failures[tool.call_name]) < FAILURES_IN_A_ROW:
            return ""
        self._step_stalled = f"{tool.call_name} failed {count} times running"
        return (
            f" That is {count} failures in a row: use another tool, or answer with what you have."
        )

    def forget_results(self) -> None:
        """After compaction, reading something again is no longer pointless."""
        self._results.clear()

    def reason_to_stop(self) -> str | None:
        """Called between steps. On the way it warns the model, or calls in the rescue tier."""
        if stalled := self._judge_step():
            return f"The model was getting nowhere: {stalled}."
        context, limits = self._context, self._limits
        seconds = self._clock() - self._started
        used = {
            f"The limit of {limits.max_iterations} steps": context.iteration
            / limits.max_iterations,
            self.time_limit: seconds / limits.max_seconds,
        }
        if limits.max_cost:
            # Stop while there is still money for the last pass.
            committed = context.models.budget.spent + 2 * context.models.budget.dearest_call
            used[f"The money cap of ${limits.max_cost:g}"] = committed / limits.max_cost
            self.out_of_money = committed >= limits.max_cost
        budget = max(used, key=used.__getitem__)
        if used[budget] >= 1:
            return f"{budget} was reached."
        if used[budget] >= WARN_AT and not self._warned:
            self._warned = True
            context.log.emit(Notice(topic="budget", text=f"{budget} is near."))
            self._conversation.nudge(f"{budget} is near. Finish what matters most, and answer.")
        return None

    def _judge_step(self) -> str | None:
        stalled = "" if self._step_advanced else self._step_stalled
        self._stalls = 0 if self._step_advanced else self._stalls + bool(stalled)
        self._step_stalled, self._step_advanced, self._step_failed = "", False, False
        if not stalled:
            return None
        self._context.log.emit(Notice(topic="guard", text=f"The step stalled: {stalled}."))
        if self._stalls >= STALLS_BEFORE_RESCUE and self._context.models.escalate(f"{stalled}."):
            self._stalls = 0
            self._failures.clear()
        return stalled if self._stalls >= STALLS_BEFORE_FAIL_SAFE else None


def _signature(tool: BaseTool) -> str:
    return json.dumps([tool.call_name, tool.call_arguments], sort_keys=True)
