"""Tables whose cells are drawn: the rules say where each cell ends."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from agent_core.documents.readers.figures import as_cells, is_amount, is_value
from agent_core.documents.readers.geometry import (
    SNAP,
    Fragment,
    Rule,
    Rules,
    in_lines,
    united,
)
from agent_core.documents.readers.page_table import PageCell, PageRow, PageTable, put
from agent_core.documents.readers.wrapped_rows import joined_rows

_MOST_RULES = 600
_SHORTEST_RULE = 6.0
_NARROWEST_CELL = 5.0
_DEEPEST_HEADER = 4

Slot = tuple[int, int]
"""Row and column."""


def ruled_tables(fragments: list[Fragment], rules: Rules) -> tuple[list[PageTable], list[Fragment]]:
    """The tables, and the text outside them."""
    tables = []
    for grid in _grids(rules):
        inside = [one for one in fragments if grid.holds(one)]
        if (table := grid.table(inside)) and not _lacks_its_labels(table, fragments):
            tables.append(table)
            fragments = [one for one in fragments if not grid.holds(one)]
    return tables, fragments


def _lacks_its_labels(table: PageTable, fragments: list[Fragment]) -> bool:
    """Only the figures are boxed in, and what they are stands to the left."""
    firsts = [line for row in table.body for line in row[min(row)].lines]
    left = table.columns[0][0]
    beside = [one for one in fragments if one.right < left]
    labelled = sum(
        is_value(line.text.split()[0]) and any(abs(o.middle - line.middle) < 2 for o in beside)
        for line in firsts
    )
    return labelled * 4 > len(firsts) * 3


def _grids(rules: Rules) -> Iterator["_Grid"]:
    """One for each set of rules that touch."""
    across, down = ([r for r in some if r.end - r.start > _SHORTEST_RULE] for some in rules)
    if not down or max(len(across), len(down)) > _MOST_RULES:
        return
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for upright in down:
        met, uprights = {rule for rule in across if _meet(rule, upright)}, [upright]
        for group in [group for group in groups if group[0] & met]:
            groups.remove(group)
            met, uprights = met | group[0], uprights + group[1]
        groups.append((met, uprights))
    for met, uprights in groups:
        if len(met) > 1:
            yield _Grid(sorted(met), uprights)


def _meet(one: Rule, other: Rule) -> bool:
    return (
        one.start - SNAP <= other.at <= one.end + SNAP
        and other.start - SNAP <= one.at <= other.end + SNAP
    )


def _edges(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    """A table may be open at its sides."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    edges: list[float] = []
    for at in sorted({*ends, *(rule.at for rule in rules)}):
        if not edges or at - edges[-1] > _NARROWEST_CELL:
            edges.append(at)
    return edges


def _drawn(rules: Sequence[Rule], edges: list[float], others: list[float]) -> set[tuple[int, int]]:
    """Each edge, with each slot along it where a rule is drawn."""
    middles = [(a + b) / 2 for a, b in pairwise(others)]
    return {
        (bisect(edges, rule.at + 0.01) - 1, slot)
        for rule in rules
        for slot in range(bisect(middles, rule.start), bisect(middles, rule.end))
    }


