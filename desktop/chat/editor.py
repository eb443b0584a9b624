"""The box in which a question is typed."""

import math
from collections.abc import Callable

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QTextEdit

MOST_LINES_SHOWN = 10


def holds_attachments(data: QMimeData) -> bool:
    return any(url.isLocalFile() for url in data.urls()) or (data.hasImage() and not data.hasText())


class Editor(QTextEdit):
    """Enter sends, Shift+Enter makes a new line, and files are pasted as attachments.

    It is no QPlainTextEdit, which does not align right-to-left paragraphs to the right.
    """

    submitted = Signal()

    def __init__(self, take_paste: Callable[[QMimeData], bool] = lambda _: False) -> None:
        super().__init__()
        self._take_paste = take_paste
        self._composing = False
        self.setAcceptDrops(False)  # the window takes drops, wherever they land
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setPlaceholderText(self.tr("Ask, or drop files"))
        self.setAccessibleName(self.tr("Message"))
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not enter:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif not self._composing:  # that Enter belongs to the input method
            self.submitted.emit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return holds_attachments(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if not self._take_paste(source):
            super().insertFromMimeData(source)

    def _fit(self) -> None:
        line, margins = self.fontMetrics().lineSpacing(), 2 * self.document().documentMargin()
        text = min(max(self.document().size().height() - margins, line), MOST_LINES_SHOWN * line)
        self.setFixedHeight(math.ceil(text + margins) + 4)
