"""What the user asked: its files and its words, ways to edit it, and its other versions."""

import os
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QHBoxLayout, QToolButton, QWidget

from agent_core.events import Citation, RunStarted, SourceShown
from agent_core.file_names import escaped, unescaped
from desktop.chat.chips import Chip
from desktop.chat.editor import Editor
from desktop.chat.fitted_text import FittedText
from desktop.session import Session
from desktop.theme import icon, theme
from desktop.widgets import (
    STRETCH,
    button,
    column,
    confirm,
    discard,
    frame,
    icon_button,
    label,
    row,
)
from desktop.wrapping import FlowLayout

LONGEST_SHOWN = 4000
WIDEST_BUBBLE = 560
SIDE_PADDING = 14


class Bubble(QFrame):
    def __init__(self, text: str, role: str = "bubble") -> None:
        super().__init__()
        self._whole = text
        self.text = FittedText()
        self.text.setAccessibleName(self.tr("Your message"))
        self.text.setPlainText(text[:LONGEST_SHOWN] + "…" * (len(text) > LONGEST_SHOWN))
        layout = column(self.text, margins=(SIDE_PADDING, 10, SIDE_PADDING, 10))
        self._more = None
        if len(text) > LONGEST_SHOWN:
            self._more = button(self.tr("Show all"), self.show_all, "link")
            layout.addLayout(row(self._more, STRETCH))
        self.setLayout(layout)
        self.setProperty("role", role)
        self._fit()
        theme().changed.connect(self._fit)

    def show_all(self) -> None:
        if self._more and not self._more.isHidden():
            self._more.hide()
            self.text.setPlainText(self._whole)

    def _fit(self) -> None:
        lines = self._whole[:LONGEST_SHOWN].expandtabs(24).split("\n")
        widest = max(map(self.text.fontMetrics().horizontalAdvance, lines)) + 4
        self.setMaximumWidth(min(widest, theme().scaled(WIDEST_BUBBLE)) + 2 * SIDE_PADDING)


def to_the_side(bubble: Bubble, *before: QWidget) -> QHBoxLayout:
    line = row(STRETCH, spacing=2, margins=(0 if before else 64, 0, 0, 0))
    for widget in before:
        line.addWidget(widget, alignment=Qt.AlignmentFlag.AlignVCenter)
    line.addSpacing(4)
    line.addWidget(bubble, 1000)
    return line


class Question(QWidget):
    edited = Signal(str)
    source_chosen = Signal(Citation)
    closed = Signal()
    """The editor was."""

    def __init__(self, started: RunStarted, session: Session) -> None:
        super().__init__()
        self._started = started
        self._session = session
        self.chips = {path: Chip(path) for path in started.files}
        self.bubble = Bubble(started.text) if started.text else None
        self.editor: Editor | None = None
        self._hover_buttons: dict[QToolButton, str] = {}
        """Buttons that show their icon only when pointed at or in focus."""
        self._when_idle: list[QWidget] = []
        self._layout = column(spacing=6, margins=(0, 0, 0, 8))
        self.setLayout(self._layout)
        if self.chips:
            chips = FlowLayout(align_right=True)
            for chip in self.chips.values():
                chips.addWidget(chip)
                chip.show_thumbnail(session.bridge)
                chip.open_with(partial(self._open, chip.path))
            self._layout.addWidget(frame(chips))
        if self.bubble:
            self._copy = icon_button("copy", self.tr("Copy the question"), self._copy_text)
            edit = icon_button("pencil", self.tr("Edit the question"), self.edit)
            self._hover_buttons = {self._copy: "copy", edit: "pencil"}
            self._when_idle.append(edit)
            self._message = frame(to_the_side(self.bubble, self._copy, edit))
            self._layout.addWidget(self._message)
            for one in self._hover_buttons:
                one.installEventFilter(self)
            self._show_buttons(False)
        self.offer_versions(started.seq)
        session.changed.connect(self._refresh)
        self._refresh()

    def edit(self) -> None:
        if self.editor or not self.bubble or self._session.running:
            return
        editor = self.editor = Editor()
        editor.setAccessibleName(self.tr("Edit the question"))
        editor.setPlainText(self._started.text)
        editor.moveCursor(QTextCursor.MoveOperation.End)
        editor.submitted.connect(self._submit)
        editor.installEventFilter(self)
        note = label(self.tr("The earlier version is kept."), "small")
        cancel = button(self.tr("Cancel"), self._close_editor)
        foot = row(note, STRETCH, cancel, button(self.tr("Ask again"), self._submit, "primary"))
        foot.setContentsMargins(4, 0, 0, 0)
        self._editing = frame(column(editor, foot, margins=12), "composer")
        self._layout.insertWidget(self._layout.indexOf(self._message), self._editing)
        self._message.hide()
        self._editing.show()
        editor.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.Leave):
            self._show_buttons(event.type() == QEvent.Type.Enter)
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        focus_moved = event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut)
        if focus_moved and watched in self._hover_buttons:
            self._show_buttons(event.type() == QEvent.Type.FocusIn or self.underMouse())
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and watched is self.editor:
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self._close_editor()
            return True
        return False

    def offer_versions(self, seq: int) -> None:
        """If other branches part from this one at the event `seq`."""
        if versions := self._session.versions.get(seq):
            self._layout.addLayout(self._switcher(versions, versions.index(seq)))
            self._layout.setContentsMargins(0, 0, 0, 0)
            self._refresh()

    def _switcher(self, versions: list[int], here: int) -> QHBoxLayout:
        count = label(f"{here + 1} / {len(versions)}", "small")
        count.setAccessibleName(self.tr("Version {0} of {1}").format(here + 1, len(versions)))
        line = row(STRETCH, spacing=0)
        for step, look, name in (
            (-1, "chevron-left", self.tr("Earlier version")),
            (1, "chevron-right", self.tr("Later version")),
        ):
            there = 0 <= here + step < len(versions)
            seq = versions[here + step * there]
            arrow = icon_button(look, name, partial(self._session.open, self._started.chat, seq))
            arrow.setEnabled(False)
            self._when_idle += [arrow] if there else []
            line.addWidget(arrow)
        line.insertWidget(2, count)
        return line

    def _open(self, path: str) -> None:
        """The version that the chat read. A folder has none."""
        real = escaped(os.path.realpath(unescaped(path)))
        for shown in self._session.events:
            if type(shown) is SourceShown and shown.origin == real:
                return self.source_chosen.emit(
                    Citation(source=shown.name, origin=real, document=shown.document)
                )
        return None

    def _refresh(self) -> None:
        for widget in self._when_idle:
            widget.setEnabled(not self._session.running)

    def _show_buttons(self, shown: bool) -> None:
        for one, look in self._hover_buttons.items():
            one.setIcon(icon(look if shown else "blank"))

    def _copy_text(self) -> None:
        QGuiApplication.clipboard().setText(self._started.text)
        confirm(self._copy, "copy")

    def _submit(self) -> None:
        text = self.editor.toPlainText().strip() if self.editor else ""
        if text and not self._session.running:
            self._close_editor()
            self.edited.emit(text)

    def _close_editor(self) -> None:
        self.closed.emit()  # first, or Qt would move the focus to a neighbour and scroll there
        self.editor = None
        discard(self._editing)
        self._message.show()
