"""Recognising the numbers and dates in a column of text. A column is judged as a whole."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from agent_core.documents.tables.sheet import Value

Kind = Literal["text", "number", "date", "boolean", "mixed", "empty"]

MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "–", "—", "?", "."})
"""These stay text, but do not stop the rest of a column from being numbers."""

_MONEY = r"(?:[$€£¥₹₩₽]|[A-Z]{1,2}\$|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?(?P<unit>{_MONEY})?\s?(?P<late>[-−])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?\.?)(?P<power>[eE][-+]?\d{1,3})?"
    rf"\s?(?P<after>%|{_MONEY})?(?P<last>-)?(?(open)\))",
)
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:(?:[{0}'’\s]\d\d)*[{0}'’\s]\d{{3}})+)(?:[{1}]\d*)?"
_WRITTEN_WITH = {
    ".": re.compile(_GROUPED.format(",", ".")),
    ",": re.compile(_GROUPED.format(".", ",")),
}
_SIMPLE = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(?:\d{1,2}|\d{4,}))?")
_CODE = re.compile(r"0\d+|\+?\d{16,}|\+\d[\d\s]{7,}")
_TIME = r"(?:[T\s,]+(\d\d?):(\d\d)(?::(\d\d))?\s?([AaPp][Mm])?)?"
_DATE = re.compile(r"(\d{1,4})([-/.])\s?(\d\d?)\2\s?(\d{1,4})" + _TIME)
_SHORT_DATE = re.compile(r"(0\d|1[0-2])/(0\d|1[0-2])")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％", "0123456789.,-%")
_MOSTLY = 0.8


@dataclass(frozen=True)
class Reading:
    """How to read a column."""

    kind: Kind
    convert: Callable[[str], Value] = str
    notice: str = ""
    """The rest of a sentence that starts with the column's name."""


def looks_like_data(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_narrow(text)) or _DATE.match(text))


def _narrow(text: str) -> str:
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some value can only be read with."""
    marks = set()
    for text in texts:
        if ("," in text or "." in text) and (number := _NUMBER.fullmatch(text)):
            fits = [m for m, form in _WRITTEN_WITH.items() if form.fullmatch(number["digits"])]
            if len(fits) == 1:
                marks.add(fits[0])
    return marks


def judge(
    texts: list[str], usual_mark: str, mark_is_known: bool, day_first: bool | None
) -> Reading:
    """`texts` are the distinct values. `usual_mark` serves where they show no decimal mark."""
    texts = [text for text in texts if text and text.lower() not in MISSING] or [
        text for text in texts if text
    ]
    if not texts:
        return Reading("empty")
    if all(map(_SIMPLE.fullmatch, texts)):
        return Reading("number", lambda text: _number(text, "."))
    if all(text.lower() in ("true", "false") for text in texts):
        return Reading(
            "boolean", lambda text: {"true": True, "false": False}.get(text.lower(), text)
        )
    if not any(character.isdigit() for text in texts[:200] for character in text):
        return Reading("text")
    return (
        _as_dates(texts, day_first)
        or _as_numbers(texts, usual_mark, mark_is_known)
        or Reading("text")
    )


def _as_numbers(texts: list[str], usual_mark: str, mark_is_known: bool) -> Reading | None:
    numbers = [match for text in texts if (match := _NUMBER.fullmatch(_narrow(text)))]
    if len(numbers) < len(texts) * 0.6 or any(map(_CODE.fullmatch, texts)):
        return None
    marks = decimal_marks(texts)
    if len(marks) > 1:
        return Reading(
            "text", notice="mixes decimal points and decimal commas; it was left as text."
        )
    if len({match["unit"] or match["after"] for match in numbers} - {None}) > 1:
        return Reading("text", notice="mixes units or currencies; it was left as text.")
    mark = next(iter(marks), usual_mark)
    others = [text for text in texts if isinstance(_number(text, mark), str)]
    if len(others) > max(len(texts) * (1 - _MOSTLY), 1) or len(others) == len(texts):
        return None
    said = []
    example = next((text for text in texts if "," in text or "." in text), None)
    if example and not marks and not mark_is_known and (mark == "," or "," in example):
        said.append(f"is ambiguous: {example} was read as {_number(example, mark)}")
    elif example and mark == ",":
        said.append(f"has decimal commas: {example} was read as {_number(example, mark)}")
    if others:
        said.append(f"has text among its numbers, such as “{others[0][:40]}”")
    notice = f"{', and '.join(said)}." if said else ""
    return Reading("number", lambda text: _number(text, mark), notice)


def _number(text: str, mark: str) -> Value:
    found = _NUMBER.fullmatch(_narrow(text))
    if not found or not _WRITTEN_WITH[mark].fullmatch(found["digits"]):
        return text
    digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".")
    negative = found["open"] or found["late"] or found["last"] or (found["sign"] or "+") != "+"
    power = int((found["power"] or "e0")[1:]) - (2 if found["after"] == "%" else 0)
    value = float(f"{digits}e{power}") if power or "." in digits else int(digits[:400])
    return -value if negative else value


def _as_dates(texts: list[str], day_first: bool | None) -> Reading | None:
    if all(map(_SHORT_DATE.fullmatch, texts)):
        return Reading("text", notice=f"is ambiguous: {texts[0]} may be day or month first.")
    trial = texts[:50]
    orders = [True, False] if day_first is None else [day_first]
    if all(sum(_date(t, first) != t for t in trial) < len(trial) * _MOSTLY for first in orders):
        return None
    read = {first: [_date(text, first) for text in texts] for first in orders}
    misses = {first: [v for v in values if isinstance(v, str)] for first, values in read.items()}
    first = min(orders, key=lambda order: len(misses[order]))
    differing = [
        t for t, a, b in zip(texts, read[orders[0]], read[orders[-1]], strict=True) if a != b
    ]
    if differing and set(misses[first]) - set(misses[not first]):
        return Reading("text", notice="mixes day-first and month-first dates; it was left as text.")
    if differing and len(misses[True]) == len(misses[False]):
        notice = (
            f"is ambiguous: {differing[0]} may be day first or month first, and nothing in the "
            "column settles it. It was left as text."
        )
        return Reading("text", notice=notice)
    notice = f"was read as {'day' if first else 'month'} first." if differing else ""
    if misses[first]:
        notice = f"has text among its dates, such as “{misses[first][0][:40]}”."
    return Reading("date", lambda text: _date(text, first), notice)


def _date(text: str, day_first: bool) -> Value:
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    if found := _DATE.fullmatch(text):
        with suppress(ValueError):
            return _numeric_date(found, day_first)
    elif len(text) < 20 and re.search(r"[A-Za-z]{3}.*\d\d$", text):
        for layout in _NAMED_MONTHS:
            with suppress(ValueError):
                return datetime.strptime(re.sub(r"[-,.\s]+", " ", text), layout).date()
    return text


def _numeric_date(found: re.Match[str], day_first: bool) -> Value:
    first, _, second, third, hour, minute, seconds, half = found.groups()
    if len(first) == 4:
        year, month, day = int(first), int(second), int(third)
    elif len(third) in (2, 4):
        day, month = (int(first), int(second))[:: 1 if day_first else -1]
        year = int(third) if len(third) == 4 else datetime.strptime(third, "%y").year
    else:
        raise ValueError(found[0])
    if hour is None:
        return date(year, month, day)
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return datetime(year, month, day, hours, int(minute), int(seconds or 0))
