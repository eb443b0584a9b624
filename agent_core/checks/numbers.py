"""Numbers as people and programs write them, and when one is a rounding of another."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SCALES = {
    1e3: "thousands thousand tsd. tausend k K 千",
    1e4: "万 萬",
    1e5: "lakhs lakh",
    1e6: "millions million Millionen millones milioni Mio. Mio mn mm MM m M",
    1e7: "crores crore",
    1e8: "亿 億",
    1e9: "billions billion Milliarden Milliarde milliards milliard Mrd. Mrd bn B b",
    1e12: "trillions trillion tn T",
    0.01: "% ％ percent pct Prozent",
}
_SCALE = {word: scale for scale, words in SCALES.items() for word in words.split()}
_SCALE |= {word.capitalize(): scale for word, scale in _SCALE.items() if len(word) > 2}
_SCALE["per cent"] = 0.01
# These are metres, bytes or kelvins as often as they are a scale.
_UNSURE = frozenset(["k", "K", "m", "M", "mm", "MM", "b", "B", "T"])
_SUFFIX = "|".join(map(re.escape, sorted(_SCALE, key=len, reverse=True)))
_INITIALS = re.escape("".join({word[0] for word in _SCALE}))
_SPACES = " \u00a0\u202f\u2009"

# `re` skips ahead quickly only to a single first character, and not to a repeat.
DIGITS = (
    rf"[0-9][0-9]*(?:[.,'’][0-9]+|[{_SPACES}][0-9]{{3}}(?![0-9]))*"
    r"(?:[eE][-+][0-9]{1,2}(?![0-9]))?"
)
NUMBER = re.compile(rf"{DIGITS}(?:[{_SPACES}]?(?=[{_INITIALS}])(?:{_SUFFIX})(?![A-Za-z²³]))?")

_PARTS = re.compile(rf"({DIGITS})[{_SPACES}]?(.*)")
_GROUPING = rf"[{_SPACES}'’]"
_WITH_POINT = re.compile(
    rf"(\d+|\d{{1,3}}(?:(?:,|{_GROUPING})\d{{3}})+|\d\d?(?:,\d\d)+,\d{{3}})(?:\.(\d+))?"
)
_WITH_COMMA = re.compile(rf"(\d+|\d{{1,3}}(?:(?:\.|{_GROUPING})\d{{3}})+)(?:,(\d+))?")
_ONLY_WITH_COMMA = re.compile(r"(?:\d+(?:\.\d{3})*,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3}){2,})\D*")
_ONLY_WITH_POINT = re.compile(r"(?:\d+(?:,\d{3})*\.(?:\d\d?|\d{4,})|\d{1,3}(?:,\d{3}){2,})\D*")
_SAMPLED = 2000
_LONGEST = 60


class Reading(NamedTuple):
    value: float
    unit: float
    """The worth of the last digit."""
    scale: float = 1.0
    """That of the word after it, which `value` and `unit` already take in."""

    @property
    def unscaled(self) -> "Reading":
        return Reading(self.value / self.scale, self.unit / self.scale)

    def is_rounding_of(self, value: float) -> bool:
        low, high = self.bounds
        return low <= value <= high

    @property
    def bounds(self) -> tuple[float, float]:
        reach = self.unit / 2 * (1 + 1e-9) + self.value * 1e-15
        return self.value - reach, self.value + reach


def decimal_marks(tokens: Iterable[str]) -> str:
    """How to read 1,450 and 1.450 among these numbers: the marks that may be a decimal one."""
    marked = [token for token in tokens if "," in token or "." in token][:_SAMPLED]
    commas = sum(1 for token in marked if _ONLY_WITH_COMMA.fullmatch(token))
    points = sum(1 for token in marked if _ONLY_WITH_POINT.fullmatch(token))
    if commas:
        return ".," if points else ","
    return "." if points else ""


def readings(token: str, marks: str = "") -> list[Reading]:
    """What a match of `NUMBER` may mean. None, if it is several numbers run together."""
    if not (parts := _PARTS.fullmatch(token)) or len(token) > _LONGEST:
        return []
    digits, _, exponent = parts[1].lower().partition("e")
    power = int(exponent or 0)
    plain = [
        Reading(float(f"{whole}.{fraction}e{power}"), float(f"1e{power - len(fraction)}"))
        for whole, fraction in _ways_to_read(digits, marks)
    ]
    if not parts[2]:
        return plain
    scale = _SCALE[parts[2]]
    scaled = [Reading(one.value * scale, one.unit * scale, scale) for one in plain]
    return scaled + plain if parts[2] in _UNSURE else scaled


def all_readings(token: str, marks: str = "") -> Iterator[Reading]:
    """For evidence, where `12 338 424` may be a number, or two or three columns."""
    if token.isdigit() and len(token) < _LONGEST:
        yield Reading(float(token), 1.0)
        return
    whole = readings(token, marks)
    yield from whole
    if " " in token and len(groups := re.split(r" (?=\d)", token)) > 1:
        for size in range(1, min(len(groups), 4)):
            for start in range(len(groups) - size + 1):
                run = " ".join(groups[start : start + size])
                yield from all_readings(run, marks) if size == 1 else readings(run, marks)
    elif not whole:
        separator = next((mark for mark in ",.'’\u00a0\u202f\u2009" if mark in token), None)
        for part in token.split(separator) if separator else ():
            yield from all_readings(part, marks)


def _ways_to_read(digits: str, marks: str) -> list[tuple[str, str]]:
    ways = {
        mark: (re.sub(r"\D", "", found[1]), found[2] or "")
        for mark, pattern in ((".", _WITH_POINT), (",", _WITH_COMMA))
        if (found := pattern.fullmatch(digits)) and (found[1].isdigit() or digits[0] != "0")
    }
    if len(set(ways.values())) < 2:
        return list(set(ways.values()))
    # With nothing to go by, 1,450 is as in English, and 1.450 is either.
    return [ways[mark] for mark in marks or ("." if "," in digits else ".,")]
