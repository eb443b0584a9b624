"""A chat's events as a tree of spans."""

import json
from dataclasses import dataclass, field
from typing import Any

from agent_core.events import (
    Event,
    FileAttached,
    Message,
    MessageAdded,
    ModelFinished,
    ModelStarted,
    Notice,
    RequestSent,
    RunFinished,
    RunStarted,
    SourceShown,
    ToolFinished,
    ToolStarted,
    Usage,
)
from agent_core.results import total_usage

_PLACEMENT = set(Event.model_fields)


@dataclass
class Span:
    """A run, a model call or a tool call; or a single event, which has no end."""

    id: str
    start: Event
    parent: "Span | None" = None
    end: Event | None = None
    children: list["Span"] = field(default_factory=list)

    @property
    def title(self) -> str:
        match self.start:
            case RunStarted(text=text):
                return " ".join(text[:200].split()) or "Continued"
            case ModelStarted(tier=tier, purpose=purpose):
                return tier if purpose == "step" else f"{tier} · {purpose}"
            case ToolStarted(name=name):
                return name
            case FileAttached(name=name):
                return f"attach {name}"
            case RequestSent(host=host):
                return f"to {host}"
            case Notice(topic=topic):
                return topic.replace("_", " ")
        return self.start.type.replace("_", " ")

    @property
    def failed(self) -> bool:
        status = getattr(self.end, "status", "")
        return status in ("error", "failed") or (
            not status and bool(getattr(self.end, "error", ""))
        )

    @property
    def seconds(self) -> float | None:
        return self.end.at - self.start.at if self.end and self.end.at else None

    @property
    def usage(self) -> Usage:
        return total_usage(self._ends())

    def input(self, events: list[Event]) -> str:
        match self.start:
            case ModelStarted():
                from agent_core.models.recording import request_of

                messages, parameters = request_of(self.start, events)
                return "\n\n".join(
                    [*map(_message, messages), f"── parameters\n{_json(parameters)}"]
                )
            case ToolStarted(arguments=arguments):
                return _fields(arguments)
        return _fields(self.start.model_dump(exclude=_PLACEMENT))

    def output(self) -> str:
        match self.end:
            case ModelFinished(message=message, error=error):
                return "\n\n".join(filter(None, [error, _message(message) if message else ""]))
            case ToolFinished(output=output):
                return output
            case RunFinished():
                return _fields(self.end.model_dump(exclude=_PLACEMENT, exclude_none=True))
        return ""

    def _ends(self) -> list[Event]:
        own = [self.end] if self.end else []
        return own + [end for child in self.children for end in child._ends()]


class SpanTree:
    def __init__(self) -> None:
        self.spans: dict[str, Span] = {}

    def add(self, event: Event) -> Span | None:
        """Returns the span that `event` began or ended, if any."""
        if not event.on_branch or isinstance(event, MessageAdded | SourceShown):
            return None
        if isinstance(event, RunFinished | ModelFinished | ToolFinished):
            span = self.spans.get(event.span)
            # A call that never started is answered in the run's own span.
            if span is None or (span.parent is None) != isinstance(event, RunFinished):
                return None
            span.end = event
            return span
        opens = isinstance(event, RunStarted | ModelStarted | ToolStarted)
        parent = self.spans.get((event.within if opens else event.span) or "")
        span = Span(event.span if opens else str(event.seq), event, parent)
        self.spans[span.id] = span
        if parent:
            parent.children.append(span)
        return span


def _message(message: Message) -> str:
    rest = {
        key: value for key, value in message.items() if key not in ("role", "content") and value
    }
    content = message.get("content") or ""
    parts = [f"── {message['role']}", content if isinstance(content, str) else _json(content)]
    return "\n".join(filter(None, [*parts, _json(rest) if rest else ""]))


def _fields(fields: dict[str, Any]) -> str:
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else _json(value)}"
        for name, value in fields.items()
    )


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
