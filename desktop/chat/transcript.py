"""The scrolling column of turns. Only the latest are widgets; earlier ones are paged in."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QWidget

from agent_core.events import Event, RunStarted
from desktop.chat.turn import TurnView
from desktop.session import Session
from desktop.widgets import STRETCH, button, column, discard, frame, row

READING_WIDTH = 760
FIRST_PAGE = 6
MOST_TURNS = 20
NEAR_THE_END = 24
SCROLL_BAR = 10


def reading_column(content: QWidget, margins: tuple[int, int, int, int]) -> QHBoxLayout:
    """`content` centred, as wide as is comfortable to read."""
    content.setMaximumWidth(READING_WIDTH)
    layout = row(STRETCH, spacing=0, margins=margins)
    layout.addWidget(content, 1000)
    layout.addStretch(1)
    return layout


class Transcript(QScrollArea):
    turn_added = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session = session
        self.turns: list[TurnView] = []
        self._from_end: int | None = 0
        """How far above the end the view stays while the content grows. None: where it is."""
        self._turn_layout = column(spacing=0)
        self.earlier = button(self.tr("Show earlier messages"), self._page_in, "quiet")
        content = frame(column(row(STRETCH, self.earlier, STRETCH), self._turn_layout, STRETCH))
        self.setWidget(frame(reading_column(content, (24, 0, 24 - SCROLL_BAR, 8))))
        # Always there, or the column would jump aside when the text outgrows the view.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setEnabled(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().rangeChanged.connect(self._keep_place)
        self.verticalScrollBar().actionTriggered.connect(self._scrolled)
        session.switched.connect(self._reload)
        session.added.connect(self._apply)

    def _reload(self) -> None:
        for turn in self.turns:
            discard(turn)
        self.turns = []
        self._from_end = 0
        self._add_earlier()

    def _page_in(self) -> None:
        bar = self.verticalScrollBar()
        self._from_end = bar.maximum() - bar.value()
        self._add_earlier()

    def _add_earlier(self) -> None:
        events = self._session.events
        starts = [event for event in events if isinstance(event, RunStarted)]
        hidden = starts[: len(starts) - len(self.turns)]
        page = {started.run: self._new_turn(started) for started in hidden[-FIRST_PAGE:]}
        for index, turn in enumerate(page.values()):
            self._turn_layout.insertWidget(index, turn)
        for event in events:
            if event.run in page and not isinstance(event, RunStarted):
                page[event.run].apply(event)
        self.turns[:0] = page.values()
        for turn in self.turns[:-1]:
            turn.supersede()
        self.earlier.setVisible(len(hidden) > len(page))

    def _apply(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self._begin(event)
        elif turn := next((turn for turn in reversed(self.turns) if turn.run == event.run), None):
            turn.apply(event)

    def _begin(self, started: RunStarted) -> None:
        if self.turns:
            self.turns[-1].supersede()
        self.turns.append(self._new_turn(started))
        self._turn_layout.addWidget(self.turns[-1])
        while len(self.turns) > MOST_TURNS:
            discard(self.turns.pop(0))
            self.earlier.show()
        self._from_end = 0
        self._keep_place()

    def _new_turn(self, started: RunStarted) -> TurnView:
        turn = TurnView(started, self._session)
        self.turn_added.emit(turn)
        return turn

    def _keep_place(self) -> None:
        bar = self.verticalScrollBar()
        bar.setEnabled(bar.maximum() > 0)
        if self._from_end is not None:
            bar.setValue(bar.maximum() - self._from_end)

    def _scrolled(self) -> None:
        """By the user. At the end the view follows new text; anywhere else it is left alone."""
        bar = self.verticalScrollBar()
        self._from_end = 0 if bar.maximum() - bar.sliderPosition() <= NEAR_THE_END else None
        if bar.sliderPosition() == 0 and not self.earlier.isHidden():
            self._from_end = bar.maximum()
            self._add_earlier()
