"""Short notices that go away by themselves. They have their own room, and cover nothing."""

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QBoxLayout, QFrame

from desktop.chat.cards import Remedy
from desktop.widgets import ElidedLabel, button, discard, icon_button, row

SHOWN_MS = 10_000
MOST_AT_ONCE = 3


class Toast(QFrame):
    ended = Signal()

    def __init__(self, text: str, remedy: Remedy | None) -> None:
        super().__init__()
        self.text = ElidedLabel(text)
        layout = row(self.text, margins=(14, 6, 6, 6), spacing=4)
        layout.setStretch(0, 1)
        if remedy:
            name, act = remedy
            offer = button(name, act, "link")
            offer.clicked.connect(self.end)
            layout.addWidget(offer)
        layout.addWidget(icon_button("close", self.tr("Dismiss"), self.end))
        self.setLayout(layout)
        self.setProperty("role", "toast")
        self.timer = QTimer(self, singleShot=True, interval=SHOWN_MS)
        self.timer.timeout.connect(self.end)
        self._gone = False

    def end(self) -> None:
        if self._gone:
            return
        self._gone = True
        self.timer.stop()
        self.ended.emit()
        discard(self)


class Toasts(QObject):
    def __init__(self, place: QBoxLayout) -> None:
        super().__init__(place)
        self._place = place
        self.shown: list[Toast] = []

    def say(self, text: str, remedy: Remedy | None = None, *, lasting: bool = False) -> Toast:
        """A `lasting` one, for work under way, is the caller's to `end`."""
        if len(self.shown) >= MOST_AT_ONCE:
            self.shown[0].end()
        toast = Toast(text, remedy)
        self._place.addWidget(toast)
        toast.ended.connect(lambda: self.shown.remove(toast))
        self.shown.append(toast)
        if not lasting:
            toast.timer.start()
        toast.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(toast, text))
        return toast

    def end(self, toast: Toast) -> None:
        """Unless the user has dismissed it already."""
        if toast in self.shown:
            toast.end()
