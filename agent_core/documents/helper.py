"""In a helper process: pick a reader, and keep what it yields under the content's hash."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import write_document
from agent_core.documents.readers.pdf import read_pdf
from agent_core.documents.readers.text import read_csv, read_text
from agent_core.errors import DeskhandError

# Raise this when readers change what they yield, so that files are read again.
READERS_VERSION = 1

Reader = Callable[[Path, Facts], Iterator[Block]]


def ingest(path: str, folder: str) -> str:
    """Read `path` unless its content was read before, and return the document's file."""
    source = Path(path)
    if not source.is_file():
        source.stat()  # raises with the cause, if there is nothing there
        raise DeskhandError("it is not an ordinary file")
    if not source.stat().st_size:
        raise DeskhandError("it is empty")
    reader = _reader_for(source)
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(f"{reader.__name__} {READERS_VERSION}".encode())
    store = Path(folder) / f"{digest.hexdigest()[:32]}.sqlite"
    if not store.exists():
        facts = Facts()
        write_document(store, reader(source, facts), facts)
    return str(store)


def _reader_for(source: Path) -> Reader:
    with source.open("rb") as file:
        if file.read(1024).lstrip().startswith(b"%PDF-") or source.suffix.lower() == ".pdf":
            return read_pdf
    return read_csv if source.suffix.lower() in (".csv", ".tsv") else read_text
