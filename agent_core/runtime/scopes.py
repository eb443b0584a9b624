"""Wiring the parts that serve one run."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from agent_core.changes.journal import SharedJournal
from agent_core.commands import RunOptions, RunSpec
from agent_core.config.agent import AgentConfig
from agent_core.config.models import Tiers
from agent_core.config.settings import Settings
from agent_core.events import Recalled, RunStarted
from agent_core.models.budget import Budget
from agent_core.models.client import ModelClient
from agent_core.models.tiers import assign_tiers
from agent_core.results import RunResult
from agent_core.runtime.services import Services
from agent_core.safety.approvals import Approvals
from agent_core.safety.path_gate import PathGate
from agent_core.safety.web_gate import WebGate
from agent_core.storage.chats import Chat
from agent_core.storage.database import Database
from agent_core.storage.memory import MemoryStore
from agent_core.storage.run_log import RunLog
from agent_core.tools.scope import RunScope
from agent_core.tools.steering import Steering

RunChild = Callable[[RunSpec], Awaitable[RunResult]]


def root_scope(
    settings: Settings,
    services: Services,
    log: RunLog,
    options: RunOptions,
    config: AgentConfig,
    steering: Steering,
    run_child: RunChild,
) -> RunScope:
    chat = services.chats.get(log.chat)
    # Switching the mark off frees this chat's own content, but not that of other chats.
    local_only = chat.local_only or any(e.local_only for e in log.of_type(Recalled))
    tier = options.tier or config.llm.tier
    own_model = Tiers(**{config.llm.tier: config.llm.spec})
    tiers = settings.tiers.overridden_by(own_model).overridden_by(options.tiers)
    needs_model = not log.of_type(RunStarted)[-1].draft
    specs = assign_tiers(tiers, tier, local_only=local_only) if needs_model else {}
    services.daily_budget.cap = settings.daily_cap
    budget = Budget(config.execution.max_cost, within=services.daily_budget)
    project = services.projects.of(chat)
    standing = (*settings.grants, *(project.grants if project else ()))
    has_standing = options.standing_grants and not options.confinement
    grants = (*(standing if has_standing else ()), *options.grants)
    approvals = Approvals(log, services.settings, grants, interactive=options.interactive)
    attached = [Path(file) for started in log.of_type(RunStarted) for file in started.files]
    return RunScope(
        services=services.for_tools,
        settings=settings,
        options=options,
        log=log,
        models=ModelClient(
            services.gateway, specs, log, settings.providers, config.execution, budget, tier
        ),
        approvals=approvals,
        paths=PathGate(services.profile, approvals, attached, log.chat, options.confinement),
        web=_web_gate(services, settings, log, approvals, local_only),
        journal=SharedJournal(services.profile, log.chat, log.run),
        steering=steering,
        local_only=local_only,
        project=project,
        memory=_memory(services, settings, options, chat),
        run_child=run_child,
    )


def child_scope(
    parent: RunScope,
    services: Services,
    log: RunLog,
    options: RunOptions,
    config: AgentConfig,
    steering: Steering,
    run_child: RunChild,
) -> RunScope:
    """It has the parent's models, gate, approvals and journal, and so can do no more."""
    return replace(
        parent,
        log=log,
        models=parent.models.child(log, config.execution, options.tier),
        web=_web_gate(services, parent.settings, log, parent.approvals, parent.local_only),
        steering=steering,
        memory=None,
        run_child=run_child,
    )


def _web_gate(
    services: Services, settings: Settings, log: RunLog, approvals: Approvals, local_only: bool
) -> WebGate:
    return WebGate(
        log,
        approvals,
        settings.web,
        services.network_policy,
        local_only=lambda: local_only or services.chats.get(log.chat).local_only,
        texts_of=services.library.texts_shown,
    )


def _memory(
    services: Services, settings: Settings, options: RunOptions, chat: Chat
) -> MemoryStore | None:
    if options.memory == "isolated":
        return MemoryStore(Database(None), services.keys.redact)
    remembers = settings.memory and options.memory and not chat.incognito
    return services.memory.within(chat.project or "") if remembers else None
