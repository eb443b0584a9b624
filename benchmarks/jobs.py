"""What saved jobs cost while none is due."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_core.commands import RunSpec
from agent_core.projects.jobs import Job
from agent_core.projects.watching import LISTED_EVERY
from agent_core.runtime import Runtime
from benchmarks.harness import Figure, throwaway_profile

JOBS, FOLDERS, FILES = 50, 10, 500


def measure() -> Iterator[Figure]:
    with throwaway_profile(), TemporaryDirectory() as folder:
        share = asyncio.run(_idle_share(Path(folder)))
    yield Figure(f"idle CPU, {JOBS} jobs and {FOLDERS} watched folders", share * 100, "%", 0.5)


async def _idle_share(root: Path) -> float:
    async with Runtime() as runtime:
        for number in range(JOBS):
            job = Job(name=f"Job {number}", spec=RunSpec(text="Report."), schedule="0 0 29 2 *")
            if number < FOLDERS:
                (inbox := root / str(number)).mkdir()
                for file in range(FILES):
                    (inbox / f"{file}.txt").write_text("Seen before.")
                job = job.model_copy(update={"schedule": None, "watch": str(inbox)})
            runtime.jobs.save(job)
        before = time.process_time()
        with suppress(TimeoutError):  # this long, each folder is listed in full once
            await asyncio.wait_for(runtime.scheduler.serve(), LISTED_EVERY)
        return (time.process_time() - before) / LISTED_EVERY
