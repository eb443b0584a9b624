"""Starting and ending the window."""

import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QSocketNotifier, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QWidget

from agent_core.assets import asset
from agent_core.cli.signals import ending_by
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError, explain
from desktop.bridge import Bridge
from desktop.garbage import defer_full_collections
from desktop.instance import Instance, Launch
from desktop.remembered import Remembered
from desktop.theme import theme
from desktop.translations import translate
from desktop.window import MainWindow

# The window's thread gets the interpreter back this soon while the core's thread is busy.
SWITCH_INTERVAL = 0.0005
LONGEST_WAIT_FOR_PAINT_MS = 500


def run_window(application: QApplication, instance: Instance, launch: Launch) -> int:
    window = open_window(application, launch)
    instance.launched.connect(window.take)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the log makes any exit safe
    with ending_by(lambda: QTimer.singleShot(0, window.quit)), _woken_by_signals():
        try:
            return application.exec()
        finally:
            instance.close()
            window.save()
            window.bridge.close()


@contextmanager
def _woken_by_signals() -> Iterator[None]:
    """Python's handlers run only between its own lines, and Qt's idle loop runs none."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(64))
        previous = signal.set_wakeup_fd(writer.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)
            notifier.setEnabled(False)


def open_window(application: QApplication, launch: Launch) -> MainWindow:
    sys.setswitchinterval(SWITCH_INTERVAL)
    application.setApplicationName("Deskhand")
    application.setDesktopFileName("deskhand")
    application.setWindowIcon(QIcon(str(asset("icons/app.svg"))))
    application.setQuitOnLastWindowClosed(False)
    translate(application)
    theme().choose(*Remembered().look)  # or a dark window would flash white first
    bridge = Bridge()
    _report_unexpected_errors(bridge)
    window = MainWindow(bridge)
    window.finished.connect(lambda: application.exit(0))
    window.take(launch)
    bridge.after_pending(window, window.add_tray)
    _AfterFirstPaint(window.quick or window, bridge.start)
    # Most objects are made as the two sides load, and live for ever. A collection that looks
    # through them all holds up the window for 30 to 50 ms.
    gc.freeze()
    gc.enable()
    bridge.call(lambda _: gc.freeze(), window, on_error=lambda _: None)
    window.activity.changed.connect(lambda: defer_full_collections(bool(window.activity.running)))
    return window


class _AfterFirstPaint(QObject):
    """The core's imports would share the interpreter with that paint, and delay it."""

    def __init__(self, window: QWidget, act: Callable[[], object]) -> None:
        super().__init__(window)
        self._timer = QTimer(self, singleShot=True, interval=LONGEST_WAIT_FOR_PAINT_MS)
        self._timer.timeout.connect(act)
        self._timer.timeout.connect(lambda: window.removeEventFilter(self))
        self._timer.start()  # a window that starts minimised is not painted
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self._timer.start(0)
        return False


def _report_unexpected_errors(bridge: Bridge) -> None:
    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        logging.getLogger(__name__).error("Unexpected error", exc_info=(kind, error, trace))
        text = QApplication.translate("app", "{0}. The details are in {1}.")
        bridge.failed.emit(DeskhandError(bridge.redact(text.format(explain(error), log))))

    log = Profile.current().cache / "deskhand.log"
    handler = RotatingFileHandler(log, maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(_Redacting(bridge))
    logging.getLogger().addHandler(handler)
    sys.excepthook = report


class _Redacting(logging.Formatter):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__("%(asctime)s %(name)s %(message)s")
        self._bridge = bridge

    def format(self, record: logging.LogRecord) -> str:
        return self._bridge.redact(super().format(record))
