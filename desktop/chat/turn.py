"""One run in the transcript. Live display and replay are the same: events go into `apply`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QToolButton, QWidget

from agent_core.checks.marks import for_drawing
from agent_core.checks.wording import with_footnotes
from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    ChangesUndone,
    Checked,
    ChildFinished,
    Compacted,
    Event,
    ExtractionStarted,
    FileAttached,
    FileChecked,
    FileExtracted,
    FileProduced,
    FilesChanged,
    ModelFinished,
    ModelStarted,
    Notice,
    Progress,
    QueryRan,
    ReasoningDelta,
    Recalled,
    Reviewed,
    RunFinished,
    RunStarted,
    Steered,
    StoredResult,
    TableOffered,
    TextDelta,
    ToolFinished,
    ToolStarted,
    Waiting,
)
from agent_core.results import total_usage
from agent_core.steps import outcome_of
from desktop.chat.cards import ApprovalCard, Card
from desktop.chat.changes import RunFiles
from desktop.chat.checks import ChecksView
from desktop.chat.fitted_text import FittedText
from desktop.chat.markdown import for_other_programs
from desktop.chat.maths import Formulas
from desktop.chat.question import Bubble, Question, to_the_side
from desktop.chat.reasoning import Reasoning
from desktop.chat.steps import Steps
from desktop.chat.text_view import TextView
from desktop.formats import duration, model_name, plain, spending
from desktop.session import Session
from desktop.widgets import (
    ElidedLabel,
    Status,
    column,
    confirm,
    discard,
    icon_button,
)
from desktop.wrapping import flow

if TYPE_CHECKING:
    from desktop.tables.card import ResultsCard
    from desktop.tables.extraction_card import ExtractionCard
    from desktop.tables.questions import PreviewCard

ONCE_A_CHAT = ("agent", "mcp", "model", "settings")
"""Topics of notices about the set-up. The others are about one answer."""
SETTINGS_FOR = {
    "bad_key": "keys",
    "no_key": "keys",
    "no_keyring": "keys",
    "no_model": "models",
    "no_quota": "models",
    "unreachable": "models",
    "bad_request": "models",
    "over_budget": "general",
    "daily_cap": "spending",
}


class TurnView(QWidget):
    trace_requested = Signal(str)
    settings_requested = Signal(str)
    continue_requested = Signal()
    columns_requested = Signal(object)
    password_answered = Signal()
    finished = Signal()

    def __init__(self, started: RunStarted, session: Session) -> None:
        super().__init__()
        self.run = started.run
        self._session = session
        self._events: list[Event] = [started]
        self._is_finished = False
        self._approvals: dict[str, ApprovalCard | PreviewCard] = {}
        self._ending: Card | None = None
        self.started = started
        self.question = Question(started, session)
        self.chips = self.question.chips
        self.remarks: list[Bubble] = []
        """What the user added during the run."""
        self._remark_layout = column()
        self.steps = Steps()
        self.steps.opened.connect(self.trace_requested)
        self.status = Status()
        self.answer = TextView(Formulas.of(session.bridge))
        self.answer.setAccessibleName(self.tr("Answer"))
        self.before_answer = column()
        self.reasoning: Reasoning | None = None
        self.files = RunFiles(session, self.run)
        self.checks = ChecksView()
        self.answer.mark_clicked.connect(self.checks.open_claim)
        self.results: ResultsCard | None = None
        self.extractions: dict[str, ExtractionCard] = {}
        self.after_answer = column(self.files, self.checks)
        self._author = ""
        self.cost = ElidedLabel(role="small")
        self._copy = icon_button("copy", self.tr("Copy"), self.copy_answer)
        self._trace = trace = icon_button(
            "trace", self.tr("Show the trace"), lambda: self.trace_requested.emit(self.run)
        )
        self.footer = flow(self._copy, trace, self.cost, gap=2)
        self._copy.hide()

        parts = (self.steps, self.before_answer, self.answer, self.after_answer, self.status)
        self.setLayout(
            column(self.question, self._remark_layout, *parts, self.footer, margins=(0, 8, 0, 8))
        )
        self.status.progress(self.tr("Starting…"))
        self._handlers: dict[type[Event], Callable[..., object]] = {
            FileAttached: self._file_attached,
            Progress: self._progress,
            ModelStarted: self._model_started,
            TextDelta: self._text_arrived,
            ReasoningDelta: lambda event: self._reasoning().add(event.text),
            ModelFinished: self._model_finished,
            Steered: self._steered,
            Waiting: self._waiting,
            ToolStarted: self._tool_started,
            ToolFinished: lambda event: self.steps.change(event.span, outcome_of(event)),
            ApprovalAsked: self._approval_asked,
            ApprovalAnswered: self._approval_answered,
            FileProduced: self.files.produced,
            QueryRan: self._result_stored,
            TableOffered: self._table_offered,
            ExtractionStarted: self._extraction_started,
            FileExtracted: self._file_extracted,
            FilesChanged: self.files.changed,
            ChangesUndone: self.files.undone,
            Notice: self._notice,
            Compacted: lambda event: self._note(self.tr("Summarised earlier work"), event),
            Recalled: lambda event: self._note(self.tr("Drew on memory"), event),
            Reviewed: self._reviewed,
            Checked: self._checked,
            FileChecked: self.files.checked,
            RunFinished: self._finished,
        }

    def apply(self, event: Event) -> None:
        # Of the work done in the background after a run, only these belong here.
        warning = isinstance(event, Notice) and event.for_user
        always = warning or isinstance(event, ModelFinished | ChangesUndone | Checked | FileChecked)
        background = not always and self._is_finished
        self._is_finished |= isinstance(event, RunFinished)
        if event.on_branch:
            self._events.append(event)
            self.question.offer_versions(event.seq)
        if not background and (handler := self._handlers.get(type(event))):
            handler(event)

    @property
    def bubbles(self) -> list[Bubble]:
        return [bubble for bubble in (self.question.bubble, *self.remarks) if bubble]

    @property
    def texts(self) -> list[FittedText]:
        """What was said, in the order in which it is shown."""
        return [*(bubble.text for bubble in self.bubbles), self.answer]

    def add_action(self, icon_name: str, name: str, act: Callable[[], object]) -> QToolButton:
        """A button under the answer. Add it on `finished`."""
        made = icon_button(icon_name, name, act)
        self.footer.insertWidget(self.footer.indexOf(self._trace), made)
        return made

    def copy_answer(self) -> None:
        findings = self.checks.findings
        text = with_footnotes(findings) if findings else self.answer.markdown
        data = QMimeData()
        data.setText(text)
        data.setHtml(for_other_programs(text))
        QGuiApplication.clipboard().setMimeData(data)
        confirm(self._copy, "copy")

    def supersede(self) -> None:
        """A later run has begun, so this one's remedies no longer apply."""
        self.status.say("")
        if self._ending:
            self._ending.button_row.hide()

    def _progress(self, event: Progress) -> None:
        self.status.progress(event.label, event.fraction)
        pending = [chip for chip in self.chips.values() if chip.is_pending]
        for chip in pending:
            if len(pending) == 1 or chip.accessibleName() in event.label:
                chip.show_state(event.label)

    def _file_attached(self, event: FileAttached) -> None:
        if chip := self.chips.get(event.path):
            if event.readable:
                chip.show_result(event.summary, event.notices)
            else:
                chip.show_failure(event.summary)
        if event.readable:
            self.steps.add(self.tr("Opened {0}").format(event.name), event.run, "done")
        else:
            self.before_answer.addWidget(Card("warning", event.summary))

    def _result_stored(self, event: StoredResult) -> None:
        from desktop.tables.card import ResultsCard

        if self.results is None:
            self.results = ResultsCard(self._session.bridge)
            self.results.citation_clicked.connect(self.checks.citation_clicked)
            self.after_answer.insertWidget(0, self.results)
        self.results.add(event)

    def _table_offered(self, event: TableOffered) -> None:
        if not event.version:  # an extraction has its own card
            self._result_stored(event)

    def _extraction_started(self, event: ExtractionStarted) -> None:
        from desktop.tables.extraction_card import ExtractionCard

        if card := self.extractions.get(event.name):
            card.rows.restart(event)
        else:
            card = self.extractions[event.name] = ExtractionCard(self._session, event)
            card.columns_requested.connect(self.columns_requested)
            self.after_answer.insertWidget(0, card)

    def _file_extracted(self, event: FileExtracted) -> None:
        self.extractions[event.name].rows.apply(event)

    def _steered(self, event: Steered) -> None:
        self.remarks.append(Bubble(event.text))
        self._remark_layout.addLayout(to_the_side(self.remarks[-1]))

    def _model_started(self, event: ModelStarted) -> None:
        if event.purpose == "step":
            self.answer.set_text("")  # a retry, or a new step, starts its text afresh
            self._author = model_name(event.model)
        doing = {"review": self.tr("Checking the answer…"), "summary": self.tr("Summarising…")}
        self.status.progress(doing.get(event.purpose, self.tr("Thinking…")))

    def _model_finished(self, event: ModelFinished) -> None:
        self._show_cost()
        is_step = any(
            e.span == event.span and vars(e).get("purpose") == "step" for e in self._events
        )
        reasoning = str((event.message or {}).get("reasoning_content") or "")
        if is_step and (reasoning or self.reasoning):
            self._reasoning().finish(reasoning)

    def _show_cost(self) -> None:
        spent = spending(total_usage(self._events), self._events)
        self.cost.setText(" · ".join(filter(None, (self._author, spent))))

    def _reasoning(self) -> Reasoning:
        if self.reasoning is None:
            self.reasoning = Reasoning()
            self.before_answer.insertWidget(0, self.reasoning)
        return self.reasoning

    def _text_arrived(self, event: TextDelta) -> None:
        self.status.say("")
        self.answer.add_text(event.text)

    def _waiting(self, event: Waiting) -> None:
        text = self.tr("{0}. Trying again in {1}.").format(
            event.reason.rstrip("."), duration(event.seconds)
        )
        self.status.say(text)
        self._note(text, event)

    def _tool_started(self, event: ToolStarted) -> None:
        if event.is_step:
            self.steps.add_call(event)
            self.status.progress(self.tr("Working…"))

    def _approval_asked(self, event: ApprovalAsked) -> None:
        self.steps.change(event.span, "waiting")
        card: ApprovalCard | PreviewCard
        if event.extraction:
            from desktop.tables import questions

            card = questions.PreviewCard(event, event.extraction, self._session.answer)
        else:
            card = ApprovalCard(event, self._session.answer)
            if event.secret:
                card.answered.connect(self.password_answered)
        self._approvals[event.request] = card
        self.after_answer.addWidget(card)
        self.status.say("")

    def _approval_answered(self, event: ApprovalAnswered) -> None:
        self.steps.change(event.span, "running")
        if card := self._approvals.pop(event.request, None):
            outcomes = {
                "deny": self.tr("You denied: {0}"),
                "withdrawn": self.tr("Not answered: {0}"),
            }
            if card.question.form is not None:
                outcomes |= {"once": self.tr("{0}: you answered"), "deny": self.tr("{0}: declined")}
            outcome = outcomes.get(event.choice, self.tr("You allowed: {0}"))
            self._note(outcome.format(card.question.title), event)
            discard(card)

    def _notice(self, event: Notice) -> None:
        if event.for_user and not self._was_told(event):
            self.before_answer.addWidget(Card("warning", event.text))
        else:
            self._note(plain(event.text), event)

    def _was_told(self, notice: Notice) -> bool:
        earlier = self._session.events if notice.topic in ONCE_A_CHAT else self._events
        return any(
            type(e) is Notice and e.for_user and e.text == notice.text and e.seq < notice.seq
            for e in earlier
        )

    def _reviewed(self, event: Reviewed) -> None:
        if event.verdict != "accept":
            done = (
                self.tr("Tightened the answer")
                if event.verdict == "tighten"
                else self.tr("Sent the answer back")
            )
            self._note(f"{done}: {event.reason}", event)

    def _checked(self, event: Checked) -> None:
        self.checks.show_findings(event)
        self.answer.set_text(for_drawing(event))

    def _finished(self, event: RunFinished) -> None:
        if any(type(one) is ChildFinished for one in self._events):
            self._show_cost()
        self.status.say("")
        self.steps.finish(event.at - self._events[0].at if event.at else 0)
        if not self.checks.findings:
            self.answer.set_text(event.answer)
        self._copy.setVisible(bool(event.answer))
        self.finished.emit()
        attached = {e.path for e in self._events if isinstance(e, FileAttached)}
        for path in self.chips.keys() - attached:
            self.chips[path].show_state(self.tr("Not read yet"))
        if ending := self._card_for(event):
            self._ending = ending
            self.after_answer.addWidget(ending)

    def _card_for(self, event: RunFinished) -> Card | None:
        carry_on = (self.tr("Continue"), self.continue_requested.emit)
        match event.status:
            case "needs_input":
                return Card("card", self.tr("Reply below to go on."), icon_name="question")
            case "cancelled":
                return Card("card", event.error or self.tr("You stopped this run."), carry_on)
            case "partial":
                card = Card("warning", self.tr("Partial answer. {0}").format(event.error), carry_on)
            case "failed":
                error, try_again = event.error or "", (self.tr("Try again"), carry_on[1])
                card = Card("danger", error, carry_on if "continue" in error.lower() else try_again)
            case _:
                return None
        if page := SETTINGS_FOR.get(event.error_code or ""):
            card.add_button(self.tr("Open settings"), lambda: self.settings_requested.emit(page))
        return card

    def _note(self, text: str, event: Event) -> None:
        self.steps.add(text, event.span, "note")
