"""Colour for the diff in an approval card. The text itself stays plain."""

import re

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument

from desktop.marks import qt_length
from desktop.theme import theme

_TOKENS = {"+": "accent", "-": "danger", "─": "muted"}
_IN_TEXT, _IN_A_REDLINE = 1, 2
_REDLINED = re.compile(r"\[(-)(.*?)-\]|\{(\+)(.*?)\+\}")
_HUNK = re.compile(r"^@@ (.)(.*) @@$", re.MULTILINE)


def with_headings(diff: str) -> str:
    """Words in place of the marks that only programmers know."""
    return _HUNK.sub(lambda hunk: f"── {hunk[1].upper()}{hunk[2]}", diff)


class DiffColours(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        theme().changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        """Only after a hunk's heading, so that a minus in code or in a name is left alone."""
        state = max(self.previousBlockState(), 0) if text[:1] in ("+", "-", " ") else 0
        if text.startswith("── "):
            state = _IN_TEXT if text.startswith("── Line ") else _IN_A_REDLINE
        self.setCurrentBlockState(state)
        if state and (token := _TOKENS.get(text[0])):
            self._paint(text, 0, len(text), _look(token))
        elif state == _IN_A_REDLINE:
            for found in _REDLINED.finditer(text):
                look = _look(_TOKENS[found[1] or found[3]])
                look.setFontStrikeOut(bool(found[1]))
                look.setFontUnderline(not found[1])
                self._paint(text, *found.span(), _look("outline"))
                self._paint(text, *found.span(2 if found[1] else 4), look)

    def _paint(self, text: str, start: int, end: int, look: QTextCharFormat) -> None:
        self.setFormat(qt_length(text[:start]), qt_length(text[start:end]), look)


def _look(token: str) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setForeground(theme().color(token))
    if token in ("accent", "danger"):
        look.setBackground(theme().color(f"{token}_soft"))
    return look
