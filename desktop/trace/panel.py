"""The trace of the chat in view, live, or of an exported file."""

import asyncio
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QMenu,
    QSplitter,
    QStackedWidget,
    QToolButton,
)

from agent_core.config.models import TIERS
from agent_core.events import ChildStarted, Event
from agent_core.tracing.forks import fork_at
from agent_core.tracing.spans import Span, SpanTree
from desktop.file_dialogs import choose_file, choose_where
from desktop.formats import tier_name
from desktop.session import Session
from desktop.trace.details import Details
from desktop.trace.fork import ForkForm
from desktop.trace.timeline import Test, Timeline
from desktop.trace.totals import Totals
from desktop.trace.wording import kind_of, searchable
from desktop.widgets import (
    ElidedLabel,
    Glyph,
    Status,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
)

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.tracing.files import TraceFile

REFRESH_MS = 60
TYPING_MS = 150
MOST_CHILDREN = 200
"""An extraction may have thousands, each with a file's text. An export has them all."""


class TracePanel(QFrame):
    """It does no work while it is hidden."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tree = SpanTree()
        self._stale = True
        self._file: TraceFile | None = None
        self._texts: dict[Span, str] = {}
        self._children: set[str] = set()
        """Those that are nested in the tree."""
        self.timeline, self.totals, self.details = Timeline(), Totals(), Details()
        self.fork_form = ForkForm(session)
        self.status = Status()
        self.hint = label(role="small", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._refreshing = QTimer(self, singleShot=True, interval=REFRESH_MS)
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._lay_out()

        self._refreshing.timeout.connect(self._refresh)
        self._typing.timeout.connect(self._filter)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.kinds.currentIndexChanged.connect(self._filter)
        self.timeline.chosen.connect(self._show_details)
        self.details.fork_requested.connect(self._offer_fork)
        self.fork_form.closed.connect(self._show_details)
        session.switched.connect(self.close_file)
        session.added.connect(self._add)
        session.bridge.happened_in_child.connect(self._add_of_child)

    def select(self, span: str) -> None:
        if span and self._file:
            self.close_file()
        if found := self.tree.spans.get(span):
            self.search.clear()
            self.kinds.setCurrentIndex(0)
            self._filter()
            self.timeline.choose(found)

    def open_file(self, path: Path) -> None:
        async def read(_: "Runtime") -> "tuple[TraceFile, SpanTree]":
            from agent_core.tracing.files import read_trace

            file = await asyncio.to_thread(read_trace, path)
            return file, await asyncio.to_thread(SpanTree, file.events)

        self._session.bridge.call(read, self, lambda got: self._show(*got), self.status.failed)

    def close_file(self) -> None:
        self._file, self._stale = None, True
        if self.isVisible():
            self._show(None, SpanTree(self._session.events))
            self._load_children()

    def export(self, path: Path) -> None:
        """Every branch, as `deskhand trace` prints it."""
        chat = self._session.chat_id or ""

        async def write(runtime: "Runtime") -> None:
            from agent_core.tracing.files import write_trace

            events = runtime.chats.events(chat, child=None)
            await asyncio.to_thread(write_trace, path, events, runtime.keys.redact)

        saved = self.tr("Saved {0}. It holds what the models were shown of your files.")
        done = partial(self.status.say, saved.format(path.name))
        self._session.bridge.call(write, self, lambda _: done(), self.status.failed)

    def pick_file(self) -> None:
        kinds = self.tr("Traces (*.jsonl *.json *.txt);;All files (*)")
        if name := choose_file(self, self.tr("Open a trace"), kinds):
            self.open_file(Path(name))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.close_file()

    def _lay_out(self) -> None:
        self.search = named(QLineEdit(clearButtonEnabled=True), self.tr("Search the trace"))
        self.search.setPlaceholderText(self.tr("Search"))
        self.kinds = named(QComboBox(), self.tr("Filter the trace"))
        self._tests = self._filters()
        self.kinds.addItems(list(self._tests))
        menu = QMenu(self)
        self._export = menu.addAction(self.tr("Export as JSON Lines…"), self._pick_target)
        menu.addAction(self.tr("Open a trace…"), self.pick_file)
        more = icon_button("more", self.tr("Export or open a trace"))
        more.setMenu(menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._file_name = ElidedLabel(middle=True)
        close = icon_button("close", self.tr("Back to this chat's trace"), self.close_file)
        about = row(Glyph("file", "accent"), self._file_name, close, margins=(8, 2, 2, 2))
        about.setStretch(1, 1)
        self.banner = frame(about, "card")
        self.banner.hide()
        self._below = QStackedWidget()
        for page in (self.hint, self.details, self.fork_form):
            self._below.addWidget(page)
        self.timeline.setMinimumHeight(32)
        halves = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        halves.addWidget(self.timeline)
        halves.addWidget(self._below)
        halves.setSizes([400, 400])
        tools = row(self.search, self.kinds, more, spacing=6)
        parts = (tools, self.banner, self.status, self.totals, halves)
        layout = column(*parts, spacing=6, margins=(0, 8, 0, 0))
        layout.setStretch(len(parts) - 1, 1)
        self.setLayout(layout)

    def _filters(self) -> dict[str, Test | None]:
        def of_kind(*kinds: str) -> Test:
            return lambda span: kind_of(span) in kinds

        def of_tier(tier: str) -> Test:
            return lambda span: vars(span.start).get("tier") == tier

        return {
            self.tr("Everything"): None,
            self.tr("Model calls"): of_kind("model", "escalation"),
            **{f"    {tier_name(tier)}": of_tier(tier) for tier in TIERS},
            self.tr("Tools"): of_kind("tool"),
            self.tr("Waits, retries"): lambda span: kind_of(span) == "wait" or span.attempt > 1,
            self.tr("Approvals"): of_kind("approval"),
            self.tr("Reviews"): of_kind("review"),
            self.tr("Compaction"): of_kind("compaction"),
            self.tr("Failures"): lambda span: span.failed,
        }

    def _show(self, file: "TraceFile | None", tree: SpanTree) -> None:
        self._file, self.tree, self._texts, self._stale = file, tree, {}, False
        self.banner.setVisible(file is not None)
        self._file_name.setText(file.name if file else "")
        self.status.say(" ".join(file.notices) if file else "")
        self._show_totals()
        self.timeline.show_tree(tree)

    def _load_children(self) -> None:
        session, tree = self._session, self.tree
        started = [event.child for event in session.events if type(event) is ChildStarted]
        chat, children = session.chat_id or "", started[:MOST_CHILDREN]
        self._children = set()

        def load(runtime: "Runtime") -> list[Event]:
            stored = partial(runtime.chats.events, chat, passing=False)
            return [event for child in children for event in stored(child=child)]

        def nest(events: list[Event]) -> None:
            if self.tree is not tree or self._stale:
                return
            begun = sum(type(event) is ChildStarted for event in session.events)
            if len(children) < min(begun, MOST_CHILDREN):  # more have begun meanwhile
                self._load_children()
                return
            chosen, self._children = self.timeline.current, set(children)
            self._show(None, SpanTree(sorted([*session.events, *events], key=lambda e: e.seq)))
            if chosen:
                self.select(chosen.id)
            if begun > MOST_CHILDREN:
                self._say_some_are_left_out()

        if children:
            session.bridge.call(load, self, nest, self.status.failed)

    def _add_of_child(self, event: Event) -> None:
        if event.run in self._children:
            self._add(event)

    def _say_some_are_left_out(self) -> None:
        said = self.tr("The first {0} child runs are shown. An export has them all.")
        self.status.say(said.format(MOST_CHILDREN))

    def _add(self, event: Event) -> None:
        if self._file or self._stale:
            return
        if not self.isVisible():
            self._stale = True
        elif type(event) is ChildStarted:
            if len(self._children) < MOST_CHILDREN:
                self._children.add(event.child)
            else:
                self._say_some_are_left_out()
        elif span := self.tree.add(event):
            self._texts.pop(span, None)
            if not self._refreshing.isActive():
                self._refreshing.start()
            if span is self.timeline.current and self.details.isVisible():
                self._show_details()

    def _refresh(self) -> None:
        self.timeline.refresh()
        self._show_totals()
        if self.timeline.current is None:
            self._show_details()

    def _show_totals(self) -> None:
        self.totals.show_tree(self.tree)
        self.totals.setVisible(bool(self.tree.runs))
        self._export.setEnabled(bool(self.tree.runs) and not self._file)

    def _filter(self) -> None:
        self._typing.stop()
        test, sought = self._tests[self.kinds.currentText()], self.search.text().strip().casefold()

        def matches(span: Span) -> bool:
            if test and not test(span):
                return False
            if span not in self._texts:
                self._texts[span] = searchable(span)
            return sought in self._texts[span]

        self.timeline.keep_only(matches if sought else test)
        if (found := self.timeline.matches) is not None and self.timeline.current not in found:
            self.timeline.current = None
            if first := next((span for span in self.timeline.spans if span in found), None):
                self.timeline.choose(first)
        self._show_details()

    def _show_details(self) -> None:
        if span := self.timeline.current:
            self.details.show_span(span, self.tree, self.search.text().strip())
            self.details.fork.setVisible(self._file is None)
        elif not self.tree.runs:
            self.hint.setText(self.tr("Each model and tool call will appear here."))
        elif not self.timeline.spans:
            self.hint.setText(self.tr("No step matches."))
        else:
            self.hint.setText(self.tr("Select a step to see what went in and what came out."))
        self._below.setCurrentWidget(self.details if span else self.hint)

    def _offer_fork(self) -> None:
        if (span := self.timeline.current) and (fork := fork_at(span, self.tree)):
            self.timeline.choose(fork.step)
            self._below.setCurrentWidget(self.fork_form)
            self.fork_form.offer(fork)

    def _pick_target(self) -> None:
        usual = f"trace-{self._session.chat_id}.jsonl"
        kinds = self.tr("JSON Lines (*.jsonl)")
        if target := choose_where(self, self.tr("Export the trace"), usual, kinds):
            self.export(target)
