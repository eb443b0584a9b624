"""Questions and problems, as cards in the chat. No dialog interrupts a run."""

from collections.abc import Callable
from functools import partial

from pydantic import SecretStr
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit, QWidget

from agent_core.commands import Answer
from agent_core.errors import DeskhandError
from agent_core.events import ApprovalAsked, Choice
from desktop.chat.diff import DiffColours, with_headings
from desktop.chat.form_fields import FormFields
from desktop.formats import plain
from desktop.tab_order import stops
from desktop.widgets import Glyph, Status, button, code_box, column, frame, label, row
from desktop.wrapping import FlowLayout

Remedy = tuple[str, Callable[[], object]]

_LOOKS = {
    "danger": ("alert", "danger"),
    "warning": ("info", "warning"),
    "asking": ("shield", "accent"),
    "card": ("info", "muted"),
}


class Card(QFrame):
    """An icon, a sentence, whatever is added to `body`, and buttons."""

    def __init__(self, role: str, text: str, *remedies: Remedy, icon_name: str = "") -> None:
        super().__init__()
        usual_icon, token = _LOOKS[role]
        self.text = (
            label(text, "strong", wrap=True) if role == "asking" else label(plain(text), wrap=True)
        )
        self.body = column(self.text)
        self._buttons = FlowLayout()
        self.button_row = frame(self._buttons)
        self.button_row.hide()
        layout = row(margins=12, spacing=10)
        layout.addWidget(Glyph(icon_name or usual_icon, token), alignment=Qt.AlignmentFlag.AlignTop)
        layout.addLayout(column(self.body, self.button_row, spacing=10), 1)
        self.setLayout(layout)
        self.setProperty("role", role)
        for remedy in remedies:
            self.add_button(*remedy)

    def add_button(self, text: str, on_click: Callable[[], object], role: str = "") -> None:
        self._buttons.addWidget(button(text, on_click, role))
        self.button_row.show()


class ApprovalCard(Card):
    answered = Signal()

    def __init__(self, question: ApprovalAsked, reply: Callable[[Answer], object]) -> None:
        super().__init__("asking", question.title)
        self.question = question
        self._reply = reply
        self._password: QLineEdit | None = None
        if question.form is not None:
            self._ask_for_values(question.detail, FormFields(question.form))
            return
        if question.secret:
            self._ask_for_password(question.detail)
            return
        if question.detail:
            detail = code_box(with_headings(question.detail), most_lines=14)
            DiffColours(detail.document())
            self.body.addWidget(detail)
        if question.kind == "job":
            self.add_button(self.tr("Save the job"), partial(self._choose, "once"), "primary")
            self.add_button(self.tr("No"), partial(self._choose, "deny"))
            return
        self.add_button(self.tr("Allow once"), partial(self._choose, "once"), "primary")
        if question.grant:
            if question.grant.target:
                scope = self.tr("“In this chat” and “Always” cover {0}").format(
                    question.grant.target
                )
                self.body.addWidget(label(scope, "small", wrap=True))
            self.add_button(self.tr("In this chat"), partial(self._choose, "chat"))
            self.add_button(self.tr("Always"), partial(self._choose, "always"))
        self.add_button(self.tr("Deny"), partial(self._choose, "deny"))

    @property
    def first_control(self) -> QWidget:
        """Its first field, or else its first button."""
        return next((one for one in stops(self) if not isinstance(one, QPlainTextEdit)), self)

    def showEvent(self, event: QShowEvent) -> None:
        """A password typed into the message box would go to the model."""
        if self._password:
            self._password.setFocus()

    def _ask_for_password(self, detail: str) -> None:
        self._password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._password.setAccessibleName(self.tr("Password"))
        self._password.returnPressed.connect(partial(self._choose, "once"))
        self.body.addWidget(label(detail, "small", wrap=True))
        self.body.addWidget(self._password)
        self.add_button(self.tr("Unlock"), partial(self._choose, "once"), "primary")
        self.add_button(self.tr("Skip"), partial(self._choose, "deny"))

    def _ask_for_values(self, message: str, fields: FormFields) -> None:
        def send() -> None:
            try:
                values = fields.values()
            except DeskhandError as error:
                status.failed(error)
                return
            self.setEnabled(False)
            self._reply(Answer(request=self.question.request, choice="once", values=values))

        status = Status()
        caution = self.tr("Your answer goes to that server. Never give it a password here.")
        for part in (label(message, wrap=True), fields, label(caution, "small", wrap=True), status):
            self.body.addWidget(part)
        self.add_button(self.tr("Send answer"), send, "primary")
        self.add_button(self.tr("Decline"), partial(self._choose, "deny"))

    def _choose(self, choice: Choice) -> None:
        secret = SecretStr(self._password.text()) if self._password and choice != "deny" else None
        self.setEnabled(False)
        self.answered.emit()
        self._reply(Answer(request=self.question.request, choice=choice, secret=secret))
