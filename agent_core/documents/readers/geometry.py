"""Text and rules with their boxes on a page. PDF and OCR share these."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

SOFT_HYPHEN = "\ufffe"
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
BULLETS = frozenset("•◦▪●■·\uf0b7")

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, with the text the right way up and y growing downwards."""
Extent = tuple[float, float]
"""Left and right."""


class Fragment(NamedTuple):
    """Words on one line with no wide gap between them. `top` is less than `bottom`."""

    left: float
    top: float
    right: float
    bottom: float
    text: str
    order: int = 0
    """Its position in the file, where that says something about the reading order."""
    words: "Sequence[Fragment]" = ()
    """In reading order. Empty where it can't be divided."""

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def overlap(self, extent: Extent) -> float:
        """Negative where there is a gap between them."""
        return min(self.right, extent[1]) - max(self.left, extent[0])

    def mirrored(self) -> "Fragment":
        words = tuple(word.mirrored() for word in self.words)
        return self._replace(left=-self.right, right=-self.left, words=words)


Line = list[Fragment]
"""Fragments at one height, from the left."""


class Frame(NamedTuple):
    """The affine map from the positions of a layout to shares of the page as it is drawn."""

    xx: float
    xy: float
    x: float
    yx: float
    yy: float
    y: float

    def after(self, first: "Frame") -> "Frame":
        xx, xy, _, yx, yy, _ = self
        x, y = self._point(first.x, first.y)
        return Frame(
            *(xx * first.xx + xy * first.yx, xx * first.xy + xy * first.yy, x),
            *(yx * first.xx + yy * first.yx, yx * first.xy + yy * first.yy, y),
        )

    def drawn(self, box: Box) -> Box:
        (a, b), (c, d) = self._point(box[0], box[1]), self._point(box[2], box[3])
        return round(min(a, c), 4), round(min(b, d), 4), round(max(a, c), 4), round(max(b, d), 4)

    def _point(self, x: float, y: float) -> tuple[float, float]:
        return self.xx * x + self.xy * y + self.x, self.yx * x + self.yy * y + self.y


MIRROR = Frame(-1, 0, 0, 0, 1, 0)


class Rule(NamedTuple):
    """A straight stroke. `at` is the y of a horizontal one, and the x of a vertical one."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    horizontal: Sequence[Rule] = ()
    vertical: Sequence[Rule] = ()

    @classmethod
    def of(cls, strokes: Sequence[Box]) -> "Rules":
        across = [Rule((t + b) / 2, x, r) for x, t, r, b in strokes if r - x >= b - t]
        down = [Rule((x + r) / 2, t, b) for x, t, r, b in strokes if r - x < b - t]
        return cls(_merged(across), _merged(down))

    def mirrored(self) -> "Rules":
        return Rules(
            [Rule(at, -end, -start) for at, start, end in self.horizontal],
            [Rule(-at, start, end) for at, start, end in reversed(self.vertical)],
        )


SNAP = 2.5
"""Strokes this many points apart are one rule."""


def _merged(strokes: list[Rule]) -> list[Rule]:
    """Most programs draw a table's rules cell by cell."""
    levels: list[list[Rule]] = []
    for stroke in sorted(strokes):
        if levels and stroke.at - levels[-1][0].at <= SNAP:
            levels[-1].append(stroke)
        else:
            levels.append([stroke])
    rules: list[Rule] = []
    for level in levels:
        at, first = level[0].at, len(rules)
        for _, start, end in sorted(level, key=lambda stroke: stroke.start):
            if len(rules) > first and start <= rules[-1].end + SNAP:
                rules[-1] = Rule(at, rules[-1].start, max(end, rules[-1].end))
            else:
                rules.append(Rule(at, start, end))
    return rules


def reads_from_the_right(text: str) -> bool:
    return not text.isascii() and len(RIGHT_TO_LEFT.findall(text)) * 3 > len(text) - text.count(" ")


def box_around(parts: Sequence[Fragment]) -> Box:
    if len(parts) == 1:
        return parts[0][:4]
    lefts, tops, rights, bottoms, *_ = zip(*parts, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def main_of(parts: Sequence[Fragment]) -> Fragment:
    """The part that sets a line's height: no bullet, and no raised note mark."""
    return max(parts, key=lambda part: len(part.text) * (part.bottom - part.top) ** 2)


def united(parts: Sequence[Fragment], joint: str = " ") -> Fragment:
    """Neighbours on one line as one fragment."""
    if len(parts) == 1:
        return parts[0]
    body = main_of(parts)
    return Fragment(
        min(part.left for part in parts),
        body.top,
        max(part.right for part in parts),
        body.bottom,
        joint.join([part.text for part in parts]),
        parts[0].order,
        tuple(word for part in parts for word in part.words or (part,)) if joint else (),
    )


def in_lines(fragments: Iterable[Fragment]) -> list[Line]:
    """`fragments` come from the top down."""
    lines: list[Line] = []
    level = height = 0.0
    for one in fragments:
        own = one.bottom - one.top
        middle = one.top + own / 2
        # A raised note mark comes first, and must not set the line's level.
        follows_mark = height < own * 0.8 and bool(lines) and len(lines[-1][-1].text) < 8
        if lines and middle - level < (own if follows_mark else min(own, height)) * 0.55:
            lines[-1].append(one)
            if follows_mark:
                level, height = middle, own
        else:
            lines.append([one])
            level, height = middle, own
    return [line if len(line) == 1 else _touching_joined(sorted(line)) for line in lines]


def _touching_joined(line: Line) -> Line:
    joined = line[:1]
    for one in line[1:]:
        last = joined[-1]
        is_mark = one.height < last.height * 0.8 and one.middle < last.middle and len(one.text) < 12
        widest = last.height if is_mark else min(one.height, last.height) * 0.3
        if last.text in BULLETS or one.left - last.right < widest:
            joined[-1] = united([last, one])
        else:
            joined.append(one)
    return joined


def unwrapped(lines: Iterable[str]) -> str:
    """The lines of one cell as one."""
    text = ""
    for line in lines:
        broken = text.endswith(SOFT_HYPHEN) or (text[-1:] == "-" and text[-2:-1].isalnum())
        text += line if broken or not text else f" {line}"
    return text
