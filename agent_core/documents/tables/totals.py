"""Finding subtotals and totals, which would be counted twice if taken for data.

Arithmetic decides: a total is a row whose amounts are the sums of the rows next to it. Words and
layout only set how much agreement is needed to rule out chance.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import product

Amounts = Sequence[float | None]

_WORDS = (
    r"(?:sub-?|grand|sous-)?tota(?:ls?|al|le|les|ux|lt|li|is)|sum|summa|suma|soma|somme|"
    r"(?:zwischen|gesamt|end)?summe|(?:ins)?gesamt|(?:gesamt|teil)?ergebnis|overall|razem|ogółem|"
    r"celkem|spolu|összesen|yhteensä|i alt|toplam|jumlah|ukupno|tổng|итого?|всего|разом|σύνολο|"
    r"المجموع|الإجمالي|סה\"כ|कुल"
)
_UNSPACED = "合計|合计|小計|小计|総計|总计|總計|합계|소계|총계|รวม"
TOTAL_WORD = re.compile(rf"\b(?:{_WORDS})\b|{_UNSPACED}", re.I)
TOTAL_STEMS = f"(?i){_WORDS}|{_UNSPACED}"
"""For DuckDB, which knows only the boundaries of ASCII words."""
_ONLY_TOTAL = re.compile(
    rf"\W*(?:(?:grand|sub|gran|genel|общий) )?(?:{_WORDS}|{_UNSPACED})"
    r"(?: (?:g[eé]n[eé]rale?|geral|amount|due))?\W*"
    r"|\*+|\*+  +\S.*|\*{2,} \S.*",  # SAP marks each level of total with a star
    re.I,
)
_COMPANY = re.compile(r"\b(?:S\.?A\.?S?|SE|AG|GmbH|Inc|Ltd|LLC|[Pp]lc|PLC|Corp|Co|B\.?V|N\.?V)\.?$")
SMALL_TABLE = 150
_LONGEST_SEARCH = 300
_DEEPEST_PIVOT = 4


class Sign(IntEnum):
    """What suggests that a row is a total, apart from its amounts."""

    NONE = 0
    LAYOUT = 1
    """It is bold, stands out to the left, or lacks a label that the other rows have."""
    WORD = 2
    """Its label has "total" in it, as a customer's name may."""
    NAMED = 3
    """Its label is "Total" and no more, or it has both the word and the layout."""
    FORMULA = 4


def sign_of(label: str) -> Sign:
    if _ONLY_TOTAL.fullmatch(label):
        return Sign.NAMED
    return Sign.WORD if TOTAL_WORD.search(label) and not _COMPANY.search(label) else Sign.NONE


@dataclass
class Totals:
    """Rows count within those that were given."""

    covered: dict[int, range] = field(default_factory=dict)
    """Each total, and the rows that it sums."""
    doubtful: list[int] = field(default_factory=list)
    """The evidence is split, so these stay data."""


def find_totals(
    amounts: list[Amounts], signs: list[Sign], starts: set[int], statement: bool
) -> Totals:
    """`starts` are the rows that follow a heading or a gap. A `statement` also subtracts."""
    rows = list(range(len(amounts)))
    search = _Search(amounts, signs, starts, statement)
    if pivot := search.nested(rows):
        return Totals(pivot)
    below = search.run(rows)
    if len(rows) > SMALL_TABLE and not any(signs[:-1]):
        search.doubtful.discard(0)
    rest = [row for row in reversed(rows) if row not in below]
    above = search.run(rest, backwards=True)
    covered = below | above
    if any(sign == Sign.NAMED and row not in covered for row, sign in enumerate(signs)):
        # A total may have failed because the subtotals before it stand above their rows.
        search.doubtful.clear()
        covered = above | search.run([row for row in rows if row not in above])
        covered = search.without_chance(covered)
    doubtful = search.doubtful | {row for row in rows if signs[row] >= Sign.WORD}
    return Totals(covered, sorted(doubtful - set(covered)))


