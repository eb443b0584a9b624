"""Tables that only their alignment makes: where each begins and ends, and its columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from agent_core.documents.readers.continued_tables import OpenTable
from agent_core.documents.readers.figures import (
    as_cells,
    is_amount,
    is_placeholder,
    is_value,
    is_year,
    states_scale,
)
from agent_core.documents.readers.geometry import Extent, Fragment, Line, Rule, united
from agent_core.documents.readers.page_table import PageCell, PageRow, PageTable, put
from agent_core.documents.readers.table_headers import PERIOD, header_tiers, nearest, touched
from agent_core.documents.readers.wrapped_rows import joined_rows

_LIST_MARK = re.compile(r"\(\w{1,4}\)|\w{1,2}[.)]|\d+(?:\.\d+)+\.?|[-–—*†‡§o\ufffd]+|[⁰¹²³⁴-⁹⁽⁾]+")
# In line heights.
_WIDEST_ROW_GAP = 3.2
_WIDEST_HEADER_GAP = 1.6
_MOST_LINES_BETWEEN_ROWS = 8
_MOST_HEADER_LINES = 8


def with_tables(
    lines: list[Line], rules: Sequence[Rule], before: OpenTable | None
) -> Iterator[str | PageTable]:
    """Each line as text, or as part of a table. The first table may continue `before`."""
    cells = [_cells(line) for line in lines]
    done = at = 0
    while at < len(lines):
        if len(cells[at]) < 2:
            at += 1
            continue
        end = _end(cells, at)
        first = _first_body_line(cells, at, end)
        start = _start(cells, done, at, first, end)
        above = [_as_text(line) for line in cells[done:start]] if before else []
        headless = first == start or not any(map(_has_amounts, cells[start:end]))
        if before and headless and (table := _continuation(cells[start:end], before, above, rules)):
            yield from above
            yield table
            done, before = end, None
        elif sum(len(line) > 1 for line in cells[start:end]) > 1:
            header = cells[start:first]
            scales = [line for line in header if len(line) == 1 and states_scale(line[0].text)]
            if len(scales) < len(header):
                header = [line for line in header if line not in scales]
            else:
                scales = []
            yield from map(_as_text, cells[done:start] + scales)
            yield _table(header, cells[first:end], rules)
            done, before = end, None
        at = end
    yield from map(_as_text, cells[done:])


def _continuation(
    lines: list[Line], before: OpenTable, above: list[str], rules: Sequence[Rule]
) -> PageTable | None:
    """Lines with no header of their own, in the columns of the page before."""
    last = before.table.body[-1:]
    had_amounts = any(is_amount(c.text) for row in last for c in row.values() if c.first)
    repeats = [one.text for one in lines[0]] in before.table.headings
    if repeats or had_amounts != any(map(_has_amounts, lines)) or not before.may_follow(above):
        return None
    if not (columns := before.columns_for(lines)):
        return None
    rows = joined_rows([placed(line, columns) for line in lines], columns, rules)
    return PageTable(columns, [], rows, continues=before.table)


def _cells(line: Line) -> Line:
    if len(line) == 2 and len(line[1].text) > 20 and _LIST_MARK.fullmatch(line[0].text):
        decimal = line[0].text[-1].isdigit()
        if not decimal or line[1].left - line[0].right < 3 * line[0].height:
            return [united(line)]
    if len(line) > 1 and _is_stretched_prose(line):
        return [united(line)]
    return as_cells(line)


def _as_text(line: Line) -> str:
    return " | ".join([one.text for one in line])


def _is_stretched_prose(line: Line) -> bool:
    """Justified text can leave a gap as wide as a table's after a sentence."""
    return all(
        before.text[-1] in ".?!"
        and " " in after.text
        and after.left - before.right < 2 * after.height
        for before, after in pairwise(line)
    )


def _has_amounts(line: Line) -> bool:
    if len(line) > 2 and all(is_placeholder(one.text) for one in line[1:]):
        return True
    return any(is_amount(one.text) for one in line[1:])


def _gap(above: Line, below: Line) -> float:
    return (below[0].top - above[0].bottom) / max(below[0].height, above[0].height)


