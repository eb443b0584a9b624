"""What a model is asked about one file, and the checked cells that its reply gives."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from agent_core.assets import prompt
from agent_core.checks.terms import terms_in
from agent_core.checks.values import ValueChecker, numbers_in, parse_value, whole_dates_in
from agent_core.errors import DeskhandError
from agent_core.events import Claim, Column, ValueType
from agent_core.extraction.cells import Answers, Cell
from agent_core.schemas import Schema, closed

_FORMS: dict[ValueType, str] = {
    "text": "short text",
    "number": "a number, as 1234.5 or 12.5%",
    "date": "a date, as YYYY-MM-DD",
    "yesno": "yes or no",
    "list": "a list, with a quote for each item",
}
_NOTHING = re.compile(r"null|n/a|unknown|not (?:in this file|found|stated|given|specified)|", re.I)
_COUNTS = [str(count) for count in range(100)]
"""A text may spell these out, or leave them to be counted."""
_WORST_FIRST = ("contradicted", "unsupported", "unchecked", "supported")


def request(columns: Sequence[Column], row_per: str, text: str, doubts: str = "") -> str:
    parts = [
        _about(text, prompt("extract_quotes", questions=_listed(columns))),
        prompt("extract_rows", row_per=row_per) if row_per else "",
        prompt("extract_again", doubts=doubts) if doubts else "",
    ]
    return "\n\n".join(filter(None, parts))


def reply_schema(columns: Sequence[Column], row_per: str, only_from: str | None = None) -> Schema:
    """The quote comes first, so that the value is written with it in view.

    With the text `only_from`, a date or a number is one of its own. A small model rewrites 2014
    as 2024, and 2,778 as 2788.
    """

    def answer(column: Column) -> Schema:
        value: Schema = {"type": "string"}
        if column.type == "date" and only_from is not None:
            value["enum"] = ["", *whole_dates_in(only_from)]
        elif column.type == "number" and only_from is not None:
            sizes = dict.fromkeys([*numbers_in(only_from), *_COUNTS])
            value["enum"] = ["", *sizes, *(f"-{size}" for size in sizes)]
        one = closed({"quote": {"type": "string"}, "value": value})
        return {"type": "array", "items": one} if column.type == "list" else one

    row = closed({key: answer(column) for key, column in _keyed(columns).items()})
    return closed({"rows": {"type": "array", "items": row}}) if row_per else row


def second_request(columns: Sequence[Column], text: str) -> tuple[str, Schema]:
    """For the values alone. It starts as `request` does, so the text need not be read again."""
    rows = reply_schema(columns, "", text)["properties"]
    schema = closed({key: one["properties"]["value"] for key, one in rows.items()})
    return _about(text, prompt("extract_values", questions=_listed(columns))), schema


def with_second_reading(answers: Answers, reply: dict[str, Any] | None, file: str) -> Answers:
    """The checks show that a value is in the file, and not that it is the one asked for.

    A reply with the name of the `file` is no reading of its text.
    """
    doubted: Answers = {}
    for key, column in _keyed([*answers]).items():
        [cell], again = answers[column], str((reply or {}).get(key) or "")
        with suppress(DeskhandError):
            is_none = _NOTHING.fullmatch(again) or again in (file, PurePath(file).stem)
            value = None if is_none else parse_value(again, column.type)
            if value is not None and not _agree(value, cell.value):
                reason = f"Asked again, the model gave {again[:200]}."
                doubted[column] = [
                    cell.model_copy(update={"verdict": "unsupported", "reason": reason})
                ]
    return doubted


def _agree(one: object, other: object) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        shorter, longer = sorted((terms_in(one), terms_in(other)), key=len)
        return one == other or (bool(shorter) and shorter <= longer and not one[:4].isdigit())
    return one == other


def checked_answers(
    reply: dict[str, Any] | None, columns: Sequence[Column], row_per: str, checker: ValueChecker
) -> Answers:
    """A question that the reply skips is an error, and never "not in this file"."""
    rows: Any = (reply or {}).get("rows") if row_per else [reply]
    keyed = _keyed(columns)
    if not isinstance(rows, list) or not all(
        isinstance(row, dict) and keyed.keys() <= row.keys() for row in rows
    ):
        raise DeskhandError("The model's reply did not answer each question. Try another model.")
    return {c: [_cell(row[key], c, checker) for row in rows] for key, c in keyed.items()}


def _about(text: str, asked: str) -> str:
    return f"{prompt('extract')}\n\n{text}\n\n{asked}"


def _listed(columns: Sequence[Column]) -> str:
    return "\n".join(
        f"- {key} ({_FORMS[c.type]}): {c.question}" for key, c in _keyed(columns).items()
    )


def _keyed(columns: Sequence[Column]) -> dict[str, Column]:
    """Providers take only plain ASCII as the name of a field."""
    keyed: dict[str, Column] = {}
    for number, column in enumerate(columns, 1):
        key = re.sub(r"[^a-z0-9]+", "_", column.name.lower()).strip("_")[:40]
        keyed[key if key and key not in keyed else f"{key}__{number}"] = column
    return keyed


def _cell(given: Any, column: Column, checker: ValueChecker) -> Cell:
    answers = [
        (value, quote)
        for value, quote in _answers_in(given)
        if not _NOTHING.fullmatch(value.rstrip("."))
    ]
    if not answers:
        return Cell()
    values = [value for value, _ in answers]
    try:
        if column.type == "list":
            claims = [checker.check(column, value, quote) for value, quote in answers]
            return _of_claim(values, min(claims, key=lambda c: _WORST_FIRST.index(c.verdict)))
        value = parse_value("; ".join(values), column.type)
    except DeskhandError:
        reason = f"The model gave “{'; '.join(values)[:200]}”, which is not {_FORMS[column.type]}."
        return Cell(verdict="unsupported", reason=reason, evidence=checker.cite(answers[0][1]))
    return _of_claim(value, checker.check(column, value, answers[0][1]))


def _answers_in(given: Any, quote: str = "") -> list[tuple[str, str]]:
    """Values with their quotes. A provider that can't enforce a schema may give other shapes."""
    if isinstance(given, dict):
        return _answers_in(given.get("value"), str(given.get("quote") or ""))
    if isinstance(given, list):
        return [answer for item in given for answer in _answers_in(item, quote)]
    return [] if given is None else [(_whole(str(given)), _whole(quote))]


def _whole(text: str) -> str:
    """JSON can carry half of a surrogate pair, which can't be stored."""
    return text.strip().encode(errors="replace").decode()


def _of_claim(value: Any, claim: Claim) -> Cell:
    return Cell(value=value, verdict=claim.verdict, reason=claim.reason, evidence=claim.evidence)
