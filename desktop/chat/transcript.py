"""The scrolling column of turns. Only those near the view are widgets; the rest are paged in."""

from collections.abc import Callable
from functools import partial
from heapq import merge
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractSlider, QHBoxLayout, QScrollArea, QWidget

from agent_core.events import ApprovalAsked, Event, RunStarted
from desktop.session import Session
from desktop.widgets import STRETCH, button, clear, column, discard, frame, icon_button, label, row

if TYPE_CHECKING:
    from desktop.chat.turn import TurnView

READING_WIDTH = 760
FIRST_PAGE = 6
MOST_TURNS = 12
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
        self._first = 0
        """How many turns come before those that are widgets."""
        self._held: Callable[[], int] | None = None
        """Where the view stays while the content changes. None: where it is."""
        self._waiting: list[str] = []
        self._turn_layout = column(spacing=0)
        self._waiting_layout = column()
        self.earlier = button(self.tr("Show earlier messages"), lambda: self._page(-1), "quiet")
        self.later = button(self.tr("Show later messages"), lambda: self._page(1), "quiet")
        above, below = (row(STRETCH, one, STRETCH) for one in (self.earlier, self.later))
        content = frame(column(above, self._turn_layout, below, self._waiting_layout, STRETCH))
        self.setWidget(frame(reading_column(content, (24, 0, 24 - SCROLL_BAR, 8))))
        self.setAccessibleName(self.tr("Conversation"))
        self._to_end = icon_button("arrow-down", self.tr("Go to the end"), self.latest)
        self._to_end.setProperty("role", "floating")
        self._to_end.setParent(self)
        self._to_end.hide()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._settling = QTimer(self, singleShot=True, interval=0)
        self._settling.timeout.connect(self._keep_place)
        # Always there, or the column would jump aside when the text outgrows the view.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._bar = self.verticalScrollBar()
        self._bar.setEnabled(False)
        self._bar.rangeChanged.connect(self.hold_again)
        self._bar.valueChanged.connect(self._offer_the_end)
        self._bar.actionTriggered.connect(self._scrolled)
        session.switched.connect(self._reload)
        session.added.connect(self._apply)
        session.changed.connect(self._show_waiting)

    def latest(self) -> "TurnView | None":
        """Go to the end, and follow it."""
        if not self.later.isHidden():
            self._show(len(self._starts()) - FIRST_PAGE)
        self.hold(self._bar.maximum)
        return self.turns[-1] if self.turns else None

    def turn_of(self, run: str) -> "TurnView | None":
        """Paged in, if it has to be."""
        runs = [started.run for started in self._starts()]
        if run in runs and all(turn.run != run for turn in self.turns):
            self._show(min(runs.index(run) - 1, len(runs) - FIRST_PAGE))
        return next((turn for turn in self.turns if turn.run == run), None)

    def hold(self, place: Callable[[], int] | None) -> None:
        """Stay scrolled to `place()`, until the user scrolls."""
        self._held = place
        self._keep_place()
        self._settling.start()  # layouts catch up after this

    def hold_again(self) -> None:
        self.hold(self._held)

    def top_of(self, widget: QWidget) -> int:
        return widget.mapTo(self.widget(), QPoint()).y()  # type: ignore[arg-type]

    def turn_page(self, direction: int) -> None:
        actions = QAbstractSlider.SliderAction
        self._bar.triggerAction(
            actions.SliderPageStepAdd if direction > 0 else actions.SliderPageStepSub
        )

    def show_focus(self) -> None:
        if (focus := self.window().focusWidget()) and self.viewport().isAncestorOf(focus):
            self._held = None
            self.ensureWidgetVisible(focus)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._to_end.adjustSize()
        size = self._to_end.size()
        self._to_end.move((self.width() - size.width()) // 2, self.height() - size.height() - 12)

    def _starts(self) -> list[RunStarted]:
        """`isinstance` is ten times slower on pydantic's classes, and a chat has many events."""
        return [event for event in self._session.events if type(event) is RunStarted]

    def _reload(self) -> None:
        session = self._session
        for turn in self.turns:
            discard(turn)
        self.turns, self._held = [], None
        run = next((event.run for event in session.events if event.seq == session.opened_at), "")
        if turn_there := self.turn_of(run):
            self.hold(lambda: self.top_of(turn_there))
        else:
            self._show(len(self._starts()) - FIRST_PAGE)
            self.hold(self._bar.maximum)

    def _show(self, first: int, count: int = FIRST_PAGE) -> None:
        """Make these turns the widgets, keeping those that already are."""
        from desktop.chat.turn import TurnView

        starts, self._first = self._starts(), max(first, 0)
        wanted = starts[self._first : self._first + count]
        kept = {turn.run: turn for turn in self.turns}
        self.turns, new = [], {}
        for gone in kept.keys() - {started.run for started in wanted}:
            self._held = None
            self._turn_layout.removeWidget(kept[gone])
            discard(kept[gone])
        for index, started in enumerate(wanted):
            if started.run not in kept:
                kept[started.run] = new[started.run] = TurnView(started, self._session)
                self.turn_added.emit(new[started.run])
                self._turn_layout.insertWidget(index, new[started.run])
            self.turns.append(kept[started.run])
        theirs = (event for event in self._session.events if event.run in new)
        for event in merge(theirs, self._session.streamed, key=lambda event: event.seq):
            if event.run in new and not isinstance(event, RunStarted):
                new[event.run].apply(event)
        for turn in self.turns:
            if turn.run != starts[-1].run:
                turn.supersede()
        self.earlier.setVisible(self._first > 0)
        self.later.setVisible(self._first + len(wanted) < len(starts))

    def _page(self, direction: int) -> None:
        anchor = self.turns[0 if direction < 0 else -1]
        offset = self._bar.value() - self.top_of(anchor)
        more = min(FIRST_PAGE, self._first) if direction < 0 else FIRST_PAGE
        end = min(self._first + len(self.turns) + more, len(self._starts()))
        first = self._first - more if direction < 0 else max(self._first, end - MOST_TURNS)
        self._show(first, min(len(self.turns) + more, MOST_TURNS))
        self.hold(lambda: self.top_of(anchor) + offset)

    def _apply(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            count = min(len(self.turns) + 1, MOST_TURNS) if self.later.isHidden() else FIRST_PAGE
            self._show(len(self._starts()) - count, count)
            self.hold(self._bar.maximum)
        elif turn := next((turn for turn in reversed(self.turns) if turn.run == event.run), None):
            turn.apply(event)
        if isinstance(event, ApprovalAsked) and event.secret:
            self.latest()  # its card takes the focus, so it must be in view

    def _show_waiting(self) -> None:
        if self._waiting == self._session.waiting:
            return
        from desktop.chat.question import Bubble, to_the_side

        self._waiting = self._session.waiting
        clear(self._waiting_layout)
        for text in self._waiting:
            withdraw = partial(self._session.withdraw, text)
            remove = icon_button("close", self.tr("Remove this message"), withdraw)
            self._waiting_layout.addWidget(frame(to_the_side(Bubble(text, "waiting"), remove)))
        if self._waiting:
            note = label(self.tr("Waiting for the next step"), "small")
            self._waiting_layout.addWidget(note, alignment=Qt.AlignmentFlag.AlignRight)
            self.latest()

    def _keep_place(self) -> None:
        self._bar.setEnabled(self._bar.maximum() > 0)
        if self._held:
            self._bar.setValue(self._held())
        self._offer_the_end()

    def _offer_the_end(self) -> None:
        far = self._bar.maximum() - self._bar.value() > self.height() // 2
        self._to_end.setVisible(far or not self.later.isHidden())

    def _scrolled(self) -> None:
        """By the user. At the end the view follows new text; anywhere else it is left alone."""
        bar = self._bar
        at_the_end = bar.maximum() - bar.sliderPosition() <= NEAR_THE_END
        self._held = bar.maximum if at_the_end and self.later.isHidden() else None
        if bar.sliderPosition() == 0 and not self.earlier.isHidden():
            bar.setValue(0)
            self._page(-1)
        elif at_the_end and not self.later.isHidden():
            bar.setValue(bar.sliderPosition())
            self._page(1)
