"""Short news that floats over the chat, and goes away by itself."""

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from desktop.chat.cards import Remedy
from desktop.widgets import ElidedLabel, button, discard, icon_button, row

SHOWN_MS = 10_000
MOST_AT_ONCE = 3


class Toast(QFrame):
    changed = Signal()
    ended = Signal()

    def __init__(self, text: str, remedy: Remedy | None) -> None:
        super().__init__()
        self.text = ElidedLabel(text)
        layout = row(self.text, margins=(14, 6, 6, 6), spacing=4)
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

    def say(self, text: str) -> None:
        self.text.setText(text)
        self.changed.emit()

    def end(self) -> None:
        if self._gone:
            return
        self._gone = True
        self.timer.stop()
        self.ended.emit()
        discard(self)


class Toasts(QObject):
    def __init__(self, over: QWidget) -> None:
        """They are drawn along the top of `over`, as its siblings."""
        super().__init__(over)
        self._over = over
        self.shown: list[Toast] = []
        over.installEventFilter(self)

    def say(self, text: str, remedy: Remedy | None = None, *, lasting: bool = False) -> Toast:
        """A `lasting` one, for work under way, is the caller's to `end`."""
        if len(self.shown) >= MOST_AT_ONCE:
            self.shown[0].end()
        toast = Toast(text, remedy)
        toast.setParent(self._over.parentWidget())
        toast.ended.connect(lambda: self._remove(toast))
        toast.changed.connect(self._place)
        self.shown.append(toast)
        if not lasting:
            toast.timer.start()
        toast.show()
        self._place()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(toast, text))
        return toast

    def end(self, toast: Toast) -> None:
        """Unless the user has dismissed it already."""
        if toast in self.shown:
            toast.end()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._place()
        return False

    def _remove(self, toast: Toast) -> None:
        if toast in self.shown:
            self.shown.remove(toast)
            self._place()

    def _place(self) -> None:
        top, room = self._over.y() + 4, self._over.width()
        for toast in self.shown:
            size = toast.sizeHint()
            width = min(size.width(), room - 32, 640)
            toast.setGeometry((room - width) // 2, top, width, size.height())
            top += size.height() + 8
