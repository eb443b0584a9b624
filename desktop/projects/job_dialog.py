"""Saving a run as a job, or editing one. What it shows is all that the job may do."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from agent_core.commands import RunOptions, RunSpec
from agent_core.config.settings import Grant
from agent_core.events import ApprovalAnswered, ExtractionStarted, RunStarted
from agent_core.projects.jobs import Job
from agent_core.projects.store import Project
from agent_core.storage.chats import TITLE_LENGTH
from desktop.bridge import Bridge
from desktop.forms import FolderList, FormDialog, text_field
from desktop.projects.when import WhenPicker
from desktop.session import Session
from desktop.settings.page import form, section
from desktop.theme import theme
from desktop.widgets import STRETCH, label, named, row

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


def job_from(
    session: Session, started: RunStarted, options: RunOptions, project: Project | None
) -> Job:
    """With what was attached before it, and what the user allowed in this chat."""
    runs = [e for e in session.events if isinstance(e, RunStarted) and e.seq <= started.seq]
    answers = (e for e in session.events if isinstance(e, ApprovalAnswered))
    allowed = [e.grant for e in answers if e.grant and e.choice in ("chat", "always")]
    grants = tuple(dict.fromkeys([*(project.grants if project else ()), *allowed]))
    marks = {"grants": grants, "project": session.project, "local_only": session.local_only}
    options = options.model_copy(update={"agent": started.agent, **marks})
    tables = [
        e for e in session.events if isinstance(e, ExtractionStarted) and e.run == started.run
    ]
    if extraction := tables[-1].extraction if tables else started.extraction:
        spec = RunSpec(extraction=extraction, options=options)
    else:
        text = next((run.text for run in reversed(runs) if run.text), "")
        files = tuple(dict.fromkeys(file for run in runs for file in run.files))
        spec = RunSpec(text=text, files=files, options=options)
    return Job(name=session.title[:TITLE_LENGTH], spec=spec)


class JobDialog(FormDialog):
    def __init__(self, bridge: Bridge, job: Job, parent: QWidget) -> None:
        super().__init__(bridge, parent.tr("Do this again"), parent)
        self._job, spec = job, job.spec
        self.name = QLineEdit(job.name, maxLength=TITLE_LENGTH)
        self.question = text_field(spec.text)
        self.question.setFixedHeight(theme().scaled(88))
        own = spec.extraction.paths if spec.extraction else spec.files
        folders = [path if path.is_dir() else path.parent for path in map(Path, own)]
        self.when = WhenPicker(job.schedule, job.watch, str(folders[0]) if folders else "")
        self.files = FolderList(own)
        self.readable = FolderList(g.target for g in spec.options.grants if g.kind == "read")
        self.writable = FolderList(g.target for g in spec.options.grants if g.kind == "write")
        self.cap = named(QDoubleSpinBox(prefix="$", maximum=10_000), self.tr("Cap"))
        self.cap.setValue(job.max_cost)
        self.terms = label(wrap=True)
        task: tuple[str, QWidget] = (self.tr("Question"), self.question)
        if spec.extraction:
            names = label(", ".join(column.name for column in spec.extraction.columns), wrap=True)
            task = (self.tr("Columns"), names)
        fields = form(
            (self.tr("Name"), self.name),
            task,
            (self.tr("When"), self.when),
            (self.tr("Attached"), self.files),
            (self.tr("May read"), self.readable),
            (self.tr("May change"), self.writable),
            (self.tr("Cap"), row(self.cap, label(self.tr("for each run"), "muted"), STRETCH)),
        )
        about = self.tr(
            "Anything else waits for you. Jobs run while Deskhand is open or in the tray."
        )
        self.lay_out(fields, section(self.tr("Without asking, it may"), about, self.terms))
        for changed in (self.when.changed, self.files.changed, self.readable.changed):
            changed.connect(self._show_terms)
        self.writable.changed.connect(self._show_terms)
        self.cap.valueChanged.connect(self._show_terms)
        self._show_terms()

    @property
    def job(self) -> Job:
        spec, files = self._job.spec, tuple(self.files.folders)
        grants = [Grant(kind="read", target=folder) for folder in self.readable.folders]
        grants += [Grant(kind="write", target=folder) for folder in self.writable.folders]
        grants += [grant for grant in spec.options.grants if grant.kind not in ("read", "write")]
        task: dict[str, object] = {"text": self.question.toPlainText().strip(), "files": files}
        if spec.extraction:
            task = {"extraction": spec.extraction.model_copy(update={"paths": files})}
        fields = {
            "name": self.name.text(),
            "spec": spec.model_copy(update=task),
            "schedule": self.when.schedule,
            "watch": self.when.watch,
            "max_cost": self.cap.value(),
        }
        return self._job.model_copy(update=fields).with_options(grants=tuple(grants))

    def saving(self) -> Callable[["Runtime"], object]:
        job = self.job
        return lambda runtime: runtime.jobs.save(job)

    def _show_terms(self) -> None:
        self.terms.setText("\n".join(self.job.terms))
