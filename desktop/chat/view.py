"""The middle of the window: the transcript or a welcome, above the composer."""

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QStackedWidget, QWidget

from agent_core.assets import asset
from agent_core.config.profile import Profile
from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError
from agent_core.events import Citation
from desktop.bridge import Bridge
from desktop.chat import markdown
from desktop.chat.cards import Card
from desktop.chat.composer import Composer
from desktop.chat.header import Header
from desktop.chat.transcript import Transcript, reading_column
from desktop.chat.turn import TurnView
from desktop.chat.welcome import Welcome
from desktop.session import Session
from desktop.theme import theme
from desktop.widgets import clear, column, frame


class ChatView(QWidget):
    settings_requested = Signal(str)
    trace_requested = Signal(str)
    citation_clicked = Signal(Citation)
    reload_requested = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.session = Session(bridge, self)
        self.header = Header(self.session)
        self.transcript = Transcript(self.session)
        self.welcome = Welcome(bridge)
        self.composer = Composer(self.session)
        self.problem: Card | None = None
        self._problem_slot = column()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.transcript)
        foot = reading_column(frame(column(self._problem_slot, self.composer)), (24, 0, 24, 16))
        layout = column(self.header, self._pages, foot, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        self.session.changed.connect(self._show_page)
        self.transcript.turn_added.connect(self._connect_turn)
        self.welcome.sample_requested.connect(self._offer_sample)
        self.welcome.settings_requested.connect(self.settings_requested)
        self.composer.settings_requested.connect(lambda: self.settings_requested.emit("models"))
        self.composer.model_needed.connect(self._ask_for_model)
        bridge.settings_changed.connect(self._settings_changed)
        style = theme().tokens["code_style"]
        bridge.call(lambda _: markdown.warm_up(style), self, on_error=lambda _: None)

    def start_new(self, incognito: bool = False) -> None:
        self.session.start_new(incognito=incognito)
        self.composer.setFocus()

    def show_problem(self, error: DeskhandError) -> None:
        """For what belongs to no run: damaged settings, a full disk, a fault of ours."""
        self._dismiss_problem()
        self.problem = Card(
            "warning" if error.code in ("notice", "no_model") else "danger", str(error)
        )
        self.problem.setProperty("code", error.code)
        profile = Profile.current()
        folders = {"settings_file": profile.config, "storage": profile.data}
        if folder := folders.get(error.code):
            address = QUrl.fromLocalFile(folder)
            self.problem.add_button(self.tr("Try again"), self._try_again)
            self.problem.add_button(
                self.tr("Show the folder"), lambda: QDesktopServices.openUrl(address)
            )
        self.problem.add_button(self.tr("Dismiss"), self._dismiss_problem)
        self._problem_slot.addWidget(self.problem)

    def _dismiss_problem(self) -> None:
        self.problem = None
        clear(self._problem_slot)

    def _try_again(self) -> None:
        self._dismiss_problem()
        self.reload_requested.emit()

    def _settings_changed(self, settings: Settings) -> None:
        code = self.problem.property("code") if self.problem else None
        if code == "settings_file" or (code == "no_model" and settings.tiers.any):
            self._dismiss_problem()

    def _show_page(self) -> None:
        self._pages.setCurrentWidget(self.transcript if self.session.events else self.welcome)

    def _connect_turn(self, turn: TurnView) -> None:
        turn.trace_requested.connect(self.trace_requested)
        turn.checks.citation_clicked.connect(self.citation_clicked)
        turn.settings_requested.connect(self.settings_requested)
        turn.continue_requested.connect(self._carry_on)

    def _carry_on(self) -> None:
        if not self.session.running:
            self.session.send(options=self.composer.options)

    def _ask_for_model(self) -> None:
        if self.session.events:
            self.settings_requested.emit("models")
        else:
            text = self.tr("Choose a model above first. Your question will wait here.")
            self.show_problem(DeskhandError(text, "no_model"))

    def _offer_sample(self) -> None:
        self.composer.attach([asset("samples/regional-sales.csv")])
        self.composer.editor.setPlainText(self.tr("What was the West's revenue in Q2?"))
