"""One run, from the user's message to its closing event."""

import logging
import os
from pathlib import Path

from agent_core.agents.actions import together
from agent_core.agents.attachments import attach
from agent_core.agents.base import BaseAgent
from agent_core.agents.catalog import Catalog
from agent_core.agents.conversation import Conversation
from agent_core.agents.factory import build_agent
from agent_core.agents.reflection import reflect
from agent_core.commands import Answer, Send
from agent_core.config.agent import AgentConfig
from agent_core.config.layers import changed, layered
from agent_core.config.models import Tiers
from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError, explain
from agent_core.events import Notice, Recalled, RequestSent, RunFinished, RunStarted
from agent_core.models.client import ModelClient
from agent_core.models.tiers import assign_tiers
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_gate import PathGate
from agent_core.safety.web_gate import WebGate
from agent_core.storage.database import Database
from agent_core.storage.memory import MemoryStore
from agent_core.storage.run_log import RunLog
from agent_core.tools.base import BaseTool
from agent_core.tools.context import AgentContext
from agent_core.tools.mcp import MCPTool, mcp_tools
from agent_core.tools.memory import offer_hints
from agent_core.tools.services import Services
from agent_core.workers.worker import request_listener

# A weak model chooses badly among more than this.
FEW_TOOLS = 8


class Turn:
    """The caller owns the chat, and closes `log` with whatever `work` comes to."""

    def __init__(self, services: Services, command: Send, agent: BaseAgent | None = None) -> None:
        """An `agent` that is already made takes the place of the one that the options name."""
        self.log = RunLog(services.chats, command.chat, command.after)
        if not (command.text.strip() or command.files or self.log.events):
            raise DeskhandError("There is no question. Type one, or attach a file.", "usage")
        self._services = services
        self._options = command.options
        self._catalog = Catalog(services.profile)
        self._agent = agent or self._catalog.definition(command.options.agent)
        self.context: AgentContext | None = None
        if command.options.local_only:
            services.chats.set_local_only(command.chat, True)
        # Not resolved: a link keeps the name under which the user attached it.
        files = dict.fromkeys(os.path.abspath(os.path.expanduser(file)) for file in command.files)
        self._files = [Path(file) for file in files]
        text = command.text.strip()
        name, added = self._agent.name, command.options.instructions
        self.log.emit(RunStarted(text=text, files=tuple(files), agent=name, instructions=added))
        if agent:
            self._stream(agent)

    async def work(self) -> RunFinished:
        """Whatever goes wrong, this returns a closing event. Only cancellation is raised."""
        request_listener.set(lambda **request: self.log.emit(RequestSent(**request)))
        try:
            settings = self._services.settings.load()
            agent = self._configured_agent(settings)
            context = self.context = self._context(settings, agent.config)
            await together([context.models.endpoint(), attach(self._files, context)])
            offer_hints(context, self._task())
            if undone := self._services.changes.news_for(self.log):
                Conversation(self.log).nudge(undone)
            agent.toolkit = await self._toolkit(agent, context)
            agent._begin(context)
            return await agent._work()
        except Exception as error:
            if not isinstance(error, DeskhandError):
                logging.getLogger(__name__).exception("A run failed")
            code = error.code if isinstance(error, DeskhandError) else "unexpected"
            reason = explain(error) if code == "declined" else None
            return RunFinished(
                status="failed", error=explain(error), error_code=code, unsolvable_reason=reason
            )

    async def reflect(self) -> None:
        """What is done in the background once the run is closed: a title, and memories."""
        if self.context and not self._options.confinement:
            await reflect(self.context, self._task(), give_title=self._options.interactive)

    def answer(self, answer: Answer) -> None:
        if self.context:
            self.context.approvals.answer(answer)

    def _configured_agent(self, settings: Settings) -> BaseAgent:
        if isinstance(agent := self._agent, BaseAgent):
            agent.task, agent.config = self._task(), layered(settings.agent, agent.config)
        else:
            agent = build_agent(agent, self._task(), settings.agent, self._catalog.folder)
            self._stream(agent)
            for warning in self._catalog.warnings_about(agent.name):
                self.log.emit(Notice(topic="agent", text=warning, for_user=True))
        agent.config.execution = changed(agent.config.execution, self._options.execution)
        if added := self._options.instructions:
            own = agent.config.prompts
            both = f"{own.instructions or ''}\n\n{added}".strip()
            agent.config.prompts = changed(own, {"instructions": both})
        return agent

    def _stream(self, agent: BaseAgent) -> None:
        agent.streaming_generator._follow(
            self.log, self._services.chats, agent.name, lambda: agent.config.execution.exact
        )

    async def _toolkit(self, agent: BaseAgent, context: AgentContext) -> list[type[BaseTool]]:
        # An agent that is run again still has those of its last run.
        tools = [tool for tool in agent.toolkit if not issubclass(tool, MCPTool)]
        tools += await mcp_tools(context, agent.config, agent.name, besides=len(tools))
        if len(tools) > FEW_TOOLS and (await context.models.endpoint()).is_limited:
            return [tool for tool in tools if tool.suits_weak_model(context)]
        return tools

    def _context(self, settings: Settings, config: AgentConfig) -> AgentContext:
        services, options, log = self._services, self._options, self.log
        chat = services.chats.get(log.chat)
        # Switching the mark off frees this chat's own content, but not that of other chats.
        local_only = chat.local_only or any(e.local_only for e in log.of_type(Recalled))
        tier = options.tier or config.llm.tier
        own_model = Tiers(**{config.llm.tier: config.llm.spec})
        tiers = settings.tiers.overridden_by(own_model).overridden_by(options.tiers)
        specs = assign_tiers(tiers, tier, local_only=local_only)
        grants = (*(() if options.confinement else settings.grants), *options.grants)
        approvals = Approvals(log, services.settings, grants, interactive=options.interactive)
        attached = [Path(file) for started in log.of_type(RunStarted) for file in started.files]
        return AgentContext(
            services=services,
            settings=settings,
            log=log,
            models=ModelClient(
                services.gateway,
                specs,
                log,
                settings.providers,
                config.execution,
                tier,
                services.ledger.capped_at(settings.daily_cap),
            ),
            approvals=approvals,
            paths=PathGate(services.profile, approvals, attached, log.chat, options.confinement),
            web=WebGate(
                log,
                approvals,
                settings.web,
                services.network_policy,
                local_only=lambda: local_only or services.chats.get(log.chat).local_only,
                texts_of=services.library.texts_shown,
            ),
            local_only=local_only,
            memory=self._memory(remembers=settings.memory and not chat.incognito),
            clarifications_used=self._clarifications_so_far(),
        )

    def _memory(self, *, remembers: bool) -> MemoryStore | None:
        if self._options.memory == "isolated":
            return MemoryStore(Database(None), self._services.keys.redact)
        return self._services.memory if remembers and self._options.memory else None

    def _clarifications_so_far(self) -> int:
        statuses = [closing.status for closing in reversed(self.log.of_type(RunFinished))]
        return next(
            (n for n, status in enumerate(statuses) if status != "needs_input"), len(statuses)
        )

    def _task(self) -> str:
        """The question, with any replies to clarifications, and a fork's corrections."""
        statuses = {closing.run: closing.status for closing in self.log.of_type(RunFinished)}
        said: list[str] = []
        for started in reversed(self.log.of_type(RunStarted)):
            # A run that was forked in the middle has no end on this branch.
            if said and statuses.get(started.run) not in (None, "needs_input"):
                break
            said[:0] = filter(None, [started.text])
        return "\n".join(said)
