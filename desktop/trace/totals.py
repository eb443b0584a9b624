"""Time, tokens, cache hits and cost, by tier."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea

from agent_core.config.models import TIERS
from agent_core.tracing.spans import SpanTree, Tally
from desktop.formats import duration, money, tier_name
from desktop.theme import theme
from desktop.trace.timeline import TIER_COLOURS
from desktop.widgets import (
    STRETCH,
    Disclosure,
    Glyph,
    clear,
    column,
    frame,
    label,
    row,
)

LINE = 17


class Totals(QFrame):
    """One line, which unfolds into a table."""

    def __init__(self) -> None:
        super().__init__()
        self._tree = SpanTree()
        self.toggle = Disclosure(self._fill)
        self.summary = self.toggle.line
        self.toggle.setAccessibleName(self.tr("Totals"))
        self._grid = QGridLayout()
        self._grid.setContentsMargins(10, 8, 10, 8)
        self._grid.setHorizontalSpacing(10)
        self._grid.setVerticalSpacing(4)
        self.table = QScrollArea()
        self.table.setWidget(frame(self._grid, "card"))
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._grid.setSizeConstraint(QGridLayout.SizeConstraint.SetFixedSize)
        self.table.hide()
        self.setLayout(column(self.toggle, self.table, spacing=2))

    def show_tree(self, tree: SpanTree) -> None:
        self._tree, spent = tree, tree.spent
        parts = [duration(tree.seconds)]
        if spent.tokens:
            parts += [self.tr("{0:,} tokens").format(spent.tokens), money(spent.cost_usd)]
        self.summary.setText(" · ".join(parts))
        self._fill()

    def _fill(self) -> None:
        self.table.setVisible(self.toggle.is_open)
        if not self.toggle.is_open:
            return
        tree = self._tree
        clear(self._grid)
        headings = ("Calls", "Time", "In", "Cached", "Out", "Cost")
        lines = [("", "", [self.tr(heading) for heading in headings])]
        for tier in (tier for tier in TIERS if tier in tree.by_tier):
            lines.append((tier_name(tier), TIER_COLOURS[tier], _figures(tree.by_tier[tier])))
        others = (
            (self.tr("Tools"), "muted", tree.tools),
            (self.tr("Waits"), "warning", tree.waits),
        )
        lines += [(name, token, _figures(one)[:2]) for name, token, one in others if one.calls]
        for line, (name, token, figures) in enumerate(lines):
            if name:
                key = row(Glyph("dot", token, 12), label(name, "figure"), STRETCH, spacing=2)
                self._grid.addWidget(frame(key), line, 0)
            for place, figure in enumerate(figures, 1):
                cell = label(figure, "figure" if name else "small")
                self._grid.addWidget(cell, line, place, Qt.AlignmentFlag.AlignRight)
        self.table.setFixedHeight(len(lines) * theme().scaled(LINE) + 32)


def _figures(tally: Tally) -> list[str]:
    return [
        f"{tally.calls:,}",
        duration(tally.seconds),
        _short(tally.input_tokens),
        f"{tally.cached_tokens / max(tally.input_tokens, 1):.0%}",
        _short(tally.output_tokens),
        "?" if tally.cost_usd is None else money(tally.cost_usd),
    ]


def _short(count: int) -> str:
    if count < 100_000:
        return f"{count:,}"
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.1f}M"
