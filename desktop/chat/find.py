"""Finding words in the open chat, whatever their case and accents, in every turn of it."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from agent_core.checks.footnotes import split_footnotes
from agent_core.events import Event, RunFinished, RunStarted, Steered
from agent_core.storage.terms import locate
from desktop.chat.transcript import Transcript, reading_column
from desktop.marks import MOST_MARKS, mark, qt_length
from desktop.session import Session
from desktop.theme import theme
from desktop.widgets import frame, icon_button, label, named, row

if TYPE_CHECKING:
    from desktop.chat.fitted_text import FittedText
    from desktop.chat.turn import TurnView

TYPING_MS = 120

_NOT_SHOWN = re.compile(r"\*\*|^\s*```.*|`|\[\^[^\]\s]+\]|(?<=\])\([^)\s]*\)", re.MULTILINE)


class Match(NamedTuple):
    run: str
    seq: int
    text: int
    """Which of the turn's texts it is in. The answer is -1."""
    number: int
    """Among the matches in that text."""


class FindBar(QWidget):
    closed = Signal()

    def __init__(self, session: Session, transcript: Transcript) -> None:
        super().__init__()
        self._session = session
        self._transcript = transcript
        self._matches: list[Match] = []
        self._at = 0
        self._marked: list[FittedText] = []
        self._wanted = ""
        """Words to find as soon as the chat that is opening is there."""
        self.words = named(QLineEdit(), self.tr("Find in this chat"))
        self.words.setPlaceholderText(self.words.accessibleName())
        self.words.installEventFilter(self)
        self.count = label(role="small")
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._typing.timeout.connect(self._search)
        self.words.textEdited.connect(lambda: self._typing.start())
        self.count.setContentsMargins(8, 0, 4, 0)
        line = row(
            self.words,
            self.count,
            icon_button("chevron-up", self.tr("Previous match"), lambda: self.step(-1)),
            icon_button("chevron-down", self.tr("Next match"), lambda: self.step(1)),
            icon_button("close", self.tr("Close"), self.dismiss),
            spacing=2,
        )
        self.setLayout(reading_column(frame(line), (24, 0, 24, 8)))
        self.hide()
        session.switched.connect(self._switched)
        session.added.connect(self._notice)
        transcript.turn_added.connect(self._watch)

    def open(self) -> None:
        self.show()
        self.words.setFocus()
        self.words.selectAll()
        self._search()

    def open_at(self, chat: str, seq: int, words: str) -> None:
        """Go to a search result."""
        self._wanted = words
        self._session.open(chat, seq)

    def dismiss(self) -> None:
        self.closed.emit()
        self._hide_matches()

    def step(self, by: int) -> None:
        if self.isHidden() or self._typing.isActive():
            self.open()
        elif self._matches:
            self._at = (self._at + by) % len(self._matches)
            self._go()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        keys = (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not isinstance(event, QKeyEvent) or event.key() not in keys:
            return False
        event.accept()  # ahead of the shortcut that stops a run
        if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.type() == QEvent.Type.KeyPress:
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        return True

    def _hide_matches(self) -> None:
        self.hide()
        self._matches = []
        self._mark()

    def _switched(self) -> None:
        words, self._wanted = self._wanted, ""
        self._hide_matches()
        if words and self._session.opened_at:
            self.words.setText(words)
            self._matches = list(self._all_matches())
            seqs = [match.seq for match in self._matches]
            if self._session.opened_at in seqs:  # a file's name, for one, is not
                self._at = seqs.index(self._session.opened_at)
                self.show()
                self._go()

    def _notice(self, event: Event) -> None:
        if self.isVisible() and isinstance(event, RunStarted | Steered | RunFinished):
            self._matches = list(self._all_matches())
            self._mark()

    def _watch(self, turn: "TurnView") -> None:
        turn.answer.drawn.connect(self._mark_again)

    def _mark_again(self) -> None:
        if self._matches:
            QTimer.singleShot(0, self, self._mark)

    def _search(self) -> None:
        """The latest match comes first, since a chat is read from its end."""
        self._typing.stop()
        self._matches = list(self._all_matches())
        self._at = max(len(self._matches) - 1, 0)
        self._go()

    def _all_matches(self) -> Iterator[Match]:
        """From the log, since most turns are no widgets."""
        words, said = self.words.text(), 0
        for event in self._session.events if words.strip() else ():
            if isinstance(event, RunFinished):
                answer = split_footnotes(event.answer)[0] if "[^" in event.answer else event.answer
                text, which, said = _NOT_SHOWN.sub("", answer), -1, 0
            elif isinstance(event, RunStarted | Steered) and event.text:
                text, which, said = event.text, said, said + 1
            else:
                continue
            for number, _ in enumerate(locate(words, text)):
                yield Match(event.run, event.seq, which, number)

    def _go(self) -> None:
        match = self._matches[self._at] if self._matches else None
        if match and (turn := self._transcript.turn_of(match.run)):
            if match.text >= 0:
                turn.bubbles[match.text].show_all()
            view = turn.texts[match.text]
            self._transcript.hold(lambda: self._scroll_position(view))
        self._mark()

    def _scroll_position(self, view: "FittedText") -> int:
        within = view.cursorRect().top() if view.extraSelections() else 0
        return self._transcript.top_of(view) + within - self._transcript.height() // 3

    def _mark(self) -> None:
        for view in filter(isValid, self._marked):
            view.setExtraSelections([])
        self._marked = []
        match = self._matches[self._at] if self._at < len(self._matches) else None
        for turn in self._transcript.turns if match else ():
            for view in turn.texts:
                here = match and turn.run == match.run and view is turn.texts[match.text]
                self._mark_in(view, match.number if match and here else None)
        count = self.tr("{0} of {1}").format(self._at + 1, len(self._matches))
        self.count.setText(count if match else self.tr("No match") * bool(self.words.text()))
        self._transcript.hold_again()

    def _mark_in(self, view: "FittedText", current: int | None) -> None:
        text = view.toPlainText()
        if not (found := list(locate(self.words.text(), text))):
            return
        current = current if current is None else min(current, len(found) - 1)
        first = max((current or 0) - MOST_MARKS // 2, 0)
        near = found[first : first + MOST_MARKS]
        if qt_length(text) != len(text):
            near = [(qt_length(text[:start]), qt_length(text[:end])) for start, end in near]
        mark(view, near)
        self._marked.append(view)
        if current is not None:
            marks = view.extraSelections()
            chosen = marks[current - first]
            chosen.format.setBackground(theme().color("accent"))
            chosen.format.setForeground(theme().color("on_accent"))
            view.setExtraSelections(marks)
            cursor = QTextCursor(view.document())
            cursor.setPosition(near[current - first][0])
            view.setTextCursor(cursor)
