"""What the readers of running text share: counting paragraphs, and the words for marked text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from agent_core.documents.blocks import Block, Facts, counted
from agent_core.documents.tables.running import RowText

DELETED, INSERTED, STRUCK, HIDDEN = "pending deletion", "pending insertion", "struck out", "hidden"
RAISED, QUOTED = "superscript", "quoted"

Run = tuple[str, str]
"""A mark, or "" for none, and the text that has it."""


class Prose:
    def __init__(self, facts: Facts, kind: str = "document") -> None:
        self.facts = facts
        self.count = 0
        self.asides: list[str] = []
        """Notes, comments and text boxes. They follow the next paragraph, at its place."""
        self.pictures: list[str] = []
        self._kind = kind
        self._pending = False

    def paragraph(self, text: str, level: int = 0) -> Iterator[Block]:
        """A `level` makes it a heading."""
        text = text if isinstance(text, RowText) else text.strip()
        texts = [text, *self.asides] if text else self.asides
        self.asides = []
        if not texts:
            return
        self.count += 1
        place = f"para={self.count}"
        if level and text:
            texts[0] = f"{'#' * min(level, 6)} {texts[0]}"
            self.facts.outline.append(f"[{place}] {texts[0][:100]}")
        for one in texts:
            self._pending |= f"[{DELETED}" in one or f"[{INSERTED}" in one
            yield Block(place, one)

    def finish(self) -> None:
        facts = self.facts
        facts.kind, facts.summary = self._kind, counted(self.count, "paragraph")
        facts.extent["para"] = self.count
        if self._pending:
            facts.notices.append(
                "It has tracked changes that are neither accepted nor rejected. A pending "
                "deletion is the old wording, and a pending insertion is what is proposed."
            )
        note_pictures(facts, self.pictures)


def note_pictures(facts: Facts, pictures: list[str]) -> None:
    """`pictures` are members of the file, or "" for those that can't be opened."""
    members = list(dict.fromkeys(filter(None, pictures)))
    if count := len(members) + pictures.count(""):
        facts.members += members
        example = f", such as {members[0]}" if members else ""
        facts.left_out(f"It has {counted(count, 'picture')}, not read here{example}")


def marked(runs: Iterable[Run]) -> str:
    parts = []
    for mark, group in groupby((run for run in runs if run[1]), key=lambda run: run[0]):
        text = "".join(text for _, text in group)
        if mark == RAISED:
            text = raised(text)
        elif mark and (core := text.strip()):
            text = text.replace(core, f"[{mark}: {core}]", 1)
        parts.append(text)
    return "".join(parts)


def raised(text: str) -> str:
    """A power, or a note's number, must not run into the figure before it: 10³ is not 103."""
    return f"^{text}" if re.match(r"[-−+]?\d", text) else text


def by(mark: str, author: str) -> str:
    return f"{mark} by {author}" if author else mark


def comment(author: str, about: str, text: str) -> str:
    about = " ".join(about.split())
    about = f"{about[:100]}…{about[-50:]}" if len(about) > 160 else about
    return f"[{by('comment', author)}{f' on “{about}”' if about else ''}: {text.strip()}]"


def table_row(
    cells: Iterable[str],
    table: object = None,
    spans: Sequence[tuple[int, int]] = (),
    mark: str = "",
) -> str:
    cells = list(cells)
    texts = [" / ".join(filter(None, map(str.strip, cell.splitlines()))) for cell in cells]
    text = marked([(mark, f"| {' | '.join(texts)} |")])
    return RowText.of(text, cells, table, spans) if any(texts) else ""
