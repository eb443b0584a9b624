"""The folders and the limits of one confined Python."""

import json
import os
import secrets
import shutil
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from agent_core.config.sandbox import SandboxSettings

MEGABYTE = 2**20


@dataclass(frozen=True)
class Cell:
    folder: Path
    limits: SandboxSettings

    @classmethod
    def create(cls, parent: Path, limits: SandboxSettings) -> Self:
        """The name holds our process id, by which `remove_abandoned` finds what a crash left."""
        cell = cls(parent.resolve() / f"{os.getpid()}-{secrets.token_hex(8)}", limits)
        cell.inputs.mkdir(parents=True)
        cell.writable.mkdir()
        return cell

    @property
    def inputs(self) -> Path:
        """Copies of the files that the code may read."""
        return self.folder / "inputs"

    @property
    def writable(self) -> Path:
        """The one place that the code may write to. Nothing outside ever opens a file in it."""
        return self.folder / "writable"

    def policy(self, **changes: Any) -> str:
        """The argument from which the helper confines itself; see `confine`."""
        policy = {
            "inputs": str(self.inputs),
            "writable": str(self.writable),
            "memory": self.limits.memory_mb * MEGABYTE,
            "disk": self.limits.disk_mb * MEGABYTE,
            "processes": self.limits.processes,
        }
        return json.dumps(policy | changes)


def remove_folder(folder: Path) -> None:
    """Also what is read-only, or what the code locked. Links are never followed."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            with suppress(OSError):
                if path.resolve() == path:
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    """Remove the cells of processes that are gone: they hold copies of the user's files."""
    for folder in parent.glob("*-*"):
        import psutil

        owner = folder.name.partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            remove_folder(folder)
