"""Finding a table's header, which may have several rows, and naming its columns."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from agent_core.documents.tables.scales import is_measure, is_unit
from agent_core.documents.tables.shapes import (
    Cells,
    at,
    figure_columns,
    filled,
    heads,
    is_date,
    is_figure,
    is_label,
    is_labels,
    names_a_period,
    reach,
    year_of,
)
from agent_core.documents.tables.sheet import Span, plain

SEARCHED_ROWS = 100
_COMPARED_ROWS = 30
_MOST_TIERS = 5
_NOTE_MARK = re.compile(r"\(\d\)")


def find_header(rows: Sequence[Cells], gaps: set[int], merged: set[int]) -> tuple[int, list[int]]:
    """Which of these non-blank rows the body starts at, and which are the header.

    `gaps` are those that follow a blank row, and `merged` those with a cell across columns.
    """
    first = _first_full_row(rows)
    below = rows[first + 1 :][:_COMPARED_ROWS]
    if not _is_header(_without_note_marks(rows[first]), below):
        return first, []
    header = [first]
    while len(header) < _MOST_TIERS and (upper := header[0] - 1) >= 0 and header[0] not in gaps:
        if not _is_upper_tier(rows[upper], rows[header[0]], upper in merged):
            break
        header.insert(0, upper)
    while len(header) < _MOST_TIERS and (lower := header[-1] + 1) < len(rows) - 1:
        row, rest = _without_note_marks(rows[lower]), rows[lower + 1 :][:_COMPARED_ROWS]
        if not _is_lower_tier(row, [rows[n] for n in header], rest, header[-1] in merged):
            break
        header.append(lower)
    return header[-1] + 1, header


def _without_note_marks(row: Cells) -> Cells:
    """Among years, "(2)" is the mark of a footnote that has wrapped, and not minus two."""
    if sum(bool(year_of(cell)) for cell in row) < 2:
        return row
    return ["" if _NOTE_MARK.fullmatch(plain(cell)) else cell for cell in row]


def _first_full_row(rows: Sequence[Cells]) -> int:
    """Titles, comments and lines such as "Account, 1234" come before it."""
    reaches = [reach(row) for row in rows]
    several = [len(filled(row)) > 1 for row in rows]
    if sum(several) * 3 < len(rows) and not any(several[:10]):
        return 0
    comments = {n for n, row in enumerate(rows[:-1]) if plain(at(row, 0)).startswith("# ")}
    wide = [
        number
        for number, row in enumerate(rows[:SEARCHED_ROWS])
        if number not in comments
        and (several[number] or (reaches[number] > 1 and year_of(row[-1])))
    ] or [0]
    first, widest, keyed = wide[0], 0, True
    for number in wide:
        row, below = rows[number], rows[number + 1 :][:_COMPARED_ROWS]
        if widest and (reaches[number] > widest or keyed) and not _is_key_and_value(row):
            wider = sum(reach(cells) > widest for cells in below) * 2 >= max(len(below), 1)
            plain_text = is_labels(row) and not all(map(is_labels, [rows[first], *below[:4]]))
            if (wider or keyed) and (
                heads(row, below) or (plain_text and not figure_columns(below))
            ):
                first = number
                if keyed or reaches[number] >= max(reaches[number:][:_COMPARED_ROWS]):
                    break
        widest = max(widest, reaches[number])
        keyed = keyed and plain(filled(row)[0]).endswith(":")
    return first


def _is_key_and_value(row: Cells) -> bool:
    return [plain(cell).endswith(":") for cell in filled(row)] == [True, False]


def _is_header(row: Cells, below: Sequence[Cells]) -> bool:
    figures = [column for column, cell in enumerate(row) if cell != "" and is_figure(cell)]
    if not figures or heads(row, below):
        return True
    # A run of years also heads columns of words.
    years = [year_of(row[column]) or 0 for column in figures]
    in_a_run = len(years) > 1 and all(abs(a - b) == 1 for a, b in pairwise(years))
    return in_a_run and not any(
        is_figure(c) for r in below[:1] for c in filled(r[figures[0] :][:1])
    )


def _is_wording(row: Cells) -> bool:
    return all(not is_figure(cell) or year_of(cell) or is_date(cell) for cell in filled(row))


def _is_upper_tier(row: Cells, lower: Cells, merged: bool) -> bool:
    if not _is_wording(row) or reach(row) < 2 or plain(row[0]).endswith(":"):
        return False
    names = filled(lower)
    return row[0] == "" or merged or lower[0] == "" or len(set(names)) < len(names)


def _is_lower_tier(row: Cells, header: list[Cells], below: Sequence[Cells], merged: bool) -> bool:
    if reach(row) < 2:
        return False
    columns = figure_columns(below)
    if gives_units(row, below):
        return True
    if not columns:
        return merged and is_labels(row) and (row[0] == "" or reach(row) > len(filled(header[-1])))
    if not _is_wording(row) or not heads(row, below):
        return False
    if len(filled(row)) == 1 and all(at(header[-1], column) != "" for column in columns):
        return False  # a section's name, centred
    names = [tuple(at(cells, column) for cells in header) for column in columns]
    unnamed = len(set(names)) < len(names) or any(not filled(name) for name in names)
    periods = all(names_a_period(plain(at(row, column))) for column in columns if column)
    # In the first row of data, a word such as "pending" may stand where a number should.
    return merged or unnamed or (row[0] == "" and 0 not in columns) or (periods and columns != [0])


def gives_units(row: Cells, below: Sequence[Cells]) -> bool:
    named = [(n, plain(cell)) for n, cell in enumerate(row) if cell not in ("", "-")]
    over_figures = [n for n, _ in named if not is_label(at(below[0], n))] if below else []
    return bool(over_figures) and all(
        is_measure(text) or (is_unit(text) and n in over_figures) for n, text in named
    )


def column_tiers(
    header: Sequence[Cells], merges: list[Span], figures: list[int], width: int
) -> list[tuple[str, ...]]:
    """Each column's names, from the top. `merges` count their rows within `header`."""
    texts = [[" ".join(plain(at(row, n)).split()) for n in range(width)] for row in header]
    for number, tier in enumerate(texts):
        own = [span for span in merges if span.top <= number <= span.bottom]
        for top, left, _, right in own:
            tier[left : right + 1] = [texts[top][left]] * len(tier[left : right + 1])
        last = number == len(texts) - 1
        if not any(span.right > span.left for span in own) and not (last and number == 0):
            _spread(tier, texts[number + 1 :], figures)
    return [tuple(filter(None, dict.fromkeys(names))) for names in zip_longest(*texts)] or [
        () for _ in range(width)
    ]


