"""The one loop: reason, select, act, until there is an answer.

Subclasses override the hooks. Logging, guards, budgets, compaction, review and the fail-safe wrap
those hooks from outside, so no override can lose them.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Unpack, cast

from pydantic import ValidationError

from agent_core.agents.actions import run_calls, supervised
from agent_core.agents.calls import json_object
from agent_core.agents.compaction import Compactor
from agent_core.agents.conversation import NUDGE, Conversation
from agent_core.agents.guards import Guards
from agent_core.agents.prompts import PromptLoader
from agent_core.agents.script_options import ScriptOptions
from agent_core.agents.streaming import StreamingGenerator
from agent_core.agents.supervisor import Supervisor
from agent_core.assets import prompt
from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError, StorageError
from agent_core.events import Message, Notice, RunFinished, RunStatus
from agent_core.models.failures import TRANSIENT
from agent_core.models.gateway import Reply
from agent_core.models.history import estimate_tokens
from agent_core.models.recording import Visible
from agent_core.results import RunResult
from agent_core.steps import finished_steps
from agent_core.storage.chats import new_id
from agent_core.tools.base import BaseTool, Schema
from agent_core.tools.context import FINISH_STATES, AgentContext, AgentStatesEnum, RunState
from agent_core.tools.reasoning import NextStepToolStub, ReasoningTool
from agent_core.tools.run import FinalAnswerTool

Offer = Iterable[type[BaseTool] | Schema] | type[NextStepToolStub]
"""Tools as classes, as function schemas, or as a step built by `NextStepToolsBuilder`."""


class BaseAgent:
    name = "base"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.name = vars(cls).get("name", cls.__name__)

    def __init__(
        self, task: str, toolkit: Iterable[type[BaseTool]] = (), config: AgentConfig | None = None
    ) -> None:
        self.id = new_id()
        self.task = task
        self.config = config or AgentConfig()
        self.toolkit = list(toolkit)
        self.conversation = Conversation()
        self.streaming_generator = StreamingGenerator()
        self._context = cast(AgentContext, RunState())
        self._script_options: ScriptOptions = {}

    async def execute(self, **options: Unpack[ScriptOptions]) -> RunResult:
        """Run the task from a script. A run that fails is a result too: check its `status`."""
        from agent_core.scripting import run_agent  # it sits above the agents that it runs

        result = await run_agent(self, self.task, options)
        self._script_options = {**options, "chat": result.chat, "files": ()}
        return result

    async def provide_clarification(self, reply: str) -> RunResult:
        """Carry on after `execute` came back as `needs_input`."""
        if self._context.state is not AgentStatesEnum.WAITING_FOR_CLARIFICATION:
            raise DeskhandError("This agent has asked no question.", "usage")
        self.task = reply
        return await self.execute(**self._script_options)

    # Hooks

    async def _prepare_context(self) -> list[Message]:
        """The messages for the next model call."""
        return [{"role": "system", "content": await self._instructions()}, *self._history()]

    async def _prepare_tools(self) -> Offer:
        """The tools for the next step. The loop narrows them further as limits are reached."""
        return self.toolkit

    async def _reasoning_phase(self) -> ReasoningTool:
        """Have the model take stock."""
        tools = "\n".join(f"- {t.tool_name}: {t.description}" for t in await self._offered_tools())
        schema, note = ReasoningTool.arguments_schema(), prompt("take_stock", tools=tools)
        reply = await self._ask(purpose="reasoning", schema=schema, note=note)
        try:
            return ReasoningTool.model_validate(json_object(reply.text))
        except ValidationError:
            return ReasoningTool(current_situation=reply.text)

    async def _select_action_phase(self, reasoning: ReasoningTool) -> BaseTool | Sequence[BaseTool]:
        """Choose one tool, or several."""
        raise NotImplementedError(f"{type(self).__name__} must define _select_action_phase")

    async def _action_phase(self, tool: BaseTool) -> str:
        """Run one tool and return its result."""
        return await tool(self._context, self.config)

    async def _execution_step(self) -> None:
        selected = await self._select_action_phase(await self._reasoning_phase())
        tools = [selected] if isinstance(selected, BaseTool) else selected
        await run_calls(tools, self._action_phase)

    # The loop

    def _begin(self, context: AgentContext) -> None:
        """Take up one run."""
        config = self.config
        context.custom_context, self._context = self._context.custom_context, context
        if not any(issubclass(tool, FinalAnswerTool) for tool in self.toolkit):
            self.toolkit.append(FinalAnswerTool)
        self.models = context.models
        self.conversation = self.conversation.continued_in(context.log)
        self._guards = Guards(context, config.execution, self.conversation)
        self._compactor = Compactor(self.task, context, self.conversation)
        self._supervisor = Supervisor(self.task, context, config.execution, self.conversation)
        self._must_finish = False
        action = type(self)._action_phase.__get__(self)
        # On the instance, so that it also wraps an override, and calls from an override.
        self._action_phase = supervised(action, context, self._guards)  # type: ignore[method-assign, assignment]

    async def _work(self) -> RunFinished:
        """Work until the turn ends. Returns the closing event, for the caller to log."""
        try:
            while not (reason := self._guards.reason_to_stop()):
                await self._step()
                if self._context.state in FINISH_STATES and (closing := await self._conclude()):
                    return closing
            for_money = self._guards.out_of_money
        except DeskhandError as error:
            if error.code != "over_budget" or not self.models.spent:
                raise
            reason, for_money = str(error), True
        closing = await self._fail_safe(reason)
        return closing.model_copy(update={"error_code": "over_budget"}) if for_money else closing

    async def _step(self) -> None:
        context = self._context
        context.steering.deliver(context.log)
        context.iteration += 1
        context.state, context.execution_result = AgentStatesEnum.RESEARCHING, None
        while True:
            try:
                return await self._execution_step()
            except DeskhandError as error:
                if error.code == "model_changed":
                    continue
                if error.code == "overflow" and await self._compactor.recover_from_overflow():
                    self._guards.forget_results()
                elif error.code not in TRANSIENT or not self.models.escalate(str(error)):
                    raise

    async def _conclude(self) -> RunFinished | None:
        """Close the turn, unless its answer has to go back to the model."""
        context = self._context
        if context.state is AgentStatesEnum.WAITING_FOR_CLARIFICATION:
            return RunFinished(status="needs_input", answer=context.execution_result or "")
        if context.state is not AgentStatesEnum.COMPLETED:
            raise DeskhandError(context.execution_result or "The agent gave up without a reason.")
        if not (candidate := self._candidate()):
            self.conversation.nudge("That is not an answer. Answer the user's question.")
            return None
        answer = await self._supervisor.review(candidate)
        return None if answer is None else await self._closing("completed", answer)

    async def _fail_safe(self, reason: str) -> RunFinished:
        """One last pass that may only finish; failing that, the best that the trace supports."""
        self._context.log.emit(Notice(topic="fail_safe", text=reason))
        self._must_finish = True
        self.conversation.nudge(prompt("fail_safe", reason=reason))
        try:
            await self._step()
        except StorageError:
            raise
        except Exception as error:  # an override may well raise at its own limit
            self._context.log.emit(Notice(topic="fail_safe", text=f"No last pass: {error}"))
        answer = self._candidate() or _own_words(await self._supervisor.best_candidate())
        if not (answer := answer or self._supervisor.sent_back):
            self._context.unsolvable_reason = reason
            answer = "" if self.config.execution.exact else self._account_of_work()
        return await self._closing("partial", answer, f"{reason} Continue the chat to go further.")

    def _candidate(self) -> str | None:
        done = self._context.state is AgentStatesEnum.COMPLETED
        return _own_words(self._context.execution_result) if done else None

    async def _closing(
        self, status: RunStatus, answer: str, error: str | None = None
    ) -> RunFinished:
        answer = await self._supervisor.deliver(answer)
        reason = self._context.unsolvable_reason
        return RunFinished(status=status, answer=answer, error=error, unsolvable_reason=reason)

    def _account_of_work(self) -> str:
        steps = finished_steps(self._context.log.own_events)
        done = "".join(f"\n- {label}" for label in list(dict.fromkeys(steps))[:10])
        return "I did not reach an answer." + (f" The steps I tried:\n{done}" if done else "")

    # For strategies

    async def _instructions(self) -> str:
        weak = (await self.models.endpoint()).is_limited
        text = PromptLoader.get_system_prompt(self.toolkit, self.config.prompts, weak=weak)
        return f"{text}\n\n{prompt('exact')}" if self.config.execution.exact else text

    def _history(self) -> list[Message]:
        """The conversation, with the user's messages in the agent's own template."""
        worded = partial(PromptLoader.get_initial_user_request, prompts=self.config.prompts)
        return [
            {**entry.message, "content": worded(entry.message["content"])}
            if entry.kind == "question"
            else entry.message
            for entry in self.conversation.entries
        ]

    async def _offered_tools(self) -> list[type[BaseTool]]:
        """What `_prepare_tools` chose, less what limits rule out, in a stable order."""
        offer = await self._prepare_tools()
        known = {tool.tool_name: tool for tool in self.toolkit}
        chosen = {
            known[item["function"]["name"]] if isinstance(item, dict) else item
            for item in (offer.tools if isinstance(offer, type) else offer)
        }
        extra = sorted(chosen - {*self.toolkit}, key=lambda tool: tool.tool_name)
        return [
            tool
            for tool in (*self.toolkit, *extra)
            if tool in chosen
            and tool.is_available(self._context, self.config)
            and (tool.finishes or not self._must_finish)
        ]

    async def _ask(
        self,
        *,
        purpose: str = "step",
        note: str = "",
        visible: Visible | None = None,
        **parameters: Any,
    ) -> Reply:
        """Call the working model on `_prepare_context`, compacted to fit, and a passing `note`."""
        messages = await self._prepare_context()
        if await self._compactor.fit(estimate_tokens([messages, parameters.get("tools")])):
            self._guards.forget_results()
            messages = await self._prepare_context()
        if note:
            messages = [*messages, {"role": "user", "content": f"{NUDGE} {note}"}]
        llm = self.config.llm
        parameters = {"temperature": llm.temperature, "max_tokens": llm.max_tokens, **parameters}
        reply = await self.models.complete(messages, purpose=purpose, visible=visible, **parameters)
        if reply.refused:
            said = f" It said: {reply.text.strip()}" if reply.text.strip() else ""
            raise DeskhandError(
                f"The model declined this request. Put it another way, or try another model.{said}",
                "declined",
            )
        return reply


def _own_words(answer: str | None) -> str | None:
    """A model under pressure may parrot our note to it, which is no answer."""
    text = str(answer or "").strip()
    parroted = NUDGE in text or prompt("fail_safe", reason="")[:60] in text
    return None if parroted else text or None
