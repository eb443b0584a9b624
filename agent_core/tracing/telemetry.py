"""A run as OpenTelemetry spans, under the GenAI names. They hold no text of the chat's."""

import hashlib
import logging
import os
from typing import Any
from urllib.parse import unquote

from agent_core.errors import DeskhandError
from agent_core.events import (
    Event,
    ModelFinished,
    ModelStarted,
    Notice,
    Recalled,
    RequestSent,
    RunStarted,
    ToolStarted,
)
from agent_core.safety.addresses import host_of, port_of
from agent_core.safety.permit import Permit
from agent_core.storage.run_log import RunLog
from agent_core.tools.services import Services
from agent_core.tracing.spans import Span, SpanTree
from agent_core.workers.worker import request_listener

HEADERS_VARIABLE = "OTEL_EXPORTER_OTLP_HEADERS"
SECONDS = 10.0

Attributes = dict[str, Any]

# Where the conventions and litellm name a provider differently.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "xai": "x_ai",
}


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
    except DeskhandError as error:  # the chat was deleted meanwhile, or the disk is full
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


def otel_spans(events: list[Event]) -> list[dict[str, Any]]:
    """A trace for each run. Whatever is neither a run nor a call is an event of its span."""
    return [
        {
            **described,
            "trace": _id(run.start.chat + run.id, 32),
            "id": _id(span.id, 16),
            "parent": _id(span.parent.id, 16) if span.parent else "",
            "start": span.start.at,
            "end": span.end.at if span.end else span.latest,
            "failed": span.failed,
            "events": [_moment(child) for child in span.children if not _described(child)],
        }
        for run in SpanTree(events).runs
        for span in run.walk()
        if (described := _described(span))
    ]


def _described(span: Span) -> dict[str, Any] | None:
    attributes: Attributes
    match span.start:
        case RunStarted():
            operation, subject = "invoke_agent", "Deskhand"
            attributes = {
                "gen_ai.agent.name": subject,
                "deskhand.status": getattr(span.end, "status", None),
            }
        case ToolStarted(name=subject, call_id=call):
            operation = "execute_tool"
            attributes = {
                "gen_ai.tool.name": subject,
                "gen_ai.tool.call.id": call,
                "gen_ai.tool.type": "function",
            }
        case ModelStarted():
            operation, attributes = "chat", _model_call(span, span.start)
            subject = attributes["gen_ai.request.model"]
        case _:
            return None
    attributes |= {
        "gen_ai.operation.name": operation,
        "gen_ai.conversation.id": span.start.chat,
        "error.type": (getattr(span.end, "error_code", None) or "_OTHER") if span.failed else None,
    }
    return {
        "name": f"{operation} {subject}",
        "client": operation == "chat",
        "attributes": {name: value for name, value in attributes.items() if value is not None},
    }


def _model_call(span: Span, started: ModelStarted) -> Attributes:
    provider, _, model = started.model.partition("/")
    if provider == "local":  # it may be named by a path
        model = model.replace("\\", "/").rpartition("/")[2]
    attributes: Attributes = {
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider) if model else None,
        "gen_ai.request.model": model or provider,
        "server.address": started.host,
        "deskhand.tier": started.tier,
        "deskhand.purpose": started.purpose,
        "deskhand.attempt": span.attempt,
    }
    if isinstance(span.end, ModelFinished) and (usage := span.end.usage):
        reason = span.end.finish_reason
        attributes |= {
            "gen_ai.response.finish_reasons": [reason] if reason else None,
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
            "deskhand.cost_usd": usage.cost_usd,
        }
    return attributes


def _moment(span: Span) -> dict[str, Any]:
    name = span.start.topic if isinstance(span.start, Notice) else span.start.type
    return {"name": f"deskhand.{name}", "at": span.start.at}


def _id(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
