"""The form that starts a new branch from a step."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFrame

from agent_core.commands import RunOptions
from agent_core.config.settings import Settings
from agent_core.tracing.forks import Fork
from desktop.forms import text_field
from desktop.model_choices import ModelChoice, model_choices
from desktop.session import Session
from desktop.widgets import STRETCH, button, column, label, named, row

_CHOSEN_BY_MODEL = ("react", "sgr")


class ForkForm(QFrame):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._fork: Fork | None = None
        self._models: dict[str, ModelChoice] = {}
        self.about = label(role="small", wrap=True)
        self.tier = named(QComboBox(), self.tr("Model for the new branch"))
        self.tier.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        hint = self.tr("A correction, if you have one")
        self.correction = named(text_field(placeholder=hint), self.tr("Correction"))
        self.correction.setFixedHeight(80)
        self.start = button(self.tr("Run from here"), self._start, "primary")
        buttons = row(STRETCH, button(self.tr("Cancel"), self.closed.emit), self.start)
        heading = label(self.tr("Fork from here"), "strong")
        parts = (heading, self.about, self.tier, self.correction, buttons, STRETCH)
        self.setLayout(column(*parts, margins=(4, 12, 4, 4)))
        session.bridge.settings_changed.connect(self._list_tiers)
        session.changed.connect(lambda: self.start.setEnabled(not session.running))

    def offer(self, fork: Fork) -> None:
        self._fork = fork
        if fork.step.parent is None:
            said = [self.tr("The question is asked again, on a new branch.")]
        else:
            said = [self.tr("The model takes this step again, on a new branch.")]
        if fork.tools_kept:
            said.append(self.tr("Earlier tools keep their results, and are not run again."))
        if fork.leaves_changes:
            said.append(self.tr("Files that were changed later stay changed, unless you undo."))
        self.about.setText(" ".join(said))
        used = (vars(span.start).get("tier") for span in fork.step.walk())
        self.tier.setCurrentIndex(max(self.tier.findData(next(filter(None, used), None)), 0))
        self.correction.clear()
        self.correction.setFocus()

    def _list_tiers(self, settings: Settings) -> None:
        chosen = self.tier.currentData()
        self.tier.clear()
        self._models = model_choices(settings)
        for key, model in self._models.items():
            self.tier.addItem(model.label, key)
        self.tier.setCurrentIndex(max(self.tier.findData(chosen), 0))

    def _start(self) -> None:
        if fork := self._fork:
            text = fork.corrected(self.correction.toPlainText())
            agent = vars(fork.step.run.start).get("agent")
            agent = None if agent in _CHOSEN_BY_MODEL else agent
            model = self._models.get(self.tier.currentData())
            options = model.options(agent) if model else RunOptions(agent=agent)
            self._session.send(text, fork.files, options, after=fork.after)
        self.closed.emit()
