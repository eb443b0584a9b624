"""PDF text, a block for each page."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from agent_core.documents.blocks import Block, Facts, counted
from agent_core.errors import DeskhandError
from agent_core.workers.child import report


def read_pdf(path: Path, facts: Facts) -> Iterator[Block]:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        raise DeskhandError("it needs a password" if locked else "the PDF is damaged") from error
    with closing(pdf):
        for number, page in enumerate(pdf, 1):
            report(label=f"Reading page {number} of {len(pdf)}", fraction=number / len(pdf))
            # PDFium marks a hyphen at the end of a line with U+FFFE.
            text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "")
            if text.strip():
                yield Block(f"page={number}", text)
            else:
                facts.notices.append(f"Page {number} has no text; it may be a picture.")
        facts.kind, facts.summary = "pdf", counted(len(pdf), "page")
