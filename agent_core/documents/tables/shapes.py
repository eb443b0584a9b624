"""What a cell or a row looks like, before its column has been judged."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from agent_core.documents.tables.notation import DATE, is_missing, looks_like_data, normal
from agent_core.documents.tables.sheet import NOT_CALCULATED, Value, plain

Cells = Sequence[Value]

_YEAR = re.compile(r"((?:19|20)\d\d) ?(?:\*+|\(\w\)|\^\w|[¹²³])?")
_NAMES_A_PERIOD = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\b(?:FY|F|Q[1-4] ?|H[12] )'?\d\d\b")


def filled(row: Cells) -> list[Value]:
    return [cell for cell in row if cell != ""]


def reach(row: Cells) -> int:
    """How many cells it has, up to its last that holds something."""
    return next((index + 1 for index in reversed(range(len(row))) if row[index] != ""), 0)


def at(row: Cells, column: int) -> Value:
    return row[column] if column < len(row) else ""


def is_label(cell: Value) -> bool:
    if not isinstance(cell, str) or cell == NOT_CALCULATED:
        return False
    return not is_missing(cell) and not looks_like_data(cell)


def is_figure(cell: Value) -> bool:
    """A number or a date."""
    return looks_like_data(cell) if isinstance(cell, str) else True


def is_labels(row: Cells) -> bool:
    cells = filled(row)
    return bool(cells) and all(map(is_label, cells))


def year_of(cell: Value) -> int | None:
    found = _YEAR.fullmatch(normal(plain(cell)))
    return int(found[1]) if found else None


def is_date(cell: Value) -> bool:
    return bool(DATE.match(cell)) if isinstance(cell, str) else isinstance(cell, date)


def names_a_period(text: str) -> bool:
    return bool(_NAMES_A_PERIOD.search(text) or DATE.match(text))


def figure_columns(rows: Sequence[Cells]) -> list[int]:
    """Those in which figures outnumber labels."""
    return [
        column
        for column in range(max(map(len, rows), default=0))
        if (cells := filled([at(row, column) for row in rows]))
        and sum(map(is_figure, cells)) >= max(sum(map(is_label, cells)), 1)
    ]


def heads(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether `row` names columns of figures: by words, or by years, dates or a count."""
    columns = figure_columns(below)
    over = {column: row[column] for column in columns if at(row, column) != ""}
    labels = sum(map(is_label, over.values()))
    figures = {column: cell for column, cell in over.items() if is_figure(cell)}
    if not figures:
        return labels > 0
    return _are_periods(row, figures, below) or labels > len(figures)


def _are_periods(row: Cells, figures: dict[int, Value], below: Sequence[Cells]) -> bool:
    under = [c for cells in below for column in figures if is_figure(c := at(cells, column))]
    if all(map(is_date, figures.values())):
        return sum(map(is_date, under)) * 2 < len(under)
    years = [year for cell in figures.values() if (year := year_of(cell))]
    if len(years) == len(figures):
        steps = {abs(b - a) for a, b in pairwise(years)}
        if steps and max(steps) <= 10 and min(steps) == 1:
            return sum(bool(year_of(cell)) for cell in under) < len(under)
        if sum(bool(year_of(cell)) for cell in under) * 2 >= len(under):
            return False
        # One such number may be an amount, unless those below are written in another way.
        unlike = row[0] == "" or all(re.search(r"[.,]\d", plain(cell)) for cell in under)
        return max(steps) <= 10 if steps else unlike
    counts = [plain(cell) for cell in figures.values()]
    return (
        len(counts) > 3 and counts == [str(n + 1) for n in range(len(counts))] and 0 not in figures
    )
