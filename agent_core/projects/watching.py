"""Noticing the files that land in a folder.

It polls: the system's notifications miss network drives, and what lands while Deskhand is closed.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agent_core.file_names import escaped, unescaped

QUIET_SECONDS = 5
"""How long the new files must all have stood still."""
LONGEST_BURST = 120
"""After this, those that stand still no longer wait for the others."""
LISTED_EVERY = 120
"""A file that is overwritten in place leaves its folder's time as it was."""
ANY_VERSION = "*"

Versions = dict[str, str]
"""Each file's size and time, by its name."""

_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".download", ".lock", ".swp", "~")
_BY_THE_SYSTEM = ("thumbs.db", "desktop.ini")


def versions_in(folder: str) -> Versions:
    """Without subfolders, hidden and lock files, and what is empty or still being downloaded."""
    versions = {}
    with os.scandir(unescaped(folder)) as entries:
        for entry in entries:
            name = entry.name.lower()
            if name.startswith((".", "~")) or name.endswith(_UNFINISHED) or name in _BY_THE_SYSTEM:
                continue
            with suppress(OSError):  # it has just gone
                if entry.is_file(follow_symlinks=False) and (status := entry.stat()).st_size:
                    versions[escaped(entry.name)] = f"{status.st_size} {status.st_mtime_ns}"
    return versions


def unfinished_in(folder: str) -> list[str]:
    """The files that `versions_in` leaves out."""
    with suppress(OSError):
        names = {escaped(path.name) for path in Path(unescaped(folder)).iterdir() if path.is_file()}
        return sorted(names - versions_in(folder).keys())
    return []


def unseen(present: Versions, seen: Mapping[str, str]) -> Versions:
    return {name: one for name, one in present.items() if seen.get(name) not in (one, ANY_VERSION)}


class Watch:
    """One job's view of its folder."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.changing: set[str] = set()
        """The new files that `settled` last held back."""
        self._pending: dict[str, tuple[str, float]] = {}
        """Each new file's version, and since when it has had that."""
        self._listed_at = -float("inf")
        self._folder_time = 0

    def look(self, now: float) -> Versions | None:
        """None if there is no reason to list it. It blocks, and raises if the folder is gone."""
        folder_time = Path(unescaped(self.folder)).stat().st_mtime_ns
        is_recent = 0 <= now - self._listed_at < LISTED_EVERY
        if is_recent and folder_time == self._folder_time and not self._pending:
            return None
        self._listed_at, self._folder_time = now, folder_time
        return versions_in(self.folder)

    def settled(self, new: Versions, now: float) -> Versions:
        """Those of `new` that are ready for a run."""
        before = self._pending
        self._pending = {
            name: before[name] if name in before and before[name][0] == one else (one, now)
            for name, one in new.items()
        }
        ages = {name: abs(now - since) for name, (_, since) in self._pending.items()}
        self.changing = {name for name, age in ages.items() if age < QUIET_SECONDS}
        if self.changing and max(ages.values()) < LONGEST_BURST:
            return {}
        return {name: one for name, one in new.items() if name not in self.changing}
