"""One run, from its specification to its closing event."""

import asyncio
import logging
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from agent_core.agents.actions import together
from agent_core.agents.assistant import Assistant
from agent_core.agents.attachments import attach, passages_for_follow_up
from agent_core.agents.base import BaseAgent
from agent_core.agents.catalog import Catalog
from agent_core.agents.conversation import Conversation
from agent_core.agents.factory import build_agent
from agent_core.agents.loop import work
from agent_core.agents.reflection import reflect
from agent_core.commands import Answer, RunSpec, Send
from agent_core.config.layers import changed, layered, settings_warnings
from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError, KnownError, StorageError, code_of, explain
from agent_core.events import (
    Extraction,
    ExtractionStarted,
    Instructed,
    Notice,
    RequestSent,
    RunFinished,
    RunStarted,
)
from agent_core.projects.skills import find_skills
from agent_core.results import RunResult
from agent_core.runtime.draft_check import check_draft
from agent_core.runtime.extraction import ask_file, extract
from agent_core.runtime.scopes import child_scope, root_scope
from agent_core.runtime.services import Services
from agent_core.safety.provenance import holds_local_content
from agent_core.storage.run_log import INTERRUPTED, RunLog
from agent_core.tools.checking import follow_up
from agent_core.tools.context import AgentContext
from agent_core.tools.memory import offer_hints
from agent_core.tools.scope import RunScope, session_name
from agent_core.tools.skills import load, picked_skill
from agent_core.tools.steering import Steering
from agent_core.workers.worker import request_listener

STOPPED = RunFinished(status="cancelled")
QUIT = INTERRUPTED.model_copy(update={"status": "cancelled"})


