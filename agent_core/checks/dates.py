"""Dates, in figures or with a month's name in English, German, French or Spanish."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MONTHS = (
    "january januar jänner janvier enero jan",
    "february februar février febrero feb",
    "march märz mars marzo mar",
    "april avril abril apr",
    "may mai mayo",
    "june juni juin junio jun",
    "july juli juillet julio jul",
    "august août agosto aug",
    "september septembre septiembre sept sep",
    "october oktober octobre octubre oct okt",
    "november novembre noviembre nov",
    "december dezember décembre diciembre dec dez",
)
_MONTH = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}
_NAME = rf"(?:{'|'.join(sorted(_MONTH, key=len, reverse=True))})(?![^\W\d])"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_ORDINAL = r"(?:st|nd|rd|th|er)?"
_YEAR = r"(?:1[5-9]|2[01])\d\d(?![\d]|[.,]\d)"

IN_FIGURES = re.compile(
    r"([0-9][0-9]{0,3})"  # the first digit stands alone for speed, as in `numbers.DIGITS`
    r"(?:([-/.])([0-9]{1,2})(?:\2([0-9]{1,4}))?|年([0-9]{1,2})月(?:([0-9]{1,2})日)?)(?![0-9])"
)
IN_WORDS = re.compile(
    rf"(?<![\w.,])(?P<day>{_DAY}){_ORDINAL}\.?[\s-]+(?:day\s+)?(?:of\s+|de\s+)?(?P<month>{_NAME})"
    rf"(?:\.?,?[\s-]+(?:de\s+)?(?P<year>{_YEAR})|-(?P<short>\d\d)\b)?"
    rf"|\b(?P<month_first>{_NAME})\.?[\s-]+(?:(?P<day_after>{_DAY}){_ORDINAL}"
    rf"(?:(?:,\s*|\s+)(?P<year_after>{_YEAR})|(?![\w%]|[.,]\d))"
    rf"|(?:of\s+|de\s+)?(?P<year_only>{_YEAR}))",
    re.IGNORECASE,
)


class Date(NamedTuple):
    """0 stands for a part that is not given."""

    year: int
    month: int
    day: int

    def is_given_by(self, other: "Date") -> bool:
        """A source may leave out the year, which it often has only in its heading."""
        same_year = self.year == other.year or 0 in (self.year, other.year)
        return self.month == other.month and self.day in (0, other.day) and same_year


class Dated(NamedTuple):
    start: int
    end: int
    readings: list[Date]
    """Two, where 03/04 could be either way round."""


def dates_in_figures(text: str) -> Iterator[Dated]:
    for found in IN_FIGURES.finditer(text):
        if len(found[1]) < 4 and not found[4]:  # 3.5, 3-4 or 3/4
            continue
        start = found.start()
        possible = [date for date in _numeric(found) if 1 <= date.month <= 12 and date.day <= 31]
        if possible and not text[start - 1 : start].isdigit():
            yield Dated(start, found.end(), list(dict.fromkeys(possible)))


def dates_in_words(text: str, start: int = 0, end: int | None = None) -> Iterator[Dated]:
    for found in IN_WORDS.finditer(text, start, len(text) if end is None else end):
        name = found["month"] or found["month_first"]
        year = found["year"] or found["year_after"] or found["year_only"] or found["short"]
        if name.lower() in _MONTH and (year or name not in ("may", "march", "mar")):  # verbs
            day = int(found["day"] or found["day_after"] or 0)
            date = Date(_year(year) if year else 0, _MONTH[name.lower()], day)
            yield Dated(found.start(), found.end(), [date])


def _numeric(found: re.Match[str]) -> list[Date]:
    first, separator, second, third, month, day = found.groups()
    if len(first) == 4:
        if not re.fullmatch(_YEAR, first) or (separator == "." and not third):
            return []
        return [Date(int(first), int(second or month), int(third or day or 0))]
    if not second or len(first) == 3 or len(third or "") not in (2, 4):
        return []
    year, one, other = _year(third), int(first), int(second)
    day_first = [Date(year, other, one)]
    return day_first if separator == "." else [*day_first, Date(year, one, other)]


def _year(digits: str) -> int:
    year = int(digits)
    return year if year > 99 else year + (2000 if year < 70 else 1900)
