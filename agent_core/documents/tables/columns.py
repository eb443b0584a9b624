"""What a column holds, and in which notation. A column is judged as a whole."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from agent_core.documents.tables.model import Kind
from agent_core.documents.tables.notation import (
    Figure,
    figure,
    is_missing,
    looks_like_data,
    normal,
    read_date,
    unwrapped,
)
from agent_core.documents.tables.sheet import NOT_CALCULATED, Value

SIMPLE = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(?:\d{1,2}|\d{4,}))?", re.ASCII)
"""A number that means the same everywhere."""
CODE = re.compile(r"0\d+|\+?\d{16,}|\+\d[\d\s]{7,}")
NAMES_A_CODE = re.compile(
    r"(?:^|[\s_.])(?:id|no|nr|num|number|code|ref|key|sku|zip|postcode|plz|account|acct|konto|gl"
    r"|doc|version|section|clause|wbs|#)\.?$|[a-z](?-i:I[Dd])$|nummer$",
    re.I,
)
_SHORT_DATE = re.compile(r"(0\d|1[0-2])/(0\d|1[0-2])")
_CENTS = re.compile(r"-?\d+[.,]\d\d")
_MOSTLY = 0.8
_MOST_WORDS = 4
_BOOLEANS = {"true": True, "false": False}
_KINDS: dict[type, Kind] = {
    int: "number",
    float: "number",
    bool: "boolean",
    date: "date",
    datetime: "date",
}


@dataclass(frozen=True)
class Conventions:
    """What the rest of the table, or the user, says of its notation."""

    decimal: str = "."
    decimal_is_known: bool = False
    decimal_is_given: bool = False
    day_first: bool | None = None
    statement: bool = False
    """Its rows are different quantities, so one column may hold amounts and percentages."""


@dataclass(frozen=True)
class ColumnFormat:
    kind: Kind
    decimal: str = "."
    day_first: bool | None = None
    remarks: tuple[tuple[str, str], ...] = ()
    """The rest of a sentence that starts with the column's name, and the guess in a few words."""

    def convert(self, text: str) -> Value | None:
        """Text that is neither of the column's kind nor a sign for "none" stays text."""
        if self.kind == "number":
            if self.decimal == "." and SIMPLE.fullmatch(text):
                return float(text) if "." in text else int(text)
            found = figure(text)
            if found and (number := found.value(self.decimal)) is not None:
                return number
        elif self.kind == "date":
            if day := read_date(text, bool(self.day_first)):
                return day
        elif self.kind == "boolean":
            if text.lower() in _BOOLEANS:
                return _BOOLEANS[text.lower()]
        else:
            return unwrapped(text.strip()) or None
        return None if is_missing(text) or text == NOT_CALCULATED else text

    def values(self, cells: Sequence[Value]) -> list[Value | None]:
        known = {cell: self.convert(cell) for cell in set(cells) if isinstance(cell, str)}
        return [known[cell] if isinstance(cell, str) else _whole(cell) for cell in cells]


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some value can only be read with."""
    figures = (figure(text) for text in texts if "," in text or "." in text)
    return {marks[0] for found in figures if found and len(marks := found.marks) == 1}


def judge(texts: list[str], name: str, conventions: Conventions) -> ColumnFormat:
    """`texts` are the distinct values of a column in which every cell is text."""
    if not any(texts):
        return ColumnFormat("empty")
    simple, others = [], []
    for text in texts:
        if SIMPLE.fullmatch(text):
            simple.append(text)
        elif not is_missing(text):
            others.append(text)
    if _are_codes(simple, name):
        return _text("holds codes that only look like numbers; it was left as text.")
    if simple and not others and not conventions.decimal_is_given:
        return ColumnFormat("number")
    texts = others + simple
    if texts and all(text.lower() in _BOOLEANS for text in texts):
        return ColumnFormat("boolean")
    if not simple and not any(character.isdigit() for text in texts[:200] for character in text):
        return ColumnFormat("text")
    return (
        _as_dates(texts, conventions.day_first)
        or _as_numbers(texts, conventions)
        or ColumnFormat("text")
    )


def judge_stored(cells: Sequence[Value], name: str, conventions: Conventions) -> ColumnFormat:
    """A column of a workbook or a database, whose cells have types of their own."""
    texts = list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))
    kinds = {_KINDS.get(one, "text") for one in set(map(type, cells)) - {str}}
    written = [text for text in texts if not is_missing(text) and text != NOT_CALCULATED]
    if not kinds:
        return _stored_as_text(texts, written, name, conventions)
    kind = kinds.pop() if len(kinds) == 1 else "mixed"
    if not written or kind == "mixed":
        return ColumnFormat(kind)
    read = judge(written, name, conventions)
    if read.kind == kind:
        said = f"has values stored as text, such as “{written[0]}”. They were read as {kind}s."
        return replace(read, remarks=((said, f"text read as {kind}s"), *read.remarks))
    stray = sum(map(set(written).__contains__, cells))
    if kind in ("number", "date") and stray <= sum(not isinstance(c, str) for c in cells):
        read = ColumnFormat(kind, conventions.decimal, conventions.day_first)
        left = [text for text in written if isinstance(read.convert(text), str)]
        return replace(read, remarks=_stray(left, kind))
    return ColumnFormat("mixed")


def _stored_as_text(
    texts: list[str], written: list[str], name: str, conventions: Conventions
) -> ColumnFormat:
    """Digits that were stored as text may be meant so. An amount or a date is not."""
    if not any(texts):
        return ColumnFormat("empty")
    start = written[:50]
    if not any(looks_like_data(text) or read_date(text, True) for text in start):
        return ColumnFormat("text")
    figures = [found for text in start if (found := figure(text))]
    amounts = any(f.unit or f.side or f.negative or {",", "."} <= set(f.digits) for f in figures)
    cents = all(_CENTS.fullmatch(text) for text in start) and not NAMES_A_CODE.search(name)
    read = judge(written, name, conventions)
    if read.kind == "date" or (
        read.kind == "number" and (amounts or cents or conventions.statement)
    ):
        return read
    trials = (judge(start, name, replace(conventions, day_first=first)) for first in (True, False))
    if kinds := {trial.kind for trial in trials} & {"number", "date"}:
        example = next(filter(looks_like_data, start), start[0])
        said = f"has values stored as text, such as “{example}”."
        return _text(said, f"{kinds.pop()}s stored as text left as text")
    return ColumnFormat("text")


def _text(notice: str, guess: str = "") -> ColumnFormat:
    return ColumnFormat("text", remarks=((notice, guess),))


def _stray(texts: list[str], kind: str) -> tuple[tuple[str, str], ...]:
    if not texts:
        return ()
    example = f"such as “{texts[0][:40]}”"
    return ((f"has text among its {kind}s, {example}.", f"text among {kind}s, {example}, skipped"),)


def _are_codes(simple: list[str], name: str) -> bool:
    """As accounts 4000.1 and 4000.10 are, which as numbers would be one."""
    if not NAMES_A_CODE.search(name):
        return False
    return any("." in text and text.endswith("0") and not text.endswith(".0") for text in simple)


def _as_numbers(texts: list[str], conventions: Conventions) -> ColumnFormat | None:
    figures = {text: found for text in texts if (found := figure(text))}
    if len(figures) < len(texts) * 0.5 or any(CODE.fullmatch(normal(text)) for text in texts):
        return None
    marks = set() if conventions.decimal_is_given else decimal_marks(figures)
    if len(marks) > 1:
        return _text(
            "mixes decimal points and decimal commas; it was left as text.",
            "mixed decimal marks left as text",
        )
    units = {found.unit for found in figures.values()} - {""}
    if len(units - {"%"} if conventions.statement else units) > 1:
        return _text("mixes units or currencies; it was left as text.", "mixed units left as text")
    mark = next(iter(marks), conventions.decimal)
    if not marks and not conventions.decimal_is_known and _dots_group(figures.values()):
        mark = ","
    others = [text for text in texts if text not in figures or mark not in figures[text].marks]
    allowed = len(texts) * (0.5 if conventions.statement else 1 - _MOSTLY)
    # Words such as "pending", and a spreadsheet's errors, can't be numbers in another notation.
    if all(text[0] == "#" or not any(map(str.isdigit, text)) for text in others):
        allowed = max(allowed, min(_MOST_WORDS, len(figures) - 1))
    if len(others) > max(allowed, 1) or len(others) == len(texts):
        return None
    remarks = [] if conventions.decimal_is_given else _of_marks(figures, mark, marks, conventions)
    if sides := {found.side for found in figures.values()} - {""}:
        bare = ", and an amount with neither as positive" * (len(sides) == 1)
        said = f"has credits and debits: CR was read as positive, DR as negative{bare}."
        remarks.append((said, "CR read as plus and DR as minus"))
    return ColumnFormat("number", mark, remarks=(*remarks, *_stray(others, "number")))


def _dots_group(figures: Iterable[Figure]) -> bool:
    """Beside a bare 750, 12.500 is twelve thousand: decimals would be padded in both."""
    digits = [found.digits for found in figures]
    padded = any("." in one and one.endswith("0") for one in digits)
    bare = [one for one in digits if one.isdecimal() and one != "0"]
    return padded and bool(bare) and max(map(len, bare)) <= 3


def _of_marks(
    figures: dict[str, Figure], mark: str, shown: set[str], conventions: Conventions
) -> list[tuple[str, str]]:
    marked = (text for text, found in figures.items() if {",", "."} & set(found.digits))
    if not (example := next(marked, None)):
        return []
    reading = f"{example} was read as {figures[example].value(mark)}"
    settled = shown or conventions.decimal_is_known or (conventions.statement and mark == ".")
    if not settled:
        return [(f"is ambiguous: {reading}.", reading.replace(" was ", " "))]
    return [(f"has decimal commas: {reading}.", "commas read as decimal")] if mark == "," else []


def _as_dates(texts: list[str], day_first: bool | None) -> ColumnFormat | None:
    if all(map(_SHORT_DATE.fullmatch, texts)):
        return _text(f"is ambiguous: {texts[0]} may be day or month first.")
    trial = texts[:50]
    orders = [True, False] if day_first is None else [day_first]
    found = sum(any(read_date(text, first) for first in orders) for text in trial)
    if found < max(min(len(trial) * _MOSTLY, len(trial) - 1), len(trial) / 2 + 0.1):
        return None
    read = {first: [read_date(text, first) for text in texts] for first in orders}
    misses = {
        first: [text for text, day in zip(texts, days, strict=True) if not day]
        for first, days in read.items()
    }
    first = min(orders, key=lambda order: len(misses[order]))
    differing = [
        t for t, a, b in zip(texts, read[orders[0]], read[orders[-1]], strict=True) if a != b
    ]
    if differing and set(misses[first]) - set(misses[not first]):
        return _text(
            "mixes day-first and month-first dates; it was left as text.",
            "mixed dates left as text",
        )
    # Nobody writes the month first with dots.
    if differing and len(misses[True]) == len(misses[False]) and "." not in differing[0]:
        return _text(
            f"is ambiguous: {differing[0]} may be day first or month first, and nothing in the "
            "column settles it. It was left as text.",
            "ambiguous dates left as text",
        )
    order = f"{'day' if first else 'month'} first"
    remarks = [(f"was read as {order}.", f"dates read {order}")] if differing else []
    return ColumnFormat("date", day_first=first, remarks=(*remarks, *_stray(misses[first], "date")))


def _whole(value: Value) -> Value:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if whole else value  # type: ignore[arg-type]
