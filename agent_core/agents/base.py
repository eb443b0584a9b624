"""An agent: the hooks that `loop.py` calls at each step, and what its strategies build on."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from functools import partial, wraps
from typing import Any, Unpack

from pydantic import ValidationError

from agent_core.agents.actions import act, run_calls
from agent_core.agents.calls import json_object
from agent_core.agents.conversation import NUDGE, Conversation
from agent_core.agents.prompts import PromptLoader, briefing
from agent_core.agents.scripts import ScriptOptions, script_runner
from agent_core.agents.streaming import StreamingGenerator
from agent_core.agents.toolset import aids, described, is_available, needed
from agent_core.agents.turn import Turn
from agent_core.assets import prompt
from agent_core.config.agent import AgentConfig
from agent_core.errors import DeskhandError
from agent_core.events import Message
from agent_core.models.client import ModelClient
from agent_core.models.gateway import Reply
from agent_core.models.history import estimate_tokens
from agent_core.models.recording import Visible
from agent_core.results import RunResult
from agent_core.schemas import Schema
from agent_core.storage.chats import new_id
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext, AgentStatesEnum
from agent_core.tools.reasoning import NextStepToolStub, ReasoningTool
from agent_core.tools.run import with_final_answer
from agent_core.tools.skills import UseSkillTool, skill_list

Offer = Iterable[type[BaseTool] | Schema] | type[NextStepToolStub]
"""Tools as classes, as function schemas, or as a step built by `NextStepToolsBuilder`."""


ActionPhase = Callable[[Any, BaseTool], Coroutine[Any, Any, str]]


def _supervised(hook: ActionPhase) -> ActionPhase:
    """`hook` with logging, guards and error results, unless an override reached it by `super`."""

    @wraps(hook)
    async def action_phase(agent: "BaseAgent", tool: BaseTool) -> str:
        if type(agent)._action_phase is not action_phase or agent._latest_turn is None:
            return await hook(agent, tool)
        return await act(tool, partial(hook, agent), agent._context, agent._latest_turn.guards)

    return action_phase


class BaseAgent:
    name = "base"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.name = vars(cls).get("name", cls.__name__)
        cls._action_phase = _supervised(cls._action_phase)  # type: ignore[method-assign, assignment]

    def __init__(
        self, task: str, toolkit: Iterable[type[BaseTool]] = (), config: AgentConfig | None = None
    ) -> None:
        self.id = new_id()
        self.task = task
        self.config = config or AgentConfig()
        self.toolkit = with_final_answer(toolkit)
        self.conversation = Conversation()
        self.streaming_generator = StreamingGenerator()
        self._context = AgentContext()
        self._latest_turn: Turn | None = None
        self._script_options: ScriptOptions = {}

    @property
    def models(self) -> ModelClient:
        return self._context.models

    async def execute(self, **options: Unpack[ScriptOptions]) -> RunResult:
        """Run the task from a script. A run that fails is a result too: check its `status`."""
        result = await script_runner()(self, options)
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
        offered = described(await self._offered_tools())
        tools = "\n".join(f"- {tool.tool_name}: {tool.description}" for tool in offered)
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

    # For the loop

    def _begin_turn(self, context: AgentContext) -> Turn:
        context.custom_context, self._context = self._context.custom_context, context
        self.conversation = self.conversation.continued_in(context.log)
        self._latest_turn = Turn(self.task, context, self.config.execution, self.conversation)
        return self._latest_turn

    @property
    def _current_turn(self) -> Turn:
        if self._latest_turn is None:
            raise DeskhandError("This agent has not begun a run. Call execute first.", "usage")
        return self._latest_turn

    # For strategies

    async def _instructions(self) -> str:
        lean, prompts = (await self.models.capabilities()).lean, self.config.prompts
        tools = described(await self._needed_tools())
        text = PromptLoader.get_system_prompt(tools, prompts, weak=lean)
        if not (lean or prompts.system_prompt):
            text += f"\n{briefing(self._context, self.config.execution, tools)}"
        if UseSkillTool in tools and not lean and (skills := skill_list(self._context)):
            text += f"\n{skills}"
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

    async def _needed_tools(self) -> list[type[BaseTool]]:
        return needed(self.toolkit, self._context, await self.models.capabilities())

    async def _offered_tools(self) -> list[type[BaseTool]]:
        """What `_prepare_tools` chose, less what the model and limits rule out, in one order."""
        offer = await self._prepare_tools()
        known = {tool.tool_name: tool for tool in self.toolkit}
        chosen = {
            known[item["function"]["name"]] if isinstance(item, dict) else item
            for item in (offer.tools if isinstance(offer, type) else offer)
        }
        extra = sorted(chosen - {*self.toolkit}, key=lambda tool: tool.tool_name)
        model = await self.models.capabilities()
        chosen |= {*aids([tool for tool in self.toolkit if tool in chosen], model)}
        self._context.reachable_tools = reachable = [
            tool
            for tool in (*self.toolkit, *aids(self.toolkit, model), *extra)
            if tool in chosen
            and is_available(tool, self._context, self.config)
            and (tool.finishes or not self._current_turn.must_finish)
        ]
        wanted = {*await self._needed_tools(), *extra}
        self._context.offered_tools = offered = [tool for tool in reachable if tool in wanted]
        return offered

    async def _ask(
        self,
        *,
        purpose: str = "step",
        note: str = "",
        visible: Visible | None = None,
        **parameters: Any,
    ) -> Reply:
        """Call the working model on `_prepare_context`, compacted to fit, and a passing `note`."""
        turn, messages = self._current_turn, await self._prepare_context()
        tools = await self._needed_tools()
        if await turn.compactor.fit(estimate_tokens([messages, parameters.get("tools")])):
            turn.guards.forget_results()
            if await self._needed_tools() != tools:  # a summary names the tool that undoes it
                raise DeskhandError("The tools have changed.", "prepare_again")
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
