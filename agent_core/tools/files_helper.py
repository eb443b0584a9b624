"""In a helper process: walks and pattern matching, which can take for ever and must be killable."""

import fnmatch
import re
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from agent_core.documents.document import Document
from agent_core.documents.helper import ingest
from agent_core.errors import DeskhandError
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.walk import Walk

LARGEST_SEARCHED = 200 * 2**20
MOST_ENTRIES = 300
MOST_HITS = 200


def list_entries(
    roots: list[str],
    rules: dict[str, Any],
    seconds: float,
    depth: int | None = None,
    name: str | None = None,
    glob: str | None = None,
) -> dict[str, Any]:
    """Entries as [path, size or None for a folder], optionally only those that match."""
    walk = Walk([Path(root) for root in roots], PathRules(**rules), seconds, depth)
    matches = _name_matcher(name) if name else _glob_matcher(glob or "**", roots)
    entries: list[tuple[str, int | None]] = []
    total = 0
    for path in filter(matches, walk):
        total += 1
        if len(entries) < MOST_ENTRIES:
            entries.append((str(path), path.stat().st_size if path.is_file() else None))
    return {"entries": entries, "total": total, **_shortfalls(walk)}


def grep(
    roots: list[str], rules: dict[str, Any], seconds: float, pattern: str, library: str
) -> dict[str, Any]:
    """For each file with a match: its path, its stored document and the matching blocks."""
    try:
        expression = re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    except re.error:
        expression = re.compile(re.escape(pattern), re.IGNORECASE)
    walk = Walk([Path(root) for root in roots], PathRules(**rules), seconds)
    files, unread, searched = [], [], 0
    for path in walk:
        if not path.is_file():
            continue
        try:
            if path.stat().st_size > LARGEST_SEARCHED:
                raise DeskhandError("too large")
            store = Path(ingest(str(real_path(path)), library))
        except (DeskhandError, OSError):
            unread.append(str(path))
            continue
        searched += 1
        blocks = Document(store, path.name, str(path)).blocks()
        if hits := [(number, *block) for number, block in blocks if expression.search(block.text)]:
            found = {"hits": hits[:MOST_HITS], "total": len(hits)}
            files.append({"path": str(path), "store": str(store), **found})
    return {"files": files, "searched": searched, "unread": unread, **_shortfalls(walk)}


def _shortfalls(walk: Walk) -> dict[str, Any]:
    return {"timed_out": walk.timed_out, "unlisted": len(walk.unlisted)}


def _name_matcher(name: str) -> Callable[[Path], bool]:
    name = name.casefold()
    wildcard = "*" in name or "?" in name
    return lambda path: (
        fnmatch.fnmatchcase(path.name.casefold(), name)
        if wildcard
        else name in path.name.casefold()
    )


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
    first_fits = bool(parts) and fnmatch.fnmatchcase(parts[0].casefold(), wanted[0])
    return first_fits and _parts_match(parts[1:], wanted[1:])
