"""Pairing the rows of two lists of amounts, such as a bank statement and a ledger."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import product

from agent_core.documents.blocks import counted
from agent_core.documents.document import Document
from agent_core.documents.tables.model import Row, Table
from agent_core.errors import DeskhandError

MOST_ROWS = 50_000
MOST_DAYS_APART = 7
SHARED = 0.3
"""Of a column's amounts, the share that the other list must have too."""

_REFERENCE = re.compile(r"(?=[\w/-]*\d)\w[\w/-]+\w")


@dataclass(frozen=True, eq=False)
class Entry:
    row: Row
    cents: int
    day: int | None
    references: frozenset[str]


Pair = tuple[Entry, Entry]


@dataclass(frozen=True)
class Reconciliation:
    summary: str
    open_items: list[tuple[Row | None, Row | None]]
    """With both rows where their amounts differ."""


def reconcile(first: Document, second: Document) -> Reconciliation:
    """Each row is used once: by a reference that both have, or else by its amount and its date."""
    lists = _List(first), _List(second)
    columns = _amount_columns(*lists)
    left, right = (one.entries(own) for one, own in zip(lists, columns, strict=True))
    referenced = _by_reference(left, right)
    taken = {entry for pair in referenced for entry in pair}
    dated = [*_by_amount(*([e for e in side if e not in taken] for side in (left, right)))]
    taken |= {entry for pair in dated for entry in pair}
    pairs = [*referenced, *dated]
    sign = -1 if 2 * sum(a.cents == -b.cents != 0 for a, b in pairs) > len(pairs) else 1
    differing = [(a.row, b.row) for a, b in pairs if a.cents != sign * b.cents]
    alone = [[e for e in side if e not in taken] for side in (left, right)]
    # Of debits and credits in two columns, neither has a sign as it is written.
    opposite = ", whose signs are opposite" * (sign < 0 and max(map(len, columns)) == 1)
    compared = " with ".join(one.named(own) for one, own in zip(lists, columns, strict=True))
    summary = (
        f"Compared {compared}{opposite}. "
        f"Paired by a reference: {len(referenced):,}. By amount and date: {len(dated):,}. "
        f"Pairs whose amounts differ: {len(differing):,}. "
        f"Only in {first.name}: {len(alone[0]):,}. Only in {second.name}: {len(alone[1]):,}. "
        f"With the signs of {second.name}, the total of {first.name} is {_total(left, sign)}. "
        f"Take off {_total(alone[0], sign)} for its own rows, and add {_total(alone[1])} for the "
        f"other's and {sum(b.cents - sign * a.cents for a, b in pairs) / 100:,.2f} for differing "
        f"amounts, which gives the total of {second.name}: {_total(right)}."
    )
    left_out = (one.left_out(len(own)) for one, own in zip(lists, (left, right), strict=True))
    return Reconciliation(
        " ".join([summary, *filter(None, left_out)]),
        [*differing, *((e.row, None) for e in alone[0]), *((None, e.row) for e in alone[1])],
    )


def _total(entries: list[Entry], sign: int = 1) -> str:
    return f"{sign * sum(entry.cents for entry in entries) / 100:,.2f}"