def _spread(tier: list[str], lower: list[list[str]], figures: list[int]) -> None:
    """A name that is not merged still stands over its neighbours, from their left or middle."""
    start = next((column for column in figures if column), len(tier))
    named = [column for column in range(start, len(tier)) if tier[column]]
    if not named or (not lower and len(named) > 1):
        return
    if not lower:
        covered = figures if is_measure(tier[named[0]]) else []
    else:
        covered = [n for n in range(start, len(tier)) if any(names[n] for names in lower)]
    groups = _repeating(covered, lower[0]) if lower else []
    if 1 < len(groups) == len(named) and all(
        n in group for n, group in zip(named, groups, strict=True)
    ):
        owners = {column: n for n, group in zip(named, groups, strict=True) for column in group}
    else:
        owners = {c: max((n for n in named if n <= c), default=named[0]) for c in covered}
        periods = lower and all(names_a_period(lower[0][column]) for column in covered)
        if lower and not periods and not _is_of_periods(tier[named[0]]):
            owners = {column: owner for column, owner in owners.items() if owner <= column}
    for column, owner in owners.items():
        if column >= start:
            tier[column] = tier[column] or tier[owner]


def _is_of_periods(text: str) -> bool:
    words = r"\b(end(ed|ing)|as (of|at)|fiscal|years?|months|quarters?)\b|[a-z]{3}\.? ?\d\d?,?$"
    return is_measure(text) or bool(re.search(words, text, re.I))


def _repeating(columns: list[int], names: list[str]) -> list[list[int]]:
    """The columns, cut wherever a name comes again: Q1 Q2 | Q1 Q2."""
    groups: list[list[int]] = []
    for column in columns:
        if not groups or (names[column] and names[column] in (names[n] for n in groups[-1])):
            groups.append([])
        groups[-1].append(column)
    return groups
