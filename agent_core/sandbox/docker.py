"""The Docker backend. `packaging/sandbox.Dockerfile` defines its image."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from agent_core import __version__
from agent_core.errors import DeskhandError
from agent_core.sandbox.backend import Backend
from agent_core.sandbox.cell import Cell
from agent_core.sandbox.environment import MOST_THREADS, portable_environment
from agent_core.workers.process import Popen, spawn

IMAGE = f"deskhand-sandbox:{__version__}"
# The client copies these from its own configuration into a container, passwords and all.
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY")
NOBODY = "65534:65534"


class Docker(Backend):
    name = "docker"

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        """The image has a Python of its own, so of `command` only the module is used."""
        program = shutil.which("docker")
        if program is None:
            raise DeskhandError("it is not installed")
        limits = cell.limits
        source = str(cell.inputs).replace('"', '""')
        options = {
            "name": _container(cell),
            "pull": "never",
            "log-driver": "none",
            "network": "none",
            "cap-drop": "ALL",
            "security-opt": "no-new-privileges",
            "user": NOBODY if sys.platform == "win32" else f"{os.getuid()}:{os.getgid()}",
            "memory": f"{limits.memory_mb}m",
            "memory-swap": f"{limits.memory_mb}m",
            "pids-limit": limits.processes + 2 * MOST_THREADS,  # it counts threads too
            "tmpfs": f"/tmp:rw,nosuid,nodev,mode=1777,size={limits.disk_mb}m",
            "mount": f'type=bind,"source={source}",target=/inputs,readonly',
        }
        blanked = {name: "" for proxy in PROXY_VARIABLES for name in (proxy, proxy.lower())}
        words = [program, "run", "--rm", "--interactive", "--init", "--read-only"]
        words += [f"--{name}={value}" for name, value in options.items()]
        words += [f"--env={name}={to}" for name, to in (portable_environment() | blanked).items()]
        helper = ["python", "-P", "-m", "agent_core.workers", command[-1]]
        return spawn([*words, IMAGE, *helper, cell.policy(inputs="/inputs", writable="/tmp")])

    def end(self, cell: Cell) -> None:
        """Killing the client leaves its container running."""
        if program := shutil.which("docker"):
            with suppress(OSError, subprocess.TimeoutExpired):
                spawn([program, "rm", "--force", _container(cell)]).communicate(timeout=20)


def _container(cell: Cell) -> str:
    return f"deskhand-{cell.folder.name}"
