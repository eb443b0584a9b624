"""Which reader reads which kind of file."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from agent_core.documents.blocks import Block
from agent_core.documents.kinds import kind_of
from agent_core.documents.readers import containers, mail, markup, office, sheets, text
from agent_core.documents.readers.doc import read_doc
from agent_core.documents.readers.docx import read_docx
from agent_core.documents.readers.odt import read_odp, read_odt
from agent_core.documents.readers.pdf import read_pdf
from agent_core.documents.readers.pictures import read_image
from agent_core.documents.readers.pptx import read_pptx
from agent_core.documents.readers.recording import read_recording
from agent_core.documents.readers.rtf import read_rtf
from agent_core.documents.source import Source
from agent_core.documents.tables.load import WORKBOOKS
from agent_core.documents.tables.running import gathering_tables
from agent_core.errors import DeskhandError

READERS: dict[str, Callable[[Source], Iterator[Block]]] = {
    **dict.fromkeys(WORKBOOKS, sheets.read_workbook),
    **dict.fromkeys(("zip", "tar", "compressed"), containers.read_archive),
    "csv": sheets.read_csv,
    "parquet": sheets.read_parquet,
    "text": text.read_text,
    "misnamed": text.read_misnamed,
    "notebook": text.read_notebook,
    "html": markup.read_html,
    "epub": markup.read_epub,
    "pdf": read_pdf,
    "docx": read_docx,
    "doc": read_doc,
    "odt": read_odt,
    "odp": read_odp,
    "rtf": read_rtf,
    "pptx": read_pptx,
    "eml": mail.read_mail,
    "msg": mail.read_mail,
    "image": read_image,
    "recording": read_recording,
}


def read(source: Source) -> Iterator[Block]:
    """Fills in `source.facts` as it goes. A file that yields nothing is a failure."""
    blocks = gathering_tables(READERS[source.kind](source), source.add_table)
    if (first := next(blocks, None)) is not None:
        yield first
        yield from blocks
    elif not source.facts.unread:
        raise DeskhandError("it is empty: there is no text in it", "blank")
    if source.kind in ("pdf", "eml", "msg"):
        source.facts.members = [member.name for member in containers.members(source)]


def unlocked(source: Source, work: Path) -> Source:
    """An Office file with a password, as the file inside. Any other stays as it is."""
    if not office.is_locked(source):
        return source
    target = work / f"unlocked-{len(list(work.iterdir()))}"
    office.unlock(source, target)
    return replace(source, path=target, kind=kind_of(target, source.name))
