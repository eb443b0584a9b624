"""A minimal Debian in a folder, with no Python. Making and entering it needs root."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.installed import ROOT

BASE = ROOT / "build" / "clean-root.base"
USER, HOME = "user", "/home/user"
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# Not chroot, inside which the kernel refuses the user namespace that bubblewrap needs.
_ENTER = """
mount --bind "$0" "$0" && cd "$0" && mount --rbind /dev dev && mount -t proc proc proc &&
mount --rbind /sys sys && pivot_root . mnt && cd / && umount --lazy /mnt && exec "$@"
"""


class CleanRoot:
    def __init__(self, folder: Path):
        if not (BASE / "etc/debian_version").exists() or (BASE / "debootstrap").exists():
            shutil.rmtree(BASE, ignore_errors=True)
            BASE.parent.mkdir(exist_ok=True)
            subprocess.run(["debootstrap", "--variant=minbase", "bookworm", BASE], check=True)
        subprocess.run(["cp", "--archive", BASE, folder], check=True)
        shutil.copy("/etc/hosts", folder / "etc")
        self.folder, self.home = folder, folder / HOME[1:]
        self.run("useradd", "--create-home", USER)

    def run(self, *command):
        """As root."""
        variables = [f"PATH={PATH}", "DEBIAN_FRONTEND=noninteractive"]
        done = subprocess.run(
            [*self._enter(), "env", "-i", *variables, *command], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def as_user(self, *command, **variables):
        """The command line that runs `command` as an ordinary user."""
        become = ["setpriv", "--reuid", USER, "--regid", USER, "--init-groups"]
        become += ["--pdeathsig", "keep"]  # or it would outlive the test
        variables |= {"HOME": HOME, "PATH": PATH, "LANG": "C.UTF-8"}
        given = [f"{name}={value}" for name, value in variables.items()]
        return [*self._enter(), *become, "env", "-i", "-C", HOME, *given, *command]

    def bring(self, file):
        """Returns its path inside."""
        shutil.copy(file, self.folder / "var/tmp")
        return f"/var/tmp/{file.name}"

    def _enter(self):
        apart = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        return [*apart, "sh", "-c", _ENTER, os.fspath(self.folder)]