class _Grid:
    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        self._xs, self._ys = _edges(down, across), _edges(across, down)
        self._left_borders = _drawn(down, self._xs, self._ys)
        self._top_borders = _drawn(across, self._ys, self._xs)

    def holds(self, one: Fragment) -> bool:
        return self._ys[0] < one.middle < self._ys[-1] and self._xs[0] < one.centre < self._xs[-1]

    def table(self, fragments: list[Fragment]) -> PageTable | None:
        """None for a chart, a frame, or a table that draws only some of its columns."""
        if len(self._xs) < 3 or len(self._ys) < 3 or len(fragments) < 3:
            return None
        self._add_implied_borders(fragments)
        pieces: dict[Slot, list[Fragment]] = {}
        for one in fragments:
            for slot, words in groupby(one.words or (one,), key=self._start_of):
                part = list(words)
                whole = len(part) >= len(one.words)
                pieces.setdefault(slot, []).append(one if whole else united(part))
        bands: dict[int, PageRow] = {}
        crowded = 0
        for (row, column), held in sorted(pieces.items()):
            lines = [as_cells(line) for line in in_lines(sorted(held, key=lambda it: it.middle))]
            crowded += sum(len(line) > 1 and is_amount(line[-1].text) for line in lines)
            cell = PageCell([united(line) for line in lines], column, self._last(row, column))
            bands.setdefault(row, {})[column] = cell._replace(depth=self._depth(row, column))
        used = sorted({column for _, column in pieces})
        sparse = sum(len(band) > 1 for band in bands.values()) < 2
        if sparse or crowded * 5 > len(pieces) or len(pieces) * 4 < len(bands) * len(used):
            return None
        columns = [(self._xs[n], self._xs[n + 1]) for n in used]
        rows = [_renumbered(band, n, used, [*bands]) for n, band in bands.items()]
        depth = _header_depth(rows)
        return PageTable(
            columns, rows[:depth], [r for b in rows[depth:] for r in _rows(b, columns)]
        )

    def _add_implied_borders(self, fragments: list[Fragment]) -> None:
        """Columns may be drawn in the header alone."""
        bands: dict[int, list[Fragment]] = {}
        for one in fragments:
            bands.setdefault(bisect(self._ys, one.middle) - 1, []).append(one)
        for row, held in bands.items():
            starts = [(self._start_of(one), bisect(self._xs, one.centre)) for one in held]
            figures = {at for at, one in zip(starts, held, strict=True) if is_value(one.text)}
            if len(figures) > len({start for start, _ in figures}):
                self._left_borders |= {
                    (column, row)
                    for column, x in enumerate(self._xs)
                    if not any(one.left + SNAP < x < one.right - SNAP for one in held)
                }

    def _start_of(self, word: Fragment) -> Slot:
        """The top left slot of the cell that the word is in."""
        row = min(max(bisect(self._ys, word.middle), 1), len(self._ys) - 1) - 1
        column = min(max(bisect(self._xs, word.centre), 1), len(self._xs) - 1) - 1
        while column and (column, row) not in self._left_borders:
            column -= 1
        while row and self._is_open_above(row, column):
            row -= 1
        return row, column

    def _is_open_above(self, row: int, column: int) -> bool:
        last = self._last(row, column)
        same_width = last == self._last(row - 1, column) and (
            not column or (column, row - 1) in self._left_borders
        )
        return same_width and all(
            (row, n) not in self._top_borders for n in range(column, last + 1)
        )

    def _last(self, row: int, column: int) -> int:
        while column + 2 < len(self._xs) and (column + 1, row) not in self._left_borders:
            column += 1
        return column

    def _depth(self, row: int, column: int) -> int:
        end = row + 1
        while end + 1 < len(self._ys) and self._is_open_above(end, column):
            end += 1
        return end - row


def _renumbered(band: PageRow, row: int, columns: list[int], rows: list[int]) -> PageRow:
    """Without the rows and columns that hold nothing."""
    cells = (
        PageCell(
            cell.lines,
            columns.index(cell.first),
            bisect(columns, cell.last) - 1,
            bisect(rows, row + cell.depth - 1) - rows.index(row),
        )
        for cell in band.values()
    )
    return {cell.first: cell for cell in cells}


def _header_depth(rows: list[PageRow]) -> int:
    """The first row, and those under a heading that covers several columns."""
    depth = 0
    for row in rows[: min(_DEEPEST_HEADER, len(rows) - 1)]:
        if any(cell.first and is_amount(cell.text) for cell in row.values()):
            break
        depth += 1
        if all(cell.first == cell.last and cell.depth == 1 for cell in row.values()):
            break
    return depth


def _rows(band: PageRow, columns: list[tuple[float, float]]) -> list[PageRow]:
    """Many tables rule their columns and not their rows."""
    stacks = [c for c in band.values() if sum(is_value(line.text) for line in c.lines) > 1]
    if not any(all(is_value(line.text) for line in cell.lines) for cell in stacks):
        return [band]
    placed = sorted(
        ((line, cell) for cell in band.values() for line in cell.lines), key=lambda it: it[0].middle
    )
    lines: list[PageRow] = []
    level = float("-inf")
    for line, cell in placed:
        if line.middle - level > line.height * 0.55:
            level = line.middle
            lines.append({})
        put(lines[-1], PageCell([line], cell.first, cell.last))
    return joined_rows([dict(sorted(line.items())) for line in lines], columns, ())
