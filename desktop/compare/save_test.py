"""Turning a question that was answered into one of the user's tests."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QWidget

from agent_core.checks.exact import finalize
from agent_core.events import RunFinished, RunStarted
from desktop.session import Session
from desktop.settings.page import form
from desktop.widgets import STRETCH, Status, button, column, label, row

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class SaveTestDialog(QDialog):
    def __init__(self, session: Session, started: RunStarted, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge, self._local_only = session.bridge, session.local_only
        # A follow-up question is about what was attached before it, too.
        runs = [e for e in session.events if isinstance(e, RunStarted) and e.seq <= started.seq]
        self._files = list(dict.fromkeys(Path(file) for one in runs for file in one.files))
        ends = [e for e in session.events if isinstance(e, RunFinished) and e.run == started.run]
        self.question = QPlainTextEdit(started.text, tabChangesFocus=True)
        self.question.setProperty("role", "field")
        self.answer = QLineEdit(finalize(ends[0].answer) if ends else "")
        self._status = Status()
        self._save = button(self.tr("Save"), self.save, "primary")
        self._save.setDefault(True)
        fields = form(
            (self.tr("Question"), self.question),
            (self.tr("Right answer"), self.answer),
            (self.tr("Files"), label(self._about_files(), wrap=True)),
        )
        advice = self.tr(
            "The question must stand on its own. Answers are compared as they are, so cut the "
            "right one down to a number, a name or a short list."
        )
        if self._local_only:
            advice += self.tr(" Like this chat, the test goes only to local models.")
        buttons = row(STRETCH, button(self.tr("Cancel"), self.reject), self._save)
        parts = (fields, label(advice, "small", wrap=True), self._status, buttons)
        self.setLayout(column(*parts, spacing=12, margins=20))
        self.setWindowTitle(self.tr("Save as test"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(560, 320)
        self.answer.setFocus()

    def save(self) -> None:
        test = self.question.toPlainText(), self.answer.text(), self._files, self._local_only

        async def store(runtime: "Runtime") -> None:
            from agent_core.evaluation.own_tests import OwnTests
            from agent_core.workers.threads import in_thread

            await in_thread(OwnTests(runtime.profile).add, *test)

        def failed(error: Exception) -> None:
            self._save.setEnabled(True)
            self._status.failed(error)

        self._save.setEnabled(False)
        self._bridge.call(store, self, lambda _: self.accept(), failed)

    def _about_files(self) -> str:
        names = ", ".join(file.name for file in self._files)
        return self.tr("A copy is kept of {0}").format(names) if names else self.tr("None")
