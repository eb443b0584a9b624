"""Make the pictures again: `python -m docs.pictures.make`, from the checkout's environment.

The answer is that of the built-in model, which must have been downloaded. The chats in the
sidebar are only titles.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from agent_core.assets import asset
from agent_core.config.models import ModelSpec
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.events import ToolStarted
from agent_core.runtime import Runtime
from benchmarks.harness import throwaway_profile
from desktop.app import open_window
from desktop.instance import Launch
from desktop.window import MainWindow
from tests.support.chats import converse

HERE = Path(__file__).parent
SIZE = (1240, 640)
DAY = 24 * 3600
EARLIER_CHATS = {
    "Notice period in the office lease": 0,
    "Action items from Monday's call": 0,
    "Duplicate invoices in March": 1,
    "Rename the scanned receipts": 1,
    "Survey answers by age group": 3,
    "What changed in the supplier contract": 4,
    "Papers on heat pump efficiency": 6,
    "Travel policy, in short": 12,
}
PINNED = "Budget 2027"
QUESTION = "Which region grew the fastest?"


def wait(done: Callable[[], object], seconds: float = 900) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError("The window did not get there.")
        pause(0.02)


def pause(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def fill_history(runtime: Runtime) -> None:
    runtime.chats.set_pinned(converse(runtime, PINNED), True)
    for title, days in EARLIER_CHATS.items():
        chat = converse(runtime, title)
        runtime._services.database.query(
            "UPDATE chats SET updated = updated - ? WHERE id = ?", days * DAY, chat
        )


def take(window: MainWindow, theme: str, name: str) -> None:
    window.bridge.change_settings(lambda _: {"theme": theme})
    pause(1.5)
    window.grab().save(str(HERE / f"{name}.png"))


def main() -> None:
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "QT_SCALE_FACTOR": "2"}
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    os.environ["DESKHAND_MODELS"] = str(Profile.current().models)
    with throwaway_profile():
        Profile.current().create()
        SettingsFile(Profile.current()).set_tier("strong", ModelSpec(model="local/medium"))
        window = open_window(QApplication(sys.argv[:1]), Launch([]))
        window.resize(*SIZE)
        window.bridge.call(fill_history, window)
        warm: list[None] = []
        window.bridge.call(lambda runtime: runtime.warm_up(), window, warm.append)
        wait(lambda: warm)
        window.activity.unread.clear()
        session = window.chat.session
        session.send(QUESTION, (str(asset("samples/regional-sales.csv")),))
        wait(lambda: session.running)
        wait(lambda: not session.running)
        window.show_source(window.chat.transcript.turns[0].checks.findings.citations[0])
        take(window, "light", "chat")
        window.show_trace(next(e.span for e in session.events if isinstance(e, ToolStarted)))
        take(window, "dark", "trace-dark")
        window.bridge.close()


if __name__ == "__main__":
    main()
