"""What the user is shown of some changes, in order to approve them."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from agent_core.changes.plan import Change
from agent_core.changes.text_files import TextFile
from agent_core.documents.blocks import counted
from agent_core.safety.path_gate import common_folder, shown

MOST_LINES = 2000
"""For each change, so that a long one can't push another out of sight."""
# difflib's time grows with the square of this.
MOST_COMPARED = 4000
CONTEXT = 3


def title_of(changes: Sequence[Change]) -> str:
    verbs = list(dict.fromkeys(map(_verb, changes)))
    action = " and ".join(filter(None, [", ".join(verbs[:-1]), verbs[-1]])).capitalize()
    files = counted(sum(len(one.inside) or 1 for one in changes), "file")
    if len(changes) > 1:
        return f"{action} {files}"
    return f"{action} {_name(changes[0].path)}" + (f", with {files}" if changes[0].inside else "")


def detail_of(changes: Sequence[Change]) -> str:
    """A line for each move and each deleted file, and a unified diff for each write."""
    folder = common_folder(path for change in changes for path in change.paths)
    lines = [f"In {_name(folder)}"] if folder else []
    for change in changes:
        lines += _clipped(_describe(change, folder))
    return "\n".join(lines)


def contents_of(change: Change) -> str:
    """The cells or paragraphs that differ, if it is to an Office file."""
    return "\n".join(_clipped(_differences(change)))


def _clipped(lines: Iterator[str]) -> Iterator[str]:
    yield from islice(lines, MOST_LINES)
    if rest := sum(1 for _ in lines):
        yield f"… and {counted(rest, 'more line')}"


def _differences(change: Change) -> Iterator[str]:
    return (_visible(line.replace("\n", " ¶ ")) for line in change.described)


def _describe(change: Change, folder: Path | None) -> Iterator[str]:
    name = _name(change.path, folder)
    if change.to:
        files = f" ({counted(len(change.inside), 'file')})" if change.inside else ""
        yield f"Move {name} → {_name(change.to, folder)}{files}"
        return
    yield f"{_verb(change).capitalize()} {name}"
    yield from (f"  {_visible(file.as_posix())}" for file in change.inside)
    if change.described:
        yield from _differences(change)
    elif change.kind == "write":
        old, new = (TextFile.of(name, one).text.splitlines() for one in (change.old, change.new))
        yield from map(_visible, _diff(old, new))


def _diff(old: list[str], new: list[str]) -> Iterator[str]:
    start = max(_alike(old, new) - CONTEXT, 0)
    old, new = old[start:], new[start:]
    end = max(_alike(old[::-1], new[::-1]) - CONTEXT, 0)
    old, new = old[: len(old) - end], new[: len(new) - end]
    if max(len(old), len(new)) <= MOST_COMPARED:
        groups = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT))
    elif len(old) == len(new):
        changed = (n for n in range(len(old)) if old[n] != new[n])
        groups = [[("replace", n, n + 1, n, n + 1)] for n in changed]
    else:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    for group in groups:
        yield f"@@ line {start + group[0][1] + 1} @@"
        for kind, old_from, old_to, new_from, new_to in group:
            yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in old[old_from:old_to])
            yield from (f"+{line}" for line in new[new_from:new_to] if kind != "equal")


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(old), len(new)))


def _verb(change: Change) -> str:
    if change.kind != "write":
        return change.kind
    return "create" if change.old is None else "edit"


def _name(path: Path, folder: Path | None = None) -> str:
    return _visible(path.relative_to(folder).as_posix() if folder else shown(path))


def _visible(text: str) -> str:
    """A line break or a change of direction in a name must not be able to forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\t\xa0\u3000" else ascii(c)[1:-1] for c in text)
