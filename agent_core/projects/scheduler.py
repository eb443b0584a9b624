"""Starting the saved jobs that are due, while the app is open."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

from agent_core.errors import KnownError, code_of, explain
from agent_core.projects.jobs import Job, Jobs
from agent_core.projects.runner import JobRunner, is_due
from agent_core.projects.watching import Versions, Watch, unseen

TICK_SECONDS = 2
RETRY_SECONDS = 300
"""A watched job's files are still new after it fails, and would use up its failures at once."""


class Scheduler:
    def __init__(self, jobs: Jobs, runner: JobRunner) -> None:
        self.running: dict[str, asyncio.Task[None]] = {}
        self.unreachable: dict[str, str] = {}
        """Why a job's folder can't be listed, by the job's id."""
        self._jobs = jobs
        self._runner = runner
        self._watches: dict[str, Watch] = {}

    async def serve(self) -> None:
        """Until it is cancelled. Runs that this cuts off are carried on at the next start."""
        try:
            while True:
                await asyncio.sleep(TICK_SECONDS)
                with suppress(KnownError):  # the database is busy or full, which runs report
                    await self.tick()
        finally:
            await self.stop()

    async def stop(self) -> None:
        for task in (tasks := list(self.running.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def tick(self) -> None:
        """It compares clock times, so sleep and downtime need no handling of their own."""
        now = self._jobs.clock()
        idle = [job for job in self._jobs.all() if not job.paused and job.id not in self.running]
        for job in idle:
            if is_due(job, now):
                self._start(job, self._runner.run_if_due(job, {}, []))
        self._watches = {
            job.id: known if (known := self._watches.get(job.id)) and known.folder == job.watch
            else Watch(job.watch)
            for job in idle
            if job.watch and job.id not in self.running and not _failed_lately(job, now)
        }  # fmt: skip
        listed, self.unreachable = (
            await asyncio.to_thread(self._look, now) if self._watches else ({}, {})
        )
        for job in (job for job in idle if job.id in listed):
            watch = self._watches[job.id]
            if landed := watch.settled(unseen(listed[job.id], self._jobs.seen(job)), now):
                self._start(job, self._runner.run_if_due(job, landed, sorted(watch.changing)))

    def _look(self, now: float) -> tuple[dict[str, Versions], dict[str, str]]:
        """Each job's files, and why the other folders can't be listed."""
        listed, unreachable = {}, {}
        for job, watch in self._watches.items():
            try:
                if (present := watch.look(now)) is not None:
                    listed[job] = present
            except OSError as error:  # a drive may come back
                unreachable[job] = explain(error)
        return listed, unreachable

    def _start(self, job: Job, work: Awaitable[None]) -> None:
        async def run() -> None:
            try:
                await work
            except Exception as error:
                if code_of(error) != "busy":
                    logging.getLogger(__name__).exception("A job could not be run")
                    with suppress(KnownError):  # or it would be tried at every tick
                        self._jobs.pause(job.id, explain(error))
            finally:
                del self.running[job.id]

        self.running[job.id] = asyncio.create_task(run())


def _failed_lately(job: Job, now: float) -> bool:
    return bool(job.failures and job.last_run and 0 <= now - job.last_run.at < RETRY_SECONDS)
