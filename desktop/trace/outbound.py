"""Everything that the chat sent from this computer, by host."""

from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from agent_core.events import Event
from agent_core.safety.outbound import Transmission, by_host
from desktop.session import Session
from desktop.theme import icon
from desktop.widgets import code_box, column, label, named

DETAIL = Qt.ItemDataRole.UserRole


class OutboundPanel(QFrame):
    """It covers every branch and child run of the chat, and does no work while it is hidden."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._hosts: dict[str, QTreeWidgetItem] = {}
        self._listed: set[int] = set()
        self.summary = label(role="small", wrap=True)
        self.tree = named(QTreeWidget(), self.tr("What left this computer"))
        self.tree.setUniformRowHeights(True)
        self.tree.setIndentation(14)
        self.tree.setHeaderLabels([self.tr("Host"), self.tr("Sent")])
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, 84)
        self.tree.currentItemChanged.connect(self._show_detail)
        self.detail = code_box()
        self.detail.setMaximumHeight(160)
        self.setLayout(column(self.summary, self.tree, self.detail, margins=(4, 8, 4, 4)))
        session.switched.connect(self._reload)
        session.added.connect(self._notice)
        session.bridge.happened_in_child.connect(self._notice)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reload()

    def _notice(self, event: Event) -> None:
        if event.chat == self._session.chat_id:
            self._add([event])

    def _reload(self) -> None:
        self._clear()
        if self.isVisible() and (chat := self._session.chat_id):
            self._session.bridge.call(
                lambda runtime: runtime.chats.events(chat, passing=False, child=None),
                self,
                lambda events: self._replace(chat, events),
            )

    def _replace(self, chat: str, events: list[Event]) -> None:
        if chat == self._session.chat_id:
            self._clear()
            self._add(events)

    def _clear(self) -> None:
        self._hosts, self._listed = {}, set()
        self.tree.clear()
        self.summary.setText(self.tr("Nothing has left this computer in this chat."))
        self._show_detail()

    def _add(self, events: list[Event]) -> None:
        for host, transmissions in by_host(events if self.isVisible() else ()).items():
            if host not in self._hosts:
                self._hosts[host] = QTreeWidgetItem(self.tree, [host])
                self._hosts[host].setIcon(
                    0, icon("chip" if transmissions[0].purpose == "model" else "globe")
                )
            item = self._hosts[host]
            for transmission in transmissions:
                self._add_transmission(item, transmission)
            item.setText(1, f"{item.childCount():,}")
            counts = self.tr("Requests that left this computer: {0:,}. Hosts: {1:,}.")
            self.summary.setText(counts.format(len(self._listed), len(self._hosts)))

    def _add_transmission(self, host: QTreeWidgetItem, transmission: Transmission) -> None:
        self._listed.add(transmission.seq)
        when = datetime.fromtimestamp(transmission.at)
        brief = transmission.detail.partition(f"://{host.text(0)}")[2] or transmission.detail
        item = QTreeWidgetItem(host, [" ".join(brief[:200].split()), f"{when:%H:%M:%S}"])
        about = f"{when:%Y-%m-%d %H:%M:%S} · {transmission.purpose}\n{transmission.detail}"
        if transmission.purpose == "model":
            about += "\n" + self.tr("The Trace tab shows the whole request.")
        item.setData(0, DETAIL, about)

    def _show_detail(self) -> None:
        item = self.tree.currentItem()
        detail = item.data(0, DETAIL) if item else None
        self.detail.setPlainText(detail or "")
        self.detail.setVisible(bool(detail))
