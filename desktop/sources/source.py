"""One cited source: its name, what the checks found, and the view that suits its kind."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QDateTime, QLocale, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from agent_core.checks.wording import about_quote
from agent_core.errors import DeskhandError
from agent_core.events import Citation, Event, PythonRan, QueryRan, ToolFinished
from desktop.chat.cards import Card
from desktop.session import Session
from desktop.sources.find import SourceFind
from desktop.sources.pages import PagesSource
from desktop.sources.query import QuerySource
from desktop.sources.recording import RecordingSource
from desktop.sources.sheets import SheetsSource
from desktop.sources.steps import StepSource
from desktop.sources.text import TextSource
from desktop.widgets import (
    ElidedLabel,
    Glyph,
    button,
    column,
    discard,
    frame,
    icon_button,
    label,
    row,
    set_tip,
)

if TYPE_CHECKING:
    from agent_core.viewing.viewer import FileState, OpenedSource

LONGEST_QUOTE = 240


class SourceView(QFrame):
    source_chosen = Signal(Citation)

    def __init__(
        self, citation: Citation, session: Session, go_back: Callable[[], object] | None
    ) -> None:
        super().__init__()
        self.citation, self._session = citation, session
        self.opened: OpenedSource | None = None
        self.body: QWidget | None = None
        self.finder: SourceFind | None = None
        self.text: TextSource | None = None
        self.tables: SheetsSource | None = None
        name = self.tr("Python") if citation.via == "computed" else citation.source
        self.name = ElidedLabel(name, "strong", middle=True)
        self.about = ElidedLabel(role="small")
        set_tip(self.name, citation.origin or "")
        self._as_text = button(self.tr("Text"), self._switch, "quiet")
        self._as_text.setCheckable(True)
        set_tip(self._as_text, self.tr("Show the text that was read from it"))
        self._as_tables = button(self.tr("Tables"), self._switch_to_tables, "quiet")
        self._as_tables.setCheckable(True)
        set_tip(self._as_tables, self.tr("See how its tables were read, and correct that"))
        self._visit = button(self.tr("Open live"), self._open_live, "quiet", "globe")
        back = icon_button("chevron-left", self.tr("All sources"), go_back)
        if not go_back:
            back.hide()
        switches = self._as_tables, self._as_text, self._visit
        heading = row(back, column(self.name, self.about, spacing=0), *switches)
        heading.setSpacing(4)
        heading.setStretch(1, 1)
        self._changed = Card("warning", "")
        self._views = QStackedWidget()
        self._layout = column(heading, self._changed, self._views)
        self._layout.setStretch(2, 1)
        self.setLayout(self._layout)
        for one in (self.about, *switches, self._changed):
            one.hide()
        if citation.verified or citation.problem:
            self._layout.insertWidget(1, self._finding())
        self._open()

    def open_find(self) -> None:
        if self.opened is None:
            return
        if self.finder is None:
            self.finder = SourceFind(self.opened, self._session.bridge)
            self.finder.found.connect(self._turn_to)
            self._layout.insertWidget(1, self.finder)
        self.finder.show()
        self.finder.field.setFocus()
        self.finder.field.selectAll()

    def _turn_to(self, citation: Citation) -> None:
        """Another place of the same source."""
        while view := self._views.widget(0):
            self._views.removeWidget(view)
            discard(view)
        self.citation, self.body, self.text, self.tables = citation, None, None, None
        for one in (self._as_text, self._as_tables):
            one.setChecked(False)
        self._open()

    def check_file(self) -> None:
        if opened := self.opened:
            self._session.bridge.call(
                lambda runtime: runtime.viewer.state(opened), self, self._warn
            )

    def _finding(self) -> QFrame:
        citation = self.citation
        said, quote = about_quote(citation), " ".join(citation.quote.split())
        quote = quote if len(quote) <= LONGEST_QUOTE else f"{quote[:LONGEST_QUOTE]}…"
        words = column(spacing=2)
        if quote:
            words.addWidget(label(f"“{quote}”", wrap=True))
        words.addWidget(label(f"{said[0].upper()}{said[1:]}.", "small", wrap=True))
        glyph = Glyph("search", "muted", 16) if citation.verified else Glyph("alert", "danger", 16)
        line = row(margins=(10, 8, 10, 8))
        line.addWidget(glyph, alignment=Qt.AlignmentFlag.AlignTop)
        line.addLayout(words, 1)
        return frame(line, "card" if citation.verified else "danger")

    def _open(self) -> None:
        citation, events = self.citation, list(self._session.events)
        step = next((event for event in events if event.seq == citation.step), None)
        bridge, chat = self._session.bridge, self._session.chat_id or ""
        if citation.document:
            bridge.call(
                lambda rt: rt.viewer.open(citation, events), self, self._show, self._show_problem
            )
        elif step is None and (seq := citation.step):  # a sub-agent's
            bridge.call(
                lambda rt: rt.chats.event(chat, seq), self, self._show_step, self._show_problem
            )
        else:
            self._show_step(step)

    def _show_step(self, step: Event | None) -> None:
        citation = self.citation
        if isinstance(step, QueryRan):
            self.name.setText(self.tr("Query"))
            self._set_subtitle(self.tr("Ran {0}").format(_moment(step.at)))
            self._add(query := QuerySource(step, self._session.bridge))
            query.source_chosen.connect(self.source_chosen)
        elif isinstance(step, PythonRan | ToolFinished):
            self._set_subtitle(self.tr("Ran {0}").format(_moment(step.at)))
            self._add(StepSource(step, citation.quote * citation.verified, self._session))
        elif citation.problem == "not_opened":
            self._show_problem(
                self.tr("Nothing of this name was opened, so there is nothing to show.")
            )
        else:
            self._show_problem(
                self.tr("This is not a document that can be shown. The trace has its text.")
            )

    def _show(self, opened: "OpenedSource") -> None:
        if opened.citation is not self.citation or self.body:
            return  # Find has moved on, or has come round to this match again
        self.opened, facts, bridge = opened, opened.document.facts, self._session.bridge
        about = [facts.summary]
        if fetched := opened.fetched:
            self.name.setText(fetched.title or fetched.origin)
            about = [
                QUrl(fetched.origin).host(),
                self.tr("fetched {0}").format(_moment(fetched.at)),
            ]
            if fetched.as_of:
                about.insert(1, self.tr("archived copy"))
        elif opened.read_at:
            about.append(self.tr("read {0}").format(_moment(opened.read_at)))
        self._set_subtitle(" · ".join(about))
        self._visit.setVisible(opened.is_web)
        if facts.kind in ("audio", "video") and opened.has_file:
            self._add(RecordingSource(opened, bridge))
        elif facts.kind in ("pdf", "image"):
            self._add(pages := PagesSource(opened, bridge), text_too=True)
            pages.failed.connect(self._fall_back)
        elif facts.sheets:
            self._add(SheetsSource(opened, bridge), text_too=True)
            if opened.quote and self.citation.place.startswith(("sheet=", "para=")):
                self._as_text.click()  # it is in a chart or a text box, and in no cell
        else:
            self._add(TextSource(opened, bridge))
        self._as_tables.setVisible(not facts.sheets and bool(opened.document.tables()))
        self.check_file()

    def _add(self, body: QWidget, *, text_too: bool = False) -> None:
        self.body = body
        self._views.addWidget(body)
        self._as_text.setVisible(text_too)

    def _switch(self) -> None:
        if self.text is None and self.opened:
            self.text = TextSource(self.opened, self._session.bridge)
            self._views.addWidget(self.text)
        self._as_tables.setChecked(False)
        self._show_chosen()

    def _switch_to_tables(self) -> None:
        if self.tables is None and self.opened:
            self.tables = SheetsSource(self.opened, self._session.bridge)
            self._views.addWidget(self.tables)
            if isinstance(self.body, PagesSource):
                self.tables.read_again.connect(self.body.outline_tables)
        self._show_chosen()

    def _show_chosen(self) -> None:
        usual = self.text if self._as_text.isChecked() else self.body
        if view := self.tables if self._as_tables.isChecked() else usual:
            self._views.setCurrentWidget(view)

    def _fall_back(self, error: DeskhandError) -> None:
        said = self.tr("It can't be drawn: {0}. This is the text that was read.")
        note = label(said.format(str(error).rstrip(".")), "small", wrap=True)
        self._layout.insertWidget(self._layout.indexOf(self._views), note)
        self._as_text.setChecked(True)
        self._as_text.hide()
        self._switch()

    def _warn(self, state: "FileState") -> None:
        warnings = {
            "changed": self.tr("The file has changed since. This is the version read."),
            "gone": self.tr("The file was moved or deleted. This is the version read."),
        }
        self._changed.text.setText(warnings.get(state, ""))
        self._changed.setVisible(state in warnings)

    def _set_subtitle(self, about: str) -> None:
        self.about.setText(about)
        self.about.show()

    def _show_problem(self, problem: object) -> None:
        note = label(str(problem), "muted", wrap=True)
        note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._add(note)

    def _open_live(self) -> None:
        if self.opened and self.opened.is_web:
            QDesktopServices.openUrl(QUrl(self.opened.document.origin))


def _moment(at: float) -> str:
    return QLocale().toString(QDateTime.fromSecsSinceEpoch(int(at)), "d MMM yyyy, HH:mm")
