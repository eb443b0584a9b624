"""Finding rows of subtotals and totals, which would be counted twice if taken for data."""

import re
from typing import NamedTuple

from agent_core.documents.tables.columns import judge
from agent_core.documents.tables.sheet import Sheet, Value, plain

_LABEL = re.compile(
    r"\b((sub|grand)?totals?|(sub)?totaal|(sub)?totale|sum|(zwischen|gesamt)?summe|gesamt"
    r"|(gesamt|teil)?ergebnis|итого)\b|合計|合计|小計|小计",
    re.IGNORECASE,
)
_SUMMING = re.compile(r"=?\s*(SUM|SUBTOTAL)\(\s*(\d+\s*[,;]\s*)?\$?([A-Z]+)\$?\d+:\$?\3\$?\d", re.I)
_LABEL_COLUMNS = 3


class Totals(NamedTuple):
    certain: list[int]
    """Labelled as totals, and they add up, or have a formula that sums a column."""
    doubtful: list[int]


def find_totals(sheet: Sheet, cells: list[list[Value]], body: list[int]) -> Totals:
    """A label is not enough: a customer may well be called Total Energy."""
    labels = {c for row in body for c in cells[row][:_LABEL_COLUMNS] if type(c) is str}
    labels = set(filter(_LABEL.search, labels)) if _LABEL.search("\n".join(labels)) else set()
    suspects = (
        [row for row in body[1:] if not labels.isdisjoint(cells[row][:_LABEL_COLUMNS])]
        if labels
        else []
    )
    summed = {
        row
        for formulas in sheet.formulas.values()
        for row in suspects
        if _SUMMING.match(formulas.get(row, ""))
    }
    certain = set(summed)
    for column in range(max((len(cells[row]) for row in suspects), default=0)):
        if any(any(map(str.isdigit, _text(cells[row], column))) for row in suspects):
            certain |= _adding_up(cells, body, set(suspects), summed, column)
    return Totals(sorted(certain), [row for row in suspects if row not in certain])


def _adding_up(
    cells: list[list[Value]], body: list[int], suspects: set[int], known: set[int], column: int
) -> set[int]:
    """Those that hold the sum of the data since the start, or since any total before them."""
    values = [cells[row][column] if column < len(cells[row]) else "" for row in body]
    texts = list({value.strip() for value in values if isinstance(value, str)})
    convert = judge(texts, ".", False, True).convert
    found, running, starts, group = set(), 0.0, {0}, 0
    for above, row, value in zip([body[0], *body], body, values, strict=False):
        number = convert(value.strip()) if isinstance(value, str) else value
        amount = number if isinstance(number, int | float) and abs(number) < 1e18 else 0
        if row in suspects:
            start = round((running - amount) * 100)
            # Two rows of data may well be equal, so a group of one needs another sign.
            telling = group != 1 or _width(cells[row]) < _width(cells[above])
            if row in known or (amount and telling and starts & {start - 1, start, start + 1}):
                found.add(row)
                starts.add(round(running * 100))
                group = 0
                continue
        running, group = running + amount, group + 1
    return found


def _text(row: list[Value], column: int) -> str:
    return plain(row[column]) if column < len(row) else ""


def _width(row: list[Value]) -> int:
    return sum(cell != "" for cell in row)
