"""Running again from a step of a trace."""

from dataclasses import dataclass

from agent_core.events import FilesChanged, ModelStarted, RunStarted, ToolStarted
from agent_core.tracing.spans import Span, SpanTree

_WORKING = ("step", "reasoning")


@dataclass(frozen=True)
class Fork:
    """What to send, for a new branch that has everything before `step` and nothing after."""

    step: Span
    after: int | None
    text: str
    files: tuple[str, ...]
    tools_kept: int
    """Calls of this run whose results the branch starts with."""
    leaves_changes: bool
    """Files were changed after this point, and stay changed."""

    def corrected(self, correction: str) -> str:
        return "\n\n".join(filter(None, (self.text, correction.strip())))


def fork_at(span: Span, tree: SpanTree) -> Fork | None:
    """A step is taken again from the model call that chose it, or else from the question."""
    run = span.run
    if not isinstance(run.start, RunStarted):
        return None
    choices = [
        one
        for one in run.children
        if isinstance(one.start, ModelStarted)
        and one.start.purpose in _WORKING
        and one.start.seq <= span.start.seq
    ]
    step = choices[-1] if choices else run
    seq = step.start.seq
    later = (one.start for one in tree.spans.values() if one.start.seq > seq)
    return Fork(
        step=step,
        after=step.start.parent,
        text="" if choices else run.start.text,
        files=() if choices else run.start.files,
        tools_kept=sum(
            isinstance(one.start, ToolStarted) and one.start.seq < seq for one in run.children
        ),
        leaves_changes=any(type(event) is FilesChanged for event in later),
    )
