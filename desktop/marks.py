"""Highlighting in a text view, without changing its text."""

from collections.abc import Iterable

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from desktop.theme import theme

MOST_MARKS = 500


def mark(view: QPlainTextEdit | QTextEdit, ranges: Iterable[tuple[int, int]]) -> bool:
    """Positions are Qt's, which count in UTF-16. The view's cursor goes to the first."""
    marks: list[QTextEdit.ExtraSelection] = []
    for start, end in ranges:
        one = QTextEdit.ExtraSelection()
        cursor = QTextCursor(view.document())
        cursor.setPosition(start)
        if not marks:
            view.setTextCursor(cursor)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        one.cursor = cursor
        one.format.setBackground(theme().color("marker"))
        one.format.setForeground(theme().color("on_marker"))
        marks.append(one)
    view.setExtraSelections(marks)
    return bool(marks)


def mark_matches(view: QPlainTextEdit, words: str) -> bool:
    ranges: list[tuple[int, int]] = []
    while words and len(ranges) < MOST_MARKS:
        found = view.document().find(words, ranges[-1][1] if ranges else 0)
        if found.isNull():
            break
        ranges.append((found.selectionStart(), found.selectionEnd()))
    return mark(view, ranges)


def qt_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
