"""The numbers in the evidence's tables, each with the words that name its row and its column."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from agent_core.checks.citations import citation_of
from agent_core.checks.evidence import Source
from agent_core.checks.findings import Operand
from agent_core.checks.numbers import Reading
from agent_core.checks.phrases import Years, years_in
from agent_core.checks.terms import Terms, terms_in
from agent_core.documents.blocks import Block
from agent_core.documents.tables.model import Cell, Column, Row, Table
from agent_core.events import Citation
from agent_core.workers.threads import checkpoint

_ASIDE = re.compile(r"\([^()]*\)|, net of .*")
_NOTE_MARK = re.compile(r"(?<=[a-z]{3})\d(?:,\d)*\b|\((?:\d\d?|[a-z])\)")
_PAIR = re.compile(
    r"(?=(?<![\w.,])([^\W\d]{2,}|\d[\d.,]*)[\s%$€£–-]+([^\W\d]{2,}|\d(?:[\d.,]*\d)?))"
)


@dataclass(frozen=True)
class Name:
    """Of a row or a column."""

    text: str
    terms: Terms
    """What a claim must say to name it."""
    wider: Terms
    """With what it may say besides: the section, the upper tiers, words in brackets."""
    years: Years

    @classmethod
    def of(cls, text: str, around: str = "") -> "Name":
        text = _NOTE_MARK.sub("", text).strip()
        terms = terms_in(_ASIDE.sub(" ", text)) or terms_in(text)
        wider = terms_in(f"{text} {_NOTE_MARK.sub('', around)}")
        return cls(text, terms, wider, years_in(text) or years_in(around))


@dataclass(eq=False)
class IndexedTable:
    source: Source
    table: Table
    rows: list["IndexedRow"] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[Name]:
        return [_column_name(column) for column in self.table.columns]

    @cached_property
    def title(self) -> Terms:
        corner = " ".join(self.table.columns[0].tiers)
        return terms_in(f"{self.table.title} {corner} {self.table.name} {self.source.name}")


@dataclass(eq=False)
class IndexedRow:
    table: IndexedTable
    row: Row

    @cached_property
    def name(self) -> Name:
        row, columns = self.row, self.table.table.columns
        others = [
            f"{cell.value:%B %d %Y}" if isinstance(cell.value, date) else cell.text
            for cell, column in zip(row.cells, columns, strict=True)
            if cell.text != row.label and (cell.amount is None or is_year(cell, column))
        ]
        unlabelled = "total" if row.role in ("total", "subtotal") else " ".join(others)
        return Name.of(row.label or unlabelled, " ".join([row.section, *others]))

    @cached_property
    def spots(self) -> list["Spot"]:
        return [
            Spot(self, index, cell)
            for index, cell in enumerate(self.row.cells)
            if cell.amount is not None and not is_year(cell, self.table.table.columns[index])
        ]


@dataclass(frozen=True)
class Spot:
    """A cell that holds a number."""

    row: IndexedRow
    index: int
    cell: Cell

    @property
    def amount(self) -> float:
        return self.cell.amount or 0

    @property
    def column(self) -> Name:
        return self.row.table.columns[self.index]

    @property
    def years(self) -> Years:
        return self.column.years or self.row.name.years

    @property
    def heading(self) -> str:
        return " › ".join(filter(None, [self.row.name.text, self.column.text]))

    @property
    def operand(self) -> Operand:
        scale = 0.01 if self.cell.unit == "%" else self.cell.scale
        text = (
            self.cell.text.strip("$€£¥ ").replace(" ", "")
            if "(" in self.cell.text
            else self.cell.text.strip("$€£¥ ")
        )
        return Operand(self.amount, text, scale, max(self.years, default=0), self.row)

    @property
    def citation(self) -> Citation:
        source, row = self.row.table.source, self.row.row
        block = source.shown.get(row.block) if row.block is not None else None
        quote = " | ".join(" ".join(cell.text.split()) for cell in row.cells if cell.text.strip())
        place = self.cell.place if source.document else source.extra[0].place
        return citation_of(
            source,
            block or Block(place, quote),
            place=place,
            quote=quote,
            verified=True,
            inferred=True,
        )


class Cells:
    """Only rows that were shown."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self.tables: list[IndexedTable] = []
        for source in sources:
            for table, rows in source.tables:
                checkpoint()
                indexed = IndexedTable(source, table)
                indexed.rows = [IndexedRow(indexed, row) for row in rows if row.role != "header"]
                self.tables.append(indexed)

    def holding(self, reading: Reading) -> Iterator[Spot]:
        """Those that it may be a rounding of: as they are written, or at their scale."""
        low, high = reading.bounds
        for _, spot in self._by_size[
            bisect_left(self._sizes, low) : bisect_right(self._sizes, high)
        ]:
            source = spot.row.table.source
            if not (source.typed and source.echoes(Reading(abs(spot.amount), reading.unit))):
                yield spot

    def rows_naming(self, terms: Terms) -> list[IndexedRow]:
        return list(
            dict.fromkeys(row for term in sorted(terms) for row in self._by_term.get(term, ()))
        )

    def is_a_label(self, term: str) -> bool:
        columns = (column for table in self.tables for column in table.columns)
        return term in self._by_term or any(term in column.terms for column in columns)

    def is_in_a_name(self, before: str, number: str, after: str) -> bool:
        """Whether a number and a word beside it are part of a label, as in "Less than 1 year"."""
        pairs = (pair for pair in _PAIR.findall(f"{before}{number}{after}".casefold()))
        return any(pair in self._pairs for pair in pairs if number.rstrip("% ") in pair)

    @cached_property
    def _by_size(self) -> list[tuple[float, Spot]]:
        spots = (spot for table in self.tables for row in table.rows for spot in row.spots)
        return sorted(
            ((size, spot) for spot in spots for size in _sizes(spot)), key=lambda one: one[0]
        )

    @cached_property
    def _sizes(self) -> list[float]:
        return [size for size, _ in self._by_size]

    @cached_property
    def _by_term(self) -> dict[str, list[IndexedRow]]:
        rows = defaultdict(list)
        for row in (row for table in self.tables for row in table.rows if row.spots):
            for term in row.name.terms:
                rows[term].append(row)
        return rows

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        labels = [row.row.label for table in self.tables for row in table.rows]
        labels += [column.name for table in self.tables for column in table.table.columns]
        numbered = (label.casefold() for label in labels if re.search(r"\d", label))
        pairs = {pair for label in numbered for pair in _PAIR.findall(label)}
        return {pair for pair in pairs if not {"in", "of", "at", "to", "and", "for"} & {*pair}}


def _sizes(spot: Spot) -> set[float]:
    size = abs(spot.amount)
    return {size, size / spot.operand.scale}


def _column_name(column: Column) -> Name:
    tiers = " ".join(column.tiers)
    years = next(filter(None, map(years_in, reversed(column.tiers))), frozenset())
    name = Name.of(tiers)
    if not years:
        text = " ".join(column.tiers[-2:])
    else:
        text = column.tiers[-1] if years_in(column.tiers[-1]) else tiers
    return Name(text, name.terms, name.wider, years)


def is_year(cell: Cell, column: Column) -> bool:
    named = re.search(r"(?i)\b(?:year|fy|season|jahr|année|año)\b", column.name) and not years_in(
        column.name
    )
    return bool(named or column.position == 0) and bool(re.fullmatch(r"(?:19|20)\d\d", cell.text))
