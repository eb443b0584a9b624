"""Linux's two backends. Under both, the helper also puts on the filter in `seccomp.py`."""

import shutil
import sys
from pathlib import Path

from agent_core.errors import DeskhandError
from agent_core.sandbox.backend import Backend
from agent_core.sandbox.cell import MEGABYTE, Cell
from agent_core.sandbox.environment import environment, outermost, python_paths
from agent_core.workers.process import Popen, spawn

SYSTEM_PATHS = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64"),
    *("/usr/share/fonts", "/usr/share/fontconfig", "/etc/fonts", "/var/cache/fontconfig"),
    *("/usr/share/zoneinfo", "/etc/ld.so.cache", "/etc/localtime"),
)


class Bubblewrap(Backend):
    """Namespaces of its own, in which the rest of the computer does not exist."""

    name = "bubblewrap"

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        program = shutil.which("bwrap")
        if program is None:
            raise DeskhandError("it is not installed")
        # No --new-session: `spawn` has made one, and the tree is found and ended by it.
        words = [program, "--unshare-all", "--unshare-user", "--disable-userns"]
        words += ["--cap-drop", "ALL", "--die-with-parent", "--hostname", "sandbox"]
        words += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
        words += ["--size", str(16 * MEGABYTE), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]
        words += ["--size", str(cell.limits.disk_mb * MEGABYTE), "--tmpfs", "/tmp"]
        readable = _readable()
        for path in map(str, readable):
            words += ["--ro-bind", path, path]
        python = Path(sys.executable)
        if not any(python.is_relative_to(path) for path in readable):
            words += ["--symlink", str(python.resolve()), str(python)]
        words += ["--ro-bind", str(cell.inputs), "/inputs", "--remount-ro", "/", "--chdir", "/tmp"]
        policy = cell.policy(inputs="/inputs", writable="/tmp", seccomp=True)
        return spawn([*words, "--", *command, policy], environment())


class Landlock(Backend):
    """The helper locks itself in, which needs no program and no permission."""

    name = "landlock"

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        policy = cell.policy(seccomp=True, landlock=[str(path) for path in _readable()])
        return spawn([*command, policy], environment(), cwd=cell.writable)


def _readable() -> list[Path]:
    return outermost([*filter(Path.exists, map(Path, SYSTEM_PATHS)), *python_paths()])
