"""The saved jobs, with their last and next runs."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QDateTime, QLocale, Signal
from PySide6.QtWidgets import QFrame

from agent_core.commands import RunSpec
from agent_core.projects.jobs import RESTORED, Job, LastRun
from desktop.bridge import Bridge
from desktop.projects.job_dialog import JobDialog
from desktop.settings.page import Page
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Status,
    button,
    clear,
    column,
    frame,
    icon_button,
    label,
    row,
)

if TYPE_CHECKING:
    from agent_core.runtime import Runtime

REFRESH_MS = 1000

Listed = tuple[list[Job], dict[str, str]]
"""The jobs, and why any one's folder can't be listed."""


class JobsPage(Page):
    chat_requested = Signal(str)

    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "Jobs run only while Deskhand is open or in the tray. What was missed is done once, "
            "at the next start. Each run is a chat, and can be undone there."
        )
        super().__init__(bridge, self.tr("Jobs"), about, REFRESH_MS)
        self._listed: Listed | None = None
        self._rows = column(spacing=12)
        self._status = Status()
        new = button(self.tr("New job…"), lambda: self._edit(Job(name="", spec=RunSpec())))
        self.body.addLayout(column(row(new, STRETCH), self._status, self._rows, spacing=12))

    def refresh(self) -> None:
        def load(runtime: "Runtime") -> Listed:
            return runtime.jobs.all(), runtime.scheduler.unreachable

        self.bridge.call(load, self, self._show, self._status.failed)

    def _show(self, listed: Listed) -> None:
        if listed == self._listed:
            return
        jobs, unreachable = self._listed = listed
        clear(self._rows)
        for job in jobs:
            self._rows.addWidget(self._card(job, unreachable.get(job.id)))
        if not jobs:
            empty = self.tr("No jobs yet. Choose “Do this again” under an answer to save one.")
            self._rows.addWidget(label(empty, "small", wrap=True))

    def _card(self, job: Job, unreachable: str | None) -> QFrame:
        last, key = job.last_run, job.id
        run = button(self.tr("Run now"), partial(self._do, lambda core: core.job_runner.run(key)))
        run.setEnabled(job.paused != RESTORED and not (last and last.is_open and not job.paused))
        head = row(ElidedLabel(job.name, "strong"), STRETCH, run, spacing=4)
        if job.paused and job.paused != RESTORED:
            resume = partial(self._do, lambda core: core.jobs.resume(key))
            head.addWidget(icon_button("play", self.tr("Resume"), resume))
        elif not job.paused and (job.schedule or job.watch):
            pause = partial(self._do, lambda core: core.jobs.pause(key))
            head.addWidget(icon_button("pause", self.tr("Pause"), pause))
        head.addWidget(icon_button("pencil", self.tr("Edit"), partial(self._edit, job)))
        remove = partial(self._do, lambda core: core.jobs.remove(key))
        head.addWidget(icon_button("trash", self.tr("Remove"), remove))
        lines = column(head, label(job.when, "muted", wrap=True), spacing=4, margins=16)
        if job.paused or unreachable:
            why = self.tr("Paused. {0}").format(job.paused) if job.paused else unreachable
            lines.addWidget(label(why or "", "danger", wrap=True))
        elif job.next_run:
            lines.addWidget(label(self.tr("Next run: {0}").format(_moment(job.next_run)), "small"))
        if last:
            show = button(
                self.tr("Open chat"), partial(self.chat_requested.emit, last.chat), "quiet"
            )
            lines.addLayout(row(ElidedLabel(self._outcome(last), "small"), show, STRETCH))
        return frame(lines, "card")

    def _outcome(self, run: LastRun) -> str:
        outcomes = {
            "running": self.tr("working"),
            "waiting": self.tr("waiting for your approval"),
            "completed": self.tr("done"),
            "partial": self.tr("partly done"),
            "needs_input": self.tr("it has a question"),
            "failed": self.tr("failed"),
            "cancelled": self.tr("stopped"),
        }
        return self.tr("Last run: {0}, {1}").format(_moment(run.at), outcomes[run.status])

    def _do(self, work: Callable[["Runtime"], object]) -> None:
        self._status.say("")
        self.bridge.call(work, self, lambda _: self.refresh(), self._status.failed)

    def _edit(self, job: Job) -> None:
        dialog = JobDialog(self.bridge, job, self)
        dialog.saved.connect(lambda _: self.refresh())
        dialog.show()


def _moment(at: float) -> str:
    moment = QDateTime.fromSecsSinceEpoch(int(at))
    return QLocale().toString(moment, QLocale.FormatType.ShortFormat)
