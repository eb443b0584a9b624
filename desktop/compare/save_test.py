"""Turning a question that was answered into one of the user's tests."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QWidget

from agent_core.checks.exact import finalize
from agent_core.events import RunFinished, RunStarted
from desktop.forms import FormDialog, text_field
from desktop.session import Session
from desktop.settings.page import form
from desktop.widgets import label

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class SaveTestDialog(FormDialog):
    def __init__(self, session: Session, started: RunStarted, parent: QWidget) -> None:
        super().__init__(session.bridge, parent.tr("Save as test"), parent)
        self._local_only = session.local_only
        # A follow-up question is about what was attached before it, too.
        runs = [e for e in session.events if isinstance(e, RunStarted) and e.seq <= started.seq]
        self._files = list(dict.fromkeys(Path(file) for one in runs for file in one.files))
        ends = [e for e in session.events if isinstance(e, RunFinished) and e.run == started.run]
        self.question = text_field(started.text)
        self.answer = QLineEdit(finalize(ends[0].answer) if ends else "")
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
        self.lay_out(fields, label(advice, "small", wrap=True))
        self.answer.setFocus()

    def saving(self) -> Callable[["Runtime"], object]:
        test = self.question.toPlainText(), self.answer.text(), self._files, self._local_only

        async def store(runtime: "Runtime") -> None:
            from agent_core.evaluation.own_tests import OwnTests
            from agent_core.workers.threads import in_thread

            await in_thread(OwnTests(runtime.profile).add, *test)

        return store

    def _about_files(self) -> str:
        names = ", ".join(file.name for file in self._files)
        return self.tr("A copy is kept of {0}").format(names) if names else self.tr("None")
