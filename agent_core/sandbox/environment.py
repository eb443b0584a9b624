"""What a confined Python needs in order to start: its variables, and the paths that it reads."""

import os
import sys
from pathlib import Path

import agent_core

# Each thread of a numerical library reserves memory, which counts against the limit.
MOST_THREADS = 4

_PACKAGE = Path(agent_core.__file__).parent
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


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
