"""Giving the code its files.

They are copies, so nothing that the code does can touch an original, and a file can be added to a
Python that is already running.
"""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agent_core.changes.moving import copy_bytes, is_online_only
from agent_core.errors import explain
from agent_core.file_names import escaped
from agent_core.safety.path_rules import PathRules, real_path
from agent_core.safety.walk import Walk
from agent_core.sandbox.cell import MEGABYTE
from agent_core.workers.threads import checkpoint

LARGEST_FILE = 4096 * MEGABYTE
# For all folders together. A file that is asked for by name does not count.
FOLDER_BYTES, FOLDER_FILES = 512 * MEGABYTE, 2000
WALK_SECONDS = 10.0


@dataclass(frozen=True)
class Inputs:
    """Files and folders that have passed the gate, by the names that the code knows them by."""

    sources: Mapping[str, Path] = field(default_factory=dict)
    rules: PathRules = field(default_factory=PathRules)
    """Applied to each file inside a folder."""
    corrections: dict[str, str] = field(default_factory=dict)
    """What the user has said of the files' tables, as JSON, by the start of a file's hash."""


class InputCopies:
    """Keeps `folder` equal to the inputs, copying only what has changed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._copied: dict[str, tuple[Path, int, int, int, int]] = {}

    @property
    def names(self) -> list[str]:
        return list(self._copied)

    def source_of(self, name: str) -> Path | None:
        return self._copied[name][0] if name in self._copied else None

    def update(self, inputs: Inputs) -> list[str]:
        """Returns a sentence for each thing that was left out."""
        left_out: list[str] = []
        wanted = dict(_files(inputs, left_out))
        for name in self._copied.keys() - wanted.keys():
            self._remove(name)
        for name, source in wanted.items():
            checkpoint()
            try:
                self._copy(name, source)
            except OSError as error:
                self._remove(name)
                left_out.append(f"{name} is left out. {explain(error)}")
        return left_out

    def _copy(self, name: str, source: Path) -> None:
        status = source.stat()
        version = (source, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if self._copied.get(name) != version:
            self._remove(name)
            copy = self._folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy_bytes(source, copy)
            copy.chmod(0o444)
            self._copied[name] = version

    def _remove(self, name: str) -> None:
        self._copied.pop(name, None)
        with suppress(OSError):
            (self._folder / name).chmod(stat.S_IRUSR | stat.S_IWUSR)  # for Windows
            (self._folder / name).unlink()


def _files(inputs: Inputs, left_out: list[str]) -> Iterator[tuple[str, Path]]:
    bytes_left, files_left = FOLDER_BYTES, FOLDER_FILES
    for name, source in inputs.sources.items():
        if source.is_file():
            if source.stat().st_size <= LARGEST_FILE:
                yield escaped(name), source
            else:
                left_out.append(f"{name} is left out: it is over {LARGEST_FILE // MEGABYTE:,} MB.")
            continue
        walk = Walk([source], inputs.rules.also_reading(source), WALK_SECONDS)
        files = (path for path in walk if os.path.isfile(path))  # noqa: PTH113 (Path.is_file can raise)
        skipped = False
        for path in islice(files, files_left):
            checkpoint()
            status = path.stat()
            if status.st_size > bytes_left or is_online_only(path):
                skipped = True
                continue
            bytes_left, files_left = bytes_left - status.st_size, files_left - 1
            yield escaped(f"{name}/{path.relative_to(source).as_posix()}"), real_path(path)
        if skipped or next(files, None) or walk.timed_out or walk.unlisted:
            left_out.append(
                f"Only part of {name}/ is here: the rest is too much, online-only or locked. Name "
                "the files or subfolders that you need in `files`."
            )