class _Search:
    def __init__(
        self, amounts: list[Amounts], signs: list[Sign], starts: set[int], statement: bool
    ) -> None:
        self._amounts, self._signs, self._starts = amounts, signs, starts
        self._statement = statement
        self._small = len(amounts) <= SMALL_TABLE
        self._width = len(amounts[0]) if amounts else 0
        self._chances = {sign: math.log10(max(signs.count(sign), 1)) for sign in Sign}
        self._steps = [_step([row[n] for row in amounts[:500]]) for n in range(self._width)]
        self.doubtful: set[int] = set()
        self._found: dict[int, range] = {}

    def run(self, rows: list[int], backwards: bool = False) -> dict[int, range]:
        """Go through the rows with a stack, on which a total replaces the rows that it sums."""
        found = self._found = {}
        stack: list[int] = []
        sums: list[Sequence[float]] = [[0.0] * self._width]
        """Those of the stack's first 0, 1, 2… rows."""
        anchors = [0]
        for row in rows:
            if (row + 1 if backwards else row) in self._starts and anchors[-1] != len(stack):
                anchors.append(len(stack))
            last = row == rows[-1]
            start = None
            if self._signs[row] or self._small or last or not backwards:
                start = self._start_of_sum(row, stack, sums, anchors, last, backwards)
            if start is not None:
                inner = [row, *stack[start:][:1]]
                ends = [*inner, *(n for one in inner[1:] for n in _ends(found.get(one)))]
                found[row] = range(min(ends) + backwards, max(ends) + backwards)
                del stack[start:], sums[start + 1 :]
                anchors = [*(n for n in anchors if n <= start), start + 1]
            stack.append(row)
            sums.append([a + (b or 0) for a, b in zip(sums[-1], self._amounts[row], strict=True)])
        return found

    def _start_of_sum(
        self,
        row: int,
        stack: list[int],
        sums: list[Sequence[float]],
        anchors: list[int],
        last: bool,
        backwards: bool,
    ) -> int | None:
        sign, own, height = self._signs[row], self._amounts[row], len(stack)
        if sign == Sign.FORMULA and backwards:
            return None
        usual = [n for n in dict.fromkeys((*anchors[:-4:-1], 0)) if n < height]
        others: Sequence[int] = ()
        if sign >= Sign.WORD or (self._small and (sign or not backwards)):
            others = range(height - 1, max(height - _LONGEST_SEARCH, 0) - 1, -1)
        for start in (*usual, *others):
            count = height - start
            slack = min(count, 4) / 2 if sign >= Sign.WORD or self._statement else 0
            agreeing, differing = self._compare(own, sums[-1], sums[start], slack)
            if not agreeing:
                continue
            digits = sum(map(_digits, {own[n] or 0 for n in agreeing}))
            if differing and not (
                sign >= Sign.NAMED and digits > 1 and self._are_means(row, differing, stack[start:])
            ):
                if sign and count > 1 and digits > 3:
                    self.doubtful.add(row)
                continue
            if count == 1 and sign and stack[-1] in self._found and digits > 2:
                return start  # a total that is brought forward
            whole = last and start == 0
            if digits >= self._needed(sign, count, whole, start in usual):
                return start
            if count > 1 and start in usual and (sign or (whole and count > 2)):
                self.doubtful.add(row)
        if self._statement and not backwards and (count := self._terms_of_difference(row, stack)):
            return height - count
        return min(anchors[-1], height) if sign == Sign.FORMULA else None

    def _needed(self, sign: Sign, count: int, whole: bool, anchored: bool) -> float:
        """How many significant digits must agree."""
        if sign >= Sign.NAMED:
            return 0
        if count == 1:
            return 3 if sign == Sign.WORD and self._statement else math.inf
        if sign == Sign.WORD:
            return 1 if anchored else 3
        if sign == Sign.LAYOUT:
            return 1 if whole else self._chances[sign] + (0.5 if anchored else 3)
        if whole:
            return 2 if count > 2 else 4
        return self._chances[sign] + (3.5 if anchored or self._statement else 5.5)

    def _compare(
        self, own: Amounts, upto: Sequence[float], before: Sequence[float], slack: float
    ) -> tuple[list[int], list[int]]:
        """The columns that agree, and those that contradict. `slack` allows for rounding."""
        agreeing, differing = [], []
        for column, amount in enumerate(own):
            if amount is None:
                continue
            step = self._steps[column]
            room = step * (slack if abs(amount) >= 200 * step else 0) + step / 100
            if abs(upto[column] - before[column] - amount) > room + abs(amount) * 1e-12:
                differing.append(column)
            elif amount:
                agreeing.append(column)
        return agreeing, differing

    def _are_means(self, row: int, columns: list[int], parts: list[int]) -> bool:
        """A total's price, rate or balance is no sum, but lies among those of its rows."""
        for column in columns:
            values = [value for part in parts if (value := self._amounts[part][column]) is not None]
            if values and not min(values) <= (self._amounts[row][column] or 0) <= max(values):
                return False
        return True

    def _terms_of_difference(self, row: int, stack: list[int]) -> int:
        """As gross profit is revenue less costs, both written as positive."""
        own = self._amounts[row]
        if not self._small or sum(map(_digits, set(filter(None, own)))) < 6:
            return 0
        for count in range(2, min(len(stack), 8) + 1):
            first, *terms = (self._amounts[n] for n in stack[-count:])
            ways = product((-1, 1), repeat=count - 1) if count < 5 else [(-1,) * (count - 1)]
            for way in ways:
                result = [
                    (first[n] or 0) + sum(s * (t[n] or 0) for s, t in zip(way, terms, strict=True))
                    for n in range(self._width)
                ]
                agreeing, differing = self._compare(own, result, [0] * self._width, 1)
                if agreeing and not differing:
                    return count
        return 0

    def without_chance(self, covered: dict[int, range]) -> dict[int, range]:
        """If the last row adds up only when all the others are data, that is what they are.

        A row that is named a total stays one: a sum over the whole column has counted it twice.
        """
        last = len(self._amounts) - 1
        failed = covered and last not in covered and self._signs[last] == Sign.NAMED
        if not (failed and self._is_sum(last, range(last), 1)):
            return covered
        named = {row: parts for row, parts in covered.items() if self._signs[row] >= Sign.NAMED}
        return named | {last: range(last)}

    def nested(self, rows: list[int]) -> dict[int, range]:
        """A pivot table that has lost its indents: every row is in a group that adds up."""
        if not 4 < len(rows) <= 20 * SMALL_TABLE or not self._width:
            return {}
        grand = next((row for row in (rows[-1], 0) if self._signs[row] >= Sign.NAMED), None)
        inner = [row for row in rows if row != grand]
        for depth, order in product(range(2, _DEEPEST_PIVOT + 1), (inner, inner[::-1])):
            if grand is not None and not self._is_sum(grand, inner, depth):
                continue
            groups = self._groups(order, depth)
            if not groups or len(groups) < 2:
                continue
            telling = [row for row, parts in groups.items() if len(parts) >= depth]
            digits = sum(_digits(amount) for n in telling for amount in self._amounts[n] if amount)
            if telling and (grand is not None or (len(telling) > 1 and digits > 3)):
                return groups | ({} if grand is None else {grand: range(inner[0], inner[-1] + 1)})
        return {}

    def _groups(self, rows: list[int], depth: int) -> dict[int, range] | None:
        groups: dict[int, range] = {}
        start = 0
        while start < len(rows) and depth > 1:
            for end in self._ends_of_group(rows, start, depth):
                parts = rows[start + 1 : end]
                if (inner := self._groups(parts, depth - 1)) is not None:
                    groups |= inner | {rows[start]: range(min(parts), max(parts) + 1)}
                    start = end
                    break
            else:
                return None
        return groups

    def _ends_of_group(self, rows: list[int], start: int, depth: int) -> Iterator[int]:
        own = [amount and amount * (depth - 1) for amount in self._amounts[rows[start]]]
        zero = running = [0.0] * self._width
        for end in range(start + 1, len(rows)):
            running = [a + (b or 0) for a, b in zip(running, self._amounts[rows[end]], strict=True)]
            agreeing, differing = self._compare(own, running, zero, 0)
            if agreeing and not differing:
                yield end + 1

    def _is_sum(self, row: int, parts: Sequence[int], times: int) -> bool:
        sums = [sum(self._amounts[p][n] or 0 for p in parts) / times for n in range(self._width)]
        agreeing, differing = self._compare(self._amounts[row], sums, [0] * self._width, 0)
        return bool(agreeing) and not differing


def _ends(rows: range | None) -> tuple[int, ...]:
    return (rows[0], rows[-1]) if rows else ()


def _digits(amount: float) -> int:
    return len(f"{abs(amount):.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def _step(amounts: Amounts) -> float:
    """The unit of the column's last decimal place."""
    values = [amount for amount in amounts if amount]
    fits = (n for n in range(4) if all(abs(round(v, n) - v) < 1e-9 for v in values))
    return 10.0 ** -next(fits, 4)
