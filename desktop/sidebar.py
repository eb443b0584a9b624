"""The list of chats."""

from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from agent_core.events import Event, RunFinished, RunStarted, Titled
from desktop.bridge import Bridge
from desktop.theme import icon
from desktop.widgets import button, column, icon_button, label, named, row

if TYPE_CHECKING:
    from agent_core.storage.chats import Chat

CHAT_ID = Qt.ItemDataRole.UserRole


class Sidebar(QFrame):
    chosen = Signal(str)
    new_requested = Signal(bool)
    """Whether the chat is to be incognito."""
    settings_requested = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._chats: list[Chat] | None = None
        self._selected: str | None = None
        self.list = named(QListWidget(), self.tr("Chats"))
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self._empty = label(self.tr("Your chats will be listed here."), "small", wrap=True)
        self._empty.setContentsMargins(8, 8, 8, 0)
        self._empty.hide()
        new = button(self.tr("New chat"), lambda: self.new_requested.emit(False), "row", "plus")
        incognito = icon_button(
            "incognito", self.tr("New incognito chat"), lambda: self.new_requested.emit(True)
        )
        settings = button(self.tr("Settings"), self.settings_requested.emit, "row", "settings")
        self.setProperty("role", "panel")
        self.setMinimumWidth(176)
        self.setLayout(column(row(new, incognito), self._empty, self.list, settings, margins=8))
        bridge.happened.connect(self._notice)

    def refresh(self) -> None:
        self._bridge.call(lambda runtime: runtime.chats.recent(), self, self._show)

    def select(self, chat: str | None) -> None:
        self._selected = chat
        items = (self.list.item(index) for index in range(self.list.count()))
        found = next((item for item in items if chat and item.data(CHAT_ID) == chat), None)
        self.list.setCurrentRow(self.list.row(found) if found else -1)

    def _notice(self, event: Event) -> None:
        if isinstance(event, RunStarted | RunFinished | Titled):
            self.refresh()

    def _show(self, chats: "list[Chat]") -> None:
        if chats == self._chats:
            return
        self._chats = chats
        scrolled = self.list.verticalScrollBar().value()
        self.list.clear()
        self._empty.setVisible(not chats)
        period = ""
        for chat in chats:
            if (its_period := self._period(chat.updated)) != period:
                period = its_period
                self._add_heading(period)
            item = QListWidgetItem(chat.title, self.list)
            item.setData(CHAT_ID, chat.id)
            if chat.open_run or chat.local_only:
                item.setIcon(icon("dot", "accent") if chat.open_run else icon("lock"))
        self.list.verticalScrollBar().setValue(scrolled)
        self.select(self._selected)

    def _add_heading(self, text: str) -> None:
        item = QListWidgetItem(text, self.list)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        font = self.font()
        font.setPixelSize(font.pixelSize() - 2)
        item.setFont(font)

    def _period(self, moment: float) -> str:
        days = (date.today() - date.fromtimestamp(moment)).days
        if days <= 1:
            return self.tr("Yesterday") if days == 1 else self.tr("Today")
        return self.tr("Last 7 days") if days <= 7 else self.tr("Earlier")

    def _choose(self, item: QListWidgetItem) -> None:
        if (chat := item.data(CHAT_ID)) and chat != self._selected:
            self.chosen.emit(chat)
