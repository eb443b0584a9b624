"""A run as the terminal shows it: progress on standard error, approvals, and Ctrl-C."""

import asyncio
import getpass
import re
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from agent_core.checks.wording import in_context, note, tally
from agent_core.commands import Answer, Send
from agent_core.errors import DeskhandError
from agent_core.events import (
    ApprovalAsked,
    Choice,
    Claim,
    Event,
    FileAttached,
    FileChange,
    FileProduced,
    FilesChanged,
    Notice,
    Progress,
    ToolFinished,
    ToolStarted,
    Waiting,
)
from agent_core.forms import FormField, fields_of
from agent_core.results import RunResult
from agent_core.runtime import Runtime
from agent_core.safety.path_gate import shown
from agent_core.steps import outcome_of, step_text

_CHOICES: dict[str, Choice] = {"y": "once", "o": "once", "c": "chat", "a": "always"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def printable(text: str) -> str:
    """Text from a file or a model must not be able to drive the terminal."""
    return _CONTROL.sub("", text)


def tell(text: str) -> None:
    clear = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(clear + printable(text), file=sys.stderr, flush=True)


class ProgressLine:
    """Rewrites one line on a terminal. In a log it writes a line for each tenth."""

    def __init__(self) -> None:
        self._last: object = None

    def __call__(self, label: str, fraction: float | None = None) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{printable(label)[:78]}", end="", file=sys.stderr, flush=True)
        elif (stage := label if fraction is None else int(fraction * 10)) != self._last:
            self._last = stage
            tell(label)


async def read_line(read: Callable[[], str]) -> str | None:
    """Wait for typing without blocking the loop, or the exit. None means the input ended."""
    loop = asyncio.get_running_loop()
    typed: asyncio.Queue[str | None] = asyncio.Queue()

    def wait() -> None:
        line = None
        with suppress(EOFError):
            line = read()
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(typed.put_nowait, line)

    threading.Thread(target=wait, daemon=True).start()
    return await typed.get()


async def run_turn(runtime: Runtime, command: Send, *, asks: bool = True) -> RunResult:
    """Unless it `asks`, approvals are left open for the caller."""
    loop = asyncio.get_running_loop()
    progress = ProgressLine()
    questions: set[asyncio.Task[None]] = set()
    steps: dict[str, tuple[ToolStarted, list[str]]] = {}
    """Each call under way, with the lines that will follow its outcome."""

    def on_event(event: Event) -> None:
        if isinstance(event, ApprovalAsked) and asks:
            questions.add(asyncio.create_task(_ask(runtime, event)))
        elif isinstance(event, Progress):
            progress(event.label, event.fraction)
        elif isinstance(event, ToolStarted) and event.is_step:
            steps[event.span] = event, []
            if sys.stderr.isatty():
                progress(step_text(event, "running"))
        elif isinstance(event, ToolFinished) and event.span in steps:
            started, lines = steps.pop(event.span)
            outcome = f"· {step_text(started, outcome_of(event))}"
            tell("\n".join(filter(None, [outcome, _line_for(event), *lines])))
        elif line := _line_for(event):
            is_detail = isinstance(event, FilesChanged | FileProduced) and event.span in steps
            (steps[event.span][1].append if is_detail else tell)(line)

    unsubscribe = runtime.subscribe(on_event)
    previous = signal.signal(
        signal.SIGINT, lambda *_: loop.call_soon_threadsafe(runtime.cancel, command.chat)
    )
    try:
        return await runtime.send(command)
    finally:
        signal.signal(signal.SIGINT, previous)
        unsubscribe()
        for question in questions:
            question.cancel()


def show_result(result: RunResult, *, incognito: bool) -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    if result.answer:
        print(printable(result.answer) if sys.stdout.isatty() else result.answer, flush=True)
    show_claims(result.claims)
    for line in (*result.warnings, *result.coverage):
        tell(line)
    if result.error or result.status == "cancelled":
        tell(result.error or "Stopped.")
    if result.files_changed and not incognito:
        tell(f"To take back the changes: deskhand undo {result.chat}")
    usage = result.usage
    cost = "" if usage.cost_usd is None else f" · ${usage.cost_usd:.4f}"
    chat = "incognito" if incognito else f"chat {result.chat}"
    tell(f"{chat} · {usage.input_tokens + usage.output_tokens:,} tokens{cost}")


def show_claims(claims: Sequence[Claim], write: Callable[[str], object] = tell) -> None:
    """Doubts first."""
    for claim in sorted(claims, key=lambda one: not one.is_doubted):
        if claim.is_doubted:
            write(f"! {in_context(claim)}")
        elif claim.evidence or claim.reason:
            sign = "✓" if claim.verdict == "supported" else "·"
            write(" ".join(filter(None, [sign, claim.figure, note(claim)])))
    if claims:
        write(tally(claims))


def describe_change(change: FileChange) -> str:
    to = f" to {shown(Path(change.to))}" if change.to else ""
    return f"{change.action} {shown(Path(change.path))}{to}"


def _line_for(event: Event) -> str | None:
    match event:
        case FileAttached():
            return f"{event.name}: {event.summary}" if event.readable else event.summary
        case ToolFinished(status="error"):
            return f"  {event.output.partition(chr(10))[0][:200]}"
        case FilesChanged():
            return "\n".join(f"  {describe_change(change)}" for change in event.changes)
        case FileProduced():
            return f"  file: {event.path}"
        case Waiting():
            return f"{event.reason}; waiting {event.seconds:.1f} s."
        case Notice(for_user=True):
            return event.text
    return None


async def _ask(runtime: Runtime, question: ApprovalAsked) -> None:
    tell(f"{question.title}\n{question.detail}".strip())
    if question.form is not None:
        runtime.answer(await _fill_in(question.request, fields_of(question.form)))
        return
    if question.secret:
        secret = await read_line(lambda: getpass.getpass("Password: "))
        choice: Choice = "once" if secret else "deny"
        given = SecretStr(secret) if secret else None
        runtime.answer(Answer(request=question.request, choice=choice, secret=given))
        return
    wider = f", or {question.grant.target} for this [c]hat or [a]lways" if question.grant else ""
    print(printable(f"Allow [o]nce{wider}? [N]o: "), end="", file=sys.stderr, flush=True)
    typed = (await read_line(input) or "").strip().lower()
    runtime.answer(Answer(request=question.request, choice=_CHOICES.get(typed[:1], "deny")))


async def _fill_in(request: str, fields: list[FormField]) -> Answer:
    async def typed(prompt: str) -> str | None:
        print(printable(prompt), end="", file=sys.stderr, flush=True)
        return await read_line(input)

    declined, values = Answer(request=request, choice="deny"), {}
    for field in fields:
        choices = f" ({', '.join(field.choices)})" if field.choices else ""
        default = f" [{', '.join(field.default)}]" if field.default else ""
        while field.name not in values:
            if (line := await typed(f"{field.title}{choices}{default}: ")) is None:
                return declined
            texts = line.split(",") if field.takes_several else [line]
            try:
                values[field.name] = field.value_of(texts if line.strip() else field.default)
            except DeskhandError as error:
                tell(str(error))
    if not (await typed("Send this? [y/N]: ") or "").strip().lower().startswith("y"):
        return declined
    given = {name: value for name, value in values.items() if value is not None}
    return Answer(request=request, choice="once", values=given)
