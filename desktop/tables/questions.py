"""Writing the questions for every file: at the start, and again once the first rows are in."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFrame, QLineEdit, QWidget

from agent_core.commands import Answer
from agent_core.errors import DeskhandError
from agent_core.events import ApprovalAsked, Column, Extraction
from agent_core.extraction.columns import TYPES, require_valid
from desktop.chat.cards import Card
from desktop.forms import lay_out_form
from desktop.theme import theme
from desktop.widgets import (
    STRETCH,
    Status,
    button,
    column,
    discard,
    frame,
    icon_button,
    label,
    named,
    row,
)
from desktop.wrapping import flow


class _Line(NamedTuple):
    name: QLineEdit
    kind: QComboBox
    question: QLineEdit


class ColumnsEditor(QFrame):
    def __init__(self, extraction: Extraction) -> None:
        super().__init__()
        self._extraction = extraction
        self.lines: list[_Line] = []
        self._list, self._status = column(spacing=4), Status()
        self.row_per = named(QLineEdit(extraction.row_per), self.tr("One row for each"))
        self.row_per.setPlaceholderText(self.tr("file, or such as: invoice line"))
        add = button(self.tr("Add a column"), lambda: self.add().name.setFocus(), "quiet", "plus")
        each = label(self.tr("One row for each"), "small")
        self.setLayout(column(self._list, flow(add, frame(row(each, self.row_per))), self._status))
        self.row_per.setMinimumWidth(theme().scaled(220))
        for one in extraction.columns or (None,):
            self.add(one)

    def add(self, given: Column | None = None) -> _Line:
        given = given or Column(name="", question="")
        line = _Line(
            named(QLineEdit(given.name), self.tr("The column's name")),
            named(QComboBox(), self.tr("Type")),
            named(QLineEdit(given.question), self.tr("Question")),
        )
        line.question.setCursorPosition(0)
        line.name.setPlaceholderText(self.tr("Name"))
        line.question.setPlaceholderText(self.tr("What to ask of each file"))
        line.kind.addItems(
            [
                self.tr("Text"),
                self.tr("Number"),
                self.tr("Date"),
                self.tr("Yes/no"),
                self.tr("List"),
            ]
        )
        line.kind.setCurrentIndex(TYPES.index(given.type))

        def remove() -> None:
            self.lines.remove(line)
            discard(holder)

        layout = row(*line, icon_button("close", self.tr("Remove this column"), remove), spacing=4)
        layout.setStretch(0, 1)
        layout.setStretch(2, 3)
        self._list.addWidget(holder := frame(layout))
        self.lines.append(line)
        return line

    def edited(self) -> Extraction | None:
        """None if something is wrong, which it then says."""
        texts = ((one, one.name.text().strip(), one.question.text().strip()) for one in self.lines)
        columns = tuple(
            Column(name=name, type=TYPES[line.kind.currentIndex()], question=question)
            for line, name, question in texts
            if name or question
        )
        row_per = self.row_per.text().strip()
        changes = {"columns": columns, "row_per": "" if row_per.lower() == "file" else row_per}
        extraction = self._extraction.model_copy(update=changes)
        try:
            require_valid(extraction)
        except DeskhandError as error:
            self._status.failed(error)
            return None
        return extraction


class AskEveryFileDialog(QDialog):
    asked = Signal(object)
    """An `Extraction`."""

    def __init__(self, extraction: Extraction, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(self.tr("Ask every file"))
        self.editor = ColumnsEditor(extraction)
        about = self.tr("Each file gets a row, and each cell the quote that it rests on.")
        ask = button(self.tr("Ask"), self._ask, "primary")
        ask.setDefault(True)
        lay_out_form(self, column(label(about, "muted", wrap=True), self.editor, STRETCH), ask)
        self.editor.lines[0].name.setFocus()

    def _ask(self) -> None:
        if extraction := self.editor.edited():
            self.asked.emit(extraction)
            self.accept()


class PreviewCard(Card):
    """Before a large job. The first rows are in the table's own card, above it."""

    def __init__(
        self, question: ApprovalAsked, extraction: Extraction, reply: Callable[[Answer], object]
    ) -> None:
        super().__init__("asking", question.title, icon_name="table")
        self.question, self._reply = question, reply
        self.editor = ColumnsEditor(extraction)
        again = self.tr("Columns that you change are tried on a few files first.")
        self.body.addWidget(label(f"{question.detail} {again}", "small", wrap=True))
        self.body.addWidget(self.editor)
        self.add_button(self.tr("Go on"), self._go_on, "primary")
        self.add_button(
            self.tr("Stop here"), lambda: reply(Answer(request=question.request, choice="deny"))
        )

    def _go_on(self) -> None:
        if extraction := self.editor.edited():
            self.setEnabled(False)
            self._reply(Answer(request=self.question.request, choice="once", extraction=extraction))
