"""Going through an extraction's files: a child run for each that has cells missing."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agent_core.changes.moving import digest_of, is_online_only
from agent_core.commands import RunSpec
from agent_core.documents.blocks import counted
from agent_core.documents.document import CONTENT_DIGITS
from agent_core.errors import DeskhandError
from agent_core.events import (
    Extraction,
    ExtractionStarted,
    FileExtracted,
    ListedFile,
    Notice,
    Usage,
)
from agent_core.extraction.columns import require_valid
from agent_core.extraction.rows import Listing, Row, tally
from agent_core.queries.names import slug
from agent_core.safety.path_rules import real_path
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, advice, quoted
from agent_core.tools.walking import walk
from agent_core.workers.threads import checkpoint, in_thread

MOST_FILES = 20_000
LARGE_JOB, PREVIEWED = 20, 3
READING_AHEAD = 1.5
"""Files under way for each call that the provider allows, so that no slot waits for a reader."""
FAILURES_NAMED = 3
_HASHED_UP_TO = 2**31
_BY_THE_SYSTEM = ("thumbs.db", "desktop.ini")


class Job:
    def __init__(
        self, context: AgentContext, extraction: Extraction, seconds: float | None = None
    ) -> None:
        """After `seconds`, no more files are begun."""
        self.extraction = extraction
        self.name = ""
        """Of its table."""
        self.halted: str | None = None
        """Why files are left waiting."""
        self._context = context
        self._seconds = seconds or math.inf
        self._began = time.monotonic()
        self._listing = Listing(extraction, [])
        self._ended = 0
        self._asked: list[tuple[Usage, float]] = []
        """What each file cost, and the seconds that it took."""
        self._same_content: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self) -> list[Row]:
        context = self._context
        require_valid(self.extraction)
        roots = [await context.paths.readable(path) for path in self.extraction.paths]
        self.name = slug(f"{roots[0].stem if len(roots) == 1 else 'files'} table")
        files = await self._list(roots)
        while True:
            waiting = await self._start(files)
            if len(waiting) <= LARGE_JOB or not context.approvals.interactive:
                await self._ask_all(iter(waiting))
                break
            rest = await self._preview(waiting)
            if self.halted or await self._is_approved(len(rest)):
                await self._ask_all(iter(rest))
                break
        return await in_thread(self._listing.rows, context.services.cells)

    async def _list(self, roots: list[Path]) -> tuple[ListedFile, ...]:
        context, paths = self._context, list[Path]()
        for root in roots:
            paths += await self._files_in(root) if root.is_dir() else [root]
        left_out = {real_path(Path(path)) for path in self.extraction.left_out}
        paths = [path for path in dict.fromkeys(paths) if path not in left_out]
        if not 0 < len(paths) <= MOST_FILES:
            found = f"That is {counted(len(paths), 'file')}"
            raise DeskhandError(f"{found}. A table takes from 1 to {MOST_FILES:,}.", "usage")
        context.log.progress(f"Looking at {counted(len(paths), 'file')}")

        def listed(path: Path) -> ListedFile:
            name = context.paths.name_of(path)
            return ListedFile(name=name, path=str(path), content=_content_of(path))

        return await in_thread(lambda: tuple(map(listed, paths)))

    async def _files_in(self, folder: Path) -> list[Path]:
        context = self._context
        found = await walk(
            context, "list_files", [folder], context.paths.rules.also_reading(folder)
        )
        if found["timed_out"]:
            raise DeskhandError(f"{folder.name} is too large to list. Name its subfolders.")
        if closed := found["unlisted"]:
            text = f"The system would not open {counted(closed, 'folder')} in {folder.name}."
            context.log.emit(Notice(topic="extraction", text=text, for_user=True))
        return [path for path in map(Path, found["files"]) if not _is_hidden(path, folder)]

    async def _start(self, files: tuple[ListedFile, ...]) -> list[int]:
        """Returns the numbers of the files that have cells missing."""
        extraction, store = self.extraction, self._context.services.cells
        started = ExtractionStarted(name=self.name, extraction=extraction, listed=files)
        self._context.log.emit(started)
        self._listing, self._ended, self._asked = Listing.of(started), 0, []
        rows = await in_thread(self._listing.rows, store)
        done = {row.file.path for row in rows if row.status == "done"}
        for number, file in enumerate(files):
            if file.path in done:
                self._record(number, file.content)
                await asyncio.sleep(0)
        return [number for number, file in enumerate(files) if file.path not in done]

    async def _preview(self, waiting: list[int]) -> list[int]:
        """Ask the first few files, and return the others."""
        await self._ask_all(iter(waiting[:PREVIEWED]))
        return waiting[PREVIEWED:]

    async def _is_approved(self, count: int) -> bool:
        """False if the user changed the columns, which then get a preview of their own."""
        title, detail = f"Ask the other {count:,} files?", await self._estimate(count)
        wanted = await self._context.approvals.review(title, detail, self.extraction)
        if wanted is None:
            self.halted = f"The other {count:,} files were not asked, as you chose."
        elif (wanted.columns, wanted.row_per) != (self.extraction.columns, self.extraction.row_per):
            require_valid(wanted)
            changed = {"columns": wanted.columns, "row_per": wanted.row_per}
            self.extraction = self.extraction.model_copy(update=changed)
            return False
        return True

    async def _estimate(self, count: int) -> str:
        if not self._asked:
            return "The first files failed, so the cost and the time are unknown."
        spent = sum((usage for usage, _ in self._asked), Usage())
        scale = count / len(self._asked)
        tokens = (spent.input_tokens + spent.output_tokens) * scale
        cost = f"{float(f'{tokens:.2g}'):,.0f} tokens"
        if spent.cost_usd:
            cost = f"${max(spent.cost_usd * scale, 0.01):,.2f}"
        # A local model takes calls in turn, however many it is sent.
        models = self._context.models
        at_once = len(self._asked) if (await models.endpoint()).local else await models.at_once()
        seconds = max(seconds for _, seconds in self._asked) * math.ceil(count / at_once)
        minutes = counted(math.ceil(seconds / 60), "minute")
        return f"About {cost} and {minutes}, if they are like the first."

    async def _ask_all(self, numbers: Iterator[int]) -> None:
        async def work() -> None:
            for number in numbers:
                waited = self._context.approvals.pauses.seconds
                if time.monotonic() - self._began - waited > self._seconds:
                    self.halted = f"The time limit of {self._seconds:g} s was reached."
                if self.halted:
                    return
                await self._ask(number)

        if self._ended == len(self._listing.files):
            return  # no model is needed
        try:
            workers = math.ceil(await self._context.models.at_once() * READING_AHEAD)
        except DeskhandError as error:
            self.halted = str(error)
            return
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(work())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _ask(self, number: int) -> None:
        file, began = self._listing.files[number], time.monotonic()
        own = self.extraction.model_copy(update={"paths": (file.path,), "left_out": ()})
        async with self._same_content[file.content or file.path]:  # a copy finds its cells kept
            result = await self._context.scope.run_child(RunSpec(text=file.name, extraction=own))
        if result.status == "completed":
            self._asked.append((result.usage, time.monotonic() - began))
            self._record(number, result.answer)
        elif result.status == "failed":
            self._record(number, error=result.error)
        else:
            self.halted = self.halted or result.error or "It was stopped."

    def _record(self, number: int, content: str | None = None, error: str | None = None) -> None:
        event = FileExtracted(name=self.name, number=number, document=content, error=error)
        self._listing.apply(self._context.log.emit(event))
        self._ended += 1
        total = len(self._listing.files)
        self._context.log.progress(f"{self._ended:,} of {total:,} files", self._ended / total)


def summary(job: Job, rows: Sequence[Row]) -> ToolResult:
    """All that a chat's model is told. Its length does not depend on the number of files."""
    names = ", ".join(f'"{column.name}"' for column in job.extraction.columns)
    failures = [f"{row.file.name}: {row.error}"[:200] for row in rows if row.error]
    return ToolResult(
        tally(rows),
        quoted("\n".join(failures[:FAILURES_NAMED]), "failures") if failures else "",
        advice(f"Files are left waiting. {job.halted}" if job.halted else ""),
        advice(
            "The user sees the table, and can save it. For its values use query_tables or "
            f"load_table on {job.name}, which has _file, {names}, _status and _doubted (the "
            "columns in doubt)."
        ),
    )


def _content_of(path: Path) -> str:
    """Empty for a file that is not to be read through here. Its reader says why."""
    checkpoint()
    with suppress(OSError):
        if path.is_file() and not is_online_only(path) and path.stat().st_size <= _HASHED_UP_TO:
            return digest_of(path)[:CONTENT_DIGITS]
    return ""


def _is_hidden(path: Path, folder: Path) -> bool:
    """With the files that Office and the system leave in a folder."""
    parts = path.relative_to(folder).parts if path.is_relative_to(folder) else (path.name,)
    return (
        any(part.startswith((".", "~$")) for part in parts) or path.name.lower() in _BY_THE_SYSTEM
    )
