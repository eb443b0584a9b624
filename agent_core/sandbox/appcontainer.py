"""Windows' backend: an AppContainer inside a job object.

`subprocess` can't start a process in a container. So a first helper, this module, enters the job,
starts the real helper in the container on the same pipes, and waits. The job's handle stays with
the first helper, out of the code's reach.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from agent_core import __version__
from agent_core.sandbox.backend import Backend
from agent_core.sandbox.cell import Cell
from agent_core.sandbox.environment import environment, python_paths
from agent_core.sandbox.win32 import Win32
from agent_core.workers.process import Popen, spawn, worker_command

CONTAINER = "Deskhand.Python"


class AppContainer(Backend):
    name = "appcontainer"

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        readable = sorted({*map(str, python_paths()), sys.executable})
        policy = cell.policy(command=[*command, cell.policy(in_container=True)], readable=readable)
        # Windows will not start a container without this variable.
        variables = {**environment(), "LOCALAPPDATA": os.environ.get("LOCALAPPDATA", "")}
        return spawn([*worker_command(__name__), policy], variables, cwd=cell.writable)


def before_serving(policy: str) -> None:
    raise SystemExit(run_contained(json.loads(policy), Win32()))


def run_contained(policy: dict[str, Any], windows: Win32) -> int:
    sid, account = windows.container(CONTAINER)
    _share_python(account, policy["readable"], Path(policy["writable"]).parents[1])
    _icacls(policy["inputs"], "/grant", f"*{account}:(OI)(CI)RX")
    _icacls(
        policy["writable"], "/grant", f"*{account}:(OI)(CI)M", "/setintegritylevel", "(OI)(CI)L"
    )
    windows.enter_job(policy["memory"], policy["processes"])
    return windows.run_in_container(sid, policy["command"])


def _share_python(account: str, paths: list[str], notes: Path) -> None:
    """Once for each installation, since Windows visits every file to pass the right down."""
    installation = [__version__, account, [(path, Path(path).stat().st_ino) for path in paths]]
    done = notes / f"shared.{hashlib.sha256(json.dumps(installation).encode()).hexdigest()[:16]}"
    if not done.exists():
        for path in paths:
            _icacls(path, "/grant", f"*{account}:{'(OI)(CI)' if Path(path).is_dir() else ''}RX")
        done.touch()


def _icacls(*words: str) -> None:
    """It fails under Program Files, which containers can read anyway. The self-test decides."""
    program = Path(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
    subprocess.run([program, *words, "/Q"], stdin=subprocess.DEVNULL, capture_output=True)
