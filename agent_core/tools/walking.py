"""Going through folders in the helper process, and saying what was found and what was missed."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from agent_core.documents.blocks import counted
from agent_core.documents.library import watched
from agent_core.errors import DeskhandError
from agent_core.events import FolderSeen
from agent_core.safety.path_rules import PathRules
from agent_core.tools.context import AgentContext
from agent_core.tools.result import ToolResult, quoted

SEARCH_SECONDS = 20.0
# The helper keeps to its time between files; this is for one that is stuck inside a file.
GRACE_SECONDS = 10.0
# The time that this many stalled files cost is given back to the others.
MOST_STALLS = 2
SAMPLED_ENTRIES = 50
"""Of an attached folder that is too large to list whole. More of them would tell no more."""


async def list_folder(
    context: AgentContext, folder: Path, depth: int | None, budget: int | None = None
) -> str:
    """`folder` has passed the gate."""
    rules = context.paths.rules.also_reading(folder)
    found = await walk(context, "list_entries", [folder], rules, depth=depth)
    if depth is None and not found["timed_out"]:
        context.log.emit(FolderSeen(path=str(folder), files=found["files"]))
    if depth is None and len(found["entries"]) < found["total"]:
        del found["entries"][SAMPLED_ENTRIES:]
    return await listing(context, found, "The folder is empty.", budget)


async def walk(
    context: AgentContext, function: str, roots: list[Path], rules: PathRules, **arguments: Any
) -> dict[str, Any]:
    async with time_limit():
        found: dict[str, Any] = await context.services.walkers.call(
            function,
            context.log.progress,
            roots=[str(root) for root in roots],
            rules={field: [str(path) for path in paths] for field, paths in rules},
            seconds=SEARCH_SECONDS,
            **arguments,
        )
    return found


async def each_file(
    context: AgentContext, task: str, files: list[str], seconds: float, **arguments: Any
) -> tuple[list[Any], dict[str, str]]:
    """The results as far as time allowed, and the files whose reader crashed or stalled."""
    results: list[Any] = []
    failed: dict[str, str] = {}
    deadline = time.monotonic() + seconds

    def progressed(finished: str | None = None, result: Any = None, **progress: Any) -> None:
        if finished:
            results.append(result)
        else:
            context.log.progress(progress["label"], (len(results) + len(failed)) / len(files))

    while (rest := files[len(results) + len(failed) :]) and time.monotonic() < deadline:
        given = {"reading": context.services.library.skimming, **arguments}
        try:
            await watched(
                context.services.walkers,
                "each_file",
                progressed,
                SEARCH_SECONDS + GRACE_SECONDS,
                task=task,
                files=rest,
                seconds=deadline - time.monotonic(),
                **given,
            )
            break
        except DeskhandError as error:
            if error.code not in ("helper_died", "stalled"):
                raise
            stalled = error.code == "stalled"
            for file in files[len(results) + len(failed) :][:1]:
                failed[file] = "it took too long" if stalled else "its reader crashed"
            deadline += (SEARCH_SECONDS + GRACE_SECONDS) * (stalled and len(failed) <= MOST_STALLS)
    return results, failed


def note_search(
    context: AgentContext, roots: list[Path], files: list[str], gaps: Iterable[str], waiting: int
) -> None:
    """For the answer's line of coverage. `waiting` is how many files the time was too short for."""
    for folder in filter(Path.is_dir, roots):
        inside = [file for file in files if Path(file).is_relative_to(folder)]
        unread = tuple(file for file in gaps if Path(file).is_relative_to(folder))
        searched = max(len(set(inside) - set(unread)) - waiting, 0)
        context.log.emit(
            FolderSeen(path=str(folder), files=len(inside), searched=searched, unread=unread)
        )


def not_searched(context: AgentContext, causes: dict[str, str]) -> list[str]:
    if not causes:
        return []
    some = [f"{context.paths.name_of(Path(p))}: {why}" for p, why in islice(causes.items(), 8)]
    count = counted(len(causes), "file")
    return [f"{count} could not be read in full, such as:", quoted("\n".join(some), "file names")]


@asynccontextmanager
async def time_limit() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(SEARCH_SECONDS + GRACE_SECONDS):
            yield
    except TimeoutError:
        raise DeskhandError(
            "The search took too long and was stopped. Try a simpler pattern or a smaller folder."
        ) from None


async def listing(
    context: AgentContext, found: dict[str, Any], if_empty: str, budget: int | None = None
) -> str:
    budget = budget or await context.reading_budget()
    lines = []
    for path, size in found["entries"]:
        name = context.paths.name_of(Path(path))
        if isinstance(size, str):
            line = f"{name}: {size}"
        else:
            line = f"{name}/" if size is None else f"{name} ({size:,} bytes)"
        if (budget := budget - len(line) - 1) < 0:
            break
        lines.append(line)
    parts = [quoted("\n".join(lines), "file names") if found["total"] else if_empty]
    if len(lines) < found["total"]:
        parts.append(f"Showing {len(lines)} of {found['total']:,} entries. Narrow the search.")
    return ToolResult(*parts, *shortfalls(found))


def shortfalls(found: dict[str, Any]) -> list[str]:
    notes = []
    if found["timed_out"]:
        notes.append("Time ran out before everything was searched. Try a smaller folder.")
    if found["unlisted"]:
        notes.append(f"The system would not open {counted(found['unlisted'], 'folder')}.")
    return notes