def _end(lines: list[Line], start: int) -> int:
    """A table goes on through its sections, until prose or another header crosses its figures."""
    figures: list[Extent] = []
    widest, last = lines[start], start
    for at in range(start, len(lines)):
        line = lines[at]
        if at > start and (
            _gap(lines[at - 1], line) > _WIDEST_ROW_GAP or at - last > _MOST_LINES_BETWEEN_ROWS
        ):
            break
        if _has_amounts(line):
            if figures and _is_misaligned(line, figures, widest):
                break
            new = [one for one in line[1:] if is_value(one.text) and not touched(one, figures)]
            figures += [(one.left, one.right) for one in new]
        elif _interrupts(line, figures, widest):
            break
        elif figures and touched(line[-1], figures) and _gap(lines[at - 1], line) > 1:
            continue  # the start of the next table's header, unless figures follow
        if len(line) > 1:
            widest, last = max(line, widest, key=len) if figures or at > start else line, at
    end = last + 1
    while end < at + (at == len(lines) - 1) and _is_tail(lines[end], lines[end - 1], widest):
        end += 1
    return end


def _is_misaligned(line: Line, figures: list[Extent], widest: Line) -> bool:
    values = [one for one in line[1:] if is_value(one.text)]
    astray = sum(not touched(one, figures) for one in values)
    return astray > 1 and astray * 2 > len(values) and len(figures) >= len(widest) - 1 > 1


def _interrupts(line: Line, figures: list[Extent], widest: Line) -> bool:
    if not figures:
        crossed = touched(line[0], [(one.left, one.right) for one in widest])
        return len(line) == 1 and len(crossed) > 1 and crossed[0] == 0
    over = [one for one in line if touched(one, figures) and not is_placeholder(one.text)]
    if len(line) == 1 and over:
        one = line[0]
        if is_amount(one.text):
            return False
        # A section's title may run on under the first figures; a sentence ends the table.
        is_title = one.left < min(figures)[0] - 4 * one.height and one.text[-1] != "."
        return not is_title or one.right > max(figures)[0]
    return any(one is not line[0] or is_year(one.text) for one in over) and (
        len(over) * 2 >= len(figures) or len(over) == len(line) or is_year(over[-1].text)
    )


def _is_tail(line: Line, above: Line, widest: Line) -> bool:
    """The rest of a cell of the last row, or a total with no label."""
    one, columns = line[0], touched(line[0], [(one.left, one.right) for one in widest])
    if len(line) > 1 or len(columns) != 1:
        return False
    if columns[0] and is_amount(one.text):
        return _gap(above, line) < 1 and abs(one.right - widest[columns[0]].right) < one.height
    return _gap(above, line) < 0.5 and (columns[0] > 0 or one.text[0].islower())


def _first_body_line(lines: list[Line], start: int, end: int) -> int:
    first = next((at for at in range(start, end) if _has_amounts(lines[at])), end)
    if first == end or first - start > _MOST_HEADER_LINES:
        is_form = len(lines[start]) == 2 and lines[start][0].text.endswith(":")
        return start + (not is_form and end - start > 1)
    # Titles of sections, the start of a label and rows without figures are no headings.
    figures = min(one.left for one in lines[first][1:] if is_value(one.text))
    for line in lines[first:end]:
        figures = min([figures, *(one.left for one in line[1:] if is_amount(one.text))])
    while first > start + 1 and (
        lines[first - 1][-1].right < figures
        or (
            all(is_placeholder(one.text) for one in lines[first - 1][1:])
            and len(lines[first - 1]) > 1
        )
        or (len(lines[first - 1]) == 1 and lines[first - 1][0].left < lines[first][0].right)
    ):
        first -= 1
    return first


def _start(lines: list[Line], done: int, start: int, first: int, end: int) -> int:
    """Takes in lone headings that stand over the columns, such as "Year ended 31 March"."""
    rows = [line for line in lines[first:end] if len(line) > 1]
    if not rows:
        return start
    labels = min(line[0].right for line in rows)
    values = min(line[1].left for line in rows)
    while start > done and len(lines[start - 1]) == 1:
        one = lines[start - 1][0]
        is_over = one.left > max(labels, values - 4 * one.height) and one.right > values
        if not is_over or _gap(lines[start - 1], lines[start]) > _WIDEST_HEADER_GAP:
            break
        middle = (min(line[0].left for line in rows) + max(line[-1].right for line in rows)) / 2
        is_title = abs(one.centre - middle) < 2 * one.height and not PERIOD.search(one.text)
        if is_title or (states_scale(one.text) and len(one.text) > 30):
            break
        start -= 1
    return start


