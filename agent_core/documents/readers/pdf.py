"""PDF files, by page. Whether a page needs OCR is decided for each page alone."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from agent_core.documents import limits
from agent_core.documents.blocks import Block, counted, numbered
from agent_core.documents.outline import Heading
from agent_core.documents.readers.layout import Layout
from agent_core.documents.readers.ocr import Recognition, recognise_image
from agent_core.documents.readers.ocr_lines import LineReader
from agent_core.documents.readers.ocr_models import LONGEST_SIDE
from agent_core.documents.readers.pdf_annotations import Annotations
from agent_core.documents.readers.pdf_headings import Headings
from agent_core.documents.readers.pdf_page import Page
from agent_core.documents.readers.scans import Scans
from agent_core.documents.source import Source
from agent_core.errors import DeskhandError
from agent_core.workers.child import report

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_BOOKMARKS = 2000
_FINEST_SCALE = 300 / 72


def read_pdf(source: Source) -> Iterator[Block]:
    from pypdfium2 import PdfiumError

    facts, layout, headings = source.facts, Layout(), Headings()
    scans = Scans(source, layout)
    damaged, pictured, garbled, blank = [], [], [], 0
    with closing(open_pdf(source)) as pdf, closing(Annotations(source)) as annotations:
        pages = len(pdf)
        limits.require_within(pages, limits.PAGES, "pages")
        for number in range(1, pages + 1):
            report(label=f"Reading page {number} of {pages}", fraction=number / pages)
            try:
                with closing(pdf[number - 1]) as loaded:
                    page = Page(loaded)
                    blocks = list(_page_blocks(page, number, annotations, scans, layout, headings))
                    if page.needs_ocr:
                        blocks += scans.read(number, pages, partial(_recognise, page))
                    elif page.has_pictures:
                        pictured.append(number)
            except PdfiumError:
                damaged.append(number)
                continue
            if any("\ufffd" in block.text for block in blocks):
                garbled.append(number)
            if not blocks and not page.needs_ocr:
                blank += 1
                blocks = [Block(f"page={number}", "A blank page.", "note")]
            yield from blocks
        if len(damaged) == pages:
            raise DeskhandError("the PDF is damaged: none of its pages opens", "damaged")
        _describe(source, pdf, headings)
        facts.not_read("page", annotations.damaged, "its comments or form fields are damaged")
    scans.finish()
    for table in layout.tables():
        source.add_table(table)
    facts.not_read("page", damaged, "damaged, and could not be read")
    facts.not_read("page", pictured, "the text was read, but not the pictures beside it")
    if garbled:
        facts.notices.append(
            f"{numbered('page', garbled).capitalize()}: the file does not say what some of its "
            "symbols are. They stand as \ufffd; look at the page to see them."
        )
    facts.kind, facts.summary, facts.extent["page"] = "pdf", counted(pages, "page"), pages
    if scans.recognised:
        facts.summary += f", {len(scans.recognised)} by OCR"
    if blank == pages:
        facts.notices.append("It has no text: every page is blank.")


def open_pdf(source: Source) -> Any:
    """A file that only its owner locked opens with no password."""
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(source.path, password=source.options.password)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise source.locked() from None
        if "security" in str(error).lower():
            raise DeskhandError("it is protected in a way that is not supported") from error
        raise DeskhandError(
            "the PDF is damaged or cut short. Save or download it again", "damaged"
        ) from error


def render(page: Any) -> "Image":
    image: Image = page.render(scale=_scale(page)).to_pil().convert("RGB")
    return image


def _scale(page: Any) -> float:
    return float(min(LONGEST_SIDE / max(*page.get_size(), 1), _FINEST_SCALE))


def _page_blocks(
    page: Page,
    number: int,
    annotations: Annotations,
    scans: Scans,
    layout: Layout,
    headings: Headings,
) -> Iterator[Block]:
    place = f"page={number}"
    fields, remarks = annotations.of(page, number)
    fragments = [*page.fragments(), *fields]
    if text := layout.page(place, page.frame, fragments, page.rules, page.turned()):
        headings.add_page(place, fragments, page.bold, layout.last_lines)
        yield Block(place, text, "ocr" if page.text_is_recognised else "")
        if page.text_is_recognised and not page.needs_ocr:
            scans.recognised.append(number)
    yield from (Block(place, remark) for remark in (*remarks, *page.links()))


def _recognise(page: Page, reader: LineReader) -> Recognition:
    """What the page shows beyond its own text."""
    typed = {"".join(one.text.split()) for one in page.fragments()}
    known = "".join(word.text for word in page.words)
    found = recognise_image(render(page.loaded), reader)
    lines = [
        f
        for f in found.lines
        if (bare := "".join(f.text.split())) not in typed and (len(bare) < 12 or bare not in known)
    ]
    return found._replace(lines=lines)


def _describe(source: Source, pdf: Any, headings: Headings) -> None:
    import pypdfium2.raw as raw

    facts = source.facts
    if title := pdf.get_metadata_value("Title").strip():
        facts.outline.append(f"Title: {title}")
    bookmarks = [
        Heading(f"page={index + 1}", mark.level + 1, name)
        for mark in islice(pdf.get_toc(), _MOST_BOOKMARKS)
        if (target := mark.get_dest())
        and (index := target.get_index()) is not None
        and (name := " ".join(mark.get_title().split()))
    ]
    facts.outline += map(str, headings.with_bookmarks(bookmarks))
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        facts.left_out("It is an XFA form, whose fields were not read. Print it to a PDF first")
