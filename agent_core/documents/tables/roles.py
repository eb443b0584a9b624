"""What each row under a header is: data, a total, a section's name or a note."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median

from agent_core.documents.tables.columns import NAMES_A_CODE, ColumnFormat
from agent_core.documents.tables.model import Role
from agent_core.documents.tables.notation import figure
from agent_core.documents.tables.scales import is_measure, measure_in
from agent_core.documents.tables.shapes import Cells, filled, is_label, year_of
from agent_core.documents.tables.sheet import Sheet, Value, column_of, plain
from agent_core.documents.tables.totals import TOTAL_WORD, Amounts, Sign, find_totals, sign_of

_SUMMING = re.compile(
    r"=?\s*\+?(?:SUM|SUBTOTAL)\(\s*(?:\d+\s*[,;]\s*)?\$?([A-Z]+)\$?(\d+):\$?\1\$?(\d+)\s*\)$", re.I
)
_RULE = re.compile(r"[-=_*+|\s]{3,}")
_STATES_A_FACT = re.compile(r"\d,\d{3}\b|\((?:see )?notes? \d.*\)$", re.I)
"""A statement's line with no amounts that heads nothing: "Contingencies (Note 9)"."""
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(("average", "avg", "mean", "mittelwert", "durchschnitt", "moyenne"), fmean),
    **dict.fromkeys(("promedio", "media", "média", "gemiddelde", "среднее", "平均"), fmean),
    **dict.fromkeys(("max", "maximum"), max),
    **dict.fromkeys(("min", "minimum"), min),
    **dict.fromkeys(("count", "anzahl"), len),
    "median": median,
}
_GRAND_TOTAL = re.compile(
    r"grand total|gesamtergebnis|total g[eé]n[eé]ral|total geral|totale complessivo|eindtotaal"
    r"|общий итог|総計|总计|총합계",
    re.I,
)
_MOST_NOTES = 8
_USUALLY = 0.6


@dataclass
class Body:
    """The rows under a header. Lists have an item for each row, and rows count within them."""

    sheet: Sheet
    positions: list[int]
    rows: list[Cells]
    left: int
    statement: bool
    roles: list[Role] = field(init=False)
    sections: list[str] = field(init=False)
    covered: dict[int, range] = field(default_factory=dict)
    """Each total, and the rows that it sums."""
    doubtful: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.roles = ["data"] * len(self.rows)
        self.sections = [""] * len(self.rows)

    def having(self, *roles: Role) -> list[int]:
        return [row for row, role in enumerate(self.roles) if role in roles]

    def follows_gap(self, row: int) -> bool:
        return row > 0 and self.positions[row] > self.positions[row - 1] + 1


def mark_text_rows(body: Body, header: Sequence[Cells], above: Sequence[Cells]) -> None:
    """Repeated headers, ruled lines, notes and the names of sections."""
    rows, roles = body.rows, body.roles
    width = max(map(len, map(filled, [*header, *rows[:50]])), default=0)
    repeated = {tuple(filled(row)) for row in header}
    firsts = {cells[0] for cells in repeated}
    titles = {re.sub(r"\d", "", plain(filled(row)[0])) for row in above}
    lone = []
    for number, row in enumerate(rows):
        first = row[0] if row[0] != "" else next(iter(filled(row)), "")
        if first in firsts and tuple(filled(row)) in repeated:
            roles[number] = "header"
        elif not isinstance(first, str):
            continue
        elif _RULE.fullmatch(first) and _RULE.fullmatch("".join(map(plain, row))):
            roles[number] = "note"
        elif width > 1 and len(row) - row.count("") == 1 and is_label(first):
            lone.append(number)
    _mark_closing_notes(body, set(lone), width)
    across = {span.top for span in body.sheet.merges if span.right > span.left}
    lone = [number for number in lone if roles[number] == "data"]
    # Rows with only a name may be data with blanks. Headings start at the top, and recur.
    headed = len(lone) > 1 and lone[0] == 0 and all(b - a > 1 for a, b in pairwise(lone))
    for number in lone:
        text, position = plain(filled(rows[number])[0]), body.positions[number]
        marked = text.endswith(":") or position in across or position in body.sheet.bold_rows
        if re.sub(r"\d", "", text) in titles or re.fullmatch(r"(?i)page \d+( of \d+)?", text):
            roles[number] = "note"
        elif body.statement or headed or marked or is_measure(text):
            heads = marked or is_measure(text) or not _STATES_A_FACT.search(text)
            roles[number] = "section" if heads and number < len(rows) - 1 else "note"


