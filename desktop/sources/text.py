"""A source as text, with its lines, paragraphs, pages or times in the margin."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QPainter,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QFrame, QTextEdit, QWidget

from agent_core.documents.blocks import Block, clock
from agent_core.documents.places import Place, number_in
from agent_core.viewing.passages import Passage, passage_of
from agent_core.workers.threads import in_thread
from desktop.bridge import Bridge
from desktop.marks import mark, qt_length
from desktop.theme import monospace_font, theme
from desktop.widgets import button, column

if TYPE_CHECKING:
    from agent_core.viewing.viewer import OpenedSource

MOST_BLANK_LINES = 3
DEEPEST_HANGING = 24

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_HEADING = re.compile(r"#{1,6} ")
_UNITS = {"page": "p. {0}", "slide": "slide {0}", "sheet": ""}


class PassageView(QTextEdit):
    place_clicked = Signal(str)
    """In the margin."""

    def __init__(self, *, fixed_width: bool = False) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.passage = Passage()
        self.current: int | None = None
        """The block that has a bar beside it."""
        self._fixed_width = fixed_width
        self._starts: list[int] = []
        self._labels: dict[int, tuple[int, str]] = {}
        self._wanted: int | None = None
        self.margin = QWidget(self)
        self.margin.installEventFilter(self)
        self.setProperty("role", "paper")
        self.setAccessibleName(self.tr("The text that was read"))
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(10)
        if fixed_width:
            self.setFont(monospace_font())
        self.verticalScrollBar().valueChanged.connect(self.margin.update)
        self.verticalScrollBar().actionTriggered.connect(self._stop_following)
        theme().changed.connect(self._mark)

    def show_passage(self, passage: Passage, at: int | None = None) -> None:
        """Scrolled to its block numbered `at`, or else to what is cited."""
        self.passage = passage
        self.current = passage.marks[0].text if passage.marks else passage.cited
        self._write(passage.blocks)
        self._mark()
        metrics = self.fontMetrics()
        widths = [metrics.horizontalAdvance(text) for _, text in self._labels.values() if text]
        self.setViewportMargins(max(widths, default=-14) + 14, 0, 0, 0)
        if at is None and passage.marks:
            self._wanted = self.textCursor().position()
        elif self._starts:
            self._wanted = self._starts[at or self.current or 0]
            if not passage.marks:  # or Qt scrolls to the end, where writing left the cursor
                (cursor := self.textCursor()).setPosition(self._wanted)
                self.setTextCursor(cursor)
        self._place()

    def point_at(self, block: int) -> None:
        if block != self.current:
            self.current = block
            self.margin.update()
            if not self.viewport().rect().contains(self._rect_at(self._starts[block])):
                self._wanted = self._starts[block]
                self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.margin and event.type() == QEvent.Type.Paint:
            self._paint_margin()
        elif watched is self.margin and event.type() == QEvent.Type.MouseButtonRelease:
            at = self.cursorForPosition(QPoint(0, int(event.position().y())))  # type: ignore[attr-defined]
            if found := self._labels.get(at.block().position()):
                self.place_clicked.emit(self.passage.blocks[found[0]].place)
        return super().eventFilter(watched, event)

    def _write(self, blocks: list[Block]) -> None:
        self._starts, self._labels, self._wanted = [], {}, None
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for number, (before, block) in enumerate(pairwise([Block("", ""), *blocks])):
            spacing = QTextBlockFormat()
            if not self._fixed_width:
                spacing.setLineHeight(120, spacing.LineHeightTypes.ProportionalHeight.value)
                spacing.setTopMargin(8 if number and block.place != before.place else 0)
            elif number_in(block.place, "line") and not _RIGHT_TO_LEFT.search(block.text):
                # Or a wrapped line looks like a new one.
                indent = min(len(block.text) - len(block.text.lstrip(" ")) + 2, DEEPEST_HANGING)
                spacing.setLeftMargin(self.fontMetrics().horizontalAdvance(" " * indent))
                spacing.setTextIndent(-spacing.leftMargin())
            if number:
                cursor.insertText("\n" * _blank_lines(before.place, block.place))
                cursor.insertBlock()
            cursor.setBlockFormat(spacing)
            self._starts.append(cursor.position())
            label = _label(block.place) if block.place != before.place else ""
            self._labels[cursor.position()] = number, label
            # Line separators keep a block one paragraph, and each character at its offset.
            cursor.insertText(re.sub("[\r\n\u2029]", "\u2028", block.text), self._look(block))
        cursor.endEditBlock()

    def _look(self, block: Block) -> QTextCharFormat:
        look = QTextCharFormat()
        if block.text.startswith("| "):
            look.setFont(monospace_font())
        look.setFontItalic(block.via == "note")
        if not self._fixed_width and _HEADING.match(block.text):
            look.setFontWeight(QFont.Weight.DemiBold)
        return look

    def _mark(self) -> None:
        def position(block: int, offset: int) -> int:
            return self._starts[block] + qt_length(self.passage.blocks[block].text[:offset])

        mark(self, [(position(n, start), position(n, end)) for n, start, end in self.passage.marks])

    def _stop_following(self) -> None:
        self._wanted = None

    def _place(self) -> None:
        """Until the user scrolls, the cited text stays a third of the way down."""
        view = self.viewport().geometry()
        self.margin.setGeometry(1, view.top(), view.left() - 1, view.height())
        if self._wanted is not None:
            self.document().size()  # or Qt lays out only as far as it has drawn
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self._rect_at(self._wanted).top() - view.height() // 3)

    def _rect_at(self, position: int) -> QRect:
        cursor = QTextCursor(self.document())
        cursor.setPosition(position)
        return self.cursorRect(cursor)

    def _paint_margin(self) -> None:
        block = self.cursorForPosition(QPoint(0, 12)).block()
        block = block.previous() if block.previous().isValid() else block
        font = self.font()
        font.setPixelSize(theme().scaled(11))
        with QPainter(self.margin) as painter:
            painter.setFont(font)
            while block.isValid() and self._rect_at(block.position()).top() < self.height():
                self._paint_label(painter, block)
                block = block.next()

    def _paint_label(self, painter: QPainter, block: QTextBlock) -> None:
        number, text = self._labels.get(block.position(), (-1, ""))
        first, width = self._rect_at(block.position()), self.margin.width()
        if number == self.current:
            bottom = self._rect_at(block.position() + block.length() - 1).bottom()
            painter.fillRect(
                width - 2, first.top(), 2, bottom - first.top(), theme().color("accent")
            )
        painter.setPen(theme().color("accent" if number == self.current else "muted"))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(QRect(0, first.top(), width - 8, first.height()), right, text)


class TextSource(QFrame):
    """A document's text, a passage at a time."""

    def __init__(self, opened: "OpenedSource", bridge: Bridge) -> None:
        super().__init__()
        self._opened, self._bridge = opened, bridge
        self.view = PassageView(
            fixed_width=opened.document.facts.kind in ("text", "table", "notebook")
        )
        self._earlier = button(self.tr("Show earlier text"), self._go_back, "quiet")
        self._later = button(self.tr("Show later text"), self._go_on, "quiet")
        self.setLayout(column(self._earlier, self.view, self._later, spacing=2))
        self._show(opened.passage)

    def _go_back(self) -> None:
        self._load(self.view.passage.first)

    def _go_on(self) -> None:
        self._load(self.view.passage.first + len(self.view.passage.blocks) - 1)

    def _load(self, around: int) -> None:
        opened = self._opened
        asked = opened.document, opened.citation.place, opened.quote, around
        self._bridge.call(
            lambda _: in_thread(passage_of, *asked),
            self,
            lambda passage: self._show(passage, around - passage.first),
        )

    def _show(self, passage: Passage, at: int | None = None) -> None:
        self._earlier.setVisible(passage.first > 0)
        self._later.setVisible(passage.more_follows)
        self.view.show_passage(passage, at)


def _label(place: str) -> str:
    found = Place.of(place)
    if found.unit == "t":
        return clock(found.number or 0)
    return _UNITS.get(found.unit, "{0}").format(found.address)


def _blank_lines(before: str, place: str) -> int:
    """Readers yield no block for a blank line."""
    if (last := number_in(before, "line")) and (line := number_in(place, "line")):
        return max(min(int(line - last) - 1, MOST_BLANK_LINES), 0)
    return 0
