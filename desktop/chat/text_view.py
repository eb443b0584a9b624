"""A message's text: as tall as it needs, and drawn a little at a time."""

import math
import time

from PySide6.QtCore import QSize, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextDocumentFragment,
    QTextOption,
)
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from desktop.chat.chunks import Chunker
from desktop.chat.markdown import CITATION_SCHEME, LINK_SCHEMES, to_html
from desktop.theme import theme
from desktop.widgets import set_tip

SLICE_SECONDS = 0.006


class TextView(QTextBrowser):
    """Shows Markdown. Finished pieces are drawn once; only the last is drawn again."""

    mark_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.markdown = ""
        self._chunker = Chunker()
        self._drawn = 0
        self._open_at = 0
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._draw)
        self.setOpenLinks(False)
        self.setAcceptDrops(False)
        self.setUndoRedoEnabled(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(0)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(24)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.anchorClicked.connect(self._open_link)
        self.highlighted.connect(self._show_address)
        theme().changed.connect(self._redraw)

    @property
    def is_drawn(self) -> bool:
        return not self._timer.isActive()

    def add_text(self, text: str) -> None:
        self.markdown += text
        self._chunker.feed(text)
        self._timer.start()

    def set_text(self, text: str) -> None:
        if text.strip() == self.markdown.strip():
            return
        self.markdown = text
        self._redraw()

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Returning nothing would make Qt read the path itself."""
        return QImage(1, 1, QImage.Format.Format_Mono)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def _redraw(self) -> None:
        self.clear()
        self._chunker, self._drawn, self._open_at = Chunker(), 0, 0
        self._chunker.feed(self.markdown)
        self._draw()

    def _draw(self) -> None:
        deadline = time.monotonic() + SLICE_SECONDS
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        cursor.setPosition(self._open_at)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        out_of_time = False
        while self._drawn < len(self._chunker.closed):
            self._insert(cursor, self._chunker.closed[self._drawn])
            self._drawn += 1
            self._open_at = cursor.position()
            if out_of_time := time.monotonic() > deadline:
                break
        if out_of_time:
            self._timer.start()
        else:
            self._timer.stop()
            self._insert(cursor, self._chunker.open)
        cursor.endEditBlock()

    def _insert(self, cursor: QTextCursor, markdown: str) -> None:
        if not markdown.strip():
            return
        piece = QTextDocument()
        piece.setDefaultFont(self.font())
        piece.setDefaultStyleSheet(theme().filled("markdown.css"))
        piece.setHtml(to_html(markdown, theme().tokens["code_style"]))
        first, start = piece.firstBlock(), cursor.position()
        # A fragment's first block takes the format of the block that it lands in, except that a
        # list or a table starts a block of its own.
        own_block = first.textList() is not None
        if start and not (own_block and cursor.currentList() is None):
            cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
        if not own_block:
            cursor.setBlockFormat(first.blockFormat())
        cursor.insertFragment(QTextDocumentFragment(piece))
        self._flatten_empty_blocks(start)

    def _flatten_empty_blocks(self, start: int) -> None:
        """Qt keeps an empty line before and after each table, and before a list."""
        flat = QTextBlockFormat()
        flat.setLineHeight(3, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        block = self.document().findBlock(start)
        while block.isValid():
            if block.length() == 1 and not block.blockFormat().hasProperty(_RULE):
                cursor = QTextCursor(block)
                if cursor.currentTable() is None and cursor.currentList() is None:
                    cursor.setBlockFormat(flat)
            block = block.next()

    def _fit(self) -> None:
        size = self.document().size()
        too_wide = size.width() > self.viewport().width() + 1
        bar = self.horizontalScrollBar().sizeHint().height() if too_wide else 0
        self.setFixedHeight(math.ceil(size.height()) + bar if self.markdown else 0)

    def _open_link(self, address: QUrl) -> None:
        if address.scheme() in LINK_SCHEMES:
            QDesktopServices.openUrl(address)
        elif address.scheme() == CITATION_SCHEME and address.path().isdecimal():
            self.mark_clicked.emit(int(address.path()[:6]))

    def _show_address(self, address: QUrl) -> None:
        set_tip(self, address.toString() if address.scheme() in LINK_SCHEMES else "")


_RULE = QTextBlockFormat.Property.BlockTrailingHorizontalRulerWidth
