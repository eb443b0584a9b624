"""What the trace says about each kind of span."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_core.checks.wording import tally
from agent_core.events import (
    ApprovalAsked,
    Checked,
    Compacted,
    Event,
    FileAttached,
    FileChecked,
    Message,
    ModelFinished,
    ModelStarted,
    Notice,
    PythonRan,
    QueryRan,
    RequestSent,
    Reviewed,
    RunStarted,
    ToolFinished,
    ToolStarted,
    Waiting,
)
from agent_core.steps import outcome_of, step_text
from agent_core.tracing.spans import Span, SpanTree
from desktop.formats import model_name, tier_name

_PLACEMENT = set(Event.model_fields)
_KINDS = {
    "run_started": "run",
    "model_started": "model",
    "tool_started": "tool",
    "python_ran": "tool",
    "waiting": "wait",
    "approval_asked": "approval",
    "reviewed": "review",
    "checked": "review",
    "compacted": "compaction",
    "file_attached": "file",
    "file_produced": "file",
    "files_changed": "file",
    "changes_undone": "file",
    "request_sent": "web",
    "source_fetched": "web",
    "recalled": "memory",
}
_VERDICTS = {"accept": "accepted", "tighten": "tightened", "send_back": "sent back"}
_CHOICES = {"deny": "denied", "withdrawn": "not answered"}


class Sides(NamedTuple):
    """What went into a span and what came out, each with a caption."""

    before: str
    after: str
    captions: tuple[str, str] = ("Input", "Output")


def kind_of(span: Span) -> str:
    start = span.start
    if type(start) is Notice and start.topic in ("escalation", "compaction"):
        return start.topic
    return _KINDS.get(start.type, "note")


def title(span: Span) -> tuple[str, str]:
    """Its name, and a few more words."""
    name, more = _call_title(span) or _event_title(span.start)
    name = name[:1].upper() + name[1:] if span.parent else name
    return " ".join(name[:200].split()), " ".join(more[:200].split())


def sides(span: Span, tree: SpanTree) -> Sides:
    start, end = span.start, span.end
    match start:
        case ModelStarted():
            received = ""
            if isinstance(end, ModelFinished):
                parts = (end.error, _message(end.message) if end.message else "")
                received = "\n\n".join(filter(None, parts))
            return Sides(_sent(start, tree), received, ("Sent", "Received"))
        case ToolStarted(arguments=arguments):
            output = end.output if isinstance(end, ToolFinished) else ""
            return Sides(fields_as_text(arguments), output)
        case Reviewed():
            after = start.reason if start.verdict == "send_back" else start.after
            return Sides(start.before, after, ("Before", "After"))
        case QueryRan():
            return Sides(start.sql, start.printed, ("Query", "Result"))
        case PythonRan():
            return Sides(start.code, start.printed, ("Code", "Printed"))
    return Sides(fields_as_text(_own(start)), fields_as_text(_own(end)) if end else "")


def json_sides(span: Span, tree: SpanTree) -> Sides:
    """Exactly as stored, except that a request is whole and not a difference."""
    before = _own(span.start)
    if isinstance(span.start, ModelStarted) and (request := _request(span.start, tree)):
        before = {"model": span.start.model, "messages": request[0], **request[1]}
    after = _json(_own(span.end)) if span.end else ""
    return Sides(_json(before), after, sides(span, tree).captions)


def searchable(span: Span) -> str:
    """A request counts with what was new in it, so a word is found where it came in."""
    own = [
        value
        for event in filter(None, (span.start, span.end))
        for name, value in vars(event).items()
        if name not in _PLACEMENT and name != "parameters"
    ]
    return "\n".join([*title(span), *_texts(own)]).casefold()


def fields_as_text(fields: dict[str, Any]) -> str:
    texts = {k: value if isinstance(value, str) else _json(value) for k, value in fields.items()}
    return "\n".join(f"{name}:{chr(10) if chr(10) in t else ' '}{t}" for name, t in texts.items())


def _call_title(span: Span) -> tuple[str, str] | None:
    match span.start:
        case RunStarted(text=text, files=files):
            return text or ("Attached files" if files else "Continued"), ""
        case ModelStarted(tier=tier, purpose=purpose, model=model):
            attempt = f"attempt {span.attempt}" if span.attempt > 1 else ""
            more = (attempt, purpose if purpose != "step" else "")
            return tier_name(tier), " · ".join(filter(None, more)) or model_name(model)
        case ToolStarted(label=label, name=name):
            outcome = outcome_of(span.end) if isinstance(span.end, ToolFinished) else "running"
            return step_text(span.start, outcome) if span.start.subject else label, name
        case ApprovalAsked(title=asked):
            choice = getattr(span.end, "choice", None)
            return _CHOICES.get(choice, "allowed") if choice else "approval", asked
    return None


def _event_title(event: Event) -> tuple[str, str]:
    match event:
        case Waiting(reason=reason):
            return "wait", reason
        case FileAttached(name=name):
            return "attached", name
        case RequestSent(host=host):
            return "request", host
        case Notice(topic=topic, text=text):
            return topic.replace("_", " "), text
        case Reviewed(verdict=verdict, reason=reason):
            return _VERDICTS[verdict], reason
        case Compacted(replaces=replaces):
            return "compaction", f"{len(replaces)} messages"
        case Checked(claims=claims) | FileChecked(claims=claims):
            return "checks", tally(claims)
    return event.type.replace("_", " "), ""


def _request(started: ModelStarted, tree: SpanTree) -> tuple[list[Message], dict[str, Any]] | None:
    from agent_core.models.recording import request_of

    try:
        return request_of(started, tree.calls)
    except KeyError:  # a file that someone cut down
        return None


def _sent(started: ModelStarted, tree: SpanTree) -> str:
    if request := _request(started, tree):
        return "\n\n".join([*map(_message, request[0]), f"── parameters\n{_json(request[1])}"])
    missing = f"── the first {started.kept} messages are not in this trace"
    return "\n\n".join([missing, *map(_message, started.messages)])


def _message(message: Message) -> str:
    rest = {
        key: value for key, value in message.items() if key not in ("role", "content") and value
    }
    content = message.get("content") or ""
    parts = [f"── {message.get('role')}", content if isinstance(content, str) else _json(content)]
    return "\n".join(filter(None, [*parts, _json(rest) if rest else ""]))


def _own(event: Event) -> dict[str, Any]:
    return event.model_dump(mode="json", exclude=_PLACEMENT, exclude_none=True)


def _texts(values: list[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list | tuple):
            values += value


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
