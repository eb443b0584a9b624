"""From pieces of text on a page to reading order and tables. PDF and OCR share this."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from agent_core.documents.readers.aligned_tables import with_tables
from agent_core.documents.readers.continued_tables import OpenTable, Parts
from agent_core.documents.readers.figures import is_value
from agent_core.documents.readers.geometry import (
    MIRROR,
    Fragment,
    Frame,
    Rules,
    in_lines,
    reads_from_the_right,
)
from agent_core.documents.readers.hyphens import Hyphens
from agent_core.documents.readers.page_table import PageTable
from agent_core.documents.readers.ruled_tables import ruled_tables
from agent_core.documents.readers.table_collector import TableCollector
from agent_core.documents.tables.raw import RawTable

_FEWEST_COLUMN_LINES = 3
_GUTTERS_TRIED = 12
_DEEPEST_SPLIT = 12
_CAPTION_LINES = 5


class Layout:
    """Arranges one file's pages in turn, since tables and spellings carry over between them."""

    def __init__(self) -> None:
        self._hyphens = Hyphens()
        self._collector = TableCollector(self._hyphens)
        self._open: OpenTable | None = None
        self._running_head: object = None
        self.last_lines: list[str | None] = []
        """Of the latest page, with None for each table."""

    def tables(self) -> list[RawTable]:
        return self._collector.tables()

    def page(
        self,
        place: str,
        frame: Frame,
        fragments: list[Fragment],
        rules: Rules,
        turned: Sequence[Fragment] = (),
    ) -> str:
        """`turned` text lies across the rest. Unless it is in a ruled cell, it is set apart."""
        if not fragments and not turned:
            return ""
        letters = " ".join([fragment.text for fragment in fragments])
        self._hyphens.learn(letters)
        if reads_from_the_right(letters):
            fragments, rules = [one.mirrored() for one in fragments], rules.mirrored()
            turned, frame = [one.mirrored() for one in turned], frame.after(MIRROR)
        ruled, rest = ruled_tables([*fragments, *turned], rules)
        apart = [one for one in turned if one in rest]
        parts = self._in_order([one for one in rest if one not in apart], ruled, rules)
        self._introduce(parts)
        self._open = OpenTable.ending(parts)
        self.last_lines = [part if isinstance(part, str) else None for part in parts]
        lines = []
        for part in parts:
            if isinstance(part, PageTable):
                self._collector.add(part, place, frame)
            lines += [part] if isinstance(part, str) else part.lines()
        return self._hyphens.resolved("\n".join([*lines, *(one.text for one in apart)]))

    def _in_order(self, fragments: list[Fragment], ruled: list[PageTable], rules: Rules) -> Parts:
        # A ruled table takes its place in the reading order as a line along its top.
        stand_ins = {}
        for table in ruled:
            left, top, right, _ = table.box
            stand_ins[left, top] = table
            fragments.append(Fragment(left, top, right, top + 1, "table"))
        parts: Parts = []
        for region in _regions(sorted(fragments, key=lambda one: one.middle), _DEEPEST_SPLIT):
            for found, run in groupby(region, key=lambda one: stand_ins.get(one[:2])):
                before = None if parts else self._open
                parts += [found] if found else with_tables(in_lines(run), rules.horizontal, before)
        return parts

    def _introduce(self, parts: Parts) -> None:
        """Tell each table what stands above it, on this page and the last."""
        above: list[str] = []
        before = self._open
        for part in parts:
            if isinstance(part, str):
                above.append(part)
                continue
            part.above = [line for line in above[-_CAPTION_LINES:] if line != self._running_head]
            if before:
                before.link(part, above)
            above, before = [], None
        self._running_head = parts[0] if parts else None


def _regions(fragments: list[Fragment], depth: int) -> list[list[Fragment]]:
    """Cut where running text stands in columns: above, left, right, below."""
    edges = Counter(round(one.left / 4) for one in fragments)
    common = [edge for edge, n in edges.most_common(_GUTTERS_TRIED) if n >= _FEWEST_COLUMN_LINES]
    best: tuple[int, int, float] = (0, 0, 0)
    for gutter in (edge * 4 - 3 for edge in common if depth):
        crossing = [n for n, one in enumerate(fragments) if one.left < gutter < one.right]
        for before, end in pairwise([-1, *crossing, len(fragments)]):
            start = before + 1
            while 0 < start < end and fragments[start].middle < fragments[before].bottom:
                start += 1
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
    ends, starts = [row[-1] for row in in_lines(left)], [row[0] for row in in_lines(right)]
    # Figures belong to the labels on their left, and a list's marks to the text on their right.
    figures = sum(is_value(one.text) or len(one.text) < 2 for one in starts)
    if figures * 2 > len(starts) or sum(len(one.text) < 5 for one in left) * 5 > len(left) * 4:
        return False
    left_runs, right_runs = _is_running_text(ends), _is_running_text(starts)
    # A table is written row by row, and columns one after the other.
    written = [one.left < gutter for one in sorted(band, key=lambda one: one.order) if one.order]
    in_turn = bool(written) and sum(a != b for a, b in pairwise(written)) <= 1 + len(band) // 25
    wordy = all(sum(len(one.text) for one in side) > 15 * len(side) for side in (left, right))
    flowing = sum(one.text[0].islower() for one in band) * 4 > len(band)
    if in_turn:
        return left_runs or right_runs or wordy
    return left_runs and right_runs and (flowing or len(in_lines(band)) * 2 >= len(band))


def _is_running_text(lines: list[Fragment]) -> bool:
    widths = sorted(one.right - one.left for one in lines)
    full = widths[len(widths) * 9 // 10] * 0.75
    long = [one for one in lines if one.right - one.left >= full and len(one.text.split()) >= 4]
    return len(long) * 2 > len(lines)
