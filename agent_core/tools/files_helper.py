"""In a helper process: walks and pattern matching, which can take for ever and must be killable."""

import faulthandler
import fnmatch
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from agent_core.documents.document import Document
from agent_core.documents.helper import READERS_VERSION
from agent_core.documents.index import Entry, Meaning, open_index
from agent_core.documents.matching import expression_for, matching_pieces, near_matches
from agent_core.documents.skimming import SCANS, Skimmer
from agent_core.documents.source import Effort
from agent_core.file_names import escaped
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.walk import Walk
from agent_core.workers.child import report

STANDARD_ERROR = 2
MOST_ENTRIES = 300
# Longer than any caller waits.
LONGEST_MATCHING = 45.0


def list_entries(
    roots: list[str],
    rules: dict[str, Any],
    seconds: float,
    depth: int | None = None,
    name: str | None = None,
    glob: str | None = None,
) -> dict[str, Any]:
    """Entries as [path, its `_size`], optionally only those that match."""
    walk = Walk([Path(root) for root in roots], PathRules(**rules), seconds, depth)
    matches = _name_matcher(name) if name else _glob_matcher(glob or "**", roots)
    entries: list[tuple[str, int | str | None]] = []
    total = files = 0
    for path in filter(matches, walk):
        size = _size(path)
        total, files = total + 1, files + (size is not None)
        if len(entries) < MOST_ENTRIES:
            entries.append((str(path), size))
    return {"entries": entries, "total": total, "files": files, **_shortfalls(walk)}


def list_files(roots: list[str], rules: dict[str, Any], seconds: float) -> dict[str, Any]:
    """What can't be opened is listed too, so that a search counts it and says why."""
    walk = Walk([Path(root) for root in roots], PathRules(**rules), seconds)
    found = ((path, _size(path)) for path in walk)
    files = (real_path(p) if isinstance(size, int) else p for p, size in found if size is not None)
    return {"files": list(dict.fromkeys(map(str, files))), **_shortfalls(walk)}


def each_file(task: str, files: list[str], seconds: float, reading: Any, **given: Any) -> None:
    """Each result is reported at once, so that a crash loses only the file that caused it."""
    deadline = time.monotonic() + seconds
    work: Any = {"count_matches": count_matches, "index_file": index_file}[task]
    for file in files:
        if time.monotonic() > deadline:
            return
        report(label=f"Searching {Path(file).name}")
        report(finished=file, result=work(Path(file), Skimmer(**reading), **given))


def count_matches(file: Path, skimmer: Skimmer, pattern: str) -> dict[str, Any]:
    expression = expression_for(pattern)
    found = skimmer.skim(file, "quick")
    with _or_exit(LONGEST_MATCHING):
        counts = {
            path: sum(1 for _ in matching_pieces(enumerate(part.blocks), expression))
            for path, part in found.parts.items()
        }
    return {"counts": counts, "gaps": found.gaps}


def matching_blocks(
    store: str,
    pattern: str,
    skip: int = 0,
    most: int = 0,
    around: int | None = None,
    seconds: float = LONGEST_MATCHING,
) -> dict[str, Any]:
    expression = expression_for(pattern)
    blocks = Document(Path(store), "", "").whole_blocks()
    hits = ((number, *piece) for number, piece in matching_pieces(blocks, expression))
    with _or_exit(seconds):
        skipped = sum(1 for _ in islice(hits, skip))
        first: list[Any] = list(islice(hits, most))
        total = skipped + len(first) + sum(1 for _ in hits)
        if around is not None:
            first = [
                (n, at, near_matches(text, expression, around), *rest)
                for n, at, text, *rest in first
            ]
        return {"hits": first, "total": total}


def stale_files(index: str, files: list[str], roots: list[str], effort: str) -> list[str]:
    """For `quick`, those that are new or changed. For `usual`, those whose scans are waiting."""
    with open_index(index) as opened:
        opened.tidy(files, roots)
        entries = opened.entries()
    if effort == "quick":
        return [file for file in files if not _is_current(entries.get(file), file)]
    scans = [
        file
        for file in files
        if (entry := entries.get(file)) and entry.effort == "quick" and SCANS in entry.gaps.values()
    ]
    return sorted(scans, key=lambda file: not file.lower().endswith(".pdf"))


def index_file(file: Path, skimmer: Skimmer, index: str, effort: Effort) -> None:
    stamp = _stamp(str(file))
    found = skimmer.skim(file, effort)
    with open_index(index) as opened:
        opened.put(str(file), Entry(stamp, effort, found.awaited, found.gaps), found.parts)


def index_failures(index: str, causes: dict[str, str]) -> None:
    """A file that crashed its reader is not tried again until it changes."""
    with open_index(index) as opened:
        for file, cause in causes.items():
            opened.put(file, Entry(_stamp(file), "usual", "", {file: cause}), {})


def search_index(index: str, files: list[str], query: str, meaning: Any) -> dict[str, Any]:
    with open_index(index) as opened:
        entries = opened.entries()
        current = {file: entries[file] for file in files if _is_current(entries.get(file), file)}
        gaps = {path: why for entry in current.values() for path, why in entry.gaps.items()}
        found = opened.search(query, set(current), meaning and Meaning(*meaning))
        return {
            **found._asdict(),
            "searched": sum(file not in gaps for file in current),
            "waiting": len(files) - len(current),
            "gaps": gaps,
        }


@contextmanager
def _or_exit(seconds: float) -> Iterator[None]:
    """A pattern can hold the interpreter for ever, so that a parent's death goes unnoticed."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=STANDARD_ERROR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def _size(path: Path) -> int | str | None:
    """None for a folder, and the cause for what can't be opened, such as a broken link."""
    try:
        status = path.stat()
    except OSError as error:
        return error.strerror
    return None if stat.S_ISDIR(status.st_mode) else status.st_size


def _is_current(entry: Entry | None, file: str) -> bool:
    if entry is None or entry.stamp != _stamp(file):
        return False
    return not (entry.awaited and Path(entry.awaited).exists())


def _stamp(file: str) -> str:
    with suppress(OSError):
        status = Path(file).stat()
        return f"{READERS_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return ""


def _shortfalls(walk: Walk) -> dict[str, Any]:
    return {"timed_out": walk.timed_out, "unlisted": len(walk.unlisted)}


def _folded(name: str) -> str:
    return escaped(name).casefold()


def _name_matcher(name: str) -> Callable[[Path], bool]:
    name = name.casefold()
    wildcard = "*" in name or "?" in name

    def matches(path: Path) -> bool:
        own = _folded(path.name)
        # People say "final budget" of budget_final.xlsx.
        return fnmatch.fnmatchcase(own, name) if wildcard else all(w in own for w in name.split())

    return matches


def _glob_matcher(pattern: str, roots: list[str]) -> Callable[[Path], bool]:
    wanted = PurePath(pattern.casefold()).parts

    def matches(path: Path) -> bool:
        return any(
            _parts_match(path.relative_to(root).parts or (path.name,), wanted)
            for root in roots
            if path.is_relative_to(root)
        )

    return matches


def _parts_match(parts: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    if not wanted:
        return not parts
    if wanted[0] == "**":
        return any(_parts_match(parts[skip:], wanted[1:]) for skip in range(len(parts) + 1))
    first_fits = bool(parts) and fnmatch.fnmatchcase(_folded(parts[0]), wanted[0])
    return first_fits and _parts_match(parts[1:], wanted[1:])
