"""Events as a tree of spans, with what each took."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    Event,
    ModelFinished,
    ModelStarted,
    RunFinished,
    RunStarted,
    ToolFinished,
    ToolStarted,
    Usage,
    Waiting,
)

# By name, since checking a pydantic class with isinstance is slow over thousands of events.
_OPENING = {"run_started", "model_started", "tool_started"}
_ENDS = {
    "run_finished": "run_started",
    "model_finished": "model_started",
    "tool_finished": "tool_started",
    "approval_answered": "approval_asked",
}
_SHOWN_ELSEWHERE = {
    "child_finished",
    "child_started",
    "document_opened",
    "file_extracted",
    "message_added",
    "source_shown",
}


@dataclass(slots=True)
class Tally:
    calls: int = 0
    seconds: float = 0.0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None where a price is unknown."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def add(self, seconds: float, usage: Usage | None = None) -> None:
        self.calls += 1
        self.seconds += seconds
        if usage:
            self.input_tokens += usage.input_tokens
            self.cached_tokens += usage.cached_tokens
            self.output_tokens += usage.output_tokens
            known = self.cost_usd is not None and usage.cost_usd is not None
            self.cost_usd = (self.cost_usd or 0) + (usage.cost_usd or 0) if known else None


@dataclass(slots=True, eq=False)
class Span:
    """A run, a model call, a tool call or an approval; or a single event, which has no end."""

    id: str
    start: Event
    parent: "Span | None" = None
    depth: int = 0
    end: Event | None = None
    children: list["Span"] = field(default_factory=list)
    attempt: int = 1
    """Above 1 for a model call that repeats one that failed."""
    latest: float = 0.0
    """When the last thing in it happened."""
    spent: Tally = field(default_factory=Tally)
    """On the model calls in it."""

    @property
    def run(self) -> "Span":
        span = self
        while span.parent:
            span = span.parent
        return span

    @property
    def is_open(self) -> bool:
        return self.end is None and self.start.type in _ENDS.values()

    @property
    def failed(self) -> bool:
        if self.end is None:
            return False
        fields = vars(self.end)
        status = fields.get("status")
        return status in ("error", "failed") if status else bool(fields.get("error"))

    @property
    def seconds(self) -> float | None:
        if self.end:
            return max(self.end.at - self.start.at, 0) if self.end.at else None
        return self.start.seconds if type(self.start) is Waiting else None

    def walk(self) -> Iterator["Span"]:
        yield self
        for child in self.children:
            yield from child.walk()


class SpanTree:
    """Takes a branch, or all of a chat, in order and as it happens."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.runs: list[Span] = []
        self.spans: dict[str, Span] = {}
        self.calls: list[ModelStarted] = []
        self.by_tier: defaultdict[str, Tally] = defaultdict(Tally)
        self.spent, self.tools, self.waits = Tally(), Tally(), Tally()
        self._failed_calls: dict[tuple[str | None, str], Span] = {}
        for event in events:
            self.add(event)

    @property
    def seconds(self) -> float:
        """What the user waited, which leaves out the work done in the background."""
        return sum(run.seconds or run.latest - run.start.at for run in self.runs)

    def add(self, event: Event) -> Span | None:
        """Returns the span that `event` began or ended, if any."""
        if not event.on_branch or event.type in _SHOWN_ELSEWHERE:
            return None
        span = self._end(event) if event.type in _ENDS else self._begin(event)
        if span:
            at = event.at + (event.seconds if type(event) is Waiting else 0)
            outer: Span | None = span
            while outer:
                outer.latest, outer = max(outer.latest, at), outer.parent
        return span

    def _begin(self, event: Event) -> Span:
        if event.type in _OPENING:
            key, around = event.span, event.within
        else:
            key, around = event.request if type(event) is ApprovalAsked else "", event.span
        parent = None
        if type(event) is not RunStarted or event.parent_run:
            parent = self.spans.get(around or "") or self.spans.get(event.run)
        span = Span(key or f"#{event.seq}", event, parent, parent.depth + 1 if parent else 0)
        self.spans[span.id] = span
        (parent.children if parent else self.runs).append(span)
        if type(event) is ModelStarted:
            self.calls.append(event)
            if before := self._failed_calls.pop((around, event.purpose), None):
                span.attempt = before.attempt + 1
        elif type(event) is Waiting:
            self.waits.add(event.seconds)
        return span

    def _end(self, event: Event) -> Span | None:
        span = self.spans.get(event.request if type(event) is ApprovalAnswered else event.span)
        # A tool call that never started is answered in the run's own span.
        if span is None or span.start.type != _ENDS[event.type] or span.end:
            return None
        span.end = event
        start, seconds = span.start, span.seconds or 0
        if type(start) is ModelStarted and type(event) is ModelFinished:
            for tally in (self.spent, self.by_tier[start.tier], *_tallies_around(span)):
                tally.add(seconds, event.usage)
            if event.error:
                self._failed_calls[start.within, start.purpose] = span
        elif type(start) is ToolStarted and type(event) is ToolFinished:
            self.tools.add(seconds)
        elif type(event) is not RunFinished:
            self.waits.add(seconds)
        return span


def _tallies_around(span: Span | None) -> Iterator[Tally]:
    while span:
        yield span.spent
        span = span.parent
