"""What one confined Python is given: its folders, its limits and its environment."""

import json
import os
import secrets
import shutil
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import agent_core
from agent_core.config.sandbox import SandboxSettings

MEGABYTE = 2**20
# Each thread of a numerical library reserves memory, which counts against the limit.
MOST_THREADS = 4

_PACKAGE = Path(agent_core.__file__).parent
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class Cell:
    folder: Path
    limits: SandboxSettings

    @classmethod
    def create(cls, parent: Path, limits: SandboxSettings) -> Self:
        """The name holds our process id, by which `remove_abandoned` knows a crash's leavings."""
        cell = cls(parent.resolve() / f"{os.getpid()}-{secrets.token_hex(8)}", limits)
        cell.inputs.mkdir(parents=True)
        cell.room.mkdir()
        return cell

    @property
    def inputs(self) -> Path:
        """Copies of the files that the code may read."""
        return self.folder / "inputs"

    @property
    def room(self) -> Path:
        """The one place that the code may write to. Nothing outside ever opens a file in it."""
        return self.folder / "room"

    def orders(self, **changes: Any) -> str:
        """The argument from which the helper confines itself; see `confine`."""
        orders = {
            "inputs": str(self.inputs),
            "room": str(self.room),
            "memory": self.limits.memory_mb * MEGABYTE,
            "disk": self.limits.disk_mb * MEGABYTE,
            "processes": self.limits.processes,
        }
        return json.dumps(orders | changes)


def environment() -> dict[str, str]:
    """Made from nothing, so that no key can be inherited. The helper adds its own folders."""
    variables = portable_environment()
    if sys.platform == "win32":
        windows = os.environ.get("SYSTEMROOT", r"C:\Windows")
        variables |= {"SYSTEMROOT": windows, "WINDIR": windows, "PATH": rf"{windows}\System32"}
    else:
        variables["PATH"] = "/usr/bin:/bin"
    if not getattr(sys, "frozen", False) and _PACKAGE.parent.name not in _LIBRARY_FOLDERS:
        variables["PYTHONPATH"] = str(_PACKAGE.parent)
    return variables


def portable_environment() -> dict[str, str]:
    """The part of `environment` that also holds in a container."""
    threads = str(min(os.cpu_count() or 1, MOST_THREADS))
    return {
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "2",
        "MPLBACKEND": "Agg",
        "OMP_NUM_THREADS": threads,
        "OPENBLAS_NUM_THREADS": threads,
        "PYTHONUTF8": "1",
    }


def python_paths() -> list[Path]:
    """What this Python needs in order to run. Of a checkout, that is `agent_core` alone."""
    executable = Path(sys.executable).resolve()
    if getattr(sys, "frozen", False):
        in_bundle = executable.parent.name == "MacOS"
        wanted = [executable, executable.parents[1] if in_bundle else Path(vars(sys)["_MEIPASS"])]
    else:
        base = Path(sys.base_prefix)
        wanted = [executable, Path(sys.prefix) / "pyvenv.cfg", _PACKAGE]
        wanted += [Path(entry) for entry in sys.path if Path(entry).name in _LIBRARY_FOLDERS]
        if sys.platform == "win32":
            wanted.append(base)
        else:
            # The last two are a macOS framework's library and its real interpreter.
            wanted += [base / name for name in ("lib", sys.platlibdir, "Python", "Resources")]
            wanted.append(base / "share" / "zoneinfo")  # conda's Python has its own
    present = [path for path in wanted if path.exists()]
    return outermost([*present, *(path.resolve() for path in present)])


def outermost(paths: list[Path]) -> list[Path]:
    distinct = set(paths)
    return sorted(path for path in distinct if distinct.isdisjoint(path.parents))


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
