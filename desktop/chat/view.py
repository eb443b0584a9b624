"""The middle of the window: the transcript or a welcome, above the composer."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from agent_core.assets import asset
from agent_core.config.profile import Profile
from agent_core.config.settings import Settings
from agent_core.errors import DeskhandError
from agent_core.events import Citation, RunStarted
from agent_core.file_names import escaped
from desktop.bridge import Bridge
from desktop.chat.cards import ApprovalCard, Card
from desktop.chat.composer import Composer
from desktop.chat.find import FindBar
from desktop.chat.header import Header
from desktop.chat.samples import Sample
from desktop.chat.saving import save_answer, save_commented
from desktop.chat.transcript import Transcript, reading_column
from desktop.chat.welcome import Welcome
from desktop.file_dialogs import open_path
from desktop.model_choices import ModelChoice
from desktop.session import Session
from desktop.theme import theme
from desktop.widgets import below, clear, column, frame, literal, popup_menu

if TYPE_CHECKING:
    from desktop.chat.turn import TurnView


class ChatView(QWidget):
    settings_requested = Signal(str)
    trace_requested = Signal(str)
    citation_clicked = Signal(Citation)
    reload_requested = Signal()

    def __init__(self, bridge: Bridge, *, compact: bool = False) -> None:
        """A `compact` one has no header, and nothing above the composer until it is used."""
        super().__init__()
        self._compact = compact
        self.session = Session(bridge, self)
        self.header = Header(self.session)
        self.transcript = Transcript(self.session)
        self.welcome = Welcome(bridge)
        self.composer = Composer(self.session)
        self.find_bar = FindBar(self.session, self.transcript)
        self.find_bar.closed.connect(self.composer.setFocus)
        self.problem: Card | None = None
        self._problem_slot, self.toast_slot = column(), column(spacing=4)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.transcript)
        notices = (self.toast_slot, self._problem_slot)
        foot = reading_column(frame(column(*notices, self.composer)), (24, 0, 24, 16))
        layout = column(self.header, self.find_bar, self.pages, foot, spacing=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.header.setVisible(not compact)

        for keys, direction in (("PgUp", -1), ("PgDown", 1)):
            page = QShortcut(
                QKeySequence(keys), self, partial(self.transcript.turn_page, direction)
            )
            page.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

        self.session.changed.connect(self.show_page)
        self.transcript.turn_added.connect(self._connect_turn)
        self.welcome.sample_chosen.connect(self._try_sample)
        self.composer.model_picker.settings_requested.connect(
            lambda: self.settings_requested.emit("models")
        )
        self.composer.model_needed.connect(self._ask_for_model)
        bridge.settings_changed.connect(self._settings_changed)
        style = theme().tokens["code_style"]
        # PySide can crash on a widget class that was defined in another thread.
        define_turns = partial(import_module, "desktop.chat.turn")
        bridge.call(lambda _: _warm_up(style), self, lambda _: define_turns(), lambda _: None)

    def start_new(self, incognito: bool = False) -> None:
        self.session.start_new(incognito=incognito)
        self.composer.setFocus()

    def show_page(self) -> None:
        used = self.session.chat_id is not None
        self.pages.setCurrentWidget(self.transcript if used else self.welcome)
        self.pages.setVisible(used or not self._compact)

    def check_draft(self) -> None:
        """Asks for whichever of the draft and its sources is not attached yet."""
        composer = self.composer
        for title in (
            self.tr("Choose the draft to check"),
            self.tr("Choose the files that it rests on"),
        )[len(composer.chips) :]:
            if not composer.pick_files(title):
                return
        composer.offer_drafts()

    def focus_request(self) -> bool:
        """From the message box, to a request that waits for an answer. Says whether it moved."""
        in_the_box = self.window().focusWidget() is self.composer.editor
        for card in self.transcript.findChildren(ApprovalCard) if in_the_box else ():
            if card.isVisible() and card.isEnabled():
                card.first_control.setFocus(Qt.FocusReason.BacktabFocusReason)
                return True
        return False

    def edit_last(self) -> None:
        if turn := self.transcript.latest():
            turn.question.edit()

    def retry_last(self) -> None:
        if turn := self.transcript.latest():
            self._ask_again(turn.started, turn.started.text)

    def copy_last(self) -> None:
        if turn := self.transcript.latest():
            turn.copy_answer()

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
            self.problem.add_button(self.tr("Try again"), self._try_again)
            self.problem.add_button(self.tr("Show the folder"), lambda: open_path(folder))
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

    def _connect_turn(self, turn: "TurnView") -> None:
        turn.trace_requested.connect(self.trace_requested)
        turn.checks.citation_clicked.connect(self.citation_clicked)
        turn.files.view_requested.connect(self.citation_clicked)
        turn.settings_requested.connect(self.settings_requested)
        turn.continue_requested.connect(self._carry_on)
        turn.columns_requested.connect(self.composer.ask_every_file)
        turn.password_answered.connect(self.composer.setFocus)
        started = turn.started
        turn.question.edited.connect(lambda text: self._ask_again(started, text))
        turn.question.source_chosen.connect(self.citation_clicked)
        turn.question.closed.connect(self.composer.setFocus)
        turn.checks.checker_wanted.connect(lambda: self.settings_requested.emit("models"))
        turn.finished.connect(lambda: self._add_actions(turn))

    def _add_actions(self, turn: "TurnView") -> None:
        started = turn.started
        retry = turn.add_action(
            "retry", self.tr("Retry"), lambda: self._offer_retry(started, retry)
        )
        if draft := started.draft:
            turn.add_action(
                "export",
                self.tr("Save a copy with comments…"),
                lambda: save_commented(self.session, turn, Path(draft)),
            )
        else:
            turn.add_action(
                "export", self.tr("Save as a document"), lambda: save_answer(self.session, turn)
            )
            turn.add_action("flask", self.tr("Save as test"), lambda: self._save_as_test(started))

    def _save_as_test(self, started: RunStarted) -> None:
        from desktop.compare.save_test import SaveTestDialog

        SaveTestDialog(self.session, started, self).show()

    def _offer_retry(self, started: RunStarted, under: QWidget) -> None:
        menu = popup_menu(self)
        for model in self.composer.model_picker.models.values():
            text = self.tr("Retry with {0}").format(literal(model.label))
            action = menu.addAction(text, partial(self._ask_again, started, started.text, model))
            action.setEnabled(not self.session.running)
        menu.addSeparator()
        menu.addAction(self.tr("Choose models…"), lambda: self.settings_requested.emit("models"))
        menu.popup(below(under))

    def _ask_again(self, started: RunStarted, text: str, model: ModelChoice | None = None) -> None:
        """On a new branch, beside the one that `started` is on."""
        if self.session.running:
            return
        options = self.composer.options
        self.session.send(
            text,
            started.files,
            model.options(options.agent) if model else options,
            lambda: self.composer.put_back(text if text != started.text else ""),
            after=started.parent,
            draft=started.draft if text == started.text else None,
            extraction=started.extraction if text == started.text else None,
        )
        self.composer.setFocus()

    def _carry_on(self) -> None:
        if not self.session.running:
            self.session.send(options=self.composer.options)

    def _ask_for_model(self) -> None:
        if self.session.events or self._compact:
            self.settings_requested.emit("models")
        else:
            text = self.tr("Choose a model above first. Your question will wait here.")
            self.show_problem(DeskhandError(text, "no_model"))

    def _try_sample(self, sample: Sample) -> None:
        files = tuple(escaped(str(asset(f"samples/{name}"))) for name in sample.files)
        draft = files[0] if sample.checks_the_first else None
        self.session.send(sample.question, files, self.composer.options, draft=draft)


def _warm_up(code_style: str) -> None:
    """In the core's thread: the imports that neither the start nor the first answer can afford."""
    from desktop.chat.markdown import to_html

    import_module("agent_core.checks.marks")
    to_html("```python\npass\n```", code_style)
