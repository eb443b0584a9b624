"""What a reader is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from agent_core.documents import limits
from agent_core.documents.blocks import Facts
from agent_core.documents.decoding import Decoded, decode
from agent_core.documents.tables.analysis import find_tables
from agent_core.documents.tables.model import Correction, Table
from agent_core.documents.tables.raw import RawTable
from agent_core.documents.tables.sheet import Sheet
from agent_core.errors import DeskhandError

PAGES_AT_ONCE = 10
"""OCR takes seconds a page, so a long scan is recognised as far as it is read."""

PROVISIONAL = "provisional"
"""The extra of a reading that lacked a model. Such a file is read again after a restart."""

Effort = Literal["quick", "usual", "full"]
"""`quick` recognises nothing, `usual` the first scanned pages, `full` all pages and speech."""


@dataclass(frozen=True)
class Options:
    effort: Effort = "usual"
    encoding: str | None = None
    password: str | None = field(default=None, repr=False)
    ocr_pages: list[int] = field(default_factory=list)
    """Scanned pages to recognise beyond the usual ones."""
    language: str | None = None
    speech_model: str = ""
    models: str = ""
    """The folder of downloaded models."""
    secrets: Sequence[str] = field(default=(), repr=False)
    """The keys that must not be stored."""


@dataclass
class Source:
    path: Path
    """Not always under its own name: it may have been unpacked or unlocked."""
    name: str
    kind: str
    options: Options
    recognised: Path | None = None
    """A folder for the OCR of single pages, so that none is recognised twice."""
    bulk: Path | None = None
    """Where a table too large to hold cell by cell may be kept, as Parquet."""
    facts: Facts = field(default_factory=Facts)
    extras: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    corrections: dict[int, Correction] = field(default_factory=dict)
    """What the user has said of this file's tables, by their numbers."""

    def add_table(self, table: RawTable) -> None:
        """Before or after the blocks that show it. Its header, roles and values are found here."""
        self.add_sheet(table.as_sheet())

    def add_sheet(self, sheet: Sheet) -> list[Table]:
        found = find_tables(sheet, self.corrections, len(self.tables))
        self.tables += found
        return found

    def content(self) -> bytes:
        limits.require_within(self.path.stat().st_size, limits.TEXT_BYTES, "bytes")
        return self.path.read_bytes()

    def decoded(self, declared: str | None = None) -> Decoded:
        return self.noting(decode(self.content(), self.options.encoding, declared))

    def noting(self, decoded: Decoded) -> Decoded:
        self.facts.encoding = decoded.encoding
        if decoded.notice:
            self.facts.notices.append(decoded.notice)
        return decoded

    def locked(self) -> DeskhandError:
        wrong = self.options.password is not None
        return DeskhandError(
            "the password is wrong" if wrong else "it needs a password", "password"
        )
