"""Images, and any page or frame as an image."""

import io
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from agent_core.config.atomic import replacing
from agent_core.documents import limits
from agent_core.documents.blocks import Block, counted
from agent_core.documents.readers import pdf, recording
from agent_core.documents.readers.layout import Layout
from agent_core.documents.readers.ocr import Recognition, recognise_image
from agent_core.documents.readers.ocr_lines import LineReader
from agent_core.documents.readers.scans import Scans
from agent_core.documents.source import Source
from agent_core.errors import DeskhandError

if TYPE_CHECKING:
    from PIL.Image import Image

# Providers shrink anything larger than about this, and charge for it first.
MODEL_SIDE = 1568
_LARGEST_PNG = 1_000_000
_EXIF, _TAKEN, _ORIENTATION = 0x8769, 0x9003, 0x0112
_WORKING_PIXELS = 40_000_000


def read_image(source: Source) -> Iterator[Block]:
    facts, layout = source.facts, Layout()
    scans = Scans(source, layout)
    with open_image(source.path) as image:
        frames = getattr(image, "n_frames", 1)
        pages = frames if image.format == "TIFF" else 1
        limits.require_within(pages, limits.PAGES, "pages")
        exif = image.getexif()
        width, height = image.size[:: -1 if exif.get(_ORIENTATION, 1) in (5, 6, 7, 8) else 1]
        facts.kind, facts.summary = "image", f"{width} × {height} image"
        taken = exif.get_ifd(_EXIF).get(_TAKEN)
        about = f"A {image.format} image of {width} × {height} pixels"
        yield Block("page=1", f"{about}, taken {taken}." if taken else f"{about}.", "note")
        if pages > 1:
            facts.summary += f", {counted(pages, 'page')}"
        elif frames > 1 and image.format != "MPO":
            facts.left_out(f"It has {frames} frames; only the first was read")
        for number in range(1, pages + 1):
            if pages > 1:
                image.seek(number - 1)
            yield from scans.read(number, pages, lambda by: recognise_image(upright(image), by))
    facts.extent["page"] = pages
    scans.finish()
    for table in layout.tables():
        source.add_table(table)


def open_image(path: Path) -> "Image":
    """Only the header is read so far."""
    import pi_heif
    from PIL import Image, UnidentifiedImageError

    pi_heif.register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # our own limit stands in for Pillow's
    try:
        image = Image.open(path)
    except UnidentifiedImageError as error:
        raise DeskhandError("the image is damaged, or of a kind that is not supported") from error
    limits.require_within(image.width * image.height, limits.PIXELS, "pixels")
    return image


def upright(image: "Image") -> "Image":
    """The right way up, in RGB, on a ground that its ink stands out from."""
    from PIL import Image, ImageOps, ImageStat

    limits.require_within(image.width * image.height, limits.PIXELS, "pixels")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        deep = image.convert("F")
        brightest = max(float(deep.getextrema()[1]), 1)  # type: ignore[arg-type]
        image = deep.point(lambda value: value * (255 / brightest)).convert("L")
    if (shrink := (_WORKING_PIXELS / (image.width * image.height)) ** 0.5) < 1:
        image.thumbnail((image.width * shrink, image.height * shrink))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        opaque = image.getchannel("A")
        light = opaque.getbbox() and ImageStat.Stat(image.convert("L"), opaque).extrema[0][0] > 200
        image = Image.alpha_composite(
            Image.new("RGBA", image.size, "black" if light else "white"), image
        )
    return image.convert("RGB")


def picture_at(source: Source, at: float) -> tuple["Image", str]:
    """The picture, and its place. `at` is a page or a second."""
    if source.kind == "recording":
        return recording.frame_at(source.path, at), f"t={at:g}"
    number = max(int(at), 1)
    if source.kind == "pdf":
        with closing(pdf.open_pdf(source)) as document:
            _require_page(number, len(document))
            document.init_forms()
            return pdf.render(document[number - 1]), f"page={number}"
    if source.kind != "image":
        raise DeskhandError("it is not an image, a PDF or a video. Use read_file")
    with open_image(source.path) as image:
        _require_page(number, getattr(image, "n_frames", 1))
        if number > 1:
            image.seek(number - 1)
        return upright(image), f"page={number}"


def recognised_at(source: Source, at: float) -> Recognition:
    return recognise_image(picture_at(source, at)[0], LineReader(source.options.models))


def save_for_model(image: "Image", target: Path) -> Path:
    """PNG keeps small print sharp; a photograph goes as JPEG. No metadata goes along."""
    longest = MODEL_SIDE * (2 if max(image.size) > 2.5 * min(image.size) else 1)
    image.thumbnail((longest, longest))
    image.info.clear()
    encoded, suffix = io.BytesIO(), ".png"
    image.save(encoded, "PNG", compress_level=3)
    if encoded.tell() > _LARGEST_PNG:
        encoded, suffix = io.BytesIO(), ".jpeg"
        image.save(encoded, "JPEG", quality=88)
    with replacing(target.with_suffix(suffix)) as draft:
        draft.write_bytes(encoded.getvalue())
    return target.with_suffix(suffix)


def _require_page(number: int, pages: int) -> None:
    if number > pages:
        raise DeskhandError(f"there is no page {number}: it has {counted(pages, 'page')}")
