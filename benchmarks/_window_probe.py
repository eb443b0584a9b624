"""Runs in a process of its own, as the app does, and prints what it measures as JSON lines."""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from desktop.tables.extraction_card import ExtractionCard
    from desktop.window import MainWindow

ROUNDS = 7
IDLE_SECONDS = 10


class FirstPaint(QObject):
    seen = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.seen |= event.type() == QEvent.Type.Paint
        return False


class Pause(NamedTuple):
    ms: float
    working: float
    """The main thread's CPU time in it. The rest it waited, for a core or for the interpreter."""


def pauses_until(done: Callable[[], bool]) -> list[Pause]:
    """Run the event loop, and return the gaps between the ticks of a fast timer."""
    loop, ticks = QEventLoop(), [(time.perf_counter(), time.thread_time())]

    def tick() -> None:
        ticks.append((time.perf_counter(), time.thread_time()))
        if done():
            loop.quit()

    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    return [Pause((b[0] - a[0]) * 1000, (b[1] - a[1]) * 1000) for a, b in itertools.pairwise(ticks)]


def tell(**figures: float) -> None:
    print(json.dumps(figures), flush=True)


def tell_pauses(pauses: list[Pause]) -> None:
    """A gap of 2 ms or less is the timer's own, and counting those would flatter the figure."""
    real = (pause for pause in pauses if pause.ms > 2)
    for prefix, values in zip(("", "working_"), zip(*real, strict=True), strict=True):
        p99 = statistics.quantiles(values, n=100, method="inclusive")[98]
        tell(**{f"{prefix}p99": p99, f"{prefix}longest": max(values)})


def wait_for_paint(window: QMainWindow) -> None:
    paint = FirstPaint()
    window.installEventFilter(paint)
    pauses_until(lambda: paint.seen)
    window.removeEventFilter(paint)
    tell(painted=time.time())


def finish(window: "MainWindow", work: Callable[["Runtime"], object]) -> list[Pause]:
    done: list[object] = []
    window.bridge.call(work, window, done.append)
    return pauses_until(lambda: bool(done))


def warm_up(window: "MainWindow") -> list[Pause]:
    return finish(window, lambda runtime: runtime.warm_up())


def rest(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def megabytes() -> float:
    import psutil

    return float(psutil.Process().memory_info().rss / 1e6)


def is_drawn(window: "MainWindow") -> bool:
    turns = window.chat.transcript.turns
    return bool(turns) and all(turn.answer.is_drawn for turn in turns)


def ask(window: "MainWindow") -> list[Pause]:
    window.chat.session.send("Write.")
    return pauses_until(lambda: not window.chat.session.running and is_drawn(window))


def until_painted(act: Callable[[], object], done: Callable[[], bool]) -> float:
    started = time.perf_counter()
    act()
    pauses_until(done)
    QApplication.processEvents()  # layouts, and the painting that they ask for
    QApplication.processEvents()
    return (time.perf_counter() - started) * 1000


def listed(window: "MainWindow") -> None:
    finish(window, lambda _: None)  # the list was asked for before this
    QApplication.processEvents()
    tell(listed=time.time())


def stream(window: "MainWindow") -> None:
    import psutil

    tell(warming_up=max(warm_up(window)).ms, warm_memory=megabytes())
    tell_pauses(ask(window))
    tell(memory=megabytes())
    tell(helpers=sum(helper.memory_info().rss for helper in psutil.Process().children()) / 1e6)


def extract(window: "MainWindow", folder: str, *columns: str) -> None:
    """With the table open, and no card to wait at."""
    from agent_core.commands import Send
    from agent_core.events import Extraction
    from agent_core.extraction.columns import parse_column

    def cards() -> list["ExtractionCard"]:
        return [one for turn in window.chat.transcript.turns for one in turn.extractions.values()]

    def done() -> int:
        return sum(row.status == "done" for card in cards() for row in card.rows.rows)

    warm_up(window)
    session, chats = window.chat.session, list[str]()
    finish(window, lambda runtime: chats.append(runtime.new_chat().id))
    session.open(chats[0])
    pauses_until(lambda: session.chat_id is not None)
    extraction = Extraction(paths=(folder,), columns=tuple(map(parse_column, columns)))
    began, cpu = time.perf_counter(), time.process_time()
    window.bridge.call(lambda rt: rt.send(Send(chat=chats[0], extraction=extraction)), window)
    pauses = pauses_until(lambda: bool(cards()))
    cards()[0].open()
    pauses += pauses_until(lambda: len(session.events) > 3 * 200)  # each file has three
    tell(early_memory=megabytes())
    pauses += pauses_until(lambda: not session.running)
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    rest(2)
    tell(seconds=seconds, cpu_ms=1000 * cpu / done(), done=done(), memory=megabytes())
    tell_pauses(pauses)


def search(window: "MainWindow", *queries: str) -> None:
    """From when typing has paused. The list is emptied in between, so each is drawn afresh."""
    warm_up(window)
    sidebar = window.sidebar

    def once(query: str) -> float:
        sidebar.search.setText(query)
        rest(0.2)
        sidebar.list.show_rows([])
        rest(0.02)
        done: list[object] = []

        def act() -> None:
            sidebar.refresh()
            window.bridge.call(lambda _: None, window, done.append)

        return until_painted(act, lambda: bool(done))

    tell(**{query: statistics.median(once(query) for _ in range(ROUNDS)) for query in queries})


def open_chat(window: "MainWindow", chat: str) -> None:
    import psutil

    warm_up(window)

    def once() -> float:
        window.chat.start_new()
        rest(0.3)
        return until_painted(lambda: window.show_chat(chat), lambda: is_drawn(window))

    tell(open=statistics.median(once() for _ in range(ROUNDS)))
    rest(2)
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    rest(IDLE_SECONDS)
    used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    tell(idle=100 * used / IDLE_SECONDS)


def three(window: "MainWindow") -> None:
    warm_up(window)
    pauses = []
    for count in (1, 2, 3):
        window.chat.start_new()
        window.chat.session.send("Write.")
        pauses += pauses_until(lambda count=count: len(window.activity.running) == count)  # type: ignore[misc]
    pauses += pauses_until(lambda: not window.activity.running and is_drawn(window))
    tell_pauses(pauses)


def turns(window: "MainWindow", count: str) -> None:
    warm_up(window)
    for number in range(1, int(count) + 1):
        ask(window)
        if number == int(count) // 4:
            tell(quarter=megabytes())
    tell(end=megabytes())


SUBJECTS: dict[str, Callable[..., object]] = {
    "start": lambda _: None,
    "listed": listed,
    "stream": stream,
    "search": search,
    "open": open_chat,
    "extract": extract,
    "three": three,
    "turns": turns,
}


def main(subject: str, *words: str) -> None:
    from desktop.start import new_application

    application = QApplication([]) if subject == "empty" else new_application()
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
    SUBJECTS[subject](window, *words)
    window.bridge.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
