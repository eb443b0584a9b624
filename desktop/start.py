"""The way to the window. It imports little, so that a second launch is over quickly."""

import builtins
import gc
import os
import sys

from PySide6.QtWidgets import QApplication


def new_application() -> QApplication:
    # PySide reads the source of every module that is imported, for a feature that we don't use.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    gc.disable()  # until the window is open: nearly all that is made before then stays
    return QApplication(sys.argv[:1])


def start(paths: list[str], *, quick: bool) -> int:
    application = new_application()
    from agent_core.config.profile import Profile
    from desktop.instance import Instance, Launch

    launch = Launch([os.path.abspath(os.path.expanduser(path)) for path in paths], quick)
    instance = Instance(Profile.current())
    if instance.hand_over(launch):
        return 0
    from desktop.app import run_window

    return run_window(application, instance, launch)
