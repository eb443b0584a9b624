"""Telling that an office program has a file open, by the owner file that it keeps beside it."""

import os
from pathlib import Path

from agent_core.errors import DeskhandError
from agent_core.safety.path_gate import shown

_PROGRAMS = {".doc": "Word", ".ppt": "PowerPoint"}


def require_closed(path: Path) -> None:
    """The program would write its own version over ours at its next save."""
    name, program = path.name, _PROGRAMS.get(path.suffix[:4].lower(), "Excel")
    owners = {f".~lock.{name}#": "LibreOffice", f"~${name}": program}
    if program == "Word":  # it drops up to two letters, to keep a stem of eight
        owners[f"~${name[min(max(len(path.stem) - 6, 0), 2) :]}"] = program
    for owner, program in owners.items():
        if os.path.lexists(path.with_name(owner)):
            raise DeskhandError(
                f"{shown(path)} is open in {program}, so it was left alone. Ask the user to close "
                f"it, and try again. If it is closed, a crash left the hidden file {owner} beside "
                "it, which they can delete."
            )