def _table(header: list[Line], body: list[Line], rules: Sequence[Rule]) -> PageTable:
    columns = _columns(body, header)
    header = [[part for one in line for part in _divided(one, columns, True)] for line in header]
    lines = [placed(line, columns) for line in body]
    tiers = header_tiers(header, columns, rules)
    return PageTable(columns, tiers, joined_rows(lines, columns, rules))


def placed(line: Line, columns: list[Extent]) -> PageRow:
    row: PageRow = {}
    for one in (part for whole in line for part in _divided(whole, columns, False)):
        under = touched(one, columns)
        column = under[0] if under and not is_value(one.text) else nearest(one, columns)
        if len(line) == 1 and not under and not is_value(one.text) and one.right < columns[1][0]:
            column = 0
        put(row, PageCell([one], column, column))
    return row


def _columns(body: list[Line], header: list[Line]) -> list[Extent]:
    """From the fullest rows first, so that a cell across two columns doesn't unite them."""
    columns: list[Extent] = []
    for line in sorted((line for line in body if len(line) > 1), key=len, reverse=True):
        for one in line:
            under = touched(one, columns)
            if not under:
                columns.append((one.left, one.right))
            elif len(under) == 1:
                left, right = columns[under[0]]
                columns[under[0]] = min(left, one.left), max(right, one.right)
    columns.sort()
    headings = max(reversed(header), key=len, default=[])
    if len(columns) < 2:
        return [(one.left, one.right) for one in headings]
    columns = _strays_joined(columns, body, headings)
    # A column may be empty on this page, as "Paid in" often is.
    claimed = {n for one in headings for n in touched(one, columns)}
    for one in headings:
        if not touched(one, columns):
            beside = nearest(one, columns)
            if beside in claimed or (not beside and one.left > columns[0][1] and 1 in claimed):
                claimed = {n + (columns[n][0] > one.left) for n in claimed}
                columns = sorted([*columns, (one.left, one.right)])
                claimed.add(columns.index((one.left, one.right)))
            else:
                claimed.add(beside)
    return columns


def _strays_joined(columns: list[Extent], body: list[Line], headings: Line) -> list[Extent]:
    """A centred dash, or an indented label, belongs to the column beside it."""
    cells: list[dict[int, Fragment]] = [{} for _ in columns]
    for number, line in enumerate(body):
        for one in line if len(line) > 1 else ():
            cells[nearest(one, columns)][number] = one
    joined, held = columns[:1], cells[0]
    for column, own in zip(columns[1:], cells[1:], strict=True):
        before = joined[-1]
        names = {nearest(one, columns) for one in headings}
        both_named = {columns.index(column), columns.index(column) - 1} <= names
        height = max((one.height for one in own.values()), default=0)
        dashes = any(all(is_placeholder(c.text) for c in it.values()) for it in (held, own))
        labels = not any(is_value(c.text) for c in (*held.values(), *own.values()))
        near = column[0] - before[1] < height * (4 if dashes or labels else 1)
        if near and not both_named and held.keys().isdisjoint(own):
            joined[-1], held = (before[0], column[1]), held | own
        else:
            joined.append(column)
            held = own
    return joined


def _divided(one: Fragment, columns: list[Extent], is_heading: bool) -> list[Fragment]:
    """Cells that stand so close that they were taken for one."""
    if len(one.words) < 2 or len(touched(one, columns)) < 2:
        return [one]
    groups = groupby(one.words, key=lambda word: nearest(word, columns))
    parts = [united(list(words)) for _, words in groups]
    if all(is_value(part.text) for part in parts[1:]) and (
        not is_heading or is_value(parts[0].text)
    ):
        return parts
    spaces = [b.left - a.right for part in parts for a, b in pairwise(part.words)]
    widest = max(max(spaces, default=0) * 1.3, one.height * 0.33)
    return parts if all(b.left - a.right > widest for a, b in pairwise(parts)) else [one]
