"""The `deskhand` command: a helper process, a subcommand or the window. Only the last loads Qt."""

import os
import sys

from agent_core.cli import COMMANDS
from agent_core.workers.child import WORKER_FLAG, serve

QUICK_FLAG = "--quick"


def main() -> int:
    words = sys.argv[1:]
    first = words[0] if words else ""
    if first == WORKER_FLAG:
        serve(*words[1:])
        return 0
    paths = [word for word in words if word != QUICK_FLAG]
    if first in COMMANDS or (paths and paths[0].startswith("-")):
        from agent_core.cli.main import main as run_command

        return run_command(words)
    return _launch(paths, quick=QUICK_FLAG in words)


def _launch(paths: list[str], *, quick: bool) -> int:
    from PySide6.QtWidgets import QApplication

    from agent_core.config.profile import Profile
    from desktop.instance import Instance, Launch

    application = QApplication(sys.argv[:1])
    launch = Launch([os.path.abspath(os.path.expanduser(path)) for path in paths], quick)
    instance = Instance(Profile.current())
    if instance.hand_over(launch):
        return 0
    from desktop.app import run_window  # only now, so that a hot key is answered quickly

    return run_window(application, instance, launch)
