"""Figures as a page prints them: apart from their signs, or crowded against each other."""

import re
from functools import lru_cache
from itertools import pairwise

from agent_core.documents.readers.geometry import Fragment, Line, united

_SIGN = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₪₽₺])"
_CURRENCY = re.compile(rf"\(?{_SIGN}\(?")
_CLOSING = re.compile(r"\)?%\)?|\)|CR|DR|Cr|Dr")
_NOTE = r"(?:\s?(?:\*+|\(\w\)|\^\S+|[⁰¹²³⁴-⁹⁽⁾]+))*"
_FIGURE = re.compile(
    rf"[-−–+<>~≤≥(\s]*(?:{_SIGN}|[A-Z]{{3}} )?[-−–(\s]*[.,]?\d[\d.,'’\s]*"
    rf"(?:[%)\s€£x-]|pts?|bps|CR|DR|Cr|Dr|[A-Z]{{3}}$)*{_NOTE}"
)
_NOTHING = re.compile(rf"{_SIGN}?\s?(?:[-−–—.…:*#]+|n[./]?[am]\.?|nil)\s?%?", re.I)
_YEAR = re.compile(rf"(?:19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)?{_NOTE}")
_SEPARATED = re.compile(rf"[-−(]?{_SIGN}?\(?\d+(?:[.,]\d+)+[)%]*")
_SCALE = re.compile(
    r"\b(?:in|of)\s+(?:\S+\s+)?(?:thousands|millions|billions)\b|^\(.{0,12}(?:thousands|millions)\b",
    re.I,
)
_LEADER = re.compile(r"\s*(?:[.…_]\s?){4,}\s*$")


@lru_cache(4096)
def is_figure(text: str) -> bool:
    return len(text) < 32 and bool(_FIGURE.fullmatch(text))


def is_placeholder(text: str) -> bool:
    """A dash or "n/a" that stands where a figure would."""
    return len(text) < 8 and bool(_NOTHING.fullmatch(text))


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def is_amount(text: str) -> bool:
    """A figure that a header would not hold."""
    return is_figure(text) and not is_year(text)


def is_value(text: str) -> bool:
    return is_figure(text) or is_placeholder(text)


def states_scale(text: str) -> bool:
    return bool(_SCALE.search(text))


def as_cells(line: Line) -> Line:
    """Each figure whole with its signs, and apart from the next. Dot leaders go."""
    if len(line) == 1 and len(line[0].words) > 1 and not line[0].text[-1].isdigit():
        return line
    pieces = [piece for one in line for piece in _pieces(one)]
    if len(pieces) < 2:
        return pieces or line
    signs_follow = bool(_CURRENCY.fullmatch(pieces[-1].text))
    cells = pieces[:1]
    for one in pieces[1:]:
        last = cells[-1]
        if not signs_follow and _CURRENCY.fullmatch(last.text) and is_value(one.text):
            cells[-1] = united([last, one], "")
        elif (
            is_value(last.text)
            and one.left - last.right < 2 * one.height
            and (_CLOSING.fullmatch(one.text) or (signs_follow and _CURRENCY.fullmatch(one.text)))
        ):
            cells[-1] = united([last, one], "" if one.text[0] in ")%" else " ")
        else:
            cells.append(one)
    return cells


def _pieces(one: Fragment) -> list[Fragment]:
    words = one.words
    if len(words) < 2:
        return [] if _LEADER.match(one.text) else [one]
    if ".." in one.text or ". . ." in one.text:
        return _without_leaders(one)
    # Only among the figures that end it: a label may hold some too.
    start = len(words)
    while start and (is_value(text := words[start - 1].text) or _is_sign(text)):
        start -= 1
    cuts = [n for n in range(start + 1, len(words)) if _divides(words[n - 1], words[n])]
    if not cuts or (start and words[start].left - words[start - 1].right < one.height * 0.45):
        return [one]
    edges = sorted({0, start, *cuts, len(words)})
    return [united(words[a:b]) for a, b in pairwise(edges)]


def _is_sign(text: str) -> bool:
    return bool(_CURRENCY.fullmatch(text) or _CLOSING.fullmatch(text))


def _divides(before: Fragment, word: Fragment) -> bool:
    """`1 200` may be one figure, but `800 1,040` is two."""
    if _CURRENCY.match(word.text) or _CURRENCY.fullmatch(before.text):
        return True
    if _CLOSING.fullmatch(word.text) or not before.text.strip("-−–"):
        return False
    grouped = before.text[-1].isdigit() and re.match(r"\d{3}(?!\d)", word.text)
    if grouped and not _SEPARATED.fullmatch(before.text):
        return word.left - before.right > word.height * 0.55
    separated = _SEPARATED.fullmatch(before.text) or _SEPARATED.fullmatch(word.text)
    return bool(separated) or word.left - before.right > word.height * 0.55


def _without_leaders(one: Fragment) -> list[Fragment]:
    groups: list[list[Fragment]] = [[]]
    for word in one.words:
        if not word.text.strip("."):
            groups.append([])
        elif leader := _LEADER.search(word.text):
            right = word.left + leader.start() * word.height * 0.5
            groups[-1].append(word._replace(text=word.text[: leader.start()], right=right))
            groups.append([])
        else:
            groups[-1].append(word)
    dots = one.text.count(".") - sum(word.text.count(".") for group in groups for word in group)
    return [united(group) for group in groups if group] if dots > 4 else [one]
