"""Spans as indented rows with bars. A flat table draws only what is in view, however long."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from agent_core.tracing.spans import Span, SpanTree
from desktop.formats import duration, money
from desktop.theme import icon, theme
from desktop.trace.wording import kind_of, title

Index = QModelIndex | QPersistentModelIndex
Test = Callable[[Span], bool]

ROW, INDENT, GLYPH = 26, 14, 14
ROOM_FOR_BARS = 260
WIDE = 560
"""From this width on there is room for tokens and cost."""
TIER_COLOURS = {"cheap": "tier_cheap", "strong": "accent", "extra_strong": "tier_extra_strong"}

_TOP = QModelIndex()
_ICONS = {
    "run": "question",
    "model": "chip",
    "tool": "settings",
    "wait": "clock",
    "approval": "shield",
    "review": "check",
    "compaction": "fold",
    "escalation": "send",
    "file": "file",
    "web": "globe",
    "memory": "memory",
}
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.spans: list[Span] = []

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.spans)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 1

    def data(self, index: Index, role: int = 0) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            span = self.spans[index.row()]
            return ", ".join(filter(None, (*title(span), _time(span), "failed" * span.failed)))
        return None

    def replace(self, spans: list[Span]) -> None:
        self.beginResetModel()
        self.spans = spans
        self.endResetModel()


class Timeline(QTableView):
    chosen = Signal()
    """`current` is another span now."""

    def __init__(self) -> None:
        super().__init__()
        self.current: Span | None = None
        self.folded: set[str] = set()
        self.matches: set[Span] | None = None
        """While there is a filter. The other rows are there only to hold these."""
        self._tree = SpanTree()
        self._test: Test | None = None
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Painter(self))
        self.setAccessibleName(self.tr("Trace"))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self._fit_rows()
        theme().changed.connect(self._fit_rows)

    @property
    def spans(self) -> list[Span]:
        return self._rows.spans

    def show_tree(self, tree: SpanTree) -> None:
        self._tree, self.current, self.folded = tree, None, set()
        self.refresh()
        self.chosen.emit()

    def keep_only(self, test: Test | None) -> None:
        self._test = test
        self.refresh()
        self.scrollToTop()

    def refresh(self) -> None:
        """The view stays where it is, or follows the end if it was there."""
        bar = self.verticalScrollBar()
        place, following = bar.value(), bar.value() == bar.maximum()
        self._rows.replace(self._visible())
        if self.current in self.spans:
            self.setCurrentIndex(self._rows.index(self.spans.index(self.current), 0))
        self.updateGeometries()
        bar.setValue(bar.maximum() if following else place)

    def choose(self, span: Span) -> None:
        outer = span.parent
        while outer:
            self.folded.discard(outer.id)
            outer = outer.parent
        self.current = span
        self.refresh()
        self.scrollTo(self.currentIndex())
        self.chosen.emit()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and self.spans[current.row()] is not self.current:
            self.current = self.spans[current.row()]
            self.chosen.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        span = self.spans[index.row()] if index.isValid() else None
        on_its_arrow = span and event.position().x() < span.depth * INDENT + theme().scaled(
            GLYPH + 8
        )
        if span and span.children and on_its_arrow:
            self._fold(span, span.id not in self.folded)
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.current and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._fold(self.current, event.key() == Qt.Key.Key_Left)
        else:
            super().keyPressEvent(event)

    def _fit_rows(self) -> None:
        self.verticalHeader().setMinimumSectionSize(theme().scaled(ROW))
        self.verticalHeader().setDefaultSectionSize(theme().scaled(ROW))

    def _fold(self, span: Span, folded: bool) -> None:
        (self.folded.add if folded else self.folded.discard)(span.id)
        place = self.verticalScrollBar().value()
        self.refresh()
        self.verticalScrollBar().setValue(place)

    def _visible(self) -> list[Span]:
        self.matches = wanted = None
        if self._test:
            self.matches = set(filter(self._test, self._tree.spans.values()))
            wanted = set(self.matches)
            for span in reversed(self._tree.spans.values()):
                if span.parent and span in wanted:
                    wanted.add(span.parent)
        rows, waiting = [], self._tree.runs[::-1]
        while waiting:
            span = waiting.pop()
            if wanted is None or span in wanted:
                rows.append(span)
                if span.children and (wanted or span.id not in self.folded):
                    waiting += reversed(span.children)
        return rows


class _Painter(QStyledItemDelegate):
    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline)
        self._timeline = timeline

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        span, rect = self._timeline.spans[index.row()], QRect(option.rect)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(theme().color("selected"))
            painter.drawRoundedRect(rect, 6, 6)
        if (matches := self._timeline.matches) is not None and span not in matches:
            painter.setOpacity(0.55)
        figures = [(_time(span), 56)]
        if rect.width() >= theme().scaled(WIDE):
            figures += zip(_spending(span), (56, 62), strict=True)
        font = QFont(option.font)
        font.setPixelSize(theme().scaled(12))
        painter.setFont(font)
        painter.setPen(theme().color("muted"))
        rect.adjust(0, 0, -6, 0)
        for text, width in reversed(figures):
            painter.drawText(rect, _RIGHT, text)
            rect.adjust(0, 0, -theme().scaled(width), 0)
        track = rect.adjusted(round(rect.width() * 0.64), 0, -4, 0)
        has_bar = span.parent and rect.width() >= theme().scaled(ROOM_FOR_BARS)
        rect.setRight(track.left() - 8 if has_bar else track.right())
        self._name(painter, rect.adjusted(4 + span.depth * INDENT, 0, 0, 0), span)
        if has_bar:
            _bar(painter, track, span)
        painter.restore()

    def _name(self, painter: QPainter, rect: QRect, span: Span) -> None:
        side = theme().scaled(GLYPH)
        glyph = QRect(rect.left(), rect.center().y() - side // 2 + 1, side, side)
        if span.children:
            folded = span.id in self._timeline.folded and self._timeline.matches is None
            icon("chevron-right" if folded else "chevron-down").paint(painter, glyph)
        if span.parent or span.failed:
            glyph.translate(side + 2, 0)
            name = "alert" if span.failed else _ICONS.get(kind_of(span), "info")
            icon(name, _colour(span)).paint(painter, glyph)
        rect.setLeft(glyph.right() + 7)
        for text, pixels, token in zip(title(span), (13, 12), ("text", "muted"), strict=True):
            font = painter.font()
            font.setPixelSize(theme().scaled(pixels))
            font.setWeight(QFont.Weight.Normal if span.parent else QFont.Weight.DemiBold)
            metrics = QFontMetrics(font)
            if text and rect.width() > 24:
                painter.setFont(font)
                painter.setPen(theme().color(token))
                text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
                painter.drawText(rect, _LEFT, text)
                rect.setLeft(rect.left() + metrics.horizontalAdvance(text) + 6)


def _bar(painter: QPainter, track: QRect, span: Span) -> None:
    """Each run has the whole width, so that a short one can be read beside a long one."""
    run = span.run
    scale = (track.width() - 4) / max(run.latest - run.start.at, 1e-6)
    seconds = run.latest - span.start.at if span.is_open else span.seconds
    left = track.left() + max(span.start.at - run.start.at, 0) * scale
    middle = track.center().y() + 1
    painter.setPen(Qt.PenStyle.NoPen)
    painter.fillRect(QRectF(track.left(), middle - 0.5, track.width(), 1), theme().color("border"))
    painter.setBrush(theme().color(_colour(span)))
    if seconds is None:
        painter.drawEllipse(QRectF(left, middle - 2, 4, 4))
    else:
        painter.drawRoundedRect(QRectF(left, middle - 4, max(seconds * scale, 3), 8), 2, 2)


def _colour(span: Span) -> str:
    if span.failed:
        return "danger"
    if kind_of(span) in ("wait", "approval", "escalation"):
        return "warning"
    return TIER_COLOURS.get(vars(span.start).get("tier", ""), "muted")


def _time(span: Span) -> str:
    if span.seconds is not None:
        return duration(span.seconds)
    return "…" if span.is_open and span.run.is_open and span.parent else ""


def _spending(span: Span) -> tuple[str, str]:
    spent = span.spent
    if not spent.tokens:
        return "", ""
    return f"{spent.tokens:,}", "?" if spent.cost_usd is None else money(spent.cost_usd)
