"""The settings window. It is not modal, so a run can be watched beside it."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QStackedWidget, QWidget

from desktop.bridge import Bridge
from desktop.history.transfers import Transfers
from desktop.projects.jobs_page import JobsPage
from desktop.projects.skills_page import SkillsPage
from desktop.settings.doctor import DoctorPage
from desktop.settings.general import GeneralPage
from desktop.settings.grants import GrantsPage
from desktop.settings.history import HistoryPage
from desktop.settings.keys import KeysPage
from desktop.settings.mcp import MCPPage
from desktop.settings.memory import MemoryPage
from desktop.settings.models import ModelsPage
from desktop.settings.page import Page
from desktop.settings.python import PythonPage
from desktop.settings.spending import SpendingPage
from desktop.settings.tracing import TracingPage
from desktop.settings.web import WebPage
from desktop.theme import icon, theme
from desktop.widgets import bring_forward, column, frame, named, row

SIDE_WIDTH = 184


class SettingsDialog(QDialog):
    chat_requested = Signal(str)

    def __init__(self, bridge: Bridge, transfers: Transfers, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self.pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._contents = named(QListWidget(), self.tr("Settings pages"))
        self._contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._contents.ensurePolished()  # or rows are measured without their padding
        self._contents.currentRowChanged.connect(self._stack.setCurrentIndex)
        self._add("models", "chip", ModelsPage(bridge))
        self._add("keys", "key", KeysPage(bridge))
        self._add("grants", "folder", GrantsPage(bridge))
        memory = MemoryPage(bridge)
        memory.chat_requested.connect(self.chat_requested)
        self._add("memory", "memory", memory)
        self._add("skills", "skill", SkillsPage(bridge))
        jobs = JobsPage(bridge)
        jobs.chat_requested.connect(self.chat_requested)
        self._add("jobs", "clock", jobs)
        self._add("python", "shield", PythonPage(bridge))
        self._add("web", "globe", WebPage(bridge))
        self._add("tracing", "trace", TracingPage(bridge))
        self._add("mcp", "server", MCPPage(bridge))
        self._add("spending", "coins", SpendingPage(bridge))
        self._add("history", "archive", HistoryPage(bridge, transfers))
        self._add("general", "settings", GeneralPage(bridge))
        self._add("doctor", "check", DoctorPage(bridge))
        side = frame(column(self._contents, margins=(8, 16, 8, 8)), "panel")
        self._side = side
        self._fit_side()
        theme().changed.connect(self._fit_side)
        self.setLayout(row(side, self._stack, spacing=0))
        self.setWindowTitle(self.tr("Settings"))
        self.resize(QSize(theme().scaled(840), 680).boundedTo(self.screen().availableSize()))

    def show_page(self, name: str = "") -> None:
        index = list(self.pages).index(name) if name else max(self._contents.currentRow(), 0)
        self._contents.setCurrentRow(index)
        self._bridge.refresh_settings()
        bring_forward(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_side()

    def _fit_side(self) -> None:
        self._side.setFixedWidth(min(theme().scaled(SIDE_WIDTH), self.width() * 3 // 10))

    def _add(self, name: str, icon_name: str, page: Page) -> None:
        self.pages[name] = page
        self._stack.addWidget(page)
        QListWidgetItem(icon(icon_name), page.title, self._contents)
