"""The window's entry point. It imports little, so that a second launch is over quickly."""

import builtins
import gc
import os
import sys

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication


class Application(QApplication):
    file_opened = Signal(str)
    """macOS never launches a running app again. It sends this instead."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(event.file())
        return super().event(event)


def new_application() -> Application:
    # PySide reads the source of every module that is imported, for a feature that we don't use.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    gc.disable()  # until the window is open: nearly all that is made before then stays
    return Application(sys.argv[:1])


def start(paths: list[str], *, quick: bool) -> int:
    application = new_application()
    from agent_core.config.profile import Profile
    from desktop.instance import Instance, Launch

    launch = Launch([os.path.abspath(os.path.expanduser(path)) for path in paths], quick)
    instance = Instance(Profile.current())
    if instance.hand_over(launch):
        return 0
    application.file_opened.connect(lambda path: instance.launched.emit(Launch([path])))
    from desktop.app import run_window

    return run_window(application, instance, launch)
