"""A model's reasoning, folded into one line."""

from PySide6.QtWidgets import QWidget

from desktop.chat.fitted_text import FittedText
from desktop.widgets import ElidedLabel, Glyph, column, frame, line_button

SHOWN_WHEN_FOLDED = 80


class Reasoning(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._finished: list[str] = []
        self._arriving = ""
        self._arrow = Glyph("chevron-right", size=14)
        self.summary = ElidedLabel(role="muted")
        self.toggle = line_button(self._arrow, self.summary)
        self.toggle.setAccessibleName(self.tr("Reasoning"))
        self.toggle.clicked.connect(self._toggle)
        self.text = FittedText()
        self.text.setProperty("role", "muted")
        self._body = frame(column(self.text, margins=(20, 0, 0, 0)))
        self._body.hide()
        self.setLayout(column(self.toggle, self._body, spacing=0))

    def add(self, text: str) -> None:
        self._arriving += text
        self._refresh()

    def finish(self, whole: str) -> None:
        """Of one model call. `whole` takes the place of what streamed."""
        self._finished += filter(None, [(whole or self._arriving).strip()])
        self._arriving = ""
        self._refresh()

    def _toggle(self) -> None:
        self._body.setVisible(self._body.isHidden())
        self._arrow.change("chevron-right" if self._body.isHidden() else "chevron-down")
        self._refresh()

    def _refresh(self) -> None:
        latest = self._arriving[-SHOWN_WHEN_FOLDED:].strip()
        self.summary.setText(" · ".join(filter(None, [self.tr("Reasoning"), latest])))
        if not self._body.isHidden():
            self.text.setPlainText("\n\n".join([*self._finished, self._arriving]).strip())