def _mark_closing_notes(body: Body, lone: set[int], width: int) -> None:
    end = len(body.rows)
    while end > 1 and (end - 1 in lone or body.roles[end - 1] == "note"):
        end -= 1
    for start in range(end, len(body.rows))[-_MOST_NOTES:]:
        text = plain(filled(body.rows[start])[0])
        after_total = any(sign_of(plain(cell)) == Sign.NAMED for cell in body.rows[start - 1])
        unlike = len(body.rows[start]) == 1 < width - 1 or len(text.split()) > 5 or ": " in text
        if body.follows_gap(start) or after_total or (" " in text and unlike):
            body.roles[start:] = ["note"] * (len(body.rows) - start)
            return


def mark_totals(
    body: Body, names: list[str], formats: list[ColumnFormat], values: list[list[Value | None]]
) -> None:
    """`values` has each column's."""
    rows = body.having("data")
    numeric = [n for n, one in enumerate(formats) if one.kind == "number"]
    keys = [n for n in numeric if _is_key(names[n], [values[n][row] for row in rows], n == 0)]
    summed = [n for n in numeric if n not in keys] or keys[1:]
    summed = [n for n in summed if not _is_rate(body, n, names[n])] or summed
    labels = [n for n, one in enumerate(formats) if n not in summed and one.kind != "empty"]
    labels = [n for n in labels if n not in numeric or n in keys]
    _mark_statistics(body, rows, labels, [values[n] for n in summed])
    _mark_parents(body, body.having("data"), [values[n] for n in summed])
    rows = body.having("data")
    signs = _signs(body, rows, labels, summed)
    columns = [[_amount(values[n][row]) for row in rows] for n in summed]
    amounts: list[Amounts] = list(zip(*columns, strict=True)) or [() for _ in rows]
    starts = {
        number
        for number, row in enumerate(rows)
        if body.follows_gap(row) or (row and body.roles[row - 1] == "section")
    }
    totals = find_totals(amounts, signs, starts, body.statement)
    body.doubtful += [rows[number] for number in totals.doubtful] if summed else []
    last = len(rows) - 1
    if last in totals.doubtful and _is_grand_mean(body, rows[last], labels, columns):
        totals.covered[last] = range(last)
        body.doubtful.remove(rows[last])
    data = [number for number in range(len(rows)) if number not in totals.covered]
    for number, parts in totals.covered.items():
        everything = not data or (data[0] in parts and data[-1] in parts)
        at_an_end = not data or not data[0] < number < data[-1]
        body.roles[rows[number]] = "total" if everything and at_an_end else "subtotal"
        body.covered[rows[number]] = range(rows[parts[0]], rows[parts[-1]] + 1) if parts else parts


def _is_grand_mean(
    body: Body, row: int, labels: list[int], columns: list[list[float | None]]
) -> bool:
    """A pivot table of averages ends in a "Grand Total" that is no sum, but lies among its rows."""
    if not any(_GRAND_TOTAL.fullmatch(plain(body.rows[row][n])) for n in labels):
        return False
    stated = [(own, [a for a in above if a is not None]) for *above, own in columns if own]
    return bool(stated) and all(above and min(above) <= own <= max(above) for own, above in stated)


def _mark_statistics(
    body: Body, rows: list[int], labels: list[int], columns: list[list[Value | None]]
) -> None:
    """An average or a maximum under a table is no data either, if it is what its label says."""
    texts = {
        row: " ".join(plain(body.rows[row][n]) for n in labels).strip(": ")
        for row in rows[-_MOST_NOTES:]
    }
    named = {row: how for row, text in texts.items() if (how := _STATISTICS.get(text.lower()))}
    if not named:
        return
    others = [row for row in rows if row < min(named)]
    # The last of them may be a total.
    for data in (others, others[:-1]):
        for row, compute in named.items():
            stated = [(own, v) for v in columns if (own := _amount(v[row])) is not None]
            parts = [
                (own, [a for n in data if (a := _amount(v[n])) is not None]) for own, v in stated
            ]
            if parts and all(len(p) > 2 and _rounds_to(compute(p), own) for own, p in parts):
                body.roles[row] = "total"
    unproven = (row for row in named if body.roles[row] == "data")
    body.doubtful += [row for row in unproven if texts[row] != "Max"]  # who may be a person


