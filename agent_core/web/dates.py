"""Dates as a model gives them: a year, a month or a day."""

import calendar
import re
from contextlib import suppress
from datetime import date

from agent_core.errors import DeskhandError


def period(text: str) -> tuple[date, date]:
    """The first and the last day that `text` covers."""
    if found := re.fullmatch(r"(\d{4})(?:[-/]?(\d\d?)(?:[-/]?(\d\d?))?)?(?:T.*)?", text.strip()):
        year, month, day = (None if part is None else int(part) for part in found.groups())
        with suppress(ValueError):
            if year and month is None:
                return date(year, 1, 1), date(year, 12, 31)
            if year and month:
                days = (1, calendar.monthrange(year, month)[1]) if day is None else (day, day)
                return date(year, month, days[0]), date(year, month, days[1])
    raise DeskhandError(f"{text[:40]} is not a date. Write it as 2021, 2021-06 or 2021-06-30.")


def span(start: str | None, end: str | None) -> tuple[str | None, str | None]:
    """Both ends as ISO days, each taken at its widest."""
    first = period(start)[0].isoformat() if start else None
    last = period(end)[1].isoformat() if end else None
    if first and last and first > last:
        raise DeskhandError(f"The period starts on {first}, after its end on {last}. Swap them.")
    return first, last
