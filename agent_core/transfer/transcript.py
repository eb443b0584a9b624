"""A chat's branch in view as plain messages, which every export is made from."""

from datetime import datetime
from itertools import groupby
from pathlib import PurePath
from typing import Literal, Self

from agent_core.checks.wording import tally, with_footnotes
from agent_core.events import (
    Checked,
    Citation,
    Claim,
    Event,
    FileProduced,
    ModelStarted,
    Record,
    RunFinished,
    RunStarted,
    RunStatus,
    Steered,
    Usage,
)
from agent_core.results import checks_of, total_usage
from agent_core.storage.branches import Branch
from agent_core.tools.made_files import plots_of

_UNFINISHED = {
    "cancelled": "Stopped by the user.",
    "partial": "Partial answer.",
    "failed": "Failed.",
}


class Asked(Record):
    role: Literal["user"] = "user"
    at: datetime
    text: str
    files: tuple[str, ...] = ()
    """Names only: an export is for passing on, and a path says more than it needs to."""


class Answered(Record):
    role: Literal["assistant"] = "assistant"
    at: datetime
    text: str
    """Markdown, with its footnotes."""
    status: RunStatus
    error: str | None
    models: tuple[str, ...]
    usage: Usage
    files: tuple[str, ...]
    plots: tuple[str, ...] = ()
    """The paths of those among `files` that are pictures."""
    claims: tuple[Claim, ...]
    citations: tuple[Citation, ...]
    untraced: tuple[str, ...]
    coverage: tuple[str, ...]
    warnings: tuple[str, ...]
    checked: Checked

    @property
    def caveat(self) -> str:
        """Why the answer is not whole, if it is not."""
        return " ".join(filter(None, [_UNFINISHED.get(self.status), self.error]))

    @property
    def remarks(self) -> list[str]:
        """How many claims stood, and how much was read."""
        return [line for line in (tally(self.claims), *self.coverage) if line]


class Transcript(Record):
    format: int = 1
    chat: str
    title: str
    created: datetime
    messages: tuple[Asked | Answered, ...]

    @classmethod
    def of(cls, branch: Branch) -> Self:
        runs: dict[str, list[Event]] = {}
        for run, events in groupby(branch.events, lambda event: event.run):
            runs.setdefault(run, []).extend(events)
        messages = tuple(message for events in runs.values() for message in _messages(events))
        chat = branch.chat
        return cls(chat=chat.id, title=chat.title, created=_local(chat.created), messages=messages)


def _messages(run: list[Event]) -> list[Asked | Answered]:
    messages: list[Asked | Answered] = []
    for event in run:
        if isinstance(event, RunStarted | Steered):
            files = tuple(PurePath(file).name for file in getattr(event, "files", ()))
            if event.text or files:
                messages.append(Asked(at=_local(event.at), text=event.text, files=files))
        elif isinstance(event, RunFinished):
            messages.append(_answer(event, run))
    return messages


def _answer(closing: RunFinished, run: list[Event]) -> Answered:
    checked = checks_of(run) or Checked(text=closing.answer)
    steps = (e.model for e in run if isinstance(e, ModelStarted) and e.purpose == "step")
    return Answered(
        at=_local(closing.at),
        text=with_footnotes(checked),
        status=closing.status,
        error=closing.error,
        models=tuple(dict.fromkeys(steps)),
        usage=total_usage(run),
        files=tuple(PurePath(e.path).name for e in run if isinstance(e, FileProduced)),
        plots=tuple(plots_of(run)),
        claims=checked.claims,
        citations=checked.citations,
        untraced=checked.untraced,
        coverage=checked.coverage,
        warnings=checked.warnings,
        checked=checked,
    )


def _local(moment: float) -> datetime:
    return datetime.fromtimestamp(int(moment)).astimezone()
