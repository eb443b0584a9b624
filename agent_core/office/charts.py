"""The numbers of a table that is to be a chart, and its picture for a Word file or a PDF."""

import re
from math import nan
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

from agent_core.errors import DeskhandError
from agent_core.office.outline import MUTED, RULE, SERIES_COLOURS, Grid, Plot, Span, plain
from agent_core.office.plot_fonts import font_families

MOST_LABELS = 16
INCHES, DPI, LABEL_WIDTH, MOST_UPRIGHT = (6.4, 3.2), 200, 16, 6
_AMOUNT = re.compile(r"([-−(]?)([$€£¥]?)([-−]?)(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)? ?(%?)\)?")


class Series(NamedTuple):
    name: str
    written: list[str]
    values: tuple[float | None, ...]
    number_format: str
    """Excel's, which shows the values as they were written."""


def chart_data(grid: Grid) -> tuple[list[str], list[Series]]:
    """The labels, and a series for each further column."""
    header, *rows = ([plain(cell).strip() for cell in row] for row in grid.rows)
    if len(header) < 2 or not rows:
        raise DeskhandError("A chart needs a column of labels, and one of numbers beside it.")
    labels, *columns = map(list, zip(*rows, strict=True))
    series = []
    for name, written in zip(header[1:], columns, strict=True):
        values, formats = zip(*map(_amount, written), strict=True)
        series.append(Series(name, written, values, max(formats, key=len)))
    parts = [value or 0 for value in series[0].values]
    if grid.chart == "pie" and (len(series) > 1 or min(parts) < 0 or not any(parts)):
        raise DeskhandError("A pie takes one column of positive numbers. Use a column chart.")
    return labels, series


def draw(grid: Grid, target: Path) -> Plot:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    labels, series = chart_data(grid)
    look: Any = {
        "font.family": font_families(),
        "font.size": 9,
        "text.parse_math": False,  # two dollar signs are no formula
        "axes.prop_cycle": cycler(color=[f"#{colour}" for colour in SERIES_COLOURS]),
        "axes.edgecolor": f"#{RULE}",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "xtick.color": f"#{MUTED}",
        "ytick.color": f"#{MUTED}",
    }
    with rc_context(look):
        figure = Figure(INCHES, DPI, layout="constrained")
        axes = figure.subplots()
        if grid.chart == "pie":
            slices = [f"{a}: {b}" for a, b in zip(labels, series[0].written, strict=True)]
            parts = [value or 0 for value in series[0].values]
            axes.pie(parts, labels=slices, startangle=90, counterclock=False)
        else:
            _draw_on_axes(axes, grid.chart, labels, series)
        figure.savefig(target)
    return Plot(target, [Span(", ".join(one.name for one in series))])


def _draw_on_axes(axes: Any, kind: str, labels: list[str], series: list[Series]) -> None:
    from matplotlib.ticker import PercentFormatter

    places, width = range(len(labels)), 0.7 / len(series)
    is_labelled, drawn = len(labels) * len(series) <= MOST_LABELS, []
    for number, one in enumerate(series):
        values = [nan if value is None else value for value in one.values]
        if kind == "line":
            drawn += axes.plot(places, values, marker="o")
            continue
        shifted = [place + width * (number - (len(series) - 1) / 2) for place in places]
        drawn.append((axes.barh if kind == "bar" else axes.bar)(shifted, values, width))
        if is_labelled:
            axes.bar_label(drawn[-1], one.written, padding=3)
    names, amounts = (axes.yaxis, axes.xaxis) if kind == "bar" else (axes.xaxis, axes.yaxis)
    turned = kind != "bar" and len(labels) > MOST_UPRIGHT
    names.set_ticks(places, [fill(one, LABEL_WIDTH) for one in labels], rotation=90 * turned)
    names.set_inverted(kind == "bar")
    in_percent = all(one.number_format.endswith("%") for one in series)
    amounts.set_major_formatter(PercentFormatter(1) if in_percent else "{x:,.12g}")
    axes.margins(**{"x" if kind == "bar" else "y": 0.12})
    if len(series) > 1:
        legend = [one.name for one in series]
        axes.figure.legend(drawn, legend, loc="outside lower center", ncols=3, frameon=False)


def _amount(text: str) -> tuple[float | None, str]:
    """The number, and the format that shows it as it was written."""
    if not text.strip(" -–—"):
        return None, ""
    if not (found := _AMOUNT.fullmatch(text.strip())):
        raise DeskhandError(
            f"A chart can't draw “{text}”. Write numbers as 1,234.5, with the unit in the header."
        )
    lead, currency, minus, whole, decimals, percent = found.groups("")
    value = float(whole.replace(",", "") + decimals) * (-1 if lead or minus else 1)
    code = "#,##0" + re.sub(r"\d", "0", decimals) + percent
    return value / 100 if percent else value, f'"{currency}"{code}' if currency else code
