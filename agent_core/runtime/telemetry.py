"""Sending a run's spans to the user's collector."""

import logging
import os
from typing import Any
from urllib.parse import unquote

from agent_core.errors import DeskhandError, KnownError
from agent_core.events import (
    Notice,
    Recalled,
    RequestSent,
)
from agent_core.runtime.services import Services
from agent_core.safety.addresses import host_of, port_of
from agent_core.safety.permit import Permit
from agent_core.storage.run_log import RunLog
from agent_core.tracing.telemetry import otel_spans
from agent_core.workers.worker import request_listener

HEADERS_VARIABLE = "OTEL_EXPORTER_OTLP_HEADERS"
SECONDS = 10.0


async def report_run(services: Services, log: RunLog) -> None:
    """Send a closed run to the user's collector, if there is one. A failure is only noted."""
    try:
        if not (collector := services.settings.load().telemetry.endpoint):
            return
        chat = services.chats.get(log.chat)
        # Not even to a collector on this computer, whose whole job is to pass things on.
        if chat.local_only or chat.incognito or any(e.local_only for e in log.of_type(Recalled)):
            return
        since = services.chats.events(log.chat, after=log.own_events[0].seq - 1, passing=False)
        spans = otel_spans([event for event in since if event.run == log.run])
        content = {"content": f"{len(spans)} spans: names, times and token counts"}
        request_listener.set(lambda **request: log.emit(RequestSent(**request | content)))
        try:
            await send_spans(services, collector, spans)
        except DeskhandError as error:
            log.emit(Notice(topic="telemetry", text=f"The spans were not delivered. {error}"))
    except KnownError as error:  # the chat was deleted meanwhile, or the disk is full
        logging.getLogger(__name__).info("No spans were sent: %s", error)


async def send_spans(services: Services, collector: str, spans: list[dict[str, Any]]) -> None:
    host = host_of(collector)
    permit = Permit(
        purpose="telemetry",
        network=vars(await services.network_policy()),
        allowed_hosts=[f"{f'[{host}]' if ':' in host else host}:{port_of(collector)}"],
        seconds=SECONDS,
        contact=None,
        stand_in=None,
    )
    pairs = (pair.partition("=") for pair in os.environ.get(HEADERS_VARIABLE, "").split(","))
    headers = {name.strip(): unquote(value).strip() for name, _, value in pairs if name.strip()}
    address = f"{collector}/v1/traces"
    await services.web.call(
        "export_spans", permit, lambda **_: None, address=address, headers=headers, spans=spans
    )
