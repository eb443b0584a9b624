"""What a run did on the way, folded into one line."""

from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from agent_core.events import ToolStarted
from agent_core.steps import Outcome, step_text
from desktop.formats import duration
from desktop.widgets import (
    Disclosure,
    Glyph,
    LineButton,
    clear,
    column,
    frame,
    set_tip,
)

State = Outcome | Literal["note"]

NAMED_WHEN_FOLDED = 2
_GLYPHS: dict[State, tuple[str, str]] = {
    "running": ("dot", "accent"),
    "waiting": ("clock", "accent"),
    "done": ("check", "muted"),
    "partial": ("alert", "warning"),
    "refused": ("shield", "muted"),
    "failed": ("alert", "warning"),
    "stopped": ("stop", "muted"),
    "note": ("info", "muted"),
}


@dataclass
class Step:
    text: str
    span: str
    state: State
    call: ToolStarted | None = None


class Steps(QWidget):
    opened = Signal(str)
    """The span of the step that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self._seconds: float | None = None
        self.toggle = Disclosure(self._refresh)
        self.summary = self.toggle.line
        self._rows = column(spacing=0, margins=(16, 0, 0, 0))
        self._details = frame(self._rows)
        self._details.hide()
        self.setLayout(column(self.toggle, self._details, spacing=0))
        self.hide()

    def add(self, text: str, span: str, state: State) -> None:
        self.steps.append(Step(text, span, state))
        self._refresh()

    def add_call(self, call: ToolStarted) -> None:
        self.steps.append(Step(step_text(call, "running"), call.span, "running", call))
        self._refresh()

    def change(self, span: str, outcome: Outcome) -> None:
        for step in self.steps:
            if step.call and step.span == span:
                step.text, step.state = step_text(step.call, outcome), outcome
        self._refresh()

    def finish(self, seconds: float) -> None:
        self._seconds = seconds
        self._refresh()

    def _refresh(self) -> None:
        actions = [step for step in self.steps if step.state != "note"] or self.steps
        names = list(dict.fromkeys(step.text for step in actions))
        parts = names[:NAMED_WHEN_FOLDED]
        if len(names) > NAMED_WHEN_FOLDED:
            parts.append(self.tr("{0} more").format(len(names) - NAMED_WHEN_FOLDED))
        if self._seconds is not None:
            parts.append(duration(self._seconds))
        self.summary.setText(" · ".join(parts))
        self.toggle.setAccessibleName(self.summary.text())
        self.setVisible(bool(self.steps))
        self._details.setVisible(self.toggle.is_open)
        if not self.toggle.is_open:
            return
        clear(self._rows)
        for step in self.steps:
            line = LineButton(Glyph(*_GLYPHS[step.state], size=14), step.text)
            line.setAccessibleName(step.text)
            line.clicked.connect(lambda _=False, span=step.span: self.opened.emit(span))
            set_tip(line, step.text)
            self._rows.addWidget(line)
