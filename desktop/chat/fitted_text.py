"""Text in the transcript, which is as tall as it needs and leaves scrolling to the transcript."""

import math

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent, QPen, QTextOption
from PySide6.QtWidgets import QSizePolicy, QTextBrowser

from desktop.theme import theme

_SCROLLING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class FittedText(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setOpenLinks(False)
        self.setAcceptDrops(False)
        self.setUndoRedoEnabled(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(0)
        self.document().setDocumentMargin(0)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def setPlainText(self, text: str) -> None:
        super().setPlainText(text)
        self._fit()  # one line is as large as none, so the document would not say

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """Returning nothing would make Qt read the path itself."""
        return QImage(1, 1, QImage.Format.Format_Mono)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _SCROLLING:
            event.ignore()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        by_keyboard = self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        if self.hasFocus() and by_keyboard:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QPen(theme().color("accent"), 1, Qt.PenStyle.DotLine))
                painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))

    def _fit(self) -> None:
        self.setFixedHeight(self._needed_height())

    def _needed_height(self) -> int:
        size = self.document().size()
        too_wide = size.width() > self.viewport().width() + 1
        bar = self.horizontalScrollBar().sizeHint().height() if too_wide else 0
        return 0 if self.document().isEmpty() else math.ceil(size.height()) + bar
