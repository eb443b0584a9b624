"""The one loop: step until there is an answer, then have it reviewed.

Guards, budgets, compaction, review and the fail-safe are here and in `Turn`, outside the agent's
hooks, so no override can lose them.
"""

from agent_core.agents.base import BaseAgent
from agent_core.agents.conversation import NUDGE
from agent_core.agents.deadline import deadline
from agent_core.agents.streaming import LONGEST_REMARK
from agent_core.agents.turn import Turn
from agent_core.assets import prompt
from agent_core.errors import DeskhandError, StorageError
from agent_core.events import Notice, RunFinished, RunStatus
from agent_core.models.failures import TRANSIENT
from agent_core.steps import finished_steps
from agent_core.tools.context import FINISH_STATES, AgentContext, AgentStatesEnum
from agent_core.tools.mcp import MCPTool, mcp_tools
from agent_core.tools.run import with_final_answer

# Once time is up, the last pass gets this share of the limit, and at least these seconds.
GRACE_SHARE, SHORTEST_GRACE = 0.1, 3.0


async def work(agent: BaseAgent, context: AgentContext) -> RunFinished:
    """Have `agent` work until the turn ends. Returns the closing event, for the caller to log."""
    # Hooks choose from `toolkit`, so it gains the servers' tools, in place of the last run's.
    tools = with_final_answer(tool for tool in agent.toolkit if not issubclass(tool, MCPTool))
    agent.toolkit = tools + await mcp_tools(context, agent.config, agent.name, besides=len(tools))
    return await _Loop(agent, context, agent._begin_turn(context)).run()


class _Loop:
    def __init__(self, agent: BaseAgent, context: AgentContext, turn: Turn) -> None:
        self._agent = agent
        self._context = context
        self._turn = turn
        self._limits = agent.config.execution

    async def run(self) -> RunFinished:
        guards = self._turn.guards
        try:
            async with deadline(guards.seconds_left) as limit:
                outcome = await self._steps()
        except DeskhandError as error:
            if error.code != "over_budget" or not self._context.models.budget.spent:
                raise
            outcome, guards.out_of_money = str(error), True
        if limit.expired():
            return await self._out_of_time()
        if isinstance(outcome, RunFinished):
            return outcome
        closing = await self._fail_safe(outcome)
        code = "over_budget" if guards.out_of_money else None
        return closing.model_copy(update={"error_code": code})

    async def _steps(self) -> RunFinished | str:
        """The closing event, or the reason why the work has to stop."""
        while not (reason := self._turn.guards.reason_to_stop()):
            await self._step()
            if self._context.state in FINISH_STATES and (closing := await self._conclude()):
                return closing
        return reason

    async def _step(self) -> None:
        context, turn = self._context, self._turn
        context.scope.steering.deliver(context.log)
        context.iteration += 1
        context.state, context.execution_result = AgentStatesEnum.RESEARCHING, None
        context.working = context.unsolvable_reason = None
        while True:
            try:
                return await self._agent._execution_step()
            except DeskhandError as error:
                if error.code == "prepare_again":
                    continue
                if error.code == "overflow" and await turn.compactor.recover_from_overflow():
                    turn.guards.forget_results()
                elif error.code not in TRANSIENT or not context.models.escalate(str(error)):
                    raise

    async def _conclude(self) -> RunFinished | None:
        """Close the turn, unless its answer has to go back to the model."""
        context = self._context
        if context.state is AgentStatesEnum.WAITING_FOR_CLARIFICATION:
            return RunFinished(status="needs_input", answer=context.execution_result or "")
        if context.state is not AgentStatesEnum.COMPLETED:
            raise DeskhandError(context.execution_result or "The agent gave up without a reason.")
        if not (candidate := self._candidate()):
            self._agent.conversation.nudge("That is not an answer. Answer the user's question.")
            return None
        if (answer := await self._turn.supervisor.review(candidate)) is None:
            context.state = AgentStatesEnum.RESEARCHING
            return None
        return await self._closing("completed", answer)

    async def _out_of_time(self) -> RunFinished:
        written = self._context.log.end_open_spans()
        reason = f"{self._turn.guards.time_limit} was reached."
        if candidate := self._candidate():  # only its review was cut off
            return await self._closing("completed", candidate)
        if len(written) > LONGEST_REMARK:
            return await self._partial(written, reason)
        return await self._fail_safe(reason)

    async def _fail_safe(self, reason: str) -> RunFinished:
        """One last pass that may only finish; failing that, the best that the trace supports."""
        log, turn = self._context.log, self._turn
        log.emit(Notice(topic="fail_safe", text=reason))
        turn.must_finish = True
        self._agent.conversation.nudge(prompt("fail_safe", reason=reason))
        grace = max(self._limits.max_seconds * GRACE_SHARE, SHORTEST_GRACE)
        grace -= min(turn.guards.seconds_left(), 0)
        answer = None
        async with deadline(lambda: turn.guards.seconds_left(grace)):
            try:
                await self._step()
            except StorageError:
                raise
            except Exception as error:  # an override may well raise at its own limit
                log.emit(Notice(topic="fail_safe", text=f"No last pass: {error}"))
            answer = self._candidate() or _own_words(await turn.supervisor.best_candidate())
        written = _own_words(log.end_open_spans())
        if not (answer := answer or written or turn.supervisor.sent_back):
            self._context.unsolvable_reason = reason
            answer = "" if self._limits.exact else self._account_of_work()
        return await self._partial(answer, reason)

    def _candidate(self) -> str | None:
        done = self._context.state is AgentStatesEnum.COMPLETED
        return _own_words(self._context.execution_result) if done else None

    async def _partial(self, answer: str, reason: str) -> RunFinished:
        return await self._closing("partial", answer, f"{reason} Continue the chat to go further.")

    async def _closing(
        self, status: RunStatus, answer: str, error: str | None = None
    ) -> RunFinished:
        answer = await self._turn.supervisor.deliver(answer, completed=status == "completed")
        reason = self._context.unsolvable_reason
        return RunFinished(status=status, answer=answer, error=error, unsolvable_reason=reason)

    def _account_of_work(self) -> str:
        steps = dict.fromkeys(finished_steps(self._context.log.own_events))
        done = "".join(f"\n- {step}" for step in list(steps)[:10])
        return "I did not reach an answer." + (f" The steps I tried:\n{done}" if done else "")


def _own_words(answer: str | None) -> str | None:
    """A model under pressure may repeat our note to it, which is no answer."""
    text = str(answer or "").strip()
    repeated = NUDGE in text or prompt("fail_safe", reason="")[:60] in text
    return None if repeated else text or None
