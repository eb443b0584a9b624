"""A step of the run as a source: what went in, what came out and, for Python, Run again."""

import re
from concurrent.futures import Future
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QTabWidget

from agent_core.errors import DeskhandError
from agent_core.events import PythonRan, ToolFinished, ToolStarted
from agent_core.viewing.passages import passage_from
from agent_core.viewing.python_calls import calls_up_to
from desktop.chat.text_view import TextView
from desktop.session import Session
from desktop.sources.text import PassageView
from desktop.theme import icon
from desktop.trace.wording import fields_as_text
from desktop.widgets import STRETCH, Status, button, column, frame, row

if TYPE_CHECKING:
    from agent_core.runtime import Replay, Runtime


class StepSource(QFrame):
    def __init__(self, step: PythonRan | ToolFinished, quote: str, session: Session) -> None:
        super().__init__()
        self._step, self._quote, self._session = step, quote, session
        self._running: Future[None] | None = None
        self._consented = False
        self.given, self.status = TextView(), Status()
        self.output, self.new_output = PassageView(fixed_width=True), PassageView(fixed_width=True)
        self.again = button(self.tr("Run again"), self._run_or_stop, icon_name="play")
        self.outputs = QTabWidget()
        self.outputs.addTab(self.output, self.tr("Output"))
        self.outputs.addTab(self.new_output, self.tr("Output now"))
        self.outputs.setTabVisible(1, False)
        above = QScrollArea(widgetResizable=True)
        above.setWidget(frame(column(self.given, STRETCH)))
        halves = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        halves.addWidget(above)
        halves.addWidget(self.outputs)
        footer = row(self.status, self.again)
        footer.setStretch(0, 1)
        layout = column(halves, footer)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        if isinstance(step, PythonRan):
            text, printed = step.code, step.printed
            self.status.say(self._offer(len(calls_up_to(step, session.events)) - 1))
            if step.parent_run:  # the calls that it builds on are not among the chat's events
                self.status.say(self.tr("A sub-agent ran this. The trace has its other steps."))
                self.again.hide()
        else:
            calls = (
                e for e in session.events if isinstance(e, ToolStarted) and e.span == step.span
            )
            text, printed = "\n".join(fields_as_text(e.arguments) for e in calls), step.output
            self.again.hide()
        self.given.set_text(_fenced(text, "python" if isinstance(step, PythonRan) else ""))
        self.output.show_passage(passage_from(printed, quote))
        height = min(60 + 18 * sum(1 + len(line) // 55 for line in text.split("\n")), 360)
        halves.setSizes([height, 600 - height])
        halves.setStretchFactor(1, 1)

    def _offer(self, earlier: int) -> str:
        if earlier:
            return self.tr("Runs the Python before it too, on your files as they are now.")
        return self.tr("Runs on your files as they are now, with no model.")

    def _run_or_stop(self) -> None:
        if self._running:
            self._running.cancel()
            self._ended()
            self.status.say(self.tr("Stopped."))
            return
        step, events, consented = self._step, list(self._session.events), self._consented
        assert isinstance(step, PythonRan)
        bridge = self._session.bridge
        said = bridge.relay(self, self._progress)

        async def run(runtime: "Runtime") -> "Replay":
            return await runtime.replay(step, events, said, unisolated=consented)

        self._running = running = bridge.call(run, self, self._show, self._failed)
        self.destroyed.connect(lambda: running.cancel())
        self._consented = False
        self._set_button(self.tr("Stop"), "stop")
        self.status.say(self.tr("Starting Python…"))

    def _progress(self, label: str) -> None:
        if self._running:
            self.status.say(f"{label}…")

    def _show(self, result: "Replay") -> None:
        self._ended()
        self.new_output.show_passage(passage_from(result.printed, self._quote))
        self.outputs.setTabVisible(1, True)
        self.outputs.setCurrentIndex(1)
        said = self.tr("The output is the same.") if result.same else self.tr("The output differs.")
        self.status.say(" ".join([said, *result.notes]), "success" if result.same else "danger")

    def _failed(self, error: DeskhandError) -> None:
        self._ended()
        self.status.failed(error)
        if error.code == "unisolated":
            self._consented = True
            self._set_button(self.tr("Run without isolation"), "alert")

    def _ended(self) -> None:
        self._running = None
        self._set_button(self.tr("Run again"), "play")

    def _set_button(self, text: str, icon_name: str) -> None:
        self.again.setText(text)
        self.again.setIcon(icon(icon_name))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
