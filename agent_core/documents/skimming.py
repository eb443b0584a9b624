"""A file's text for a search, with its members'. Nothing is kept. This runs in a helper process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import Document, is_intact
from agent_core.documents.helper import opened, stores
from agent_core.documents.index import Part
from agent_core.documents.readers.choice import read, unlocked
from agent_core.documents.redaction import redacted
from agent_core.documents.source import Effort, Options
from agent_core.errors import DeskhandError, code_of
from agent_core.workers.child import report

LARGEST_SEARCHED = 200 * 2**20
MOST_MEMBERS = 300
SCANS = "it has scanned pages or pictures that have not been read yet"
SPEECH = "it has not been transcribed yet"


@dataclass
class Skimmed:
    parts: dict[str, Part] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    """Why something was not read in full, by path."""
    awaited: str = ""
    """The document that a full reading would make, if this one left something for later."""


@dataclass(frozen=True)
class Skimmer:
    folder: str
    scratch: str
    speech_model: str
    secrets: Sequence[str] = field(default=(), repr=False)

    def skim(self, file: Path, effort: Effort) -> Skimmed:
        found, members = Skimmed(), [""]
        for member in members:
            path = str(file / member)
            try:
                if file.stat().st_size > LARGEST_SEARCHED:
                    raise DeskhandError("it is too large for a search of many files")
                report(label=f"Searching {Path(path).name}")
                blocks, facts, whole = self._read(file, member, effort)
                found.parts[path] = Part(blocks, facts)
            except (DeskhandError, OSError) as error:
                code = code_of(error)
                if code == "storage":  # no fault of this file's, so not to be remembered as one
                    raise DeskhandError(f"The search failed: {error}.", code) from error
                if code != "blank":
                    found.gaps[path] = getattr(error, "strerror", None) or str(error)
                continue
            if any(one.deferred for one in facts.unread):
                found.gaps[path] = SPEECH if facts.kind in ("audio", "video") else SCANS
                found.awaited = found.awaited or str(whole)
            if facts.kind in ("archive", "mail", "pdf"):
                room = MOST_MEMBERS + 1 - len(members)
                members += [f"{member}/{name}".lstrip("/") for name in facts.members[:room]]
                if len(facts.members) > room:
                    found.gaps[path] = f"only {MOST_MEMBERS} of the files inside were searched"
        return found

    def _read(self, file: Path, member: str, effort: Effort) -> tuple[list[Block], Facts, Path]:
        """An earlier, whole reading is used if there is one: it may have OCR or a transcript."""
        options = Options(effort=effort, speech_model=self.speech_model, secrets=self.secrets)
        with opened(file, member, Path(self.scratch), options) as (source, work):
            whole, _ = stores(source, Path(self.folder))
            if is_intact(whole):
                document = Document(whole, source.name, str(file))
                blocks = (block for _, block in document.whole_blocks())
                return list(redacted(blocks, source)), document.facts, whole
            return list(redacted(read(unlocked(source, work)), source)), source.facts, whole
