"""Runs in a process of its own, as the app does, and prints what it measures as JSON, in ms."""

import json
import statistics
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QTableView

from agent_core.events import Citation
from benchmarks._window_probe import pauses_until
from benchmarks.harness import seconds
from desktop.app import open_window
from desktop.instance import Launch
from desktop.window import MainWindow

FRAMES = 400


def until_drawn(
    window: MainWindow, start: Callable[[], object], done: Callable[[], object]
) -> float:
    def work() -> None:
        start()
        pauses_until(lambda: bool(done()))
        window.repaint()

    return 1000 * seconds(work)


def core(window: MainWindow, work: Callable[[Any], object]) -> Any:
    results: list[Any] = []
    window.bridge.call(work, window, results.append, results.append)
    pauses_until(lambda: bool(results))
    return results[0]


def trace(window: MainWindow, chat: str, exported: str) -> dict[str, float]:
    panel, session = window.trace, window.chat.session
    until_drawn(window, partial(session.open, chat), lambda: session.events)
    shown = until_drawn(window, window.show_trace, lambda: panel.timeline.spans)
    file = until_drawn(window, partial(panel.open_file, Path(exported)), panel.banner.isVisible)
    panel.search.setText("within 19 days")
    search = until_drawn(window, partial(panel.kinds.setCurrentText, "Tools"), lambda: True)
    return {"shown": shown, "file": file, "search": search}


def sheet(window: MainWindow, path: str) -> dict[str, float]:
    document = core(window, lambda runtime: runtime._services.library.open(Path(path)))
    place = f"cell=Orders!F{document.length - 1}"
    citation = Citation(source="orders.xlsx", place=place, origin=path, document=document.id)
    find = partial(window.sources.findChild, QTableView)
    figures = {"opened": until_drawn(window, partial(window.show_source, citation), find)}
    grid: Any = find()
    end = grid.verticalScrollBar().maximum()
    ways = {"wheel": range(end, end - 3 * FRAMES, -3), "drag": range(0, end, end // FRAMES)}
    for name, rows in ways.items():
        times = frames(grid, rows)
        figures |= {name: max(times), f"{name} usual": statistics.median(times)}
    return figures


def frames(grid: QTableView, rows: Iterable[int]) -> list[float]:
    def scroll(row: int) -> None:
        grid.verticalScrollBar().setValue(row)
        grid.repaint()
        QApplication.processEvents()

    return [1000 * seconds(partial(scroll, row)) for row in rows]


def main(subject: str, *words: str) -> None:
    window = open_window(QApplication([]), Launch([]))
    core(window, lambda runtime: runtime.warm_up())
    print(json.dumps(trace(window, *words) if subject == "trace" else sheet(window, *words)))
    window.bridge.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
