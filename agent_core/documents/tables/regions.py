"""Cutting a sheet into the tables that stand on it, side by side or one below another."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from agent_core.documents.tables.header import find_header
from agent_core.documents.tables.shapes import (
    Cells,
    at,
    figure_columns,
    filled,
    heads,
    is_figure,
    is_label,
    is_labels,
    reach,
)
from agent_core.documents.tables.sheet import plain

_SAMPLE = 200
_COMPARED_ROWS = 12
_MOST_TITLE_ROWS = 4


class Region(NamedTuple):
    left: int
    positions: list[int]
    """Those of its rows that hold something."""
    rows: list[Cells]
    """Their cells, from column `left` on."""

    def part(self, start: int, end: int | None) -> "Region":
        return Region(self.left, self.positions[start:end], self.rows[start:end])

    def between(self, first: int, end: int) -> "Region":
        """Some of its columns."""
        cut = (row[first:end] for row in self.rows)
        kept = [(n, row) for n, row in zip(self.positions, cut, strict=True) if reach(row)]
        return Region(self.left + first, [n for n, _ in kept], [row for _, row in kept])

    def gaps(self) -> set[int]:
        """Which of its first rows follow a blank one."""
        start = self.positions[:_SAMPLE]
        return {n for n in range(1, len(start)) if start[n] > start[n - 1] + 1}


def whole(rows: Sequence[Cells]) -> Region:
    positions = [n for n, row in enumerate(rows) if row and row.count("") < len(row)]
    return Region(0, positions, [rows[n] for n in positions])


def find_regions(region: Region) -> list[Region]:
    found = [
        table
        for strip in _side_by_side(region)
        for block in _stacked(strip)
        for table in _side_by_side(block)
    ]
    return sorted(found, key=lambda one: (one.positions[0] > found[0].positions[-1], one.left))


def _side_by_side(region: Region) -> Iterator[Region]:
    """A blank column parts tables if each side has labels and figures of its own."""
    if not region.rows:
        return
    width = max(map(len, region.rows))
    used = [any(at(row, column) != "" for row in region.rows) for column in range(width)]
    runs = [list(run) for is_used, run in groupby(range(width), used.__getitem__) if is_used]
    starts = [runs[0][0]]
    for run in runs[1:]:
        before, after = region.between(starts[-1], run[0]), region.between(run[0], run[-1] + 1)
        if _stands_alone(before, None) and _stands_alone(after, before):
            starts.append(run[0])
    if starts == [0]:
        yield region
    else:
        yield from map(region.between, starts, [*starts[1:], width])


def _stands_alone(region: Region, neighbour: Region | None) -> bool:
    rows = region.rows[:_SAMPLE]
    start, header = find_header(rows, region.gaps(), set())
    figures = figure_columns(rows[start:])
    if not header or start >= len(rows) or max(map(reach, rows)) < 2:
        return False
    if neighbour is None:
        return True
    same_key = rows[header[-1]][0] in [
        row[0] for row in neighbour.rows[: start + 2] if row[0] != ""
    ]
    if 0 in figures and not same_key:
        return len(set(region.positions) - set(neighbour.positions)) > 1
    both = figures and figure_columns(neighbour.rows[1:_SAMPLE])
    return bool(both) or region.positions != neighbour.positions


def _stacked(region: Region) -> Iterator[Region]:
    """A table starts at a header that comes after a blank row or a title."""
    rows, positions, start = region.rows, region.positions, 0
    lone = [len(row) - row.count("") == 1 for row in rows]
    for number in range(2, len(rows) - 1):
        apart = positions[number] > positions[number - 1] + 1
        if lone[number] or not (apart or lone[number - 1]):
            continue
        if not (is_labels(rows[number]) or heads(rows[number], rows[number + 1 :][:3])):
            continue
        top = number
        while top > start and lone[top - 1] and number - top < _MOST_TITLE_ROWS:
            if not is_label(filled(rows[top - 1])[0]):
                break
            top -= 1
            if positions[top] > positions[top - 1] + 1:
                break
        above = region.part(start, min(top, start + _SAMPLE))
        below = region.part(top, number + _COMPARED_ROWS)
        spaced = positions[number] - positions[top - 1] > number - top + 1
        if top > start and _starts_anew(above, below, number - top, spaced):
            yield region.part(start, top)
            start = top
    yield region.part(start, None) if start else region


def _starts_anew(above: Region, below: Region, titles: int, spaced: bool) -> bool:
    body, header = find_header(above.rows, above.gaps(), set())
    row, under = below.rows[titles], below.rows[titles + 1 :]
    data = above.rows[body:]
    if not data or _is_preamble(above.rows, data, bool(header), row):
        return False
    if any(filled(row) == filled(above.rows[n]) for n in header):
        # With no title of its own, it is the header of a report's next page.
        known = {_without_pages(cells) for cells in above.rows[: header[0]]}
        return any(
            _without_pages(cells) not in known for cells in below.rows[:titles] if known or spaced
        )
    if heads(row, under[:1]) and heads(row, under):
        return spaced or len(figure_columns(under)) > 1 or not figure_columns(data)
    was_figures = [n for n in figure_columns(data) if is_label(at(row, n))]
    return spaced and is_labels(row) and bool(was_figures) and is_labels(under[0])


def _is_preamble(rows: Sequence[Cells], data: Sequence[Cells], headed: bool, header: Cells) -> bool:
    """Lines of keys and values, such as a bank puts before a statement."""
    if all(plain(filled(row)[0]).endswith(":") or len(filled(row)) == 1 for row in rows):
        return True
    if max(map(reach, rows)) >= reach(header):
        return False
    regular = any(all(is_figure(at(row, n)) for row in data) for n in figure_columns(data))
    return not (headed and regular and len(data) > 1)


def _without_pages(row: Cells) -> str:
    text = " ".join(map(plain, filled(row))).lower()
    return re.sub(
        r"(page|seite|página|pagina)\W*\d+(\D{1,5}\d+)?|\(?cont(inued|'d)\)?|\W", "", text
    )
