"""Results, summed up as tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from agent_core.evaluation.results import Row
from agent_core.evaluation.scoring import Failure

_Z = 1.96


class Share(NamedTuple):
    hits: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[bool | None]) -> "Share":
        known = [outcome for outcome in outcomes if outcome is not None]
        return cls(sum(known), len(known))

    @property
    def rate(self) -> float:
        return self.hits / self.of if self.of else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which holds for few tasks and at 0% or 100%."""
        if not self.of:
            return 0.0, 1.0
        middle = self.hits + _Z**2 / 2
        spread = _Z * math.sqrt(self.hits * (1 - self.rate) + _Z**2 / 4)
        low, high = ((middle + side * spread) / (self.of + _Z**2) for side in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    @property
    def range(self) -> str:
        return "{:.0%}–{:.0%}".format(*self.interval) if self.of else "–"

    def __str__(self) -> str:
        return f"{self.hits}/{self.of} ({self.rate:.0%})" if self.of else "–"


@dataclass(frozen=True)
class Standing:
    """How one model did with one agent."""

    model: str
    agent: str
    rows: list[Row]

    @property
    def name(self) -> str:
        return f"{self.model} · {self.agent}" if self.agent else self.model

    @property
    def accuracy(self) -> Share:
        return Share.among(row.correct for row in self.rows)

    @property
    def solvable(self) -> Share:
        return Share.among(bool(row.is_solvable) for row in self.rows)

    @property
    def cost(self) -> float | None:
        """Unknown if any task that was answered has no price."""
        costs = [row.cost_usd for row in self.rows if row.cost_usd is not None or not row.error]
        return sum(filter(None, costs)) if costs and None not in costs else None

    @property
    def cost_per_task(self) -> float | None:
        return None if (cost := self.cost) is None else cost / len(self.rows)

    @property
    def seconds_per_task(self) -> float:
        return sum(row.seconds for row in self.rows) / len(self.rows)


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: list[list[str]]


def standings(rows: Iterable[Row]) -> list[Standing]:
    """The most accurate first."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.model, row.agent].append(row)
    found = [Standing(model, agent, own) for (model, agent), own in groups.items()]
    return sorted(found, key=lambda one: (-one.accuracy.rate, -one.solvable.rate, one.name))


def tables(ranked: list[Standing]) -> list[Table]:
    made = [_accuracy(ranked), _by_level(ranked), _failures(ranked), _reasons(ranked)]
    return [table for table in made if table.rows]


def money(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:.4f}" if amount else "$0"


def as_text(table: Table) -> str:
    lines = [list(table.header), *([" ".join(c.split())[:100] for c in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join([table.title, *("  ".join(map(str.ljust, c, widths)).rstrip() for c in lines)])


def _accuracy(ranked: list[Standing]) -> Table:
    header = ("Model", "Correct", "95% interval", "Judged solvable", "95% interval")
    rows = [
        [
            *(one.name, str(one.accuracy), one.accuracy.range),
            *(str(one.solvable), one.solvable.range),
            str(Share.among(row.correct for row in one.rows if row.is_solvable)),
            *(money(one.cost), f"{one.seconds_per_task:.1f} s"),
        ]
        for one in ranked
    ]
    return Table("Accuracy", (*header, "Right when solvable", "Cost", "Time a task"), rows)


def _by_level(ranked: list[Standing]) -> Table:
    levels = sorted({row.level for one in ranked for row in one.rows}, key=lambda x: (len(x), x))
    rows = [
        [one.name, *(str(Share.among(r.correct for r in one.rows if r.level == n)) for n in levels)]
        for one in ranked
        if any(levels)
    ]
    return Table("By level", ("Model", *(f"Level {n}" if n else "None" for n in levels)), rows)


def _failures(ranked: list[Standing]) -> Table:
    kinds = get_args(Failure)
    counts = {one.name: Counter(row.failure for row in one.rows) for one in ranked}
    rows = [[name, *(str(count[kind]) for kind in kinds)] for name, count in counts.items()]
    return Table("Failures", ("Model", *(kind.capitalize() for kind in kinds)), rows)


def _reasons(ranked: list[Standing]) -> Table:
    rows = [
        [one.name, str(count), reason or "No reason was given."]
        for one in ranked
        for reason, count in Counter(
            row.unsolvable_reason for row in one.rows if row.is_solvable is False
        ).most_common()
    ]
    return Table("Judged unsolvable", ("Model", "Tasks", "Reason"), rows)
