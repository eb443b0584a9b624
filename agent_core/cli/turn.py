"""A run as the terminal shows it: progress on standard error, the result, and Ctrl-C."""

import asyncio
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_core.checks.wording import in_context, note, tally
from agent_core.cli.approvals import ask_approval
from agent_core.cli.terminal import ProgressLine, printable, tell
from agent_core.commands import Send
from agent_core.errors import explain
from agent_core.events import (
    ApprovalAsked,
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
    Usage,
    Waiting,
)
from agent_core.results import RunResult
from agent_core.runtime import Runtime
from agent_core.safety.path_gate import shown
from agent_core.steps import outcome_of, step_text

EXIT_CODES = {"completed": 0, "failed": 1, "partial": 3, "needs_input": 4, "cancelled": 130}


async def run_turn(runtime: Runtime, command: Send, *, asks: bool = True) -> RunResult:
    """Unless it `asks`, approvals are left open for the caller."""
    loop = asyncio.get_running_loop()
    progress = ProgressLine()
    questions: set[asyncio.Task[None]] = set()
    steps: dict[str, tuple[ToolStarted, list[str]]] = {}
    """Each call under way, with the lines that will follow its outcome."""

    def on_event(event: Event) -> None:
        if isinstance(event, ApprovalAsked) and asks:
            questions.add(asyncio.create_task(ask_approval(runtime, event)))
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


def failed_result(error: Exception, chat: str = "") -> RunResult:
    """For `--json`, which prints a result even if no run began."""
    unknown = Usage(cost_usd=None)
    return RunResult(status="failed", answer="", chat=chat, error=explain(error), usage=unknown)


def show_result(result: RunResult, *, incognito: bool = False, as_json: bool = False) -> None:
    if as_json:
        print(result.model_dump_json(), flush=True)
        return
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
    chat = "incognito" if incognito else f"chat {result.chat}"
    tell(f"{chat} · {describe_usage(result.usage)}")


def describe_usage(usage: Usage) -> str:
    cost = "" if usage.cost_usd is None else f" · ${usage.cost_usd:.4f}"
    return f"{usage.input_tokens + usage.output_tokens:,} tokens{cost}"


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
