"""What a spreadsheet displays for a value under a number format, with English separators."""

import operator
import re
from collections.abc import Callable
from datetime import date, datetime
from fractions import Fraction
from functools import cache

from agent_core.documents.tables.sheet import Value, plain

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|[eE][-+]|AM/PM|([ymdhs])\1*|.', re.I)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_DATE_PARTS = {
    "yy": "{0:%y}",
    "yyyy": "{0.year}",
    "m": "{0.month}",
    "mm": "{0:%m}",
    "mmm": "{0:%b}",
    "mmmm": "{0:%B}",
    "d": "{0.day}",
    "dd": "{0:%d}",
    "ddd": "{0:%a}",
    "dddd": "{0:%A}",
}
# Spreadsheets round a half up, and in decimal: 2.675 shows as 2.68.
_NUDGE = 1 + 4e-16

Render = Callable[[float], str]


def changes_display(code: str) -> bool:
    """Dates in figures are left out: ISO says the same, and without ambiguity."""
    tokens = {token.lower() for token in _tokens(code)}
    if tokens & {"h", "hh", "s", "ss", "[h]", "[hh]", "[mm]", "[ss]"}:
        return False
    if tokens & set(_DATE_PARTS):
        return bool(tokens & {"mmm", "mmmm", "ddd", "dddd"})
    return bool(tokens - {"general", "@"})


@cache
def displayer(code: str) -> Callable[[Value], str]:
    sections: list[list[str]] = [[]]
    for token in _tokens(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if any(token.lower() in _DATE_PARTS for token in sections[0]):
        return lambda value: _date(value, sections[0]) if isinstance(value, date) else plain(value)
    renders = [_renderer(section) for section in sections[:3] if "@" not in section] or [plain]
    conditions = [_CONDITION.search("".join(section)) for section in sections]

    def display(value: Value) -> str:
        if type(value) is not float and type(value) is not int:
            return plain(value)
        if conditions[0]:
            for condition, render in zip(conditions, renders, strict=False):
                if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                    return "-" * (value < 0) + render(abs(value))
            return plain(value)
        if value < 0:
            return renders[1](-value) if len(renders) > 1 else "-" + renders[0](-value)
        return renders[2 if value == 0 and len(renders) > 2 else 0](value)

    return display


def _tokens(code: str) -> list[str]:
    return [match[0] for match in _TOKEN.finditer(code)]


def _literal(tokens: list[str]) -> str:
    parts = []
    for token in tokens:
        if token.startswith("[$"):
            parts.append(token[2:-1].partition("-")[0])
        elif token[0] in '"\\':
            parts.append(token[1:].removesuffix('"'))
        elif token[0] not in "[_*?":
            parts.append(token)
    return "".join(parts)


def _renderer(tokens: list[str]) -> Render:
    places = [n for n, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places or ({tokens[n] for n in places} == {"?"} and "/" not in tokens):
        return lambda _: _literal(tokens).strip()
    start, end = places[0], places[-1] + 1
    start -= tokens[start - 1 : start] == ["."]
    scale = 100.0 ** tokens.count("%")
    while tokens[end : end + 1] == [","]:
        scale, end = scale / 1000, end + 1
    while "/" in tokens[start:] and re.fullmatch(r"[/\d]", "".join(tokens[end : end + 1])):
        end += 1
    before, after = _literal(tokens[:start]).lstrip(), _literal(tokens[end:]).rstrip()
    figure = _figure(tokens[start : min(end, len(tokens))])
    return lambda value: f"{before}{figure(_nudged(value * scale))}{after}"


def _nudged(value: float) -> float:
    """In a large number, the nudge would reach digits that are shown."""
    return value * _NUDGE if value < 1e12 else value


def _figure(tokens: list[str]) -> Render:
    pattern = "".join(tokens).rstrip(",")
    if pattern.lower() == "general":
        return lambda value: f"{value:.10g}"
    if "/" in tokens:
        return lambda value: _fraction(value, pattern)
    whole, _, decimals = re.split("[eE][-+]", pattern)[0].partition(".")
    places = sum(map(decimals.count, _DIGITS))
    if re.search("[eE][-+]", pattern):
        return lambda value: f"{value:.{places}E}"
    if set(pattern) - set("0#?,."):
        return lambda value: _in_slots(f"{value:.{places}f}".replace(".", ""), tokens)
    least, optional = whole.count("0"), places - decimals.count("0")
    width = f"0{least + places + bool(places)}" if least > 1 else ""
    layout = f"{{:{width}{',' * (',' in whole)}.{places}f}}".format
    if least and not optional:
        return layout

    def trimmed(value: float) -> str:
        text = re.sub(f"0{{0,{optional}}}$", "", layout(value), count=1).removesuffix(".")
        return text if least else text.removeprefix("0")

    return trimmed


def _in_slots(digits: str, tokens: list[str]) -> str:
    """As in a telephone number, 000-0000."""
    parts = []
    for token in reversed(tokens):
        if token in _DIGITS:
            parts.append(digits[-1:] or ("0" if token == "0" else ""))
            digits = digits[:-1]
        else:
            parts.append(_literal([token]))
    return digits + "".join(reversed(parts))


def _fraction(value: float, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    whole = int(value) if " " in above else 0
    if below.isdigit() and int(below):
        top, bottom = round((value - whole) * int(below)), int(below)
    else:
        top, bottom = (
            Fraction(value - whole)
            .limit_denominator(10 ** max(len(below), 1) - 1)
            .as_integer_ratio()
        )
    if top in (0, bottom):
        return str(whole + bool(top))
    return f"{whole or ''} {top}/{bottom}".strip()


def _date(value: date | datetime, tokens: list[str]) -> str:
    return "".join(
        _DATE_PARTS[token.lower()].format(value)
        if token.lower() in _DATE_PARTS
        else _literal([token])
        for token in tokens
    )
