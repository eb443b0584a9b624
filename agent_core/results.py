"""A finished run, summed up from its events."""

from collections.abc import Iterable, Sequence
from typing import Self

from agent_core.events import (
    Checked,
    ChildFinished,
    Citation,
    Claim,
    Event,
    FilesChanged,
    ModelFinished,
    Record,
    RunFinished,
    RunStatus,
    Usage,
)


class RunResult(Record):
    status: RunStatus
    answer: str
    chat: str
    error: str | None
    claims: tuple[Claim, ...] = ()
    citations: tuple[Citation, ...] = ()
    untraced: tuple[str, ...] = ()
    coverage: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    files_changed: tuple[str, ...] = ()
    usage: Usage
    unsolvable_reason: str | None = None

    @classmethod
    def of(cls, events: Sequence[Event]) -> Self:
        """`events` are those of one run, its closing event among them."""
        closing = next(event for event in reversed(events) if isinstance(event, RunFinished))
        checked = checks_of(events) or Checked()
        return cls(
            status=closing.status,
            answer=closing.answer,
            chat=closing.chat,
            error=closing.error,
            claims=checked.claims,
            citations=checked.citations,
            untraced=checked.untraced,
            coverage=checked.coverage,
            warnings=checked.warnings,
            files_changed=changed_paths(events),
            usage=total_usage(events),
            unsolvable_reason=closing.unsolvable_reason,
        )


def checks_of(events: Iterable[Event]) -> Checked | None:
    """What the checks found in one run's answer, if there was anything to check."""
    found = [event for event in events if isinstance(event, Checked)]
    return found[-1] if found else None


def changed_paths(events: Iterable[Event]) -> tuple[str, ...]:
    """Each path that the journal shows was written, deleted, or moved from or to."""
    changes = (one for event in events if isinstance(event, FilesChanged) for one in event.changes)
    return tuple(dict.fromkeys(path for one in changes for path in (one.path, one.to) if path))


def usage_of(events: Iterable[Event]) -> Usage:
    """With no finished model call, nothing was spent."""
    spent = _spent(events)
    costs = [one.cost_usd for one in spent]
    return Usage(
        input_tokens=sum(one.input_tokens for one in spent),
        output_tokens=sum(one.output_tokens for one in spent),
        cached_tokens=sum(one.cached_tokens for one in spent),
        cost_usd=None if None in costs else sum(filter(None, costs), 0.0),
    )


def total_usage(events: Iterable[Event]) -> Usage:
    """With no finished model call to go by, the cost is unknown."""
    spent = _spent(events)
    return sum(spent, Usage()) if spent else Usage(cost_usd=None)


def _spent(events: Iterable[Event]) -> list[Usage]:
    """A child counts once, whether or not its own events are among these."""
    ends = [e for e in events if type(e) is ModelFinished or type(e) is ChildFinished]
    summed_up = {end.child for end in ends if type(end) is ChildFinished}
    return [end.usage for end in ends if end.usage and end.run not in summed_up]
