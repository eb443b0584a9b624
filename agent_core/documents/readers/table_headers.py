"""The lines over a table's columns as tiers of headings, each over the columns it names."""

import re
from collections.abc import Sequence

from agent_core.documents.readers.geometry import Extent, Fragment, Line, Rule
from agent_core.documents.readers.page_table import PageCell, PageRow, put

PERIOD = re.compile(r"\b(?:(?:19|20)\d\d|Q[1-4]|end(?:ed|ing))\b", re.I)

Span = tuple[int, int]


def nearest(one: Fragment, columns: Sequence[Extent]) -> int:
    return max(range(len(columns)), key=lambda n: one.overlap(columns[n]))


def touched(one: Fragment, columns: Sequence[Extent]) -> list[int]:
    left, right = one.left, one.right
    return [n for n, (start, end) in enumerate(columns) if start < right and left < end]


def header_tiers(lines: list[Line], columns: list[Extent], rules: Sequence[Rule]) -> list[PageRow]:
    """Built from the lowest line up. A heading of several lines becomes one cell."""
    tiers: list[PageRow] = []
    for line in reversed(lines):
        below = {n: cell for tier in tiers for n, cell in tier.items() if cell.first == cell.last}
        row: PageRow = {}
        for one, span in zip(line, _spans(line, columns, below, rules), strict=True):
            put(row, PageCell([one], *span))
        for cell in row.values():
            _stack(cell, tiers)
    return [dict(sorted(tier.items())) for tier in reversed(tiers)]


def _stack(cell: PageCell, tiers: list[PageRow]) -> None:
    level = 0
    for n, tier in enumerate(tiers):
        if any(c.first <= cell.last and cell.first <= c.last for c in tier.values()):
            level = n + 1
    under = tiers[level - 1].get(cell.first) if level else None
    if under and under.last == cell.last:
        tiers[level - 1][cell.first] = under._replace(lines=cell.lines + under.lines)
        return
    if level == len(tiers):
        tiers.append({})
    tiers[level][cell.first] = cell


def _spans(line: Line, columns: list[Extent], below: PageRow, rules: Sequence[Rule]) -> list[Span]:
    # A column is as wide as its figures and its heading together.
    columns = [
        (min(left, cell.lines[-1].left), max(right, cell.lines[-1].right))
        if n and (cell := below.get(n))
        else (left, right)
        for n, (left, right) in enumerate(columns)
    ]
    spans = [_own_span(one, columns) for one in line]
    named = [n for n in below if n]
    over = [n for n, span in enumerate(spans) if span[0]]
    if over and len(over) < len(named) and (groups := _repeating(below, named, len(over))):
        pairs = list(zip(over, groups, strict=True))
        if all(line[n].overlap((columns[a][0], columns[b][1])) > 0 for n, (a, b) in pairs):
            return [dict(pairs).get(n, span) for n, span in enumerate(spans)]
    for n in over:
        low = spans[n - 1][1] + 1 if n else 1
        high = spans[n + 1][0] - 1 if n + 1 < len(spans) else len(columns) - 1
        if underlined := _underlined(line[n], line, columns, rules):
            spans[n] = max(underlined[0], min(low, spans[n][0])), underlined[1]
        elif named and (spans[n][0] < spans[n][1] or not touched(line[n], columns)):
            spans[n] = _centred(line[n], columns, spans[n], low, high)
    return spans


def _own_span(one: Fragment, columns: list[Extent]) -> Span:
    covered = [
        n
        for n in touched(one, columns)
        if one.overlap(columns[n]) > min(one.height, (columns[n][1] - columns[n][0]) / 2)
    ]
    if covered and not covered[0] and one.centre > columns[0][1]:
        covered = covered[1:]
    if not covered:
        return (nearest(one, columns),) * 2
    return (covered[0], covered[-1]) if covered[0] else (0, 0)


def _repeating(below: PageRow, named: list[int], count: int) -> list[Span]:
    """`count` like groups of columns, as in 2023, 2022, 2023, 2022; or one run of periods."""
    texts = [below[n].text for n in named]
    size, rest = divmod(len(named), count)
    if count == 1:
        is_run = all(map(PERIOD.search, texts)) and len(set(texts)) == len(texts)
        return [(named[0], named[-1])] if is_run else []
    if rest or texts != texts[:size] * count or len(set(texts)) == 1:
        return []
    return [(named[n], named[n + size - 1]) for n in range(0, len(named), size)]


def _underlined(
    one: Fragment, line: Line, columns: list[Extent], rules: Sequence[Rule]
) -> Span | None:
    """The columns of a rule that lies under this heading alone."""
    for at, start, end in rules:
        if one.middle < at < one.bottom + one.height * 0.8 and start < one.centre < end:
            covered = [n for n, (a, b) in enumerate(columns) if start < (a + b) / 2 < end]
            alone = sum(start < other.centre < end for other in line) == 1
            centred = abs((start + end) / 2 - one.centre) < one.height + (end - start) * 0.1
            if alone and covered and covered[0] and (centred or one.left - start < one.height):
                return covered[0], covered[-1]
    return None


def _centred(one: Fragment, columns: list[Extent], own: Span, low: int, high: int) -> Span:
    """The widest run of free columns that has the heading in its middle."""
    runs = [
        (first, last)
        for first in range(min(low, own[0]), own[0] + 1)
        for last in range(own[1], max(high, own[1]) + 1)
        if abs((columns[first][0] + columns[last][1]) / 2 - one.centre) < one.height * 1.5
    ]
    return max(runs, key=lambda run: run[1] - run[0], default=own)
