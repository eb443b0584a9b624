"""The three panes: their widths, which of them fit, and remembering that between starts."""

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from desktop.remembered import Remembered
from desktop.theme import theme

FIRST_SIZE = (1240, 800)
SIDEBAR_WIDTH = 248
INSPECTOR_WIDTH = 400
NARROWEST_CHAT = 400
NARROWEST_PANE = 155
NARROWEST_READABLE = 300


class Panes(QSplitter):
    """Where they don't fit, the sidebar gives way, and comes back when there is room."""

    def __init__(self, sidebar: QWidget, chat: QWidget, inspector: QWidget) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._sidebar, self._inspector = sidebar, inspector
        self._stored = Remembered()
        self._is_sidebar_asked_for = False
        self._widths = {
            sidebar: self._stored.number("sidebar_width", SIDEBAR_WIDTH),
            inspector: self._stored.number("inspector_width", INSPECTOR_WIDTH),
        }
        self._wanted = {
            sidebar: bool(self._stored.number("sidebar", 1)),
            inspector: bool(self._stored.number("inspector", 0)),
        }
        for stretch, pane in ((0, sidebar), (1, chat), (0, inspector)):
            self.addWidget(pane)
            self.setStretchFactor(self.count() - 1, stretch)
        theme().changed.connect(self._text_resized)
        self.splitterMoved.connect(self._dragged)

    def restore(self, window: QWidget) -> None:
        geometry = self._stored.value("geometry")
        if not (isinstance(geometry, QByteArray) and window.restoreGeometry(geometry)):
            room = window.screen().availableSize()
            window.resize(min(FIRST_SIZE[0], room.width()), min(FIRST_SIZE[1], room.height()))
        self._arrange(window.width())

    def remember(self, window: QWidget) -> None:
        self._stored.setValue("geometry", window.saveGeometry())
        for name, pane in (("sidebar", self._sidebar), ("inspector", self._inspector)):
            self._stored.setValue(name, int(self._wanted[pane]))
            self._stored.setValue(f"{name}_width", self._widths[pane])
        self._stored.sync()

    def reveal(self, pane: QWidget) -> None:
        self._wanted[pane] = True
        self._is_sidebar_asked_for |= pane is self._sidebar
        if pane is self._sidebar and not self._all_fit(self.width()):
            self._wanted[self._inspector] = False
        self._arrange(self.width())

    def widen_inspector(self) -> None:
        """A page needs more room than the trace: half of what it shares with the chat."""
        shared = self.width() - self._widths[self._sidebar] * self._sidebar.isVisible()
        self._widths[self._inspector] = max(self._widths[self._inspector], shared // 2)
        self.reveal(self._inspector)

    def toggle(self, pane: QWidget) -> None:
        if pane.isHidden():
            return self.reveal(pane)
        self._wanted[pane] = False
        return self._arrange(self.width())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange(self.width())

    def _text_resized(self) -> None:
        if self.isVisible():
            self._arrange(self.width())

    def _all_fit(self, width: int) -> bool:
        return width >= theme().scaled(NARROWEST_CHAT) + sum(self._widths.values())

    def _arrange(self, width: int) -> None:
        shown = dict(self._wanted)
        shown[self._sidebar] &= self._all_fit(width) or not shown[self._inspector]
        least = theme().scaled(NARROWEST_PANE)
        for_the_chat = width - max(self._widths[self._sidebar], least)
        is_readable = for_the_chat >= theme().scaled(NARROWEST_READABLE)
        shown[self._sidebar] &= is_readable or self._is_sidebar_asked_for
        for pane, visible in shown.items():
            pane.setVisible(visible)
        widest = max(width - NARROWEST_CHAT, 0)
        left, right = (min(max(self._widths[pane], least), widest) * shown[pane] for pane in shown)
        self.setSizes([left, width - left - right - sum(shown.values()), right])

    def _dragged(self) -> None:
        self._widths |= {pane: pane.width() for pane in self._widths if pane.isVisible()}
