"""One run of a saved job, as a chat."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from agent_core.commands import RunOptions, Send
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError, KnownError, explain
from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    Event,
    FilesChanged,
    RunFinished,
    RunStatus,
    Usage,
)
from agent_core.file_names import escaped
from agent_core.projects.jobs import RESTORED, Job, Jobs, LastRun
from agent_core.projects.schedule import next_time
from agent_core.projects.watching import ANY_VERSION, Versions, unfinished_in, unseen, versions_in
from agent_core.results import RunResult, usage_of
from agent_core.safety.path_rules import real_path
from agent_core.storage.chats import ChatStore
from agent_core.storage.locks import exclusive
from agent_core.storage.run_log import INTERRUPTED

MOST_FAILURES = 3
WAITING = "It needs your approval. Open Deskhand, or run the job in a terminal, to answer."

Sender = Callable[[Send], Awaitable[RunResult]]


class JobRunner:
    def __init__(
        self, jobs: Jobs, chats: ChatStore, locks: Path, send: Sender, cancel: Callable[[str], None]
    ) -> None:
        self._jobs = jobs
        self._chats = chats
        self._locks = locks
        self._send = send
        self._cancel = cancel

    async def run(
        self, name: str, *, attended: bool = True, send: Sender | None = None
    ) -> RunResult:
        """Run it now, paused or not. Unless `attended`, it stops at what needs approval."""
        job = self._jobs.get(name)
        with self._locked(job):
            job = self._jobs.get(job.id)
            if job.paused == RESTORED:
                raise DeskhandError(f"{job.name} is paused. {RESTORED}", "usage")
            new = {}
            if job.watch:
                new = unseen(await asyncio.to_thread(versions_in, job.watch), self._jobs.seen(job))
            return await self._run(job, new, [], attended, send or self._send)

    async def run_if_due(self, job: Job, landed: Versions, changing: list[str]) -> None:
        """Another process may have run it since the caller looked."""
        with self._locked(job):
            job = self._jobs.get(job.id)
            landed = unseen(landed, self._jobs.seen(job))
            if is_due(job, self._jobs.clock()) or (landed and not job.paused):
                await self._run(job, landed, changing, True, self._send)

    def _locked(self, job: Job) -> AbstractContextManager[None]:
        busy = DeskhandError(f"{job.name} is running already. Wait for it.", "busy")
        return exclusive(self._locks / f"job-{job.id}.lock", busy)

    async def _run(
        self, job: Job, landed: Versions, changing: list[str], attended: bool, send: Sender
    ) -> RunResult:
        run, earlier = self._left_open(job)
        if run and earlier and not _was_cut_off(earlier):  # the user carried it on in its chat
            result = RunResult.of([event for event in earlier if event.run == earlier[-1].run])
        elif run and run.status == "waiting" and not attended:
            return _result(run, "needs_input", WAITING)
        else:
            run = run or self._begin(job, landed)
            partial = await asyncio.to_thread(unfinished_in, job.watch) if job.watch else []
            command = self._command(job, run, earlier, [*changing, *partial])
            result = await self._send_and_track(job, run, command, attended, send)
            if result.error in (WAITING, INTERRUPTED.error):  # it stays open
                return result
        await self._record(job, run, result)
        return result

    def _left_open(self, job: Job) -> tuple[LastRun | None, list[Event]]:
        """The run that Deskhand closed on, with its events, unless its chat was deleted."""
        if (run := job.last_run) and run.is_open:
            with suppress(DeskhandError):
                self._chats.get(run.chat)
                events = self._chats.events(run.chat, passing=False)
                return run, events
            self._jobs.mark_seen(job, run.files)
        return None, []

    def _begin(self, job: Job, landed: Versions) -> LastRun:
        now, chat = self._jobs.clock(), self._chats.create().id
        self._chats.rename(
            chat, f"{job.name[:44]}, {time.strftime('%d %b %H:%M', time.localtime(now))}"
        )
        run = LastRun(chat=chat, at=now, files=landed)
        self._jobs.note(job, last_run=run)
        return run

    def _command(self, job: Job, run: LastRun, earlier: list[Event], unfinished: list[str]) -> Send:
        """A run that is carried on has only what is left of the cap."""
        spec, left = job.spec, max(job.max_cost - (usage_of(earlier).cost_usd or 0), 0)
        watched = [Grant(kind="read", target=job.watch)] if job.watch else []
        changes = {
            "interactive": True,
            "execution": {**spec.options.execution, "max_cost": left},
            "grants": (*spec.options.grants, *watched),
        }
        options: RunOptions = spec.options.model_copy(update=changes)
        if earlier:
            return Send(chat=run.chat, options=options)
        folder, files, extraction = Path(job.watch or ""), spec.files, spec.extraction
        if extraction:
            left_out = (*extraction.left_out, *(str(folder / name) for name in unfinished))
            paths = tuple(dict.fromkeys(filter(None, [job.watch, *extraction.paths])))
            extraction = extraction.model_copy(update={"paths": paths, "left_out": left_out})
        else:
            files += tuple(str(folder / name) for name in sorted(run.files))
        text = extraction.title if extraction else spec.text
        return Send(chat=run.chat, text=text, files=files, options=options, extraction=extraction)

    async def _send_and_track(
        self, job: Job, run: LastRun, command: Send, attended: bool, send: Sender
    ) -> RunResult:
        asked = False

        def follow(event: Event) -> None:
            nonlocal asked
            if event.chat != run.chat:
                return
            if isinstance(event, ApprovalAsked):
                asked = True
                self._jobs.note(job, last_run=run.model_copy(update={"status": "waiting"}))
                if not attended:
                    self._cancel(run.chat)
            elif isinstance(event, ApprovalAnswered) and event.choice != "withdrawn":
                self._jobs.note(job, last_run=run.model_copy(update={"status": "running"}))

        unsubscribe = self._chats.subscribe(follow)
        try:
            result = await send(command)
        except KnownError as error:
            if error.code == "busy":
                raise
            return _result(run, "failed", explain(error))
        finally:
            unsubscribe()
        if asked and not attended:
            return result.model_copy(update={"status": "needs_input", "error": WAITING})
        return result

    async def _record(self, job: Job, run: LastRun, result: RunResult) -> None:
        if job.watch:
            await self._mark_output_seen(job.watch, run.chat)
        # An extraction that ends early says why, such as a dead model or a spent cap.
        failed = result.status == "failed" or bool(result.status == "partial" and result.error)
        if not failed:
            self._jobs.mark_seen(job, run.files)
        if (current := self._jobs.find(job.id)) is None:
            return
        ended = run.model_copy(update={"status": result.status, "error": result.error, "files": {}})
        failures, paused = current.failures + 1 if failed else 0, current.paused
        if failures >= MOST_FAILURES:
            paused = f"It failed {failures} times in a row. {result.error}"
        now, next_run = self._jobs.clock(), None
        if current.schedule and not paused:  # however many were missed, this run stood for them
            next_run = next_time(current.schedule, now)
        self._jobs.note(job, last_run=ended, failures=failures, paused=paused, next_run=next_run)

    async def _mark_output_seen(self, folder: str, chat: str) -> None:
        """For every job on that folder, or two could set each other off for ever."""
        try:
            present = await asyncio.to_thread(versions_in, folder)
        except OSError:
            return
        events = self._chats.events(chat, passing=False)
        made: Versions = {}
        for change in (c for e in events if isinstance(e, FilesChanged) for c in e.changes):
            path = Path(change.to or change.path)
            if path.parent == real_path(folder) and (name := escaped(path.name)) in present:
                is_own = change.action == "created" or made.get(name) == ANY_VERSION
                made[name] = ANY_VERSION if is_own else present[name]
        for job in self._jobs.all():
            if job.watch == folder:
                own = {name for name, seen in self._jobs.seen(job).items() if seen == ANY_VERSION}
                self._jobs.mark_seen(job, {name: made[name] for name in made.keys() - own})


def is_due(job: Job, now: float) -> bool:
    """By its schedule, or because its last run was left open."""
    if job.paused:
        return False
    return bool(job.last_run and job.last_run.is_open) or (job.next_run or now + 1) <= now


def _was_cut_off(events: list[Event]) -> bool:
    closings = [e for e in events if isinstance(e, RunFinished) and e.run == events[-1].run]
    return all(one.status == "cancelled" or one.error_code == "interrupted" for one in closings)


def _result(run: LastRun, status: RunStatus, error: str) -> RunResult:
    return RunResult(status=status, answer="", chat=run.chat, error=error, usage=Usage())
