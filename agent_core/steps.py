"""A tool call in the user's words, which follow its outcome."""

from collections.abc import Iterable
from typing import Literal

from agent_core.events import Event, ToolFinished, ToolStarted, Verb

Outcome = Literal["running", "waiting", "done", "partial", "refused", "failed", "stopped"]

VERBS: dict[Verb, tuple[str, str]] = {
    "answer": ("answering", "answered"),
    "ask": ("asking", "asked"),
    "count": ("counting", "counted"),
    "delete": ("deleting", "deleted"),
    "edit": ("editing", "edited"),
    "filter": ("filtering", "filtered"),
    "list": ("listing", "listed"),
    "look": ("looking", "looked"),
    "move": ("moving", "moved"),
    "open": ("opening", "opened"),
    "read": ("reading", "read"),
    "recall": ("recalling", "recalled"),
    "run": ("running", "ran"),
    "search": ("searching", "searched"),
    "take": ("taking", "took"),
    "transcribe": ("transcribing", "transcribed"),
    "use": ("using", "used"),
    "write": ("writing", "wrote"),
}
"""Each verb's present participle and past tense."""

_SENTENCES: dict[Outcome, str] = {
    "running": "{doing}",
    "waiting": "waiting for you, to {do}",
    "done": "{did}",
    "partial": "{did}, only in part",
    "refused": "not allowed to {do}",
    "failed": "could not {do}",
    "stopped": "stopped while {doing}",
}
_BY_CODE: dict[str | None, Outcome] = {
    "refused": "refused",
    "partial": "partial",
    "interrupted": "stopped",
}


def outcome_of(finished: ToolFinished) -> Outcome:
    return "done" if finished.status == "ok" else _BY_CODE.get(finished.error_code, "failed")


def wording(verb: Verb, subject: str, outcome: Outcome) -> str:
    do, doing, did = (f"{form} {subject}".strip() for form in (verb, *VERBS[verb]))
    sentence = _SENTENCES[outcome].format(do=do, doing=doing, did=did)
    return sentence[0].upper() + sentence[1:]


def step_text(started: ToolStarted, outcome: Outcome) -> str:
    return wording(started.verb, started.subject, outcome)


def finished_steps(events: Iterable[Event]) -> list[str]:
    """Each call among `events` that has ended, in the order of ending."""
    started: dict[str, ToolStarted] = {}
    steps = []
    for event in events:
        if isinstance(event, ToolStarted) and event.is_step:
            started[event.span] = event
        elif isinstance(event, ToolFinished) and event.span in started:
            steps.append(step_text(started[event.span], outcome_of(event)))
    return steps