def _rounds_to(exact: float, shown: float) -> bool:
    return any(abs(round(exact, places) - shown) < 1e-9 for places in (0, 1, 2, 3, 4, 12))


def _mark_parents(body: Body, rows: list[int], columns: list[list[Value | None]]) -> None:
    """The rows that are exactly the sum of those indented one step under them."""
    depths = [body.sheet.indents.get(body.positions[row], 0) for row in rows]
    for number in (n for n, (a, b) in enumerate(pairwise(depths)) if b > a):
        after = (n for n in range(number + 1, len(rows)) if depths[n] <= depths[number])
        inside, row = range(number + 1, next(after, len(rows))), rows[number]
        children = [rows[n] for n in inside if depths[n] == depths[number + 1]]
        agree = [
            math.isclose(own, sum(_amount(values[child]) or 0 for child in children))
            for values in columns
            if (own := _amount(values[row]))
        ]
        if agree and all(agree):
            body.roles[row] = "total" if len(inside) == len(rows) - 1 else "subtotal"
            body.covered[row] = range(rows[inside[0]], rows[inside[-1]] + 1)


def _amount(value: Value | None) -> float | None:
    is_number = type(value) in (int, float) and abs(value) < 1e18  # type: ignore[arg-type, operator]
    return value if is_number and math.isfinite(value) else None  # type: ignore[arg-type, return-value]


def _is_key(name: str, values: list[Value | None], leftmost: bool) -> bool:
    """Ids and years label a row. That 1 and 2 make 3 says nothing."""
    whole = [value for value in values if type(value) is int]
    if len(whole) < sum(isinstance(value, int | float) for value in values):
        return False
    counting = len(whole) > 2 and all(b == a + 1 for a, b in pairwise(whole))
    years = all(map(year_of, whole[:50])) and (leftmost or "year" in name.lower())
    return bool(NAMES_A_CODE.search(name)) or years or (counting and leftmost)


def _is_rate(body: Body, column: int, name: str) -> bool:
    cells = (row[column] for row in body.rows[:20] if column < len(row))
    written = [found.unit == "%" for c in cells if isinstance(c, str) and (found := figure(c))]
    codes = list(body.sheet.formats.get(body.left + column, {}).values())[:20]
    shown = written or ["%" in code for code in codes]
    return measure_in(name).unit == "%" or sum(shown) * 2 > len(shown)


def _signs(body: Body, rows: list[int], labels: list[int], summed: list[int]) -> list[Sign]:
    sheet, signs = body.sheet, [Sign.NONE] * len(rows)
    worded: dict[int, Sign] = {}
    lacking: set[int] = set()
    complete = 0
    for column in labels:
        cells = [body.rows[row][column] for row in rows]
        texts = {cell for cell in cells if isinstance(cell, str)}
        if TOTAL_WORD.search("\n".join(texts)) or any(text[:1] == "*" for text in texts):
            known = {text: sign for text in texts if (sign := sign_of(text))}
            for number, cell in enumerate(cells):
                if isinstance(cell, str) and cell in known:
                    worded[number] = max(known[cell], worded.get(number, Sign.NONE))
        blank = [number for number, cell in enumerate(cells) if cell == ""]
        if len(blank) <= len(rows) * _USUALLY:
            lacking.update(blank)
            complete += 1
    bold = {number for number, row in enumerate(rows) if body.positions[row] in sheet.bold_rows}
    depths = [sheet.indents.get(body.positions[row], 0) for row in rows] if sheet.indents else []
    parents = {number for number, (a, b) in enumerate(pairwise(depths)) if b > a}
    for number in lacking | parents | (bold if len(bold) < len(rows) else set()):
        signs[number] = Sign.LAYOUT
    for number, sign in worded.items():
        if signs[number]:
            signs[number] = Sign.NAMED
        elif sign == Sign.NAMED or complete < 2 or body.statement:
            signs[number] = sign  # otherwise it has all that a record has, and is one
    for number in _summing(body, rows):
        signs[number] = Sign.FORMULA
    return signs


