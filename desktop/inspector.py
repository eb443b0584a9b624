"""The pane beside the chat. Its tabs are made when it is first opened, which spares the start."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtWidgets import QFrame, QTabWidget

from desktop.session import Session
from desktop.widgets import column

if TYPE_CHECKING:
    from desktop.sources.panel import SourcesPanel
    from desktop.trace.outbound import OutboundPanel
    from desktop.trace.panel import TracePanel


class Panels(NamedTuple):
    tabs: QTabWidget
    trace: "TracePanel"
    sources: "SourcesPanel"
    outbound: "OutboundPanel"


class Inspector(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")

    @cached_property
    def panels(self) -> Panels:
        from desktop.sources.panel import SourcesPanel
        from desktop.trace.outbound import OutboundPanel
        from desktop.trace.panel import TracePanel

        session, tabs = self._session, QTabWidget()
        panels = Panels(tabs, TracePanel(session), SourcesPanel(session), OutboundPanel(session))
        tabs.addTab(panels.trace, self.tr("Trace"))
        tabs.addTab(panels.sources, self.tr("Sources"))
        tabs.addTab(panels.outbound, self.tr("Sent out"))
        self.setLayout(column(tabs, margins=8))
        return panels

    def setVisible(self, visible: bool) -> None:
        if visible:
            self.panels.tabs.show()
        super().setVisible(visible)
