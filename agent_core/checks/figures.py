"""The figures and dates that an answer states, as against those that only organise it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent_core.checks.dates import Date, dates_in_figures, dates_in_words
from agent_core.checks.footnotes import MARK
from agent_core.checks.numbers import NUMBER, Reading, all_readings, decimal_marks, readings
from agent_core.markdown import CODE

Span = tuple[int, int]

LOOSEST = 0.2
"""The widest rounding, as a share of the figure: "about 100" takes in 90 to 110."""

_POINTERS = (
    "pages?|pp?\\.|lines?|rows?|columns?|slides?|paragraphs?|paras?\\.?|sections?|clauses?|"
    "chapters?|articles?|steps?|items?|options?|points?|tables?|figures?|fig\\.|sheets?|parts?|"
    "class|series|level|tier|phase|type|version|appendix|notes?|top|first|last|seiten?|zeilen?|§"
)
_NO_FIGURE = re.compile(
    "|".join(
        [
            CODE,
            MARK,
            r"\]\([^)\s]*\)|(?:https?://|www\.)\S+|[\w.+-]+@[\w.-]+",
            r"(?<![\w.-])[\w-]*(?:[./\\][\w-]+)*\.[a-z][a-z\d]{1,4}\b(?:#\S+)?",  # a file's name
            r"^[ \t>#*_-]*\d{1,3}(?:(?:\.\d+)*[.)]|(?:\.\d+)+(?= +(?-i:[A-Z])))[*_]*[ \t]+(?=\S)",
            r"(?<![\w)])\(\d\d?\)(?= \w)|\[\d\d?\]|#\d\d?\b",
            rf"(?<!\w)(?:{_POINTERS})[ =]?\d+(?:\.\d+)*(?:(?:,? and |, |[-–]| to )\d{{1,3}})*"
            r"(?![\d%]|[.,]\d| ?(?:%|million|billion|euros?|dollars?))",
            r"\b\d+(?:st|nd|rd|th)\b|\b(?:10-[KQ]|8-K|20-F)\b|(?<![\w.])[a-z]=\d+\b(?![.,]\d)",
            r"(?-i:(?<![\w.,$€£])\d[A-Z](?:['’]s)?(?= [a-z]+\b)(?<![KB])"  # 3M
            r"(?! (?:in|of|on|to|for)\b))",
            r"(?<=[a-z])\^\{?-?\d(?![\d%]|[.,]\d)",  # a unit's power, as in km^2
            r"(?-i:(?<![A-Za-z])(?!(?:EUR|USD|GBP|CHF|JPY|CNY|INR|Rs)\d)[A-Za-z]+\$?\d[\w.]*)",
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)
_CLOCK = re.compile(r"\b\d\d?:\d\d(?::\d\d)?\b")
_ROUGHLY = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*\.?|circa|ca\.|some|etwa|rund|ungefähr|environ|unos|"
    r"aproximadamente|(?P<bound>nearly|almost|over|under|above|below|than|least|fast|knapp|über))"
    r"|[~≈约約])[\s*_$€£¥]*$",
    re.IGNORECASE,
)
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s")
_NUMBERED = re.compile(r"^[#* ]*\d+[.)]", re.MULTILINE)
_ROW_NUMBER = re.compile(r"^\|[\s*]*(\d+)[.*\s]*\|", re.MULTILINE)


@dataclass
class Figure:
    text: str
    start: int
    end: int
    numbers: list[Reading] = field(default_factory=list)
    """What it may mean, each with the unit to which it may have been rounded."""
    dates: list[Date] = field(default_factory=list)
    clock: bool = False

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"(?:19|20)\d\d", self.text))

    @property
    def is_amount(self) -> bool:
        return bool(self.numbers) and not self.is_year

    @property
    def is_percentage(self) -> bool:
        return any(reading.scale == 0.01 for reading in self.numbers)

    @property
    def digits(self) -> int:
        """How many are significant. With few, a match is likely to be chance."""
        return len(re.sub(r"\D", "", self.text).strip("0"))


def figures_in(body: str) -> list[Figure]:
    """`body` is an answer without the definitions of its footnotes."""
    hidden = [it.span() for it in _NO_FIGURE.finditer(body) if not _is_figure_as_code(it[0])]
    figures = _dates(body, hidden)
    text = _blanked(body, [*hidden, *_row_numbers(body), *((f.start, f.end) for f in figures)])
    figures += [Figure(it[0], *it.span(), clock=True) for it in _CLOCK.finditer(text)]
    text = _CLOCK.sub(lambda it: " " * len(it[0]), text)
    figures += _numbers(text, _lengths_of_lists(body))
    return sorted(figures, key=lambda figure: figure.start)


def _dates(body: str, hidden: list[Span]) -> list[Figure]:
    """Only the end must be in the open, since the "3rd" of a date is hidden as an ordinal."""
    found = [*dates_in_words(body), *dates_in_figures(body)]
    return [
        Figure(body[start:end], start, end, dates=dates)
        for start, end, dates in found
        if not any(left <= start and end <= right for left, right in hidden)
    ]


def _numbers(text: str, lengths: set[str]) -> Iterator[Figure]:
    tokens = list(NUMBER.finditer(text))
    marks = decimal_marks(token[0] for token in tokens)
    for token in tokens:
        before, after = text[max(token.start() - 24, 0) : token.start()], text[token.end() :][:8]
        # "These 3 invoices:" counts the answer's own list.
        counts = re.match(r"[*_]* [^\W\d]", after) and before[-1:] not in ("$", "€", "£")
        if counts and token[0] in lengths:
            continue
        found = readings(token[0], marks) or list(all_readings(token[0], marks))
        if re.fullmatch(r"(19|20)\d\d", token[0]) or not found:
            yield Figure(token[0], *token.span(), found)
        else:
            yield Figure(token[0], *token.span(), [_as_rounded(one, before) for one in found])


def _as_rounded(reading: Reading, before: str) -> Reading:
    """Zeros at the end may stand for rounding: past three digits, or sooner after an "about"."""
    digits = str(round(reading.value / reading.unit)) if 0 < reading.unit < math.inf else ""
    whole = reading.unscaled.unit > 0.5
    zeros = len(digits) - len(digits.rstrip("0")) if whole and reading.value else 0
    if not (hedge := _ROUGHLY.search(before)):
        return reading._replace(unit=reading.unit * 10 ** min(zeros, max(len(digits) - 3, 0)))
    unit = reading.unit * 10**zeros * (2 if hedge["bound"] else 1)
    return reading._replace(unit=max(min(unit, reading.value * LOOSEST), reading.unit))


def _is_figure_as_code(text: str) -> bool:
    return bool(re.fullmatch(r"`[-+$€£]?[\d.,%]+`", text))


def _row_numbers(body: str) -> Iterator[Span]:
    """A table's first column, as far as it counts 1, 2, 3."""
    expected = 1
    for found in _ROW_NUMBER.finditer(body):
        if found[1] in ("1", str(expected)):
            expected = int(found[1]) + 1
            yield found.span()


def _lengths_of_lists(body: str) -> set[str]:
    lengths = {len(_NUMBERED.findall(body))}
    for paragraph in body.split("\n\n"):
        lines = paragraph.splitlines()
        lengths.add(sum(bool(_ITEM.match(line)) for line in lines))
        lengths.add(sum(line.startswith("|") for line in lines) - 2)
    return {str(length) for length in lengths if length > 1}


def _blanked(text: str, spans: list[Span]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "¤" * (end - start)
    return "".join(letters)