class Run:
    """It is in the log once made, and `execute` always closes it."""

    def __init__(
        self,
        services: Services,
        spec: RunSpec,
        log: RunLog,
        agent: BaseAgent | None = None,
        parent: RunScope | None = None,
    ) -> None:
        """An `agent` that is already made takes the place of the one that the options name."""
        self.log = log
        self.steering = Steering()
        self._services = services
        self._options = spec.options
        self._parent = parent
        self._agent = agent or self._catalog.definition(spec.options.agent)
        self._context: AgentContext | None = None
        self._if_stopped = STOPPED
        self._work: asyncio.Task[RunFinished] | None = None
        self._extraction = spec.extraction and _with_absolute_paths(spec.extraction)
        named = (*spec.files, *(self._extraction.paths if self._extraction else ()))
        files = dict.fromkeys(map(_absolute, named))
        self.files = [Path(file) for file in files]
        name, added = self._agent.name, spec.options.instructions
        self._draft = spec.draft and _absolute(spec.draft)
        log.emit(
            RunStarted(
                text=spec.text.strip(),
                files=tuple(files),
                agent=name,
                instructions=added,
                draft=self._draft,
                extraction=self._extraction,
            )
        )
        if agent:
            self._stream(agent)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self._services.profile)

    @classmethod
    def in_chat(cls, services: Services, command: Send, agent: BaseAgent | None = None) -> Self:
        """The caller owns the chat."""
        log = RunLog(services.chats, command.chat, command.after)
        if not (command.text.strip() or command.files or command.extraction):
            if not log.events:
                raise DeskhandError("There is no question. Type one, or attach a file.", "usage")
            command = command.model_copy(update={"extraction": _extraction_to_carry_on(log)})
        if command.options.local_only:
            services.chats.set_local_only(command.chat, True)
        # Also for a chat that is in it already, which takes on the project's mark again.
        if project := command.options.project or services.chats.get(command.chat).project:
            services.projects.move(command.chat, project)
        try:
            return cls(services, command, log, agent)
        except StorageError as error:  # no run has begun for it to end
            raise DeskhandError(str(error), error.code) from error

    def child(self, spec: RunSpec, agent: BaseAgent | None = None) -> "Run":
        """A run with a fresh context, and this run's budget, grants and privacy marks.

        Of its options, only the agent, the instructions, the tier and the limits count. If
        they name no agent, it has the tools and the configuration of this run's.
        """
        if self._context is None:
            raise DeskhandError("A run has no children before it has begun.", "usage")
        if not (agent or spec.options.agent) and isinstance(own := self._agent, BaseAgent):
            agent = Assistant(spec.text, own.toolkit, own.config.model_copy(deep=True))
            agent.name = own.name
        return Run(self._services, spec, self.log.child(), agent, self._context.scope)

    async def execute(self) -> RunResult:
        """A run that fails, or that `stop` ends, is a result too."""
        self._work = asyncio.create_task(self._work_or_fail())
        closing = STOPPED
        try:
            closing = await self._work
        except asyncio.CancelledError:
            closing = self._if_stopped
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
        finally:
            is_private = bool(self._parent) and holds_local_content(self.log.lineage)
            self.log.close(closing, holds_local_content=is_private)
            self.steering.close()
            if self._parent:
                self._services.forget_sandboxes(session_name(self.log))
                self._context = None  # a cycle, and thousands of children would wait to be freed
        return RunResult.of(self.log.own_events)

    def begin(self) -> tuple[BaseAgent, AgentContext]:
        """Make the run's parts. `execute` does this."""
        settings = self._parent.settings if self._parent else self._services.settings.load()
        for fault in () if self._parent else settings_warnings(settings):
            self.log.emit(Notice(topic="settings", text=f"In the settings: {fault}", for_user=True))
        agent = self._agent = self._configured_agent(settings)
        self._context = self._new_context(settings, agent)
        return agent, self._context

    def stop(self, closing: RunFinished = STOPPED) -> None:
        self._if_stopped = closing
        if self._work:
            self._work.cancel()

    async def wait(self) -> None:
        """Whoever awaits `execute` began waiting earlier, and so has closed the log by then."""
        await asyncio.gather(*filter(None, [self._work]), return_exceptions=True)

    def answer(self, answer: Answer) -> None:
        if self._context:
            self._context.approvals.answer(answer)

    async def reflect(self) -> None:
        """What is done in the background once the run is closed: more checks, a title, memories."""
        if self._context and not (self._options.confinement or self._draft or self._extraction):
            chats, give_title = self._services.chats, self._options.interactive
            await together(
                [
                    follow_up(self._context),
                    reflect(self._context, chats, self._task(), give_title=give_title),
                ]
            )

    async def _work_or_fail(self) -> RunFinished:
        """Whatever goes wrong, this returns a closing event. Only cancellation is raised."""
        log = self.log
        request_listener.set(lambda **request: log.emit(RequestSent(**request)))
        try:
            agent, context = self.begin()
            if self._draft:
                return await check_draft(context, Path(self._draft), self.files)
            if self._extraction:
                return await (ask_file if self._parent else extract)(context, self._extraction)
            await self._add_skills(context)
            await together([context.models.endpoint(), attach(self.files, context)])
            await offer_hints(context, self._task())
            if not self.files and (passages := await passages_for_follow_up(context)):
                Conversation(self.log).nudge(passages)
            if skill := picked_skill(context):
                Conversation(self.log).nudge(await load(skill, context))
            if undone := self._services.changes.news_for(self.log):
                Conversation(self.log).nudge(undone)
            return await work(agent, context)
        except Exception as error:
            if not isinstance(error, KnownError):
                logging.getLogger(__name__).exception("A run failed")
            code = code_of(error)
            reason = explain(error) if code == "declined" else None
            return RunFinished(
                status="failed", error=explain(error), error_code=code, unsolvable_reason=reason
            )

    def _configured_agent(self, settings: Settings) -> BaseAgent:
        has_parents_config = self._parent and isinstance(self._agent, BaseAgent)
        if isinstance(agent := self._agent, BaseAgent):
            agent.task, agent.config = self._task(), layered(settings.agent, agent.config)
        else:
            agent = build_agent(agent, self._task(), settings.agent, self._catalog.folder)
            self._stream(agent)
            for warning in self._catalog.warnings_about(agent.name):
                self.log.emit(Notice(topic="agent", text=warning, for_user=True))
        nobody_to_ask = {"max_clarifications": 0} if self._parent else {}
        limits = self._options.execution | nobody_to_ask
        agent.config.execution = changed(agent.config.execution, limits)
        standing = "" if has_parents_config else self._standing_instructions(settings)
        if added := f"{standing}\n\n{self._options.instructions}".strip():
            own = agent.config.prompts
            both = f"{own.instructions or ''}\n\n{added}".strip()
            agent.config.prompts = changed(own, {"instructions": both})
        return agent

    def _standing_instructions(self, settings: Settings) -> str:
        """The user's, then the project's. An evaluation gets neither."""
        project = self._services.projects.of(self._services.chats.get(self.log.chat))
        text = f"{settings.instructions}\n\n{project.briefing if project else ''}".strip()
        if self._options.confinement or not text:
            return ""
        self.log.emit(Instructed(text=text))
        return text

    def _new_context(self, settings: Settings, agent: BaseAgent) -> AgentContext:
        async def run_child(spec: RunSpec) -> RunResult:
            return await self.child(spec).execute()

        parts = self._services, self.log, self._options, agent.config, self.steering, run_child
        scope = child_scope(self._parent, *parts) if self._parent else root_scope(settings, *parts)
        return AgentContext(scope, clarifications_used=self._clarifications_so_far())

    async def _add_skills(self, context: AgentContext) -> None:
        """A child has its parent's, and an evaluation none."""
        if not (self._parent or self._options.confinement):
            profile, project = self._services.profile, context.scope.project
            found = await asyncio.to_thread(find_skills, profile, project)
            usable = tuple(skill for skill in found if not skill.error)
            context._scope = replace(context.scope, skills=usable)

    def _stream(self, agent: BaseAgent) -> None:
        if not self._parent:  # a child's text is not for the user
            agent.streaming_generator._follow(
                self.log, self._services.chats, agent.name, lambda: agent.config.execution.exact
            )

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


def _absolute(path: str) -> str:
    """Not resolved: a link keeps the name under which the user attached it."""
    return os.path.abspath(os.path.expanduser(path))


def _with_absolute_paths(extraction: Extraction) -> Extraction:
    return extraction.model_copy(update={"paths": tuple(map(_absolute, extraction.paths))})


def _extraction_to_carry_on(log: RunLog) -> Extraction | None:
    """The last run's, if it was one, with the columns that the user had changed it to."""
    if not (runs := log.of_type(RunStarted)) or not runs[-1].extraction:
        return None
    own = [e.extraction for e in log.of_type(ExtractionStarted) if e.run == runs[-1].run]
    return [runs[-1].extraction, *own][-1]
