"""Giving each number of a table its unit and scale."""

import re
from functools import cache

from agent_core.documents.tables.columns import NAMES_A_CODE, SIMPLE
from agent_core.documents.tables.notation import CURRENCY, figure
from agent_core.documents.tables.rows import RowData
from agent_core.documents.tables.scales import Measure, cell_measure, measure_in
from agent_core.documents.tables.totals import SMALL_TABLE

_IN_A_FORMAT = re.compile(rf"%|(?<=\[\$)[^\]-]+|(?<!\[){CURRENCY}")


def column_measures(
    data: RowData, column: int, heading: str, table: Measure, formats: dict[int, str]
) -> list[tuple[str, float] | None]:
    """None where there is no number. `formats` are a workbook's, by the row's position."""
    texts, values = data.texts[column], data.values[column]
    small = len(texts) <= SMALL_TABLE
    units = {text: _unit_written(text) for text in set(texts)}
    signs = set(units.values()) - {""}
    # Statements print a sign only in a column's first row and in its totals.
    currency = next(iter(signs - {"%"})) if len(signs - {"%"}) == 1 else table.unit
    percentages = "%" in signs and _holds_percentages(data, column, heading, signs)
    if signs and "%" not in signs and measure_in(heading).unit == "%":
        heading = ""  # a name over its neighbours, since its own cells have a currency
    if NAMES_A_CODE.search(heading):
        table, currency = Measure(), ""
    table = table._replace(unit=currency)
    usual = cell_measure(table, heading, "", "")
    measures: list[tuple[str, float] | None] = []
    for row, value in enumerate(values):
        if type(value) not in (int, float):
            measures.append(None)
            continue
        written = units[texts[row]] or _unit_shown(formats.get(data.positions[row], ""))
        unit, scale = usual
        if small:
            unit, scale = cell_measure(table, heading, data.sections[row], data.labels[row])
        if written == "%":
            unit, scale = "%", 1
        elif percentages and not written:
            unit, scale, values[row] = "%", 1, float(f"{value / 100:.15g}")  # type: ignore[operator]
        elif written:
            if unit == "%":
                unit, scale = cell_measure(table, "", "", "")
            unit = written
        if scale > 1 and (found := figure(texts[row])) and found.power:
            scale = 1  # "$1.2 billion" is scaled already
        measures.append((unit, scale))
    return measures


def _unit_written(text: str) -> str:
    found = None if SIMPLE.fullmatch(text) else figure(text)
    return found.unit if found else ""


@cache
def _unit_shown(code: str) -> str:
    found = _IN_A_FORMAT.search(code)
    return found[0] if found else ""


def _holds_percentages(data: RowData, column: int, heading: str, signs: set[str]) -> bool:
    """Whether its bare numbers are percentages too, as in 9%, 2, 34, 45%."""
    if signs != {"%"} or len(data.positions) > SMALL_TABLE:
        return signs == {"%"} and measure_in(heading).unit == "%"
    rows = [row for row, value in enumerate(data.values[column]) if type(value) in (int, float)]
    marked = [row for row in rows if "%" in data.texts[column][row]]
    if measure_in(heading).unit == "%" or not marked:
        return bool(marked)
    beside = (texts[marked[0]] for texts in data.texts[1:])
    has_amounts = any((found := figure(text)) and found.unit != "%" for text in beside)
    totalled = marked[-1] == rows[-1] and data.values[column][rows[-1]] == 1
    return marked[0] == rows[0] and (has_amounts or totalled)
