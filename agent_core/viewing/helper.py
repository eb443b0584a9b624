"""In a helper process: draw a page, find a quote on it, and tell which version a file is."""

import base64
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from agent_core.documents.helper import content_of, opened
from agent_core.documents.readers import pdf
from agent_core.documents.readers.geometry import SOFT_HYPHEN, Fragment, Frame
from agent_core.documents.readers.pdf_annotations import Annotations
from agent_core.documents.readers.pdf_page import Page
from agent_core.documents.readers.pictures import open_image, picture_at, recognised_at
from agent_core.documents.source import Options, Source
from agent_core.viewing.locating import locate
from agent_core.workers.child import report

LONGEST_SIDE = 4000
_NARROW = " .,:;'!|()Ifijlrt"

Placed = tuple[int, Fragment]
"""With the number of its page."""


def content(**file: Any) -> str:
    with _source(**file) as source:
        return content_of(source.path)


def draw(number: int, **file: Any) -> dict[str, Any]:
    """A page past the end gives the last one: an unverified citation may name any."""
    with _source(**file) as source:
        pages = _pages(source)
        number = min(max(number, 1), pages)
        image, encoded = picture_at(source, number)[0], io.BytesIO()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(encoded, "JPEG", quality=95, subsampling=0)
    return {"jpeg": base64.b64encode(encoded.getvalue()).decode(), "number": number, "of": pages}


def find(number: int, quote: str, scanned: bool, **file: Any) -> dict[int, list[list[float]]]:
    """The quote's boxes by page, in shares of its size. A quote may run on to the next page."""
    with _source(**file) as source:
        highlights = _in_text_layer(source, number, quote) if source.kind == "pdf" else []
        if scanned and not highlights:
            report(label="Finding the quote in the picture")
            found = recognised_at(source, number)
            lines = _highlights([(number, line) for line in found.lines], quote)
            highlights = [(number, _drawn(line, found.frame)) for _, line in lines]
    return {page: [[*one[:4]] for n, one in highlights if n == page] for page, _ in highlights}


@contextmanager
def _source(path: str, member: str, scratch: str, password: str | None) -> Iterator[Source]:
    report(label="Opening")
    with opened(Path(path), member, Path(scratch), Options(password=password)) as (source, _):
        yield source


def _pages(source: Source) -> int:
    if source.kind == "pdf":
        with closing(pdf.open_pdf(source)) as document:
            return len(document)
    with open_image(source.path) as image:
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def _in_text_layer(source: Source, number: int, quote: str) -> list[Placed]:
    with closing(pdf.open_pdf(source)) as document, closing(Annotations(source)) as annotations:
        pages = {n: Page(document[n - 1]) for n in (number, number + 1) if n <= len(document)}
        words = [
            (n, word)
            for n, page in pages.items()
            for word in (*page.words, *annotations.of(page, n)[0])
        ]
        highlights = _highlights(words, quote)
        if highlights and highlights[0][0] != number:  # the next page only repeats it
            highlights = _highlights([one for one in words if one[0] == number], quote)
        return [(n, _drawn(highlight, pages[n].frame)) for n, highlight in highlights]


def _drawn(highlight: Fragment, frame: Frame) -> Fragment:
    return Fragment(*frame.drawn(highlight[:4]), highlight.text)


def _highlights(words: list[Placed], quote: str) -> list[Placed]:
    """One for each line of the quote."""
    highlights: list[Placed] = []
    for index, start, end in locate(
        [one.text.replace(SOFT_HYPHEN, "-") for _, one in words], quote
    ):
        number, word = words[index]
        if not word.order:  # a whole line or field, of which only a part may be quoted
            word = _part_of(word, start, end)
        if highlights and highlights[-1][0] == number and _are_neighbours(highlights[-1][1], word):
            last = highlights.pop()[1]
            word = word._replace(left=min(last.left, word.left), right=max(last.right, word.right))
        highlights.append((number, word))
    return highlights


def _part_of(line: Fragment, start: int, end: int) -> Fragment:
    """Letters' widths are a guess, so it errs on the wide side."""
    edges = [0, *accumulate(0.5 if one in _NARROW else 1 for one in line.text)]
    each = (line.right - line.left) / edges[-1]
    left, right = line.left + (edges[start] - 0.5) * each, line.left + (edges[end] + 0.5) * each
    return line._replace(left=max(left, line.left), right=min(right, line.right))


def _are_neighbours(one: Fragment, other: Fragment) -> bool:
    gap = max(other.left - one.right, one.left - other.right)
    return other.top < one.middle < other.bottom and gap < 1.5 * other.height
