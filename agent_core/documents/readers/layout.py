"""From pieces of text on a page to reading order, with tables as rows. PDF and OCR share this."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

SOFT_HYPHEN = "\ufffe"

_FEWEST_COLUMN_LINES = 3
_GUTTERS_TRIED = 12
_DEEPEST_SPLIT = 12
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Fragment(NamedTuple):
    """Words on one line with no wide gap between them. `top` is less than `bottom`."""

    left: float
    top: float
    right: float
    bottom: float
    text: str
    order: int = 0
    """Its position in the file, where that says something about the reading order."""

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top


Row = list[Fragment]
Extent = tuple[float, float]


def arrange(fragments: list[Fragment]) -> str:
    letters = "".join(fragment.text for fragment in fragments)
    if len(RIGHT_TO_LEFT.findall(letters)) * 3 > len(letters):
        fragments = [one._replace(left=-one.right, right=-one.left) for one in fragments]
    regions = _regions(sorted(fragments, key=lambda one: one.middle), _DEEPEST_SPLIT)
    text = "\n".join(line for region in regions for line in _lines(_rows(region)))
    text = re.sub(f"{SOFT_HYPHEN}\n(?=(.))", lambda at: "" if at[1].islower() else "-\n", text)
    return text.replace(SOFT_HYPHEN, "-")


def _regions(fragments: list[Fragment], depth: int) -> list[list[Fragment]]:
    """Cut where running text stands in columns: above, left, right, below."""
    edges = Counter(round(one.left / 4) for one in fragments)
    common = [edge for edge, n in edges.most_common(_GUTTERS_TRIED) if n >= _FEWEST_COLUMN_LINES]
    best: tuple[int, int, float] = (0, 0, 0)
    for gutter in (edge * 4 - 3 for edge in common if depth):
        crossing = [n for n, one in enumerate(fragments) if one.left < gutter < one.right]
        for before, end in pairwise([-1, *crossing, len(fragments)]):
            start = before + 1
            if end - start > best[1] - best[0] and _are_columns(fragments[start:end], gutter):
                best = start, end, gutter
    start, end, split = best
    if start == end:
        return [fragments]
    left, right = _sides(fragments[start:end], split)
    parts = (fragments[:start], left, right, fragments[end:])
    return [region for part in parts if part for region in _regions(part, depth - 1)]


def _sides(band: list[Fragment], gutter: float) -> tuple[list[Fragment], list[Fragment]]:
    return [one for one in band if one.left < gutter], [one for one in band if one.left >= gutter]


def _are_columns(band: list[Fragment], gutter: float) -> bool:
    left, right = _sides(band, gutter)
    if min(len(left), len(right)) < _FEWEST_COLUMN_LINES:
        return False
    left_runs = _is_running_text([row[-1] for row in _rows(left)])
    right_runs = _is_running_text([row[0] for row in _rows(right)])
    # A table is written row by row, and columns one after the other.
    written = [one.left < gutter for one in sorted(band, key=lambda one: one.order) if one.order]
    in_turn = bool(written) and sum(a != b for a, b in pairwise(written)) <= 1 + len(band) // 25
    wordy = all(sum(len(one.text) for one in side) > 15 * len(side) for side in (left, right))
    flowing = sum(one.text[0].islower() for one in band) * 4 > len(band)
    if in_turn:
        return left_runs or right_runs or wordy
    return left_runs and right_runs and (flowing or len(_rows(band)) * 2 >= len(band))


def _is_running_text(lines: list[Fragment]) -> bool:
    widths = sorted(one.right - one.left for one in lines)
    full = widths[len(widths) * 9 // 10] * 0.75
    long = [one for one in lines if one.right - one.left >= full and len(one.text.split()) >= 4]
    return len(long) * 2 > len(lines)


def _rows(fragments: list[Fragment]) -> list[Row]:
    rows: list[Row] = []
    for one in fragments:
        first = rows[-1][0] if rows else None
        if first and one.middle - first.middle < min(one.height, first.height) * 0.55:
            rows[-1].append(one)
        else:
            rows.append([one])
    return [_joined(sorted(row)) for row in rows]


def _joined(row: Row) -> Row:
    joined = row[:1]
    for one in row[1:]:
        last = joined[-1]
        bullet = last.text in ("•", "◦", "▪", "\uf0b7")
        if bullet or one.left - last.right < min(one.height, last.height) * 0.3:
            right = max(one.right, last.right)
            joined[-1] = last._replace(right=right, text=f"{last.text} {one.text}")
        else:
            joined.append(one)
    return joined


def _lines(rows: list[Row]) -> list[str]:
    lines: list[str] = []
    table: list[Row] = []
    for row in rows:
        near = bool(table) and row[0].top - table[-1][0].bottom < row[0].height * 2.5
        if table and not (near and (len(row) > 1 or _continues_a_cell(row[0], table))):
            lines += _table_lines(table)
            table = []
        if table or len(row) > 1:
            table.append(row)
        else:
            lines.append(row[0].text)
    return lines + _table_lines(table)


def _continues_a_cell(one: Fragment, table: list[Row]) -> bool:
    above = next(row for row in reversed(table) if len(row) > 1)
    under = sum(cell.left < one.right and one.left < cell.right for cell in above)
    return under <= 1 and one.top - table[-1][0].bottom < one.height


def _table_lines(table: list[Row]) -> list[str]:
    """A blank cell keeps its slot, so that each value stays under its heading."""
    if sum(len(row) > 1 for row in table) == 1 and _is_stretched_prose(table[0]):
        return [" ".join(one.text for one in row) for row in table]
    columns: list[Extent] = []
    for row in sorted(table, key=len, reverse=True):
        for one in row:
            touched = [n for n, column in enumerate(columns) if _overlap(one, column) > 0]
            if not touched:
                columns.append((one.left, one.right))
            elif len(touched) == 1 and len(row) > 1:
                left, right = columns[touched[0]]
                columns[touched[0]] = min(left, one.left), max(right, one.right)
    columns = _with_offset_headings_joined(sorted(columns), table)
    lines = []
    for row in table:
        cells: list[str] = []
        for one in row:
            slot = next((n for n, column in enumerate(columns) if _overlap(one, column) > 0), 0)
            cells += [*[""] * (slot - len(cells)), one.text]
        cells += [""] * (len(columns) - len(cells)) * (len(row) > 1)
        lines.append(" | ".join(cells).strip())
    return lines


def _is_stretched_prose(row: Row) -> bool:
    """Justified text can leave a gap as wide as a table's after a sentence."""
    return all(
        before.text[-1] in ".?!" and after.left - before.right < 2 * after.height
        for before, after in pairwise(row)
    )


def _with_offset_headings_joined(columns: list[Extent], table: list[Row]) -> list[Extent]:
    """A heading set to the left over figures set to the right is one column, not two."""
    joined: list[Extent] = []
    used_before: set[int] = set()
    for column in columns:
        used = {n for n, row in enumerate(table) if any(_overlap(c, column) > 0 for c in row)}
        if joined and {0} in (used, used_before) and not used & used_before and len(table) > 1:
            joined[-1], used_before = (joined[-1][0], column[1]), used | used_before
        else:
            joined.append(column)
            used_before = used
    return joined


def _overlap(one: Fragment, column: Extent) -> float:
    return min(one.right, column[1]) - max(one.left, column[0])
