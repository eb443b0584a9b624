"""One span in full: what went in, and what came out."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QTabWidget

from agent_core.tracing.spans import Span, SpanTree
from desktop.formats import duration, money
from desktop.marks import mark_matches
from desktop.trace.wording import json_sides, sides, title
from desktop.widgets import (
    ElidedLabel,
    button,
    code_box,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
)


class Details(QFrame):
    fork_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Span, SpanTree, str] | None = None
        self.name = ElidedLabel(role="strong")
        self.facts = label(role="small", wrap=True)
        self.fork = button(self.tr("Fork from here"), self.fork_requested.emit, "quiet", "fork")
        self.input = named(code_box(), self.tr("What went in"))
        self.output = named(code_box(), self.tr("What came out"))
        self.as_json = button(self.tr("JSON"), self._fill, "quiet")
        self.as_json.setCheckable(True)
        copy = icon_button("copy", self.tr("Copy this text"), self._copy)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.input, "")
        self.tabs.addTab(self.output, "")
        corner = frame(row(self.as_json, copy, spacing=0, margins=(0, 0, 0, 2)))
        self.tabs.setCornerWidget(corner, Qt.Corner.TopRightCorner)
        heading = row(self.name, self.fork)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self.facts, self.tabs, spacing=2, margins=(4, 8, 4, 4)))

    def show_span(self, span: Span, tree: SpanTree, sought: str) -> None:
        self._shown = span, tree, sought
        self.name.setText(vars(span.start).get("model") or title(span)[0])
        spent, facts = span.spent, []
        if span.parent:
            facts.append(self.tr("At {0}").format(duration(span.start.at - span.run.start.at)))
        if span.seconds is not None:
            took = self.tr("took {0}") if facts else self.tr("Took {0}")
            facts.append(took.format(duration(span.seconds)))
        if spent.tokens:
            tokens = self.tr("{0:,} in ({1:,} cached), {2:,} out")
            facts.append(
                tokens.format(spent.input_tokens, spent.cached_tokens, spent.output_tokens)
            )
            facts.append(money(spent.cost_usd))
        self.facts.setText(" · ".join(facts))
        self._fill()

    def _fill(self) -> None:
        if not self._shown:
            return
        span, tree, sought = self._shown
        before, after, captions = (json_sides if self.as_json.isChecked() else sides)(span, tree)
        found = []
        for index, (box, text) in enumerate(((self.input, before), (self.output, after))):
            box.setPlainText(text)
            found.append(mark_matches(box, sought))
            self.tabs.setTabText(index, self.tr(captions[index]))
        self.tabs.setTabVisible(1, bool(after))
        if any(found) and not found[self.tabs.currentIndex()]:
            self.tabs.setCurrentIndex(found.index(True))

    def _copy(self) -> None:
        box = (self.input, self.output)[self.tabs.currentIndex()]
        QGuiApplication.clipboard().setText(box.toPlainText())
