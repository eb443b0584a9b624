"""The inspector's Sources tab: what the chat has read, or one of those sources."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from agent_core.events import ChildStarted, Citation, Event, RunFinished, SourceShown
from desktop.session import Session
from desktop.theme import icon
from desktop.widgets import column, discard, label, named

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from desktop.sources.source import SourceView


class SourcesPanel(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listed: list[Citation] = []
        self.source: SourceView | None = None
        self.list = named(QListWidget(), self.tr("Sources that were read"))
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        about = self.tr("Files and pages appear here once they are read. A citation opens its own.")
        self._hint = label(about, "small", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = column(self.list, self._hint, margins=(0, 8, 0, 0))
        self.setLayout(self._layout)
        self.list.itemClicked.connect(self._open_listed)
        self.list.itemActivated.connect(self._open_listed)
        session.switched.connect(self.show_list)
        session.added.connect(self._notice)

    def open(self, citation: Citation) -> None:
        from desktop.sources.source import SourceView

        self._drop_source()
        self.list.hide()
        self._hint.hide()
        self.source = SourceView(citation, self._session, self.show_list)
        self.source.source_chosen.connect(self.open)
        self._layout.addWidget(self.source)

    def show_list(self) -> None:
        self._drop_source()
        if not self.isVisible():
            return
        chat, events = self._session.chat_id, self._session.events
        self._fill(events)
        agents = [e.child for e in events if type(e) is ChildStarted and e.is_agent]
        if not (chat and agents):
            return

        def load(runtime: "Runtime") -> list[Event]:
            stored = (runtime.chats.events(chat, passing=False, child=one) for one in agents)
            return [event for theirs in stored for event in theirs]

        def add(theirs: list[Event]) -> None:
            if events is self._session.events and self.source is None:
                self._fill([*events, *theirs])

        self._session.bridge.call(load, self, add)

    def showEvent(self, event: QShowEvent) -> None:
        if self.source is None:
            self.show_list()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate and self.source and self.isVisible():
            self.source.check_file()  # the user may be back from editing it
        return super().event(event)

    def _fill(self, events: list[Event]) -> None:
        read = {e.origin: e for e in events if type(e) is SourceShown}
        self._listed = [
            Citation(source=one.name, origin=one.origin, document=one.document)
            for one in read.values()
        ]
        self.list.clear()
        for origin, one in read.items():
            glyph = icon("globe" if origin.startswith(("http://", "https://")) else "file")
            self.list.addItem(QListWidgetItem(glyph, one.name))
        self.list.setVisible(bool(read))
        self._hint.setVisible(not read)

    def _open_listed(self, item: QListWidgetItem) -> None:
        self.open(self._listed[self.list.row(item)])

    def _notice(self, event: Event) -> None:
        if type(event) in (SourceShown, RunFinished) and self.source is None:
            self.show_list()

    def _drop_source(self) -> None:
        if self.source:
            self._layout.removeWidget(self.source)
            discard(self.source)
            self.source = None
