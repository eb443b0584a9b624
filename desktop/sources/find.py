"""Finding words in the source that is open."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from agent_core.events import Citation
from desktop.bridge import Bridge
from desktop.widgets import icon_button, label, named, row

if TYPE_CHECKING:
    from agent_core.viewing.viewer import OpenedSource


class SourceFind(QWidget):
    found = Signal(Citation)

    def __init__(self, opened: "OpenedSource", bridge: Bridge) -> None:
        super().__init__()
        self._opened, self._bridge = opened, bridge
        self._sought = ""
        self._matches: list[Citation] = []
        self._at = 0
        self.field = named(QLineEdit(), self.tr("Find in this source"))
        self.field.setPlaceholderText(self.field.accessibleName())
        self.field.returnPressed.connect(lambda: self.step(1))
        self.count = label(role="small")
        back = icon_button("chevron-up", self.tr("Previous match"), lambda: self.step(-1))
        on = icon_button("chevron-down", self.tr("Next match"), lambda: self.step(1))
        close = icon_button("close", self.tr("Close"), self.hide)
        self.setLayout(row(self.field, self.count, back, on, close, spacing=2))

    def step(self, direction: int) -> None:
        words, opened = self.field.text(), self._opened
        if words == self._sought:
            self._go_to(self._at + direction)
        else:
            self._sought = words
            self._bridge.call(
                lambda runtime: runtime.viewer.matches(opened, words), self, self._take
            )

    def event(self, event: QEvent) -> bool:
        """Esc would otherwise stop the run."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()
            self.hide()
            return True
        return super().event(event)

    def _take(self, matches: list[Citation]) -> None:
        self._matches = matches
        self._go_to(0)

    def _go_to(self, number: int) -> None:
        if not self._matches:
            self.count.setText(self.tr("No match"))
            return
        self._at = number % len(self._matches)
        self.count.setText(self.tr("{0} of {1}").format(self._at + 1, len(self._matches)))
        self.found.emit(self._matches[self._at])
