"""Each model and tool call of the chat, live, with what went in and came out."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QSplitter, QTabWidget, QTreeWidget, QTreeWidgetItem

from agent_core.events import Event, ModelStarted, RunStarted, ToolStarted
from desktop.formats import duration, money
from desktop.session import Session
from desktop.theme import icon
from desktop.trace.spans import Span, SpanTree
from desktop.widgets import code_box, column, frame, label, named

SPAN_ID = Qt.ItemDataRole.UserRole
_ICONS = {RunStarted: "question", ModelStarted: "chip", ToolStarted: "settings"}


class TracePanel(QSplitter):
    """It does no work while it is hidden."""

    def __init__(self, session: Session) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._session = session
        self._spans = SpanTree()
        self._items: dict[str, QTreeWidgetItem] = {}
        self.tree = named(QTreeWidget(), self.tr("Trace"))
        self.tree.setUniformRowHeights(True)
        self.tree.setIndentation(14)
        self.tree.setHeaderLabels(
            [self.tr("Step"), self.tr("Time"), self.tr("Tokens"), self.tr("Cost")]
        )
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for index, width in ((1, 72), (2, 60), (3, 68)):
            header.resizeSection(index, width)
        self.tree.currentItemChanged.connect(self._show_details)
        self.facts = label(role="small", wrap=True)
        self.input, self.output = code_box(), code_box()
        self._tabs = QTabWidget()
        self._tabs.addTab(self.input, self.tr("Input"))
        self._tabs.addTab(self.output, self.tr("Output"))
        self.addWidget(self.tree)
        self.addWidget(frame(column(self.facts, self._tabs, spacing=0, margins=(4, 8, 4, 4))))
        self.setSizes([300, 400])
        session.switched.connect(self._reload)
        session.added.connect(self._add)

    def select(self, span: str) -> None:
        if item := self._items.get(span):
            self.tree.setCurrentItem(item)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._reload()

    def _reload(self) -> None:
        self._spans, self._items = SpanTree(), {}
        self.tree.clear()
        for event in self._session.events if self.isVisible() else ():
            self._add(event)
        self._show_details()

    def _add(self, event: Event) -> None:
        if not self.isVisible() or not (span := self._spans.add(event)):
            return
        if span.id not in self._items:
            parent = self._items[span.parent.id] if span.parent else self.tree.invisibleRootItem()
            self._items[span.id] = QTreeWidgetItem(parent)
            self._items[span.id].setData(0, SPAN_ID, span.id)
            parent.setExpanded(True)
        changed: Span | None = span
        while changed:
            self._fill(changed)
            changed = changed.parent if span.end else None
        if self.tree.currentItem() in (None, self._items[span.id]):
            self._show_details()

    def _fill(self, span: Span) -> None:
        item, usage = self._items[span.id], span.usage
        tokens = usage.input_tokens + usage.output_tokens
        item.setText(0, span.title)
        item.setIcon(
            0,
            icon("alert", "danger") if span.failed else icon(_ICONS.get(type(span.start), "info")),
        )
        running = "…" if type(span.start) in _ICONS else ""
        item.setText(1, running if span.seconds is None else duration(span.seconds))
        item.setText(2, f"{tokens:,}" if tokens else "")
        item.setText(
            3, "" if not tokens else "?" if usage.cost_usd is None else money(usage.cost_usd)
        )

    def _show_details(self) -> None:
        item = self.tree.currentItem()
        span = self._spans.spans.get(item.data(0, SPAN_ID)) if item else None
        self._tabs.setVisible(span is not None)
        if span is None:
            hint = self.tr("Select a step to see what went in and what came out.")
            self.facts.setText(
                hint if self._items else self.tr("Each model and tool call will appear here.")
            )
            self.facts.setAlignment(Qt.AlignmentFlag.AlignCenter)
            return
        usage = span.usage
        facts = [getattr(span.start, "model", span.title)]
        if span.seconds is not None:
            facts.append(duration(span.seconds))
        if usage.input_tokens:
            tokens = self.tr("{0:,} in ({1:,} cached), {2:,} out")
            facts.append(
                tokens.format(usage.input_tokens, usage.cached_tokens, usage.output_tokens)
            )
            facts.append(money(usage.cost_usd))
        self.facts.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.facts.setText(" · ".join(facts))
        self.input.setPlainText(span.input(self._session.events))
        self.output.setPlainText(span.output())
