"""Numbers and dates as people write them, one cell at a time."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

MISSING = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "nm", "n/m", "k.a.", "?", ".", ".."}
    | {"\\n", "<na>", "…", "..."}
)
MULTIPLES = {
    **dict.fromkeys(("k", "thousand"), 3),
    **dict.fromkeys(("m", "mm", "mn", "mio", "million"), 6),
    **dict.fromkeys(("b", "bn", "mrd", "billion"), 9),
    **dict.fromkeys(("tn", "trillion"), 12),
    "lakh": 5,
    "crore": 7,
}
_CODES = (
    "AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|GHS|HKD|HUF|IDR|ILS|INR|ISK|"
    "JPY|KES|KRW|KWD|LKR|MAD|MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|QAR|RMB|RON|RSD|RUB|SAR|SEK|SGD|"
    "THB|TRY|TWD|TZS|UAH|UGX|USD|VND|XAF|XOF|ZAR"
)
CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[£¥฿\u20a0-\u20c0﷼]|{_CODES})"
_MONEY = (
    rf"(?:{CURRENCY}|Rs\.?|Rp\.?|RM|KSh|[Kk]r\.?|S?Fr\.|zł|Kč|Ft|lei|TL|руб\.?|грн|лв\.?|円|元|원|S/"
    r"|R(?= \d|\d+[ ,.]\d))"
)
_NUMBER = re.compile(
    rf"(?P<before>(?:[-+(△▲]|{_MONEY}|[CD][Rr]\.?(?= )| ){{0,6}})"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?(?:[.,]-{1,2}(?!\S)|\.)?)(?P<power>[eE][-+]?\d{1,3})?"
    r"(?: ?(?P<multiple>(?i:thousand|[mb]illion|trillion|lakh|crore|mio|mrd|mn|bn|tn)\.?"
    r"|[kKmMB]))??"
    rf"(?P<after>(?:[-)%]|{_MONEY}|[CD][Rr]\.?|[cd]r| ){{0,6}})"
)
_UNIT = re.compile(rf"%|{_MONEY}|^ ?R ?$")
_SIDE = re.compile(r"(?<![A-Z])([CD])R", re.I)
_SOLL_OR_HABEN = re.compile(r"(?<=,\d\d) ?([SH])$")
_FOOTNOTED = re.compile(r"(.*\d[)%]*) ?(?:\*{1,3}|[†‡¹²³⁴]|\^\(?\w\)?|\([1-9a-z]\)|\[\w{1,2}\])")
_DASH = re.compile(rf"(?:{_MONEY} ?)?[-_]{{1,3}}(?: ?(?:%|{_MONEY}))?")
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:(?:[{0}'’ ]\d\d)*[{0}'’ ]\d{{3}})+)(?:[{1}]\d*)?"
_WRITTEN_WITH = {
    ".": re.compile(_GROUPED.format(",", ".")),
    ",": re.compile(_GROUPED.format(".", ",")),
}
_TIME = r"(?:[T\s,]+(\d\d?):(\d\d)(?::(\d\d))?\s?([AaPp][Mm])?)?"
DATE = re.compile(r"(\d{1,4})([-/.])\s?(\d\d?)\2\s?(\d{1,4})" + _TIME)
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_PLAIN = {
    **str.maketrans("０１２３４５６７８９．，－％（）￥＄", "0123456789.,-%()¥$"),
    **str.maketrans("٠١٢٣٤٥٦٧٨٩٫٬٪", "0123456789.,%"),
    **dict.fromkeys(map(ord, "−–—‒‑―"), "-"),
    **dict.fromkeys(map(ord, "\xa0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\xad\u061c\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")),
    **dict.fromkeys((*range(0x202A, 0x202F), *range(0x2066, 0x206A))),
}
_LONGEST_FIGURE = 60


class Figure(NamedTuple):
    """A number, apart from the question of its decimal mark."""

    digits: str
    negative: bool
    power: int
    unit: str
    side: str
    """`C` for a credit and `D` for a debit."""

    @property
    def marks(self) -> list[str]:
        """The decimal marks with which it can be read."""
        return [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(self.digits)]

    def value(self, mark: str) -> int | float | None:
        if not _WRITTEN_WITH[mark].fullmatch(self.digits):
            return None
        digits = re.sub(rf"[^\d{mark}]", "", self.digits).replace(",", ".")
        value = float(f"{digits}e{self.power}") if self.power or "." in digits else int(digits)
        return -value if self.negative else value


def unwrapped(text: str) -> str:
    """Exports write `="00123"` so that a spreadsheet keeps it as text."""
    return text[2:-1] if text.startswith('="') and text.endswith('"') and len(text) > 2 else text


def normal(text: str) -> str:
    """Without invisible marks, and with ASCII's digits, dashes and spaces."""
    return unwrapped(text if text.isascii() else text.translate(_PLAIN)).strip()


def is_missing(text: str) -> bool:
    """Whether it stands for no value, where a number or a date would be."""
    text = normal(text)
    return not text or text.lower() in MISSING or bool(len(text) < 9 and _DASH.fullmatch(text))


@lru_cache(4096)
def figure(text: str) -> Figure | None:
    if len(text) > _LONGEST_FIGURE:
        return None
    text = normal(text).removeprefix("'")
    if side := _SOLL_OR_HABEN.search(text):
        text = text[: side.start()] + (" DR" if side[1] == "S" else " CR")
    found = _NUMBER.fullmatch(text)
    if not found and (noted := _FOOTNOTED.fullmatch(text)):
        found = _NUMBER.fullmatch(noted[1])
    if not found:
        return None
    before, after = found["before"], found["after"]
    signs = before + after
    if before.count("(") != after.count(")") or signs.count("-") > 1:
        return None
    side = _SIDE.search(signs)
    unit = _UNIT.search(before.strip("-+(")) or _UNIT.search(after)
    multiple = (found["multiple"] or "").rstrip(".")
    if len(multiple) == 1 and not unit:  # 5m may be metres, and 12B a flat
        return None
    power = int((found["power"] or "e0")[1:]) + MULTIPLES.get(multiple.lower(), 0)
    read = Figure(
        digits=re.sub(r"[.,]-+$", "", found["digits"]),
        negative=any(sign in signs for sign in "-(△▲") or bool(side and side[1] in "Dd"),
        power=power - 2 * ("%" in after),
        unit=unit[0].strip() if unit else "",
        side=side[1].upper() if side else "",
    )
    return read if read.marks else None


def looks_like_data(text: str) -> bool:
    return bool(figure(text) or DATE.match(normal(text)))


def read_date(text: str, day_first: bool) -> date | None:
    text = normal(text)
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    if found := DATE.fullmatch(text):
        with suppress(ValueError):
            return _numeric_date(found, day_first)
    elif len(text) < 20 and re.search(r"[A-Za-z]{3}.*\d\d$", text):
        for layout in _NAMED_MONTHS:
            with suppress(ValueError):
                return datetime.strptime(re.sub(r"[-,.\s]+", " ", text), layout).date()
    return None


def _numeric_date(found: re.Match[str], day_first: bool) -> date:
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
