"""A model's reasoning, folded into one line."""

from PySide6.QtWidgets import QWidget

from desktop.chat.fitted_text import FittedText
from desktop.widgets import Disclosure, column, frame

SHOWN_WHEN_FOLDED = 80


class Reasoning(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._finished: list[str] = []
        self._arriving = ""
        self.toggle = Disclosure(self._refresh)
        self.summary = self.toggle.line
        self.toggle.setAccessibleName(self.tr("Reasoning"))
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

    def _refresh(self) -> None:
        latest = self._arriving[-SHOWN_WHEN_FOLDED:].strip()
        self.summary.setText(" · ".join(filter(None, [self.tr("Reasoning"), latest])))
        self._body.setVisible(self.toggle.is_open)
        if self.toggle.is_open:
            self.text.setPlainText("\n\n".join([*self._finished, self._arriving]).strip())
