"""An answer's text, drawn a little at a time so that the window never pauses for it."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRect, QRectF, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDesktopServices,
    QGuiApplication,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlock,
    QTextDocument,
    QTextOption,
)
from PySide6.QtWidgets import QMenu, QToolButton

from agent_core.markdown import LINK_SCHEMES
from desktop.chat.chunks import Chunker
from desktop.chat.fitted_text import FittedText
from desktop.chat.markdown import CITATION_SCHEME, MATHS_SCHEME
from desktop.chat.maths import Formulas
from desktop.chat.pieces import ABOVE_CODE, CODE_PADDING, Pieces, selected_text
from desktop.chat.snippets import Snippet
from desktop.theme import theme
from desktop.widgets import confirm, icon_button, literal, set_tip

SLICE_SECONDS = 0.003
MOST_IN_A_MENU = 12
QUOTE_MARGIN = 16
"""As in markdown.css."""

_THEMED = re.compile(
    r'(?<=[ ";])(?:(?:background-)?color|font-family|font-size):[^;<>]*;|<img [^>]*>'
)


class TextView(FittedText):
    """Shows Markdown. Finished pieces are drawn once; only the last is drawn again."""

    mark_clicked = Signal(int)
    drawn = Signal()

    def __init__(self, formulas: Formulas | None = None) -> None:
        super().__init__()
        self.markdown = ""
        self._formulas = formulas
        self._chunker = Chunker()
        self._pieces = Pieces(self.document())
        self._drawing: Iterator[None] | None = None
        self._stale = False
        self._held_height = 0
        self._pictured: set[str] = set()
        self._pointed_at: Snippet | None = None
        self.copy_button: QToolButton | None = None
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._draw)
        self.document().setIndentWidth(24)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # what is too wide scrolls sideways
        self.anchorClicked.connect(self._open_link)
        self.highlighted.connect(self._show_address)
        theme().changed.connect(self._restyle)
        if formulas:
            formulas.typeset.connect(self._show_formula)

    @property
    def is_drawn(self) -> bool:
        return not self._timer.isActive()

    @property
    def snippets(self) -> list[Snippet]:
        return self._pieces.snippets

    def add_text(self, text: str) -> None:
        self.markdown += text
        self._chunker.feed(text)
        self._stale = True
        self._timer.start()

    def set_text(self, text: str) -> None:
        """What is already drawn of it stays, as when checks add marks near an answer's end."""
        if text.strip() == self.markdown.strip():
            return
        before, self._chunker = self._chunker.closed[: self._pieces.count], Chunker()
        self.markdown = text
        self._chunker.feed(text)
        alike = [old == new for old, new in zip(before, self._chunker.closed, strict=False)]
        self._redraw_from([*alike, False].index(False))

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        address = QUrl(name).toString()
        if self._formulas and address.startswith(f"{MATHS_SCHEME}:"):
            self._pictured.add(address)
            picture = self._formulas.picture(address, self.devicePixelRatioF())
            self.document().addResource(kind, name, picture)
            return picture
        return super().loadResource(kind, name)

    def createMimeDataFromSelection(self) -> QMimeData:
        """Without this theme's colours and fonts, which would be wrong in another program."""
        data = QMimeData()
        data.setText(selected_text(self.textCursor()))
        data.setHtml(_THEMED.sub("", self.textCursor().selection().toHtml()))
        return data

    def paintEvent(self, event: QPaintEvent) -> None:
        area = event.rect()
        code = [one for one in self._snippets_between(area.top(), area.bottom()) if not one.rows]
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(-self.horizontalScrollBar().value(), 0)
            for bar in self._quote_bars(area):
                painter.fillRect(bar, theme().color("outline"))
            painter.setPen(theme().color("border"))
            painter.setBrush(theme().color("panel"))
            for snippet in code:
                near = QRect(0, area.top() - 16, self.viewport().width(), area.height() + 32)
                box = (self._place_of(snippet) & near).toRectF()
                painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            self._name_languages(painter, code)
        super().paintEvent(event)

    def _name_languages(self, painter: QPainter, code: list[Snippet]) -> None:
        """In the corner of each box, beside the button that copies it."""
        font = self.font()
        font.setPixelSize(theme().scaled(11))
        painter.setFont(font)
        painter.setPen(theme().color("muted"))
        for snippet in filter(lambda one: one.language, code):
            corner = self._place_of(snippet).topRight()
            tag = painter.fontMetrics().boundingRect(snippet.language).adjusted(-4, 0, 4, 0)
            tag.moveTopRight(corner + QPoint(-40, 2))
            painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, snippet.language)

    def _quote_bars(self, area: QRect) -> Iterator[QRectF]:
        layout, block = (
            self.document().documentLayout(),
            self.cursorForPosition(area.topLeft()).block(),
        )
        while (
            block.isValid() and (bounds := layout.blockBoundingRect(block)).top() <= area.bottom()
        ):
            if _is_quoted(block):
                below = block.blockFormat().bottomMargin() * _is_quoted(block.next())
                is_reversed = block.textDirection() == Qt.LayoutDirection.RightToLeft
                left = self.viewport().width() - 3 if is_reversed else 0
                yield QRectF(left, bounds.top(), 3, bounds.height() + below)
            block = block.next()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        y = int(event.position().y())
        self._offer_copy(next(self._snippets_between(y, y), None))

    def leaveEvent(self, event: QEvent) -> None:
        self._offer_copy(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """From the keyboard it offers every code block and table, since nothing is pointed at."""
        menu = self.createStandardContextMenu(event.pos())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addSeparator()
        seen = self.viewport().visibleRegion().boundingRect()
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self._list_snippets(menu, self._snippets_between(event.y(), event.y()))
        elif len(self.snippets) > MOST_IN_A_MENU:
            self._list_snippets(menu, self._snippets_between(seen.top(), seen.bottom()))
        else:
            self._list_snippets(menu, iter(self.snippets))
        menu.popup(event.globalPos())

    def _list_snippets(self, menu: QMenu, snippets: Iterator[Snippet]) -> None:
        for one in snippets:
            start = ", ".join(one.rows[0]) if one.rows else one.code.strip().partition("\n")[0]
            text = self.tr("Copy table: {0}") if one.rows else self.tr("Copy code: {0}")
            short = " ".join(start.split())[:32] + "…" * (len(start) > 32)
            menu.addAction(text.format(literal(short)), partial(_copy, one))

    def _snippets_between(self, top: int, bottom: int) -> Iterator[Snippet]:
        snippets = self.snippets
        first = bisect_left(snippets, top, key=lambda one: self._place_of(one).bottom())
        for snippet in snippets[first:]:
            if self._place_of(snippet).top() > bottom:
                return
            yield snippet

    def _place_of(self, snippet: Snippet) -> QRect:
        place = self._pieces.bounds(snippet).toAlignedRect()
        place.setRight(self.viewport().width() - 1)
        above = theme().scaled(ABOVE_CODE)
        return place if snippet.rows else place.adjusted(0, -above, 0, CODE_PADDING)

    def _offer_copy(self, snippet: Snippet | None) -> None:
        self._pointed_at = snippet
        if snippet is None:
            if self.copy_button:
                self.copy_button.hide()
            return
        if self.copy_button is None:
            self.copy_button = icon_button("copy", "", self._copy_pointed_at)
            self.copy_button.setProperty("role", "floating")
            self.copy_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.copy_button.setParent(self.viewport())
            self.copy_button.adjustSize()
        name = self.tr("Copy table") if snippet.rows else self.tr("Copy code")
        self.copy_button.setAccessibleName(name)
        set_tip(self.copy_button, name)
        place = self._place_of(snippet) & self.viewport().visibleRegion().boundingRect()
        self.copy_button.move(place.right() - self.copy_button.width() - 3, place.top() + 3)
        self.copy_button.show()

    def _copy_pointed_at(self) -> None:
        if self._pointed_at and self.copy_button:
            _copy(self._pointed_at)
            confirm(self.copy_button, "copy")

    def _restyle(self) -> None:
        for address in self._pictured:
            self._show_formula(address)
        self._redraw_from(0)

    def _redraw_from(self, piece: int) -> None:
        self._held_height = self.height() if self.markdown else 0  # or the view would jump
        self._pieces.keep(piece)
        self._drawing, self._stale = None, True
        self._draw()

    def _draw(self) -> None:
        deadline = time.monotonic() + SLICE_SECONDS
        self._drawing = self._drawing or self._steps()
        for _ in self._drawing:
            if time.monotonic() > deadline:
                return self._timer.start()
        self._timer.stop()
        self._drawing, self._held_height = None, 0
        self._fit()
        return self.drawn.emit()

    def _steps(self) -> Iterator[None]:
        chunker, pieces = self._chunker, self._pieces
        while self._stale:
            while (number := pieces.count) < len(chunker.closed):
                joined = (number in chunker.joints, number + 1 in chunker.joints)
                yield from pieces.add(chunker.closed[number], *joined, closed=True)
                yield
            self._stale = False
            yield from pieces.add(chunker.open, number in chunker.joints, False, closed=False)

    def _needed_height(self) -> int:
        below = CODE_PADDING * self._pieces.ends_in_code
        return max(super()._needed_height() + below, self._held_height)

    def _show_formula(self, address: str) -> None:
        if address in self._pictured:
            self.loadResource(QTextDocument.ResourceType.ImageResource.value, QUrl(address))
            self._pieces.lay_out_again(address)

    def _open_link(self, address: QUrl) -> None:
        if address.scheme() in LINK_SCHEMES:
            QDesktopServices.openUrl(address)
        elif address.scheme() == CITATION_SCHEME and address.path().isdecimal():
            self.mark_clicked.emit(int(address.path()[:6]))

    def _show_address(self, address: QUrl) -> None:
        set_tip(self, address.toString() if address.scheme() in LINK_SCHEMES else "")


def _is_quoted(block: QTextBlock) -> bool:
    """Qt marks only the first paragraph of a quotation as one."""
    return block.isValid() and block.blockFormat().leftMargin() == QUOTE_MARGIN


def _copy(snippet: Snippet) -> None:
    QGuiApplication.clipboard().setMimeData(snippet.for_clipboard())