def _summing(body: Body, rows: list[int]) -> list[int]:
    """The rows with a formula that sums other rows of its own column."""
    positions = {
        position
        for column, formulas in body.sheet.formulas.items()
        if 0 <= column - body.left < len(body.rows[0])
        for position, formula in formulas.items()
        if (found := _SUMMING.match(formula))
        and column_of(found[1].upper()) == column
        and body.positions[0] < int(found[3]) <= body.positions[-1] + 1
    }
    return [number for number, row in enumerate(rows) if body.positions[row] in positions]


def name_sections(body: Body, labels: list[str]) -> None:
    """From headings, from subtotals that stand above their rows, and from indents."""
    above = {row: parts for row, parts in body.covered.items() if parts and parts[0] > row}
    if not above and "section" not in body.roles:
        return
    opened: list[tuple[int, str]] = []
    for row, role in enumerate(body.roles):
        opened = [(n, name) for n, name in opened if n not in above or row in above[n]]
        if parts := body.covered.get(row):  # a total is not under a heading among its own parts
            opened = [(n, name) for n, name in opened if n < parts[0] or n in above]
        if role == "section":
            depth = body.sheet.indents.get(body.positions[row], 0)
            if opened and opened[-1][0] == row - 1 and labels[row][:1].islower():  # it wraps
                opened[-1] = row, f"{opened[-1][1]} {labels[row].rstrip(': ')}"
                continue
            if not (row and body.roles[row - 1] == "section"):
                opened = [
                    (n, name)
                    for n, name in opened
                    if body.sheet.indents.get(body.positions[n], 0) < depth
                    or (body.roles[n + 1] == "section" and not _has_peer(body, n, row))
                ]
        body.sections[row] = " › ".join(name for _, name in opened)
        if role == "section" or (role == "subtotal" and row in above):
            opened.append((row, labels[row].rstrip(": ")))
        elif opened and parts and _closes(opened[-1], parts, labels[row]):
            opened.pop()


def _has_peer(body: Body, outer: int, row: int) -> bool:
    """Whether `row` also heads a heading, so that it replaces `outer`."""
    return body.roles[row + 1 :][:1] == ["section"] and row != outer


def _closes(section: tuple[int, str], parts: range, label: str) -> bool:
    return parts[0] <= section[0] + 1 and (not label or bool(TOTAL_WORD.search(label)))


def fill_groups(body: Body, values: list[list[Value | None]], columns: list[int]) -> list[int]:
    """A pivot table names a group only in its first row. Returns the columns that were filled.

    `columns` are the leading ones of text.
    """
    data = body.having("data")
    changed: list[int] = []
    if len(columns) < 2 or any(values[columns[-1]][row] is None for row in data):
        return []
    inner = [values[columns[-1]][row] for row in data]
    grouped = "subtotal" in body.roles or len(set(inner)) < len(inner)
    for column in columns[:-1]:
        cells = values[column]
        names = [cell for row, cell in enumerate(cells) if cell and body.roles[row] == "data"]
        repeats = len(set(names)) < len(names) and not changed
        if not grouped or repeats or len(names) == len(data) or not any(cells[: data[0] + 1]):
            continue
        current = None
        for row, role in enumerate(body.roles):
            if cells[row] is not None:
                current = cells[row]
            elif role == "data":
                cells[row] = current
        changed.append(column)
    return changed


def fill_outline(body: Body, values: list[list[Value | None]], columns: list[int]) -> list[int]:
    """In a pivot table's outline form, a group's name is only in the subtotal above its rows.

    `columns` are those in which the rows of data have nothing. Returns those that were filled.
    """
    changed = {}
    for row, parts in body.covered.items():
        for column in columns if parts and parts[0] > row and body.roles[row] == "subtotal" else ():
            if (name := values[column][row]) is not None:
                changed[column] = True
                for part in parts:
                    if body.roles[part] == "data":
                        values[column][part] = name
    return list(changed)
