"""The `deskhand` command: a helper process, a subcommand or the window. Only the last loads Qt."""

import sys

from agent_core.cli import COMMANDS
from agent_core.workers.child import WORKER_FLAG, serve
from desktop.frozen import prepare_qt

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
    prepare_qt()
    from desktop.start import start

    return start(paths, quick=QUICK_FLAG in words)
