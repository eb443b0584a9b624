"""A run as OpenTelemetry spans, under the GenAI names. They hold no text of the chat's."""

import hashlib
from typing import Any

from agent_core.events import (
    Event,
    ModelFinished,
    ModelStarted,
    Notice,
    RunStarted,
    ToolStarted,
)
from agent_core.tracing.spans import Span, SpanTree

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
            "events": [_span_event(child) for child in span.children if not _described(child)],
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


def _span_event(span: Span) -> dict[str, Any]:
    name = span.start.topic if isinstance(span.start, Notice) else span.start.type
    return {"name": f"deskhand.{name}", "at": span.start.at}


def _id(text: str, digits: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:digits]
