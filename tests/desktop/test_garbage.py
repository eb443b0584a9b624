import gc
import weakref

from desktop.garbage import USUAL_THRESHOLD, defer_full_collections


class Cycle:
    def __init__(self):
        self.itself = self


def test_what_a_run_left_behind_is_freed_once_the_window_is_idle(qtbot):
    defer_full_collections(True)
    cycle = Cycle()
    left = weakref.ref(cycle)
    for _ in range(USUAL_THRESHOLD + 1):  # it grows old, and a full collection falls due
        gc.collect(1)
    del cycle
    gc.disable()  # as in a window that allocates nothing
    try:
        assert left()
        defer_full_collections(False)
        qtbot.waitUntil(lambda: left() is None)
    finally:
        gc.enable()
