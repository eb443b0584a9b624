"""How each model did: the plot, the ranking with its tier buttons, and every task."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from agent_core.config.models import TIERS, Tiers
from agent_core.evaluation.reporting import Standing
from agent_core.evaluation.results import Row
from desktop.compare.plot import Plot
from desktop.formats import duration, money, tier_name
from desktop.theme import icon
from desktop.widgets import ElidedLabel, as_tip, button, clear, column, frame, label, named, set_tip

ITEM_DATA = Qt.ItemDataRole.UserRole


class Outcome(QWidget):
    tier_chosen = Signal(str, str)
    """A tier, and the model that is to serve it."""
    trace_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.plot = Plot()
        self._ranked: list[Standing] = []
        self._tiers = Tiers()
        self._ranking = QGridLayout()
        self._ranking.setSpacing(8)
        self._ranking.setColumnStretch(0, 1)
        self.tasks = named(QTreeWidget(), self.tr("Every task"))
        self.tasks.setHeaderLabels([self.tr("Task"), self.tr("Answer"), self.tr("Right answer")])
        self.tasks.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tasks.header().setStretchLastSection(False)
        self.tasks.header().setDefaultSectionSize(120)
        self.tasks.itemActivated.connect(self._open)
        hint = label(self.tr("Double-click a result to open its trace."), "small", wrap=True)
        self.setLayout(column(self.plot, self._ranking, self.tasks, hint, spacing=12))

    def show_standings(self, ranked: list[Standing]) -> None:
        self._ranked = ranked
        self.plot.show_standings(ranked)
        self._rank()
        self._list_tasks()

    def show_tiers(self, tiers: Tiers) -> None:
        self._tiers = tiers
        self._rank()

    def _rank(self) -> None:
        names = {tier: tier_name(tier) for tier in TIERS}
        clear(self._ranking)
        for line, one in enumerate(self._ranked):
            each = self.tr("A task: {0}, {1}").format(
                money(one.cost_per_task), duration(one.seconds_per_task)
            )
            about_model = (
                ElidedLabel(f"{line + 1}. {one.model}", "strong"),
                ElidedLabel(each, "small"),
            )
            cells: list[QWidget] = [
                frame(column(*about_model, spacing=0)),
                label(str(one.accuracy)),
            ]
            for tier, name in names.items():
                serves = (spec := self._tiers.get(tier)) and spec.model == one.model
                choose = partial(self.tier_chosen.emit, tier, one.model)
                cells.append(made := button(name, choose, "primary" if serves else ""))
                about = self.tr("{0} serves as {1}") if serves else self.tr("Use {0} as {1}")
                set_tip(named(made, about.format(one.model, name)), about.format(one.model, name))
            for place, cell in enumerate(cells):
                self._ranking.addWidget(cell, line, place)

    def _list_tasks(self) -> None:
        """Rows are changed in place, so that the reader's place holds while results arrive."""
        root = self.tasks.invisibleRootItem()
        wanted = {one.model: one for one in self._ranked}
        groups = {}
        for group in list(filter(None, map(root.child, range(root.childCount())))):
            if group.text(0) in wanted:
                groups[group.text(0)] = group
            else:
                root.removeChild(group)
        for model, standing in wanted.items():
            if model not in groups:
                groups[model] = QTreeWidgetItem(root, [model])
                groups[model].setExpanded(True)
            group = groups[model]
            while group.childCount() > len(standing.rows):
                group.takeChild(group.childCount() - 1)
            for number, row in enumerate(standing.rows):
                item = group.child(number) or QTreeWidgetItem(group)
                if item.data(0, ITEM_DATA) != row:
                    _fill(item, row)

    def _open(self, item: QTreeWidgetItem) -> None:
        if (row := item.data(0, ITEM_DATA)) and row.trace:
            self.trace_requested.emit(row.trace)


def _fill(item: QTreeWidgetItem, row: Row) -> None:
    for place, text in enumerate((row.question, row.said, row.answer)):
        item.setText(place, " ".join(text[:300].split()))
        item.setToolTip(place, as_tip(text[:2000]))
    looks = {True: ("check", "accent"), False: ("close", "danger"), None: ("dot", "muted")}
    item.setIcon(0, icon(*looks[row.correct]))
    item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, row.outcome)
    item.setData(0, ITEM_DATA, row)
