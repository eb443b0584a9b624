"""When Python may collect all its garbage. It holds up the window, for longer after a long run."""

import gc

from PySide6.QtCore import QTimer

USUAL_THRESHOLD, BUSY_THRESHOLD = gc.get_threshold()[2], 10_000
ANSWER_DRAWN_MS = 300


def defer_full_collections(is_busy: bool) -> None:
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, BUSY_THRESHOLD if is_busy else USUAL_THRESHOLD)
    if not is_busy:
        QTimer.singleShot(ANSWER_DRAWN_MS, _collect_if_due)


def _collect_if_due() -> None:
    """An idle window allocates too little to start one, and each run leaves a copy of its chat."""
    if gc.get_count()[2] > gc.get_threshold()[2]:
        gc.collect()
