"""Runs in a process of its own, as the app does, and prints what it measures as JSON lines."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

if TYPE_CHECKING:
    from desktop.window import MainWindow


class FirstPaint(QObject):
    seen = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.seen |= event.type() == QEvent.Type.Paint
        return False


def pauses_until(done: Callable[[], bool]) -> list[float]:
    """Run the event loop, and return the gaps between the ticks of a fast timer, in ms."""
    loop, ticks = QEventLoop(), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return [(later - earlier) * 1000 for earlier, later in itertools.pairwise(ticks)]


def tell(**figures: float) -> None:
    print(json.dumps(figures), flush=True)


def wait_for_paint(window: QMainWindow) -> None:
    paint = FirstPaint()
    window.installEventFilter(paint)
    pauses_until(lambda: paint.seen)
    window.removeEventFilter(paint)
    tell(painted=time.time())


def use(window: "MainWindow", questions: list[str]) -> None:
    import psutil

    warm: list[None] = []
    window.bridge.call(lambda runtime: runtime.services.gateway.warm_up(), window, warm.append)
    tell(warming_up=max(pauses_until(lambda: bool(warm))))
    process = psutil.Process()
    tell(warm_memory=process.memory_info().rss / 1e6)
    chat = window.chat
    for question in questions:
        chat.session.send(question)
        pauses = pauses_until(
            lambda: not chat.session.running and chat.transcript.turns[-1].answer.is_drawn
        )
        tell(**{question: max(pauses)})
    helpers = sum(helper.memory_info().rss for helper in process.children())
    tell(memory=process.memory_info().rss / 1e6, helpers=helpers / 1e6)


def main(subject: str, *questions: str) -> None:
    application = QApplication([])
    if subject == "empty":
        empty = QMainWindow()
        empty.resize(1240, 800)
        empty.show()
        wait_for_paint(empty)
        return
    from desktop.app import open_window
    from desktop.instance import Launch

    window = open_window(application, Launch([]))
    wait_for_paint(window)
    if questions:
        use(window, list(questions))
    window.bridge.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
