"""Recognising text in a picture, on this computer."""

import gc
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_core.documents.readers.geometry import RIGHT_TO_LEFT, Box, Fragment, Frame
from agent_core.documents.readers.ocr_lines import LineReader
from agent_core.documents.readers.ocr_models import LONGEST_SIDE, engine
from agent_core.documents.readers.scripts import ink_of

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

# A picture this much longer than wide, such as a receipt, is read in strips.
_TALLEST = 2.5
_FAINTEST_INK = 12
_MARGIN = 32
_STRIP_OVERLAP = 0.15
_LINE_POINTS = 13
"""Positions are scaled to make a line this high, so that a scan measures like a PDF."""
_PADDING = 0.1
_RULE_LINES = 1.5
_ORIENTATION_SAMPLE = 24


class Recognition(NamedTuple):
    """Upright and straight, however the picture lay."""

    lines: list[Fragment]
    strokes: list[Box]
    frame: Frame
    unread: str = ""
    """A clause that says what could not be read."""


class _Line(NamedTuple):
    corners: "NDArray[Any]"
    crop: "NDArray[Any]"

    @property
    def is_tall(self) -> bool:
        width, height = self.corners.max(axis=0) - self.corners.min(axis=0)
        return bool(height >= 1.5 * width)


def recognise_image(image: "Image", reader: LineReader) -> Recognition:
    import numpy as np

    frame = Frame(1 / image.width, 0, 0, 0, 1 / image.height, 0)
    if (inked := _inked(image)) is None:
        return Recognition([], [], frame)
    image, x, y = inked
    frame = frame.after(Frame(1, 0, x, 0, 1, y))
    found = _detected(image)
    if turns := _quarter_turns(found):
        for _ in range(turns):
            frame = frame.after(Frame(0, -1, image.width, 1, 0, 0))
            image = image.rotate(90, expand=True)
        found = _detected(image)
    if not found:
        return Recognition([], [], frame)
    texts, unread = reader.read(_right_way_up(found))
    gc.collect()  # the collector is paused while a file is read
    corners = np.array([line.corners for line in found], dtype=float)
    height = max(float(np.median(np.abs(corners[:, 3, 1] - corners[:, 0, 1]))), 1)
    slope, pixels = _slope(corners, height), height / _LINE_POINTS
    corners = corners @ np.array([[1, -slope], [slope, 1]]) / (1 + slope**2) / pixels
    frame = frame.after(Frame(pixels, -slope * pixels, 0, slope * pixels, pixels, 0))
    boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]).tolist()
    lines = [_fragment(box, text) for box, text in zip(boxes, texts, strict=True) if text]
    return Recognition(lines, _strokes(image, slope, pixels), frame, unread)


def with_words(line: Fragment) -> Fragment:
    """Their places are a guess from their lengths."""
    if RIGHT_TO_LEFT.search(line.text) or "[" in line.text:
        return line
    each = (line.right - line.left) / len(line.text)
    words = (
        line._replace(
            left=line.left + at.start() * each, right=line.left + at.end() * each, text=at[0]
        )
        for at in re.finditer(r"\S+", line.text)
    )
    return line._replace(words=tuple(words))


def _slope(corners: "NDArray[Any]", height: float) -> float:
    """On a page that was scanned askew, the ends of one row would fall into different rows.

    Short boxes show their own slope poorly, so the guess is refined by which lines up the most.
    """
    import numpy as np

    run = corners[:, 1] - corners[:, 0]
    long = run[run[:, 0] > 2 * height]
    guess = float(long[:, 1].sum() / long[:, 0].sum()) if len(long) else 0.0
    x, y = corners.mean(axis=1)[:400].T
    reach = min(height / 2 / max(float(np.ptp(x)), 1), 0.02)

    def alignment(slope: float) -> float:
        levels = (y - slope * x) / (height * 0.2)
        return round(float(np.exp(-(np.subtract.outer(levels, levels) ** 2)).sum()), 1)

    return max([guess, 0.0, *np.linspace(guess - reach, guess + reach, 11).tolist()], key=alignment)


def _fragment(box: list[float], text: str) -> Fragment:
    """The detector leaves a margin around the letters."""
    left, top, right, bottom = box
    margin = min(bottom - top, right - left) * _PADDING
    return Fragment(left + margin, top + margin, right - margin, bottom - margin, text)


