"""The reports that go beside the results: CSV, one HTML page, and the leaderboard's format."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

from agent_core.assets import asset_text
from agent_core.config.atomic import replacing
from agent_core.documents.tables.formulas import keep_as_text
from agent_core.evaluation.own_agents import file_stem
from agent_core.evaluation.reporting import Standing, Table, money, tables
from agent_core.evaluation.results import Row
from agent_core.evaluation.runner import digest

PAGE, SUMMARY, DETAILS, LEADERBOARD = "report.html", "summary.csv", "results.csv", "leaderboard"

_COLUMNS = [name for name in Row.model_fields if name not in ("setup", "reasoning_trace")]


def write_reports(folder: Path, ranked: list[Standing]) -> None:
    rows = [row for one in ranked for row in one.rows]
    details = [[getattr(row, name) for name in _COLUMNS] for row in rows]
    _write(folder / DETAILS, _as_csv([_COLUMNS, *details]))
    _write(folder / SUMMARY, _as_csv(_summary(ranked)))
    _write(folder / PAGE, _page(ranked))
    for one in ranked:
        name = f"{file_stem(one.name)}-{digest(one.name)[:4]}.jsonl"
        _write(folder / LEADERBOARD / name, "".join(map(_submission, one.rows)))


def _summary(ranked: list[Standing]) -> Iterable[Sequence[object]]:
    yield (
        *("model", "agent", "tasks", "correct", "accuracy", "accuracy_low", "accuracy_high"),
        *("judged_solvable", "cost_usd", "seconds_per_task"),
    )
    for one in ranked:
        rates = [round(rate, 4) for rate in (one.accuracy.rate, *one.accuracy.interval)]
        yield (
            *(one.model, one.agent, len(one.rows), one.accuracy.hits),
            *(rates if one.accuracy.of else [None] * 3),
            *(one.solvable.hits, one.cost, round(one.seconds_per_task, 2)),
        )


def _as_csv(rows: Iterable[Sequence[object]]) -> str:
    """With the byte-order mark that Excel needs to take it for UTF-8."""
    csv.writer(text := io.StringIO()).writerows(rows)
    return "\ufeff" + keep_as_text(text.getvalue(), ".csv")[0]


def _submission(row: Row) -> str:
    fields = {"task_id": row.task_id, "model_answer": row.prediction or ""}
    return json.dumps({**fields, "reasoning_trace": row.reasoning_trace}) + "\n"


def _page(ranked: list[Standing]) -> str:
    parts = [*map(_bar, ranked)]
    parts += [f"<h2>{table.title}</h2>{_as_html(table)}" for table in tables(ranked)]
    parts.append("<h2>Every task</h2>")
    for one in ranked:
        header = ("Task", "Question", "True answer", "Prediction", "Outcome", "Time", "Cost")
        table = _as_html(Table("", header, [*map(_detail, one.rows)]))
        parts.append(f"<details><summary>{escape(one.name)}</summary>{table}</details>")
    return Template(asset_text("pages/evaluation.html")).substitute(body="\n".join(parts))


def _bar(one: Standing) -> str:
    (low, high), rate = one.accuracy.interval, one.accuracy.rate
    return (
        f'<div class="standing"><span>{escape(one.name)}</span><div class="track">'
        f'<div class="bar" style="width:{rate:.1%}"></div>'
        f'<div class="interval" style="left:{low:.1%};width:{high - low:.1%}"></div>'
        f"</div><b>{one.accuracy}</b></div>"
    )


def _detail(row: Row) -> list[str]:
    spent = [f"{row.seconds:.1f} s", money(row.cost_usd)]
    return [row.task_id, row.question, row.answer, row.said, row.outcome, *spent]


def _as_html(table: Table) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    lines = [line("th", table.header), *(line("td", row) for row in table.rows)]
    return "<table>" + "\n".join(lines) + "</table>"


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode(errors="replace"))
