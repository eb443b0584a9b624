"""A typed value with its quote, as a cell of an extraction has them."""

import math
import re
from datetime import date

from agent_core.checks.citations import Verifier
from agent_core.checks.corpus import Corpus
from agent_core.checks.dates import Date, Dated, dates_in_figures, dates_in_words
from agent_core.checks.evidence import Evidence, Source
from agent_core.checks.figures import figures_in
from agent_core.checks.footnotes import Footnote
from agent_core.checks.numbers import NUMBER, Reading, all_readings, decimal_marks, readings
from agent_core.checks.pipeline import check_text, claim_about
from agent_core.checks.quotes import Haystack
from agent_core.checks.spelling import spellings
from agent_core.checks.terms import Terms, terms_in
from agent_core.checks.wording import QUOTE_PROBLEMS
from agent_core.documents.blocks import Block
from agent_core.documents.tables.sheet import plain
from agent_core.errors import DeskhandError
from agent_core.events import Citation, Claim, Column, ValueType, Verdict

Value = bool | int | float | str | list[str] | None
"""A date is text in ISO form."""
Outcome = tuple[Verdict, str]

STANDS: Outcome = "supported", ""
ABSENT: Outcome = "unsupported", "The quote does not have this value."
ONE_OF_SEVERAL: Outcome = "unchecked", "The quote has this value among others like it."

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}
_MINUS = re.compile(r"(?<!\w)[-−–][$€£¥]?$")
_BRACKET = re.compile(r"\([$€£¥]? ?$")
_GLUED_MONTH = re.compile(r"(?<=\d)([A-Za-z]{3,9})(?=\d)")  # as OCR reads 05MAR2018


def parse_value(text: str, kind: ValueType) -> Value:
    """What a model or the user wrote. Raises if it is not plainly of that kind."""
    if not (text := text.strip()):
        return None
    if kind == "list":
        return [item.strip() for item in text.split(";") if item.strip()]
    if kind == "text":
        return text
    value = _number(text) if kind == "number" else (_date if kind == "date" else _yes_or_no)(text)
    if value is None:
        forms = {"number": "a number, such as 1234.5", "date": "a date, such as 2025-03-31"}
        raise DeskhandError(f"“{text}” is not {forms.get(kind, 'yes or no')}.", "usage")
    return value


def whole_dates_in(text: str) -> list[str]:
    """In ISO form, with both readings of a date such as 06/03/2018."""
    found = (
        _iso(reading) for one in _dates(_GLUED_MONTH.sub(r" \1 ", text)) for reading in one.readings
    )
    return sorted({one for one in found if one})


def numbers_in(text: str) -> list[str]:
    """In every reading, with and without a scale such as "million", and with and without commas.

    A model that may not write the comma of 2,525 ends the number at 2.
    """
    found = (one for token in set(NUMBER.findall(text)) for one in all_readings(token, ""))
    sizes = {_amount(form) for one in found for form in (one, one.unscaled)}
    forms = (form for size in sorted(sizes) for form in (plain(size), f"{size:,.15g}"))
    return list(dict.fromkeys(forms))


class ValueChecker:
    """For the one document in `evidence`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._verifier = evidence, Verifier(evidence)
        self.source = evidence.documents[-1]

    def cite(self, quote: str) -> Citation:
        return self._verifier.verify(Footnote(self.source.name, "", quote)).citation

    def check(self, column: Column, value: Value, quote: str) -> Claim:
        """Supported only if the file has the quote, and the quote has this value and no rival."""
        citation = self.cite(quote)
        if citation.verified:
            verdict, reason = self._against(column, value, quote)
        elif value is False and citation.problem == "no_quote":
            verdict, reason = "unchecked", "No passage was found that says so."
        else:
            problem = QUOTE_PROBLEMS[citation.problem or "not_found"]
            verdict, reason = "unsupported", f"{problem.capitalize()}."
        text = f"{column.name}: {value}"
        return claim_about(text, 0, len(text), citation, verdict=verdict, by="quote", reason=reason)

    def _against(self, column: Column, value: Value, quote: str) -> Outcome:
        if isinstance(value, bool):
            return "unchecked", "The quote is in the file. The answer is the model's reading of it."
        if isinstance(value, int | float):
            outcome = self._number(column, value, quote)
        else:
            outcome = (_date_in if column.type == "date" else _text_in)(str(value), quote)
        if outcome == STANDS and not _words(quote) - _words(str(value)):
            return "unchecked", "The quote has only the value, and does not say what it is."
        if outcome == STANDS and not _asked(column) & terms_in(quote):
            return "unchecked", "The quote has the value, but none of the question's words."
        return outcome

    def _number(self, column: Column, value: float, quote: str) -> Outcome:
        """As a claim, it is held to the row and the column that its name and question point at."""
        self._evidence.question = column.question
        sign = "%" * any(one.scale == 0.01 for one in _equal_readings(value, quote, ""))
        figure = f"{plain(value)}{sign}"
        claims = check_text(f"{column.name}: {figure}", self._evidence).claims
        claim = next((one for one in reversed(claims) if one.figure), Claim(text=""))
        if claim.verdict == "contradicted" and claim.by == "table":
            return claim.verdict, claim.reason
        shown = "\n".join(block.text for block in self.source.shown.values())
        outcome = _number_in(value, quote, shown)
        if outcome == STANDS and _has_rival(value, quote, shown, _asked(column)):
            return "unchecked", "Another line has the same words, and another number."
        is_bound = claim.verdict == "supported" and claim.by == "table"
        return STANDS if outcome == ONE_OF_SEVERAL and is_bound else outcome


def _number_in(value: float, quote: str, around: str) -> Outcome:
    """`around` is the file's text. It has the decimal mark, and what a quote may have cut off."""
    marks, size = decimal_marks(NUMBER.findall(around)), abs(value)
    quote = _without_dates(quote)
    tokens = list(NUMBER.finditer(quote))
    same = [token for token in tokens if _equal_readings(value, token[0], marks)]
    if not same:
        scaled = (one for token in tokens for one in all_readings(token[0], marks))
        factors = (1, 1e3, 1e6, 1e9)
        if any(math.isclose(size, one.unscaled.value * by) for one in scaled for by in factors):
            return "unchecked", "The quote has these digits at another scale."
        spelt = any(_has(quote, words) for words in spellings(float(size)))
        return ("unchecked", "The quote has this number in words.") if spelt else ABSENT
    if not _equal_readings(value, around, marks):
        return "unchecked", "The file has these digits at another scale."
    befores = [(quote[: token.start()], quote[token.end() :]) for token in same]
    has_minus = any(_MINUS.search(before) or after.startswith("-") for before, after in befores)
    is_bracketed = any(_BRACKET.search(before) for before, _ in befores)
    if (value < 0 and not (has_minus or is_bracketed)) or (value > 0 and has_minus):
        return "unchecked", "The quote has this number with another sign."
    if any(len({one.value for one in readings(token[0], marks)}) > 1 for token in same):
        return "unchecked", "The quote's number can be read in two ways."
    return ONE_OF_SEVERAL if len(same) < len(tokens) else STANDS


