"""Which lines of a table's body make one row, where no grid says so."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from agent_core.documents.readers.figures import is_value
from agent_core.documents.readers.geometry import SOFT_HYPHEN, Extent, Fragment, Rule
from agent_core.documents.readers.page_table import PageRow, box_of, put

_UNFINISHED = re.compile(
    rf"(?:[,&/{SOFT_HYPHEN}]|\w-|\b(?:and|or|of|to|for|from|in|on|at|by|with|the|per))$"
)
# In line heights.
_WIDEST_LEADING = 0.7
_NOTICEABLE = 0.15


def figure_columns(lines: Sequence[PageRow]) -> set[int]:
    """The first column holds labels, whatever they look like."""
    votes: Counter[int] = Counter()
    for line in lines:
        for column, cell in line.items():
            votes[column] += 2 if is_value(cell.lines[0].text) else -1
    return {column for column, vote in votes.items() if column and vote > 0}


def joined_rows(
    lines: list[PageRow], columns: list[Extent], rules: Sequence[Rule]
) -> list[PageRow]:
    if len(lines) < 2:
        return lines
    joints = _Joints(lines, columns, rules)
    rows = [dict(lines[0])]
    for line, joins in zip(lines[1:], joints.decide(), strict=True):
        if not joins:
            rows.append({})
        for cell in line.values():
            put(rows[-1], cell)
    return rows


class _Joints:
    """Joint `n` lies between line `n` and the next."""

    def __init__(self, lines: list[PageRow], columns: list[Extent], rules: Sequence[Rule]) -> None:
        self._lines, self._columns = lines, columns
        self._figures = figure_columns(lines)
        boxes = [box_of(line) for line in lines]
        height = median(bottom - top for _, top, _, bottom in boxes)
        self._gaps = [(below[1] - above[3]) / height for above, below in pairwise(boxes)]
        middles = [(top + bottom) / 2 for _, top, _, bottom in boxes]
        across = [r for r in rules if r.start < columns[0][1] and r.end > columns[-1][0]]
        self._ruled = [any(a < rule.at < b for rule in across) for a, b in pairwise(middles)]
        self._anchors = [self._is_anchor(line) for line in lines]
        between_rows = [
            gap for n, gap in enumerate(self._gaps) if self._anchors[n] and self._anchors[n + 1]
        ]
        self._row_gap = min(between_rows) if self._figures and between_rows else max(self._gaps)

    def decide(self) -> list[bool]:
        if self._rules_divide_rows():
            return [not ruled for ruled in self._ruled]
        if not self._figures:
            return [self._is_open(n) and self._text_runs_on(n) for n in range(len(self._gaps))]
        # A row has one line of figures. Between two such lines, the weakest joint gives way.
        strengths = [self._strength(n) for n in range(len(self._gaps))]
        anchors = [n for n, anchor in enumerate(self._anchors) if anchor]
        for first, following in pairwise(anchors):
            strengths[min(range(first, following), key=strengths.__getitem__)] = 0
        return [strength > 0 for strength in strengths]

    def _is_anchor(self, line: PageRow) -> bool:
        return any(n in self._figures and is_value(c.lines[0].text) for n, c in line.items())

    def _rules_divide_rows(self) -> bool:
        """They do if there are several, and no two rows lie between the same pair."""
        if sum(self._ruled) < 2 or self._figures:
            return False
        return all(
            ruled or self._text_runs_on(n) or len(self._lines[n + 1]) < len(self._columns)
            for n, ruled in enumerate(self._ruled)
        )

    def _is_open(self, n: int) -> bool:
        return not self._ruled[n] and self._gaps[n] < _WIDEST_LEADING

    def _pairs(self, n: int) -> list[tuple[int, Fragment, Fragment]]:
        above, below = self._lines[n], self._lines[n + 1]
        return [(c, above[c].lines[-1], below[c].lines[0]) for c in below if c in above]

    def _is_full(self, column: int, above: Fragment, below: Fragment) -> bool:
        """Whether the next word would not have fitted on the line."""
        word = below.words[0] if below.words else below
        reach = above.right + word.right - word.left + above.height * 0.3
        return len(above.words) != 1 and " " in above.text and reach > self._columns[column][1]

    def _text_runs_on(self, n: int) -> bool:
        below, pairs = self._lines[n + 1], self._pairs(n)
        if 0 not in below or self._gaps[n] < -0.2:
            return True
        if any(is_value(b.text) and is_value(a.text) for _, a, b in pairs):
            return False
        if len(below) < len(self._columns) or len(pairs) == len(below):
            tight = self._gaps[n] < self._row_gap - 2 * _NOTICEABLE
            return (
                bool(pairs)
                and all(
                    _UNFINISHED.search(a.text)
                    or (self._is_full(c, a, b) and (tight or b.text[0].islower()))
                    or (tight and b.text[0].islower())
                    for c, a, b in pairs
                )
                and (tight or len(below) < len(self._columns) or pairs[0][1].text[0].isupper())
            )
        return False

    def _strength(self, n: int) -> float:
        """Above 0 where the lines belong together."""
        if not self._is_open(n) or (self._anchors[n] and self._anchors[n + 1]):
            return 0
        above, below, gap = self._lines[n], self._lines[n + 1], self._gaps[n]
        if gap < -0.25:  # figures set halfway down a label of two lines
            return 9 - gap
        tight = gap < self._row_gap - _NOTICEABLE
        if 0 not in below and not self._anchors[n + 1]:
            return 2 + tight - gap
        if not (pairs := self._pairs(n)):
            labels_figures = not self._anchors[n] and not above[max(above)].text.endswith(":")
            return float(self._anchors[n + 1] and labels_figures and (tight or 0 not in below))
        column, first, second = pairs[0]
        if first.text.endswith(":") or (0 in below and 0 not in above and not tight):
            return 0
        lower = second.text[0].islower() and not first.text[0].islower()
        hanging = second.text[0].islower() and not self._anchors[n]
        unfinished = _UNFINISHED.search(first.text) or first.text.count("(") > first.text.count(")")
        # The widest label of a column always looks full, so that alone says little.
        full = self._is_full(column, first, second)
        long = full and len(first.text) > 45 and not self._anchors[n]
        aside = second.text[0] == "(" and not self._anchors[n + 1]
        return 3 * bool(unfinished) + 3 * (lower or hanging) + 2 * (tight and full) + long + aside
