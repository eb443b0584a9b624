"""The bar above the chat: its title, and what it has cost so far."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from agent_core.events import Event, ModelFinished
from agent_core.results import usage_of
from desktop.formats import spending
from desktop.session import Session
from desktop.theme import theme
from desktop.widgets import STRETCH, ElidedLabel, button, icon_button, label, row

ROOM_FOR_THE_COST = 420


class Header(QWidget):
    sidebar_toggled = Signal()
    inspector_toggled = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.title = ElidedLabel(role="strong")
        self.cost = label(role="small")
        self._incognito = ElidedLabel(self.tr("Incognito: not kept, not remembered"), "small")
        chats = icon_button(
            "panel-left", self.tr("Show or hide the chats"), self.sidebar_toggled.emit
        )
        trace = icon_button(
            "panel-right", self.tr("Show or hide the trace"), self.inspector_toggled.emit
        )
        self.menu_button = icon_button("more", self.tr("Rename, pin, export or delete"))
        self.project = button("", role="quiet", icon_name="folder")
        self.project.hide()
        parts = (
            chats,
            self.project,
            self.title,
            self.menu_button,
            self._incognito,
            STRETCH,
            self.cost,
            trace,
        )
        self.setLayout(row(*parts, margins=8))
        session.changed.connect(self._refresh)
        session.added.connect(self._notice)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.cost.setVisible(self.width() >= theme().scaled(ROOM_FOR_THE_COST))

    def _notice(self, event: Event) -> None:
        if isinstance(event, ModelFinished):
            self._refresh()

    def _refresh(self) -> None:
        self.title.setText(self._session.title[:200])
        self.menu_button.setVisible(self._session.chat_id is not None)
        self._incognito.setVisible(self._session.incognito)
        elsewhere = self._session.spent_elsewhere
        events = self._session.events
        self.cost.setText(spending(usage_of(events) + elsewhere, events) if elsewhere else "")
