"""Recognising text in a picture, on this computer. The models come with rapidocr."""

import gc
from functools import cache
from typing import TYPE_CHECKING, Any

from agent_core.documents.readers.geometry import Fragment

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2000
# A picture this much longer than wide, such as a receipt, is read in strips.
_TALLEST = 2.5
_FAINTEST_INK = 12
_MARGIN = 32
_SHORTEST_DETECTED = 256
_STRIP_OVERLAP = 0.15


def recognise_image(image: "Image") -> list[Fragment]:
    """Positions are good only for comparing with each other."""
    if (inked := _inked(image)) is None:
        return []
    image = inked[0]
    found = _in_strips(image)
    long = [one for one in found if len(one.text) > 3]
    if sum(one.height > one.right - one.left for one in long) * 2 > len(long):
        return _in_strips(image.rotate(90, expand=True))
    return found


def lines_in_place(image: "Image") -> list[Fragment]:
    """Positions are in shares of the picture's size."""
    if (inked := _inked(image)) is None:
        return []
    (cropped, x, y), (width, height) = inked, image.size
    return [
        Fragment(
            (left + x) / width, (top + y) / height, (right + x) / width, (bottom + y) / height, text
        )
        for left, top, right, bottom, text, *_ in _in_strips(cropped, straighten=False)
    ]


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


def _in_strips(image: "Image", straighten: bool = True) -> list[Fragment]:
    if image.height <= max(image.width * _TALLEST, LONGEST_SIDE):
        return _recognise(image, straighten)
    step = max(image.width * 3 // 2, LONGEST_SIDE // 2)
    margin = round(step * _STRIP_OVERLAP)
    found = []
    for start in range(0, image.height, step):
        top = max(start - margin, 0)
        strip = image.crop((0, top, image.width, min(start + step + margin, image.height)))
        lines = _recognise(strip, straighten)
        moved = (f._replace(top=f.top + top, bottom=f.bottom + top) for f in lines)
        found += [one for one in moved if start <= one.middle < start + step]
    return found


def _recognise(image: "Image", straighten: bool) -> list[Fragment]:
    import numpy as np

    if min(image.size) < 8 or image.getcolors(1):
        return []
    result = _engine()(image)
    gc.collect()  # the collector is paused while a file is read
    if not getattr(result, "txts", None):
        return []
    boxes = np.asarray(result.boxes, dtype=float)
    # On a page that was scanned askew, the ends of one row would fall into different rows.
    run = boxes[:, 1] - boxes[:, 0]
    wide = run[run[:, 0] > 3 * np.abs(boxes[:, 3, 1] - boxes[:, 0, 1])]
    if straighten and len(wide):
        boxes[:, :, 1] -= boxes[:, :, 0] * np.median(wide[:, 1] / wide[:, 0])
    corners = np.hstack([boxes.min(axis=1), boxes.max(axis=1)]).tolist()
    return [
        Fragment(left, top, right, bottom, text.strip())
        for (left, top, right, bottom), text in zip(corners, result.txts, strict=True)
        if text.strip()
    ]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": LONGEST_SIDE,
            "Det.limit_side_len": _SHORTEST_DETECTED,
        }
    )
