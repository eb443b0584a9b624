"""A run's plots inside an export, so that it stays one file."""

import base64
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

SHOWN = (620, 420)
"""The most room that one takes on the page, in CSS pixels. Twice that is kept."""


class Embedded(NamedTuple):
    name: str
    address: str
    width: int
    height: int


def embedded(paths: Iterable[str]) -> Iterator[Embedded]:
    """One that has gone, or is no picture, is left out. The list of files still names it."""
    for path in map(Path, paths):
        from PIL import Image

        try:
            with Image.open(path, formats=("PNG", "JPEG")) as image:
                image.thumbnail((2 * SHOWN[0], 2 * SHOWN[1]))
                image.convert("RGBA").save(content := io.BytesIO(), "PNG")
        except (OSError, Image.DecompressionBombError):
            continue
        scale = min(SHOWN[0] / image.width, SHOWN[1] / image.height, 1)
        address = f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"
        yield Embedded(path.name, address, round(image.width * scale), round(image.height * scale))
