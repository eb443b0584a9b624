"""Changes to files, worked out in full before any is made."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from agent_core.changes.in_use import require_closed
from agent_core.changes.moving import entries, is_folder, is_online_only, is_respelling, stamp
from agent_core.errors import DeskhandError
from agent_core.safety.path_gate import PathGate, shown

LARGEST_REWRITTEN = 50 * 2**20


@dataclass(frozen=True, eq=False)
class Change:
    kind: Literal["write", "move", "delete"]
    path: Path
    needs_approval: bool
    found: tuple[Path, str | None] | None
    """What this was worked out from, and its `stamp`, unless an earlier change is to make it."""
    to: Path | None = None
    old: bytes | None = None
    new: bytes = b""
    inside: tuple[Path, ...] = ()
    """The files in a folder that is moved or deleted, relative to it."""
    described: tuple[str, ...] = ()
    """How the new content differs, for a file that is not text."""

    @property
    def paths(self) -> list[Path]:
        return [self.path, self.to] if self.to else [self.path]

    @property
    def is_stale(self) -> bool:
        return self.found is not None and stamp(self.found[0]) != self.found[1]


class Region:
    """Some paths. Another touches them if it is one of them, inside one, or around one."""

    def __init__(self) -> None:
        self._paths: set[Path] = set()
        self._around: set[Path] = set()

    def add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._paths.add(path)
            self._around.update(path.parents)

    def touches(self, paths: Iterable[Path]) -> bool:
        return any(
            path in self._around or not self._paths.isdisjoint((path, *path.parents))
            for path in paths
        )


_NEW_FOLDER: Literal["folder"] = "folder"
_Entry = Path | bytes | Literal["folder"] | None
"""What is to be at a path: what is now at another, new content, a new folder, or nothing."""


class Plan:
    """Sees the files as they will be, so that a change can build on those before it."""

    def __init__(self, gate: PathGate, planned: dict[Path, _Entry] | None = None) -> None:
        self.gate = gate
        self._planned = dict(planned or {})

    def copy(self) -> "Plan":
        return Plan(self.gate, self._planned)

    def is_folder(self, path: Path) -> bool:
        entry = self._entry(path)
        return entry is _NEW_FOLDER or (isinstance(entry, Path) and is_folder(entry))

    def content(self, path: Path) -> bytes | None:
        """Of a file that is to be rewritten, or None if there is none yet."""
        if self.is_folder(path):
            raise DeskhandError(f"{shown(path)} is a folder. Name a file inside it.")
        entry = self._entry(path)
        if not isinstance(entry, Path):
            return entry if isinstance(entry, bytes) else None
        _require_downloaded(entry)
        status = entry.stat()
        if not entry.is_file() or status.st_size > LARGEST_REWRITTEN:
            raise DeskhandError(f"{shown(path)} is too large to rewrite, or is no ordinary file.")
        if not (status.st_mode & 0o200 and os.access(entry, os.W_OK)):
            raise DeskhandError(f"{shown(path)} is read-only. Write to another file instead.")
        require_closed(entry)
        return entry.read_bytes()

    def write(
        self, path: Path, old: bytes | None, new: bytes, described: Sequence[str] = ()
    ) -> Change:
        """`old` is what `content` gave."""
        asks = self.gate.needs_approval_to_change(path)
        change = Change(
            "write", path, asks, self._found(path), old=old, new=new, described=tuple(described)
        )
        self._put(path, new)
        return change

    def move(self, path: Path, to: Path) -> Change:
        inside = self._inside(path)
        if to.parts[: len(path.parts)] == path.parts:
            raise DeskhandError(f"{shown(path)} can't be moved onto, or into, itself.")
        if self._entry(to) is not None and not is_respelling(path, to):
            raise DeskhandError(
                f"{shown(to)} already exists, and a move never overwrites. Choose another name."
            )
        asks = self._judge(path, inside) | self._judge(to, inside)
        change = Change("move", path, asks, self._found(path), to=to, inside=inside)
        carried = {to / old.relative_to(path): entry for old, entry in self._beneath(path).items()}
        self._put(to, self._entry(path))
        self._put(path, None)
        self._planned |= carried
        return change

    def delete(self, path: Path) -> Change:
        inside = self._inside(path)
        change = Change("delete", path, self._judge(path, inside), self._found(path), inside=inside)
        self._put(path, None)
        return change

    def _entry(self, path: Path) -> _Entry:
        for place in (path, *path.parents):
            if place in self._planned:
                entry = self._planned[place]
                if place == path:
                    return entry
                if not isinstance(entry, Path):
                    return None
                path = entry / path.relative_to(place)
                break
        return path if os.path.lexists(path) else None

    def _found(self, path: Path) -> tuple[Path, str | None] | None:
        entry = self._entry(path)
        return (entry, stamp(entry)) if isinstance(entry, Path) else None

    def _beneath(self, path: Path) -> dict[Path, _Entry]:
        if not self.is_folder(path):
            return {}
        return {other: entry for other, entry in self._planned.items() if path in other.parents}

    def _put(self, path: Path, entry: _Entry) -> None:
        for folder in path.parents if entry is not None else ():
            if self._entry(folder) is None:
                self._planned[folder] = _NEW_FOLDER
            elif not self.is_folder(folder):
                raise DeskhandError(f"{shown(folder)} is a file, so nothing can go inside it.")
        for other in self._beneath(path):
            del self._planned[other]
        self._planned[path] = entry

    def _inside(self, path: Path) -> tuple[Path, ...]:
        """The files that `path` will hold. It must exist, and be wholly on this computer."""
        self.gate.require_movable(path)
        if (entry := self._entry(path)) is None:
            raise DeskhandError(self.gate.missing(path), "missing")
        inside = set()
        for place, now in {path: entry, **self._beneath(path)}.items():
            for real in entries(now) if isinstance(now, Path) else ():
                _require_downloaded(real)
                inside.add(place / real.relative_to(now))  # type: ignore[arg-type]
            inside.add(place)
        files = (p for p in inside - {path} if self._entry(p) is not None and not self.is_folder(p))
        return tuple(sorted(file.relative_to(path) for file in files))

    def _judge(self, path: Path, inside: tuple[Path, ...]) -> bool:
        """Every file is judged, or moving its folder would open a closed one."""
        for file in inside:
            self.gate.check(path / file, "write")
        return self.gate.needs_approval_to_change(path)


def _require_downloaded(path: Path) -> None:
    if is_online_only(path):
        raise DeskhandError(
            f"{shown(path)} is online-only, so nothing was changed. Ask the user to download it "
            'first ("Always keep on this device", or "Download Now").'
        )
