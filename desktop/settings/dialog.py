"""The settings window. It is not modal, so a run can be watched beside it."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from desktop.bridge import Bridge
from desktop.settings.general import GeneralPage
from desktop.settings.grants import GrantsPage
from desktop.settings.keys import KeysPage
from desktop.settings.mcp import MCPPage
from desktop.settings.memory import MemoryPage
from desktop.settings.models import ModelsPage
from desktop.settings.page import Page
from desktop.settings.python import PythonPage
from desktop.settings.tracing import TracingPage
from desktop.settings.web import WebPage
from desktop.theme import icon
from desktop.widgets import column, frame, named, row


class SettingsDialog(QDialog):
    chat_requested = Signal(str)

    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self.pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._contents = named(QListWidget(), self.tr("Settings pages"))
        self._contents.setIconSize(QSize(18, 18))
        self._contents.ensurePolished()  # or rows are measured without their padding
        self._contents.currentRowChanged.connect(self._stack.setCurrentIndex)
        self._add("models", "chip", ModelsPage(bridge))
        self._add("keys", "key", KeysPage(bridge))
        self._add("grants", "folder", GrantsPage(bridge))
        memory = MemoryPage(bridge)
        memory.chat_requested.connect(self.chat_requested)
        self._add("memory", "memory", memory)
        self._add("python", "shield", PythonPage(bridge))
        self._add("web", "globe", WebPage(bridge))
        self._add("tracing", "trace", TracingPage(bridge))
        self._add("mcp", "server", MCPPage(bridge))
        self._add("general", "settings", GeneralPage(bridge))
        side = frame(column(self._contents, margins=(8, 16, 8, 8)), "panel")
        side.setFixedWidth(184)
        self.setLayout(row(side, self._stack, spacing=0))
        self.setWindowTitle(self.tr("Settings"))
        self.resize(840, 680)

    def show_page(self, name: str = "") -> None:
        index = list(self.pages).index(name) if name else max(self._contents.currentRow(), 0)
        self._contents.setCurrentRow(index)
        self._bridge.refresh_settings()
        self.show()
        self.raise_()
        self.activateWindow()

    def _add(self, name: str, icon_name: str, page: Page) -> None:
        self.pages[name] = page
        self._stack.addWidget(page)
        QListWidgetItem(icon(icon_name), page.title, self._contents)
