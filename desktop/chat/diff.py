"""Colour for the diff in an approval card. The text itself stays plain."""

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument

from desktop.theme import theme

_INKS = {"+": "accent", "-": "danger", "@": "muted"}
_IN_A_HUNK = 1


class DiffColours(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        theme().changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        """Only after a hunk's heading, so that a minus in code or in a name is left alone."""
        goes_on = self.previousBlockState() == _IN_A_HUNK and text[:1] in ("+", "-", " ")
        in_a_hunk = goes_on or text.startswith("@@ ")
        self.setCurrentBlockState(_IN_A_HUNK if in_a_hunk else 0)
        if in_a_hunk and (ink := _INKS.get(text[0])):
            look = QTextCharFormat()
            look.setForeground(theme().color(ink))
            if ink != "muted":
                look.setBackground(theme().color(f"{ink}_soft"))
            self.setFormat(0, 2 * len(text), look)  # Qt counts in UTF-16