class _List:
    """A document's longest table."""

    def __init__(self, document: Document) -> None:
        self._name, self._tables = document.name, document.tables()
        self._table: Table = max(self._tables, key=lambda one: one.data_rows)
        if self._table.bulk or self._table.data_rows > MOST_ROWS:
            raise DeskhandError(f"{self._name} is too long to compare. Use a query.", "too_large")
        self._rows = [row for row in self._table.rows if row.role == "data"]
        self.cents = {
            number: [_cents(row, number) for row in self._rows]
            for number, column in enumerate(self._table.columns)
            if column.kind == "number"
        }

    def sizes(self, column: int) -> set[int]:
        return {abs(cents) for cents in self.cents[column] if cents}

    def is_money(self, column: int) -> bool:
        """As opposed to a number that is a reference."""
        has_cents = any(cents % 100 or cents < 0 for cents in self.cents[column])
        return has_cents or bool(self._table.columns[column].unit)

    def with_counterpart(self, column: int, others: set[int]) -> list[int]:
        """Debits and credits may have a column each, of which a row fills only one."""
        for other, cents in self.cents.items():
            is_apart = not any(a and b for a, b in zip(cents, self.cents[column], strict=True))
            if is_apart and (self.sizes(other) & others or abs(other - column) == 1):
                return [column, other]
        return [column]

    def entries(self, columns: list[int]) -> list[Entry]:
        own, other = self.cents[columns[0]], self.cents[columns[-1]]
        sign = (-1 if sum(own) * sum(other) > 0 else 1) * (len(columns) - 1)
        amounts = (a + sign * b for a, b in zip(own, other, strict=True))
        rows = zip(self._rows, amounts, strict=True)
        return [self._entry(row, cents, columns) for row, cents in rows if cents]

    def named(self, columns: list[int]) -> str:
        return f"{' and '.join(self._table.header[n] for n in sorted(columns))} of {self._name}"

    def left_out(self, compared: int) -> str:
        blank = len(self._rows) - compared
        parts = [
            *self._table.guesses,
            *[f"left out {counted(blank, 'row')} with no amount"] * bool(blank),
            *["took only its longest table"] * (len(self._tables) > 1),
        ]
        return f"In {self._name}: {'; '.join(parts)}." if parts else ""

    def _entry(self, row: Row, cents: int, amounts: list[int]) -> Entry:
        days = [cell.value.toordinal() for cell in row.cells if isinstance(cell.value, date)]
        texts = (
            cell.text.casefold()
            for number, cell in enumerate(row.cells)
            if number not in amounts
            and not isinstance(cell.value, date)
            and not (number in self.cents and isinstance(cell.value, float))
        )
        references = frozenset(_REFERENCE.findall(" ".join(texts)))
        return Entry(row, cents, next(iter(days), None), references)


def _cents(row: Row, column: int) -> int:
    return round((row.cells[column].amount or 0) * 100)


def _amount_columns(first: _List, second: _List) -> tuple[list[int], list[int]]:
    """The two that have most amounts in common. Among equals the last, as references come first."""
    ranked = [
        (first.is_money(a) or second.is_money(b), shared, a, b)
        for a, b in product(first.cents, second.cents)
        if (shared := len(first.sizes(a) & second.sizes(b)))
        and shared >= SHARED * min(len(first.sizes(a)), len(second.sizes(b)))
    ]
    if not ranked:
        raise DeskhandError("The two tables have no column of amounts in common. Use a query.")
    *_, a, b = max(ranked)
    everything = [{size for n in one.cents for size in one.sizes(n)} for one in (first, second)]
    return first.with_counterpart(a, everything[1]), second.with_counterpart(b, everything[0])


def _by_reference(left: list[Entry], right: list[Entry]) -> list[Pair]:
    """None unless most of them agree in amount too: row numbers are shared by chance."""
    own, others = _unique_references(left), _unique_references(right)
    shared = [(entry, others[reference]) for reference, entry in own.items() if reference in others]
    pairs, taken = list[Pair](), set[Entry]()
    for pair in sorted(shared, key=lambda pair: not _agree(pair)):
        if taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs if 2 * sum(map(_agree, pairs)) >= len(pairs) else []


def _agree(pair: Pair) -> bool:
    return abs(pair[0].cents) == abs(pair[1].cents)


def _unique_references(entries: list[Entry]) -> dict[str, Entry]:
    counts = Counter(reference for entry in entries for reference in entry.references)
    return {one: entry for entry in entries for one in sorted(entry.references) if counts[one] == 1}


def _by_amount(left: list[Entry], right: list[Entry]) -> Iterator[Pair]:
    waiting: defaultdict[int, list[Entry]] = defaultdict(list)
    for entry in right:
        waiting[abs(entry.cents)].append(entry)
    for entry in left:
        alike = waiting[abs(entry.cents)]
        nearest = min(alike, key=lambda other: _days_apart(entry, other), default=None)
        if nearest and _days_apart(entry, nearest) <= MOST_DAYS_APART:
            alike.remove(nearest)
            yield entry, nearest


def _days_apart(one: Entry, other: Entry) -> int:
    return abs(one.day - other.day) if one.day and other.day else 0
