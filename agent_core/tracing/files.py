"""A trace as a JSON Lines file: one stored event on each line."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ConfigDict, ValidationError

from agent_core.config.atomic import replacing
from agent_core.config.settings import describe_invalid
from agent_core.documents import limits
from agent_core.documents.blocks import counted
from agent_core.documents.decoding import decode
from agent_core.errors import DeskhandError, explain
from agent_core.events import EVENT_TYPES, Event, ModelStarted, Record
from agent_core.storage.upgrades import upgraded

_START = '{"type":"'


class _Named(Record):
    model_config = ConfigDict(extra="ignore")

    type: str
    seq: int


@dataclass
class TraceFile:
    name: str
    events: list[Event] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def trace_lines(events: Iterable[Event], redact: Callable[[str], str]) -> Iterator[str]:
    """Redacted again, since a key may have been saved after an event that holds it."""
    return (redact(event.model_dump_json()) for event in events)


def write_trace(path: Path, events: Iterable[Event], redact: Callable[[str], str]) -> None:
    try:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in trace_lines(events, redact))
    except OSError as error:
        raise DeskhandError(f"The trace was not saved. {explain(error)}") from error


def read_trace(path: Path) -> TraceFile:
    trace = TraceFile(path.name)
    try:
        limits.require_within(path.stat().st_size, limits.TEXT_BYTES, "bytes")
        # Not splitlines: JSON text may hold U+2028. PowerShell's > writes UTF-16.
        _read_lines(decode(path.read_bytes()).text.rstrip().split("\n"), trace)
        _require_order(trace.events)
    except (DeskhandError, OSError) as error:
        cause = explain(error).rstrip(".")
        raise DeskhandError(f"{path.name} can't be opened as a trace: {cause}.") from error
    return trace


def _read_lines(lines: list[str], trace: TraceFile) -> None:
    unknown = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if kind := EVENT_TYPES.get(_type_of(line)):
                trace.events.append(upgraded(kind.model_validate_json(line)))
            else:
                unknown += 1
        except ValidationError as error:
            if number == len(lines) and trace.events and not _is_json(line):
                trace.notices.append(f"Its last line, {number:,}, is cut short and was left out.")
            else:
                cause = describe_invalid(error) if _is_json(line) else "it is not JSON"
                raise DeskhandError(f"line {number:,} is no event ({cause})") from None
    if unknown:
        trace.notices.append(f"Left out: {counted(unknown, 'event')} from a newer Deskhand.")
    if not trace.events:
        raise DeskhandError("it holds no events")


def _type_of(line: str) -> str:
    """As we write it, a line starts with its type, and needs parsing only once."""
    if line.startswith(_START):
        name = line[len(_START) : line.find('"', len(_START))]
        if name in EVENT_TYPES:
            return name
    return _Named.model_validate_json(line).type


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _require_order(events: list[Event]) -> None:
    if len({event.chat for event in events}) > 1:
        raise DeskhandError("it holds several chats. Export each to a file of its own")
    events.sort(key=lambda event: event.seq)
    for event in events:
        if type(event) is ModelStarted and event.base is not None and event.base >= event.seq:
            raise DeskhandError(f"event {event.seq} builds on a later one, so it is damaged")
