"""Having a built-in model read a new chat's attachments while its question is still being typed."""

import asyncio
from copy import copy

from agent_core.agents.assistant import Assistant
from agent_core.agents.attachments import attach
from agent_core.commands import RunSpec
from agent_core.events import FileAttached
from agent_core.runtime.run import Run
from agent_core.runtime.services import Services
from agent_core.storage.chats import ChatStore
from agent_core.storage.database import Database
from agent_core.storage.run_log import RunLog
from agent_core.tools.glance import TABULAR
from agent_core.workers.worker import ignore


async def read_ahead(services: Services, spec: RunSpec) -> None:
    """The run is begun for real, so that its prompt is the same, but in a store of its own."""
    tiers = services.settings.load().tiers.overridden_by(spec.options.tiers)
    model = tiers.get(spec.options.tier or "strong")
    if not (model and services.gateway.embedded.is_at_hand(model)):
        return
    private, database = copy(services), Database(None)
    private.chats = ChatStore(database, services.keys.redact)
    try:
        log = RunLog(private.chats, private.chats.create(local_only=True).id, None)
        run = Run(private, spec, log)
        agent, context = run.begin()
        # The question will need the model loaded, whatever becomes of this.
        await asyncio.shield(services.gateway.connect(model, ignore, ignore))
        if not (type(agent) is Assistant and (await context.models.capabilities()).guided):
            return
        await attach(run.files, context)
        agent._begin_turn(context)
        messages = (await agent._prepare_context())[: -1 if run.files else None]
        # What is shown of a long text depends on the question.
        unsettled = {
            file.text
            for file in log.of_type(FileAttached)
            if not file.whole and file.kind not in ("folder", *TABULAR)
        }
        end = next((n for n, one in enumerate(messages) if one["content"] in unsettled), None)
        await context.models.read_ahead(messages[:end], fixed=len(await agent._opening()))
    finally:
        database.close()
