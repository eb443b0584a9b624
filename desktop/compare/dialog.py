"""The Compare window. It is not modal, and a comparison goes on while it is closed."""

import asyncio
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from agent_core.commands import RunOptions
from agent_core.config.models import TIERS, Tier, Tiers
from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError
from agent_core.evaluation.comparison import Comparison, compare, earlier_standings, usual_folder
from agent_core.evaluation.report_files import PAGE
from agent_core.evaluation.reporting import Standing
from agent_core.evaluation.runner import Rules
from desktop.bridge import Bridge
from desktop.compare.choices import Choices
from desktop.compare.outcome import Outcome
from desktop.file_dialogs import open_path
from desktop.formats import plain
from desktop.session import Session
from desktop.theme import theme
from desktop.trace.panel import TracePanel
from desktop.widgets import Status, button, column, frame, label, row
from desktop.wrapping import flow

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class CompareDialog(QDialog):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self._folder = Path()
        self._work: Future[None] | None = None
        self.choices, self.outcome, self.status = Choices(bridge), Outcome(), Status()
        self._notices = Status()
        self._go = button(self.tr("Run"), self._run_or_stop, "primary")
        self._report = button(
            self.tr("Open the report"), lambda: open_path(self._folder / PAGE), "link"
        )
        self._pages = QStackedWidget()
        self._lay_out()
        self.choices.suite_changed.connect(self._load)
        self.outcome.tier_chosen.connect(self._set_tier)
        self.outcome.trace_requested.connect(self._show_trace)
        bridge.settings_changed.connect(self._show_tiers)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._bridge.refresh_settings()
        self.choices.refresh()
        if self._work is None:
            self._load()

    def _lay_out(self) -> None:
        side = frame(column(self.choices, self._go, spacing=16, margins=16), "panel")
        side.setFixedWidth(min(theme().scaled(280), 380))
        empty = label(
            self.tr(
                "Choose tests and models, and press Run. Each model then answers each task, "
                "with only that task's files and none of your chats or memories."
            ),
            "muted",
            wrap=True,
        )
        empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(frame(column(empty, margins=24)))
        self._pages.addWidget(self.outcome)
        heading = flow(label(self.tr("Compare models"), "heading"), self._report)
        main = column(heading, self._notices, self.status, self._pages, spacing=12, margins=20)
        self.setLayout(row(side, main, spacing=0))
        self.setWindowTitle(self.tr("Compare models"))
        self.resize(QSize(1080, 720).boundedTo(self.screen().availableSize()))

    def _load(self) -> None:
        selection = self.choices.selection

        async def load(runtime: "Runtime") -> tuple[Path, list[Standing]]:
            folder = usual_folder(runtime.profile, selection)
            return folder, await asyncio.to_thread(earlier_standings, folder)

        def loaded(found: tuple[Path, list[Standing]]) -> None:
            self._folder = found[0]
            self._show(found[1])

        self._bridge.call(load, self, loaded, self.status.failed)

    def _run_or_stop(self) -> None:
        if self._work:
            self._work.cancel()
            self._ended(self.tr("Stopped. Run carries on from here."))
        elif not self.choices.ticked:
            self.status.say(self.tr("Tick at least one model."), "danger")
        else:
            self._run()

    def _run(self) -> None:
        selection, relay = self.choices.selection, self._bridge.relay
        # A model serves every tier, so that no other one rescues it.
        entrants = [RunOptions(tiers=Tiers(**dict.fromkeys(TIERS, s))) for s in self.choices.ticked]
        rules = Rules(
            max_cost=self.choices.cap.value() or None, redo_changed=True, redo_errors=True
        )

        async def work(runtime: "Runtime") -> Comparison:
            return await compare(
                *(runtime, selection, entrants),
                *(usual_folder(runtime.profile, selection), rules),
                on_progress=relay(self, self._progressed),
                on_notice=relay(self, self._notices.say),
                on_change=relay(self, self._changed),
            )

        def done(found: Comparison) -> None:
            self._ended(" ".join(map(plain, found.stops)), "danger")

        def failed(error: DeskhandError) -> None:
            self._ended(plain(str(error)), "danger")

        self._notices.say("")
        self.status.say(self.tr("Starting…"))
        self._set_work(self._bridge.call(work, self, done, failed))

    def _progressed(self, label: str, fraction: float | None = None) -> None:
        if self._work:
            self.status.progress(label, fraction)

    def _changed(self, so_far: Comparison) -> None:
        text = self.tr("{0} of {1} done").format(so_far.done, so_far.total)
        self._progressed(text, so_far.done / so_far.total)
        self._show(so_far.standings)

    def _ended(self, text: str, role: str = "small") -> None:
        self._set_work(None)
        self.status.say(text, role)

    def _set_work(self, work: Future[None] | None) -> None:
        self._work = work
        self._go.setText(self.tr("Stop") if work else self.tr("Run"))
        self.choices.setEnabled(work is None)
        self._report.setVisible(work is None and self._pages.currentWidget() is self.outcome)

    def _show(self, ranked: list[Standing]) -> None:
        self.outcome.show_standings(ranked)
        self._pages.setCurrentIndex(int(bool(ranked)))
        self._set_work(self._work)

    def _show_tiers(self, settings: Settings) -> None:
        self.outcome.show_tiers(settings.tiers)

    def _set_tier(self, tier: Tier, model: str) -> None:
        spec, announce = self.choices.spec_of(model), self._bridge.settings_changed.emit
        self._bridge.call(
            lambda runtime: runtime.settings.set_tier(tier, spec),
            self,
            announce,
            self.status.failed,
        )

    def _show_trace(self, name: str) -> None:
        """In a window of its own, since the main one is behind this."""
        viewer = QDialog(self)
        viewer.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        viewer.setWindowTitle(self.tr("Trace"))
        panel = TracePanel(Session(self._bridge, viewer))
        viewer.setLayout(column(panel, margins=12))
        viewer.resize(self.size() * 0.8)
        viewer.show()
        panel.open_file(self._folder / name)
