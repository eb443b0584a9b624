"""Walking a folder under the path rules."""

import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from agent_core.safety.path_rules import PathRules, real_path

# Listed, but entered only when the walk starts there: they would drown every search.
NOISE = frozenset({".git", ".venv", "__pycache__", "node_modules", ".cache", ".Trash"})


class Walk:
    """Iterates over what may be read under `roots`, shallowest first.

    Each entry is judged by where it really leads. Links to folders are not followed.
    """

    def __init__(
        self, roots: list[Path], rules: PathRules, seconds: float, depth: int | None = None
    ) -> None:
        self._roots = roots
        self._rules = rules
        self._deadline = time.monotonic() + seconds
        self._depth = depth
        self.timed_out = False
        self.unlisted: list[Path] = []
        """Folders that the system would not open."""

    def __iter__(self) -> Iterator[Path]:
        roots = [root for root in self._roots if self._rules.judge(root) == "allow"]
        seen = set(roots)
        yield from (root for root in roots if root.is_file())
        folders = deque((root, 1) for root in roots if root.is_dir())
        while folders:
            folder, depth = folders.popleft()
            for entry in self._entries(folder):
                if time.monotonic() > self._deadline:
                    self.timed_out = True
                    return
                path = folder / entry.name
                real = real_path(path) if _is_link(entry) else path
                if path in seen or self._rules.judge(real) != "allow":
                    continue
                yield path
                enter = real == path and entry.name not in NOISE and depth != self._depth
                if enter and os.path.isdir(path):  # noqa: PTH112 (is_dir can raise on a link)
                    folders.append((path, depth + 1))

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return sorted(entries, key=lambda entry: entry.name.casefold())
        except OSError:
            self.unlisted.append(folder)
            return []


def _is_link(entry: os.DirEntry[str]) -> bool:
    # Windows' junctions lead elsewhere without being symbolic links.
    return entry.is_symlink() or (os.name == "nt" and entry.is_dir())