def _inked(image: "Image") -> "tuple[Image, int, int] | None":
    """The part with ink, and its corner: the detector overlooks a lone line on a large page."""
    from PIL import ImageOps

    grey = image.convert("L")
    shades = grey.histogram()
    ground = shades.index(max(shades))
    ink = grey.point([255 * (abs(shade - ground) > _FAINTEST_INK) for shade in range(256)])
    if (box := ink.getbbox()) is None:
        return None
    return (
        ImageOps.expand(image.crop(box), _MARGIN, (ground,) * 3),
        box[0] - _MARGIN,
        box[1] - _MARGIN,
    )


def _detected(image: "Image") -> list[_Line]:
    if image.height <= max(image.width * _TALLEST, LONGEST_SIDE):
        return list(_lines_in(image, 0))
    step = max(image.width * 3 // 2, LONGEST_SIDE // 2)
    margin = round(step * _STRIP_OVERLAP)
    found = []
    for start in range(0, image.height, step):
        top = max(start - margin, 0)
        strip = image.crop((0, top, image.width, min(start + step + margin, image.height)))
        lines = _lines_in(strip, top)
        found += [one for one in lines if start <= one.corners[:, 1].mean() < start + step]
    return found


def _lines_in(image: "Image", top: int) -> Iterator[_Line]:
    ocr = engine()
    if min(image.size) < 8 or image.getcolors(1):
        return
    boxes = getattr(ocr(image, use_det=True, use_cls=False, use_rec=False), "boxes", None)
    if boxes is not None:
        crops = ocr.crop_text_regions(ocr.load_img(image), boxes)
        yield from (_Line(box + [0, top], crop) for box, crop in zip(boxes, crops, strict=True))  # noqa: RUF005


def _quarter_turns(lines: list[_Line]) -> int:
    """Anticlockwise, to set the page upright. A tall line's crop has had one such turn."""
    if not lines:
        return 0
    longest = sorted(lines, key=lambda line: -line.crop.shape[1])[:_ORIENTATION_SAMPLE]
    sideways = sum(line.crop.shape[1] * (1 if line.is_tall else -1) for line in longest) > 0
    crops = [line.crop for line in longest if line.is_tall == sideways]
    verdicts = engine().cls_and_rotate(crops)[1].cls_res
    inverted = sum(score if angle == "180" else -score for angle, score in verdicts)
    return sideways + 2 * bool(inverted > (0 if sideways else len(crops) / 2))


def _right_way_up(lines: list[_Line]) -> "list[NDArray[Any]]":
    """The page is upright, so only a line that runs up or down it may need turning over."""
    tall = [line.crop for line in lines if line.is_tall]
    turned = iter(engine().cls_and_rotate(tall)[0] if tall else ())
    return [next(turned) if line.is_tall else line.crop for line in lines]


def _strokes(image: "Image", slope: float, pixels: float) -> list[Box]:
    """Runs of ink that are longer than any letter's, where the ink around them is thin."""
    import numpy as np
    from PIL import Image

    step = max(pixels / 2, 1)
    size = round(image.width / step), round(image.height / step)
    straight = (step, -slope * step, 0, slope * step, step, 0)
    ink = Image.fromarray(ink_of(np.asarray(image.convert("L"))).astype(np.uint8) * 255)
    ink = ink.transform(size, Image.Transform.AFFINE, straight, Image.Resampling.BILINEAR)
    bits, unit = np.asarray(ink) > 0, step / pixels
    shortest = _RULE_LINES * _LINE_POINTS / unit
    across = [(a, at, b, at) for at, a, b in _runs(bits, shortest * 2, round(4 / unit))]
    down = [(at, a, at, b) for at, a, b in _runs(bits.T, shortest, round(4 / unit))]
    return [(a * unit, b * unit, c * unit, d * unit) for a, b, c, d in across + down]


def _runs(bits: "NDArray[Any]", shortest: float, thickest: int) -> list[tuple[int, int, int]]:
    import numpy as np

    rows, edges = np.nonzero(np.diff(np.pad(bits, ((0, 0), (1, 1))), axis=1))
    runs = np.column_stack([rows[::2], edges[::2], edges[1::2]])
    padded = np.pad(bits, ((thickest, thickest), (0, 0)))
    return [
        (at, start, end)
        for at, start, end in runs[runs[:, 2] - runs[:, 1] > shortest].tolist()
        if padded[[at, at + 2 * thickest], start:end].mean() < 0.45
    ]
