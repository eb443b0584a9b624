"""What model calls have cost, by day, model and chat, and the cap on a day."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QProgressBar, QTabBar

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.formats import money
from desktop.settings.page import Page, form, on_edit, section, show_number
from desktop.widgets import ElidedLabel, Status, clear, column, frame, label, named
from desktop.wrapping import flow

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.storage.spending import Grouping, Spent

MOST_LISTED = 31
_GROUPINGS: "tuple[Grouping, ...]" = ("day", "model", "chat")


class SpendingPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr("Estimated from list prices. Your provider's bill has the last word.")
        super().__init__(bridge, self.tr("Spending"), about)
        self._daily_cap: float | None = None
        self.today = Status()
        self.cap = QDoubleSpinBox(maximum=10_000, prefix="$")
        self.cap.setSpecialValueText(self.tr("No cap"))
        on_edit(self.cap, lambda cap: bridge.change_settings(lambda _: {"daily_cap": cap or None}))
        self.grouping = named(QTabBar(), self.tr("Group by"))
        for name in (self.tr("By day"), self.tr("By model"), self.tr("By chat")):
            self.grouping.addTab(name)
        self.period = named(QComboBox(), self.tr("Period"))
        for days in (7, 30, 365):
            self.period.addItem(self.tr("Last {0} days").format(days), days)
        self.period.setCurrentIndex(1)
        self.grouping.currentChanged.connect(self.refresh)
        self.period.activated.connect(self.refresh)
        self._table = QGridLayout()
        self._table.setHorizontalSpacing(16)
        self._table.setVerticalSpacing(10)
        self._table.setColumnStretch(0, 1)
        self._note = label(role="small", wrap=True)
        capping = self.tr(
            "A run stops before a call that would pass the cap. Local models are free."
        )
        limit = form((self.tr("Daily cap"), self.cap))
        self.body.addWidget(section(self.tr("Today"), capping, limit, self.today))
        choices = flow(self.grouping, self.period)
        listing = column(choices, self._table, self._note, spacing=12, margins=(16, 12, 16, 16))
        self.body.addWidget(frame(listing, "card"))

    def show_settings(self, settings: Settings) -> None:
        self._daily_cap = settings.daily_cap
        show_number(self.cap, settings.daily_cap or 0)
        if self.isVisible():
            self.refresh()

    def refresh(self) -> None:
        grouping, days = _GROUPINGS[self.grouping.currentIndex()], self.period.currentData()

        def load(runtime: "Runtime") -> "tuple[float, list[Spent]]":
            ledger = runtime.ledger
            return ledger.today(), ledger.by(grouping, days)

        self.bridge.call(load, self, lambda loaded: self._show(grouping, *loaded))

    def _show(self, grouping: "Grouping", today: float, rows: "list[Spent]") -> None:
        if (cap := self._daily_cap) is None:
            self.today.say(self.tr("{0} spent today").format(_dollars(today)), "strong")
        else:
            text = self.tr("{0} of {1} spent today").format(_dollars(today), _dollars(cap))
            self.today.say(text, "strong", min(today / cap, 1) if cap else 1)
        clear(self._table)
        most = max((one.cost_usd for one in rows), default=0)
        for line, one in enumerate(rows[:MOST_LISTED]):
            bar = QProgressBar(textVisible=False, maximum=1000)
            bar.setValue(round(one.cost_usd / most * 1000) if most else 0)
            bar.setFixedWidth(96)
            self._table.addWidget(named(bar, self.tr("Share")), line, 1)
            cost = money(None if one.unpriced_calls == one.calls else one.cost_usd)
            self._add(line, self._name(grouping, one), one.tokens, cost)
        total = sum(one.cost_usd for one in rows)
        if rows:
            self._add(
                MOST_LISTED,
                self.tr("Total"),
                sum(r.tokens for r in rows),
                _dollars(total),
                "strong",
            )
        notes = {
            self.tr("Nothing was spent in this period."): not rows,
            self.tr("More rows, counted in the total: {0:,}."): max(len(rows) - MOST_LISTED, 0),
            self.tr(
                "Calls with no known price, which the total and the cap leave out: {0:,}."
            ): sum(one.unpriced_calls for one in rows),
        }
        self._note.setText(" ".join(note.format(count) for note, count in notes.items() if count))
        self._note.setVisible(any(notes.values()))

    def _add(self, line: int, name: str, tokens: int, cost: str, role: str = "") -> None:
        right = Qt.AlignmentFlag.AlignRight
        self._table.addWidget(ElidedLabel(name, role), line, 0)
        count = label(self.tr("{0:,} tokens").format(tokens), "small")
        self._table.addWidget(count, line, 2, right)
        self._table.addWidget(label(cost, role), line, 3, right)

    def _name(self, grouping: "Grouping", spent: "Spent") -> str:
        if grouping == "day":
            day = QDate.fromString(spent.key, Qt.DateFormat.ISODate)
            return self.locale().toString(day, "ddd d MMM yyyy")
        return spent.name or self.tr("Deleted and incognito chats")


def _dollars(amount: float) -> str:
    return money(amount) if amount else "$0"
