"""macOS's backend: `sandbox-exec`, with a profile that denies whatever it does not name."""

import sys
from pathlib import Path

from agent_core.sandbox.backend import Backend
from agent_core.sandbox.cell import Cell
from agent_core.sandbox.environment import environment, python_paths
from agent_core.workers.process import Popen, spawn

PROGRAM = "/usr/bin/sandbox-exec"
SYSTEM_PATHS = (
    *("/bin", "/usr/bin", "/usr/lib", "/usr/share", "/Library/Fonts", "/System/Library"),
    *("/System/Volumes/Preboot/Cryptexes", "/private/var/db/dyld", "/private/var/db/timezone"),
)
# Homebrew's Python takes SQLite, OpenSSL and xz from other kegs.
HOMEBREW_KEGS = ("/opt/homebrew/Cellar", "/usr/local/Cellar")

# There is no rule for the network or for Mach services, and so no keychain and no clipboard.
# The sysctl names leave out kern.procargs2, which gives other processes' environments.
RULES = """\
(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64"
    "kern.version"))
(allow file-read-metadata)
(allow file-read* (literal "/" "/dev/null" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-write-data (literal "/dev/null"))
(allow file-read* file-write* (subpath (param "WRITABLE")))
"""


class Seatbelt(Backend):
    name = "seatbelt"

    def launch(self, cell: Cell, command: list[str]) -> Popen:
        kegs = [keg for keg in HOMEBREW_KEGS if Path(sys.executable).resolve().is_relative_to(keg)]
        readable = [*SYSTEM_PATHS, *kegs, *python_paths(), cell.inputs]
        # Paths are passed as parameters, so that no name can be taken for part of the profile.
        paths = {f"READ_{number}": path for number, path in enumerate(readable)}
        places = " ".join(f'(subpath (param "{name}"))' for name in paths)
        profile = f"{RULES}(allow file-read* file-map-executable {places})\n"
        parameters = [
            f"-D{name}={path}" for name, path in {**paths, "WRITABLE": cell.writable}.items()
        ]
        words = [PROGRAM, "-p", profile, *parameters, "--", *command, cell.policy()]
        return spawn(words, environment(), cwd=cell.writable)