def _asked(column: Column) -> Terms:
    return terms_in(f"{column.name} {column.question}")


def _has_rival(value: float, quote: str, around: str, asked: Terms) -> bool:
    """A line with all of its words, or one that fits the question better.

    "Total 295.00" has a rival in "Grand total 343.95", and "Sub total 5.00" in "Total 5.30".
    """
    words, own = _words(quote), terms_in(" ".join(_words(quote)))

    def is_alike(line: str) -> bool:
        terms = terms_in(" ".join(_words(line)))
        fits_better = own & asked <= terms and len(terms - asked) < len(own - asked)
        return all(word in line for word in words) or (bool(own & asked) and fits_better)

    alike = (
        _without_dates(one) for one in around.casefold().splitlines() if words and is_alike(one)
    )
    marks = decimal_marks(NUMBER.findall(around))
    return any(NUMBER.search(line) and not _equal_readings(value, line, marks) for line in alike)


def _equal_readings(value: float, text: str, marks: str) -> list[Reading]:
    found = (one for token in set(NUMBER.findall(text)) for one in all_readings(token, marks))
    return [one for one in found if math.isclose(_amount(one), abs(value), rel_tol=1e-14)]


def _amount(reading: Reading) -> float:
    """12.5% is 12.5, as it is written."""
    return float(f"{reading.unscaled.value if reading.scale == 0.01 else reading.value:.15g}")


def _date_in(value: str, quote: str) -> Outcome:
    wanted, dates = Date(*map(int, value.split("-"))), _dates(_GLUED_MONTH.sub(r" \1 ", quote))
    same = [one for one in dates if wanted in one.readings]
    if not same:
        in_part = any(wanted.is_given_by(reading) for one in dates for reading in one.readings)
        return ("unchecked", "The quote gives no year.") if in_part else ABSENT
    if all(len(one.readings) > 1 for one in same):
        return "unchecked", "The quote's day and month can be read either way round."
    return ONE_OF_SEVERAL if len(same) < len(dates) else STANDS


def _text_in(value: str, quote: str) -> Outcome:
    if _has(quote, value):
        return STANDS
    quoted = Corpus([Source("", extra=[Block("", quote)])])
    if missing := next((one for one in figures_in(value) if not quoted.holds(one)), None):
        return "unsupported", f"The quote does not have {missing.text}."
    if not terms_in(value) & terms_in(quote) and not figures_in(value):
        return ABSENT
    return "unchecked", "The quote is in the file. The value is in the model's words."


def _has(quote: str, words: str) -> bool:
    return next(Haystack([quote]).find(words), None) is not None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", _without_dates(text).casefold()))


def _dates(text: str) -> list[Dated]:
    return [*dates_in_figures(text), *dates_in_words(text)]


def _without_dates(text: str) -> str:
    """Their digits are no amounts. A year alone stays, since it may be what is asked for."""
    for start, end, found in _dates(text):
        if found[0].day:
            text = text[:start] + " " * (end - start) + text[end:]
    return text


def _number(text: str) -> float | None:
    tokens = list(NUMBER.finditer(text))
    found = readings(tokens[0][0], ".") if len(tokens) == 1 else []
    if len(found) != 1:
        return None
    before = text[: tokens[0].start()]
    if before.endswith((".", ",")) and not before[-2:-1].isalpha():  # .5 is not 5
        return None
    size = _amount(found[0]) * (-1 if re.search(r"[-−–(]", before) else 1)
    return int(size) if size.is_integer() and abs(size) < 1e15 else size


def _date(text: str) -> str | None:
    found = {reading for one in _dates(text) for reading in one.readings}
    return _iso(found.pop()) if len(found) == 1 else None


def _iso(reading: Date) -> str | None:
    try:
        return date(*reading).isoformat()
    except ValueError:
        return None


def _yes_or_no(text: str) -> bool | None:
    return _YES_OR_NO.get(text.lower().rstrip("."))
