"""Make the pictures again: `python -m docs.pictures.make`, from the checkout's environment.

They are of the real window, with the real readers, sandbox and checks. Only the model is scripted.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from agent_core.assets import asset
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.events import ToolStarted
from agent_core.runtime import Runtime
from benchmarks.harness import throwaway_profile
from desktop.app import open_window
from desktop.instance import Launch
from desktop.window import MainWindow
from tests.support.chats import converse
from tests.support.provider import FakeProvider
from tests.support.turns import call, say, verdict

HERE = Path(__file__).parent
SIZE = (1240, 820)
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
QUESTION = "Which region grew the fastest from Q1 to Q2?"
CODE = """import pandas as pd
sales = pd.read_csv("regional-sales.csv").pivot(index="Region", columns="Quarter", values="Revenue")
sales["Growth"] = (sales.Q2 / sales.Q1 - 1) * 100
print(sales.round(1))
growth = sales.Growth.sort_values()
plot = growth.plot.barh(figsize=(7.2, 1.9), color="#0f766e", width=0.7, ylabel="")
plot.bar_label(plot.containers[0], fmt="%+.1f%%", padding=4)
plot.set(xticks=[], xlim=(-7, 21), frame_on=False)
plot.tick_params(length=0)
plot.figure.savefig("growth.png", dpi=200, bbox_inches="tight")
"""
ANSWER = """**The West grew the fastest, by 18.2%.**[^1] Its revenue went from 49,500[^2] to \
58,500.[^3] The South was the only region to shrink.

[^1]: run_python "West 49500 58500 18.2"
[^2]: regional-sales.csv#line=8 "West | Q1 | 330 | 49500"
[^3]: regional-sales.csv#line=9 "West | Q2 | 390 | 58500"
"""


def wait(done: Callable[[], object], seconds: float = 120) -> None:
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


def in_both_themes(window: MainWindow, subject: QWidget, name: str) -> None:
    for look, suffix in (("dark", "-dark"), ("light", "")):
        window.bridge.change_settings(lambda _, look=look: {"theme": look})
        pause(1.5)
        subject.grab().save(str(HERE / f"{name}{suffix}.png"))


def main() -> None:
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "QT_SCALE_FACTOR": "2"}
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    with throwaway_profile(), FakeProvider() as provider:
        Profile.current().create()
        SettingsFile(Profile.current()).set_tier("strong", provider.spec())
        provider.script(
            call("run_python", code=CODE).but(delay=0.9, tokens=(2140, 96)),
            say(ANSWER, delay=1.2, tokens=(2380, 170)),
        )
        provider.script(say("Fastest-growing region"), purpose="title")
        provider.script(verdict("accept", reason="It matches the result."), purpose="review")
        window = open_window(QApplication(sys.argv[:1]), Launch([]))
        window.resize(*SIZE)
        window.bridge.call(fill_history, window)
        warm: list[None] = []
        window.bridge.call(lambda runtime: runtime.warm_up(), window, warm.append)
        wait(lambda: warm)
        window.activity.unread.clear()
        session = window.chat.session
        session.send(QUESTION, (str(asset("samples/regional-sales.csv")),))
        wait(lambda: session.title.startswith("Fastest"))
        in_both_themes(window, window, "chat")
        window.show_trace(next(e.span for e in session.events if isinstance(e, ToolStarted)))
        in_both_themes(window, window, "trace")
        window.bridge.close()


if __name__ == "__main__":
    main()
