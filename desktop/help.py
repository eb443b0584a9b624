"""The manual and the list of shortcuts, as the Help menu shows them."""

from collections.abc import Iterator

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QScrollArea, QTabWidget, QWidget

from agent_core.assets import asset_text
from desktop.bridge import Bridge
from desktop.chat.maths import Formulas
from desktop.chat.text_view import TextView
from desktop.theme import theme
from desktop.widgets import STRETCH, bring_forward, column, frame, label, named, row


class HelpDialog(QDialog):
    def __init__(self, bridge: Bridge, window: QMainWindow) -> None:
        super().__init__(window)
        self.manual = named(TextView(Formulas.of(bridge)), self.tr("Manual"))
        self.manual.set_text(asset_text("manual.md"))
        keys = column(spacing=6)
        groups = {self.tr("In a chat"): self._keys_of_no_menu()}
        for menu in window.menuBar().findChildren(QMenu):
            groups[menu.title().replace("&", "")] = list(_shortcuts(menu))
        for title, shortcuts in groups.items():
            if shortcuts:
                keys.addWidget(label(title, "strong"))
                for what, how in shortcuts:
                    line = row(label(what, wrap=True), label(how, "muted"))
                    line.setStretch(0, 1)
                    keys.addLayout(line)
                keys.addSpacing(12)
        self.tabs = QTabWidget()
        self.tabs.addTab(_scrolled(self.manual), self.tr("Manual"))
        self.tabs.addTab(_scrolled(frame(keys)), self.tr("Shortcuts"))
        self.setLayout(column(self.tabs, margins=8))
        self.setWindowTitle(self.tr("Help"))
        self.resize(QSize(theme().scaled(640), 680).boundedTo(self.screen().availableSize()))

    def show_tab(self, index: int) -> None:
        self.tabs.setCurrentIndex(index)
        bring_forward(self)

    def _keys_of_no_menu(self) -> list[tuple[str, str]]:
        keys = {
            self.tr("Send"): "Return",
            self.tr("New line"): "Shift+Return",
            self.tr("Go from the message box to a request for permission"): "Shift+Tab",
            self.tr("Scroll up"): "PgUp",
            self.tr("Scroll down"): "PgDown",
        }
        return [(what, _written(QKeySequence(how))) for what, how in keys.items()]


def _shortcuts(menu: QMenu) -> Iterator[tuple[str, str]]:
    """Read from the menu itself, so that the list can't go out of date."""
    for action in menu.actions():
        if not action.shortcut().isEmpty():
            yield action.text().replace("&", "").rstrip("…"), _written(action.shortcut())


def _written(keys: QKeySequence) -> str:
    return keys.toString(QKeySequence.SequenceFormat.NativeText)


def _scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setWidget(frame(column(content, STRETCH, margins=16)))
    return area
