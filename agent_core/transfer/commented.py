"""A copy of a checked draft with its doubts as comments. This runs in a helper."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from agent_core.checks.statements import cells_of, is_row
from agent_core.checks.wording import note, with_footnotes
from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError
from agent_core.events import Claim, Findings
from agent_core.markdown import inert

Comment = tuple[str, str]
"""A passage of the draft, and what is said of it."""

NOTE_SIZE = 20


def write_copy(draft: str, findings: dict[str, Any], target: str) -> None:
    source, found, path = Path(draft), Findings.model_validate(findings), Path(target)
    require_possible(source, path)
    with replacing(path) as copy:
        if path.suffix.lower() == ".md":
            copy.write_text(inert(with_footnotes(found)) + "\n", encoding="utf-8")
        else:
            _WRITERS[path.suffix.lower()](source, copy, [_comment(one) for one in found.doubts])


def suffixes_for(draft: Path) -> list[str]:
    """Any draft can be saved as Markdown, with every finding as a footnote."""
    return [suffix for suffix in _WRITERS if suffix == draft.suffix.lower()] + [".md"]


def require_possible(draft: Path, target: Path) -> None:
    if target.suffix.lower() not in suffixes_for(draft):
        raise DeskhandError(
            f"A copy of {draft.name} can be {' or '.join(suffixes_for(draft))}.", "usage"
        )
    if target.exists() and draft.exists() and target.samefile(draft):
        raise DeskhandError("The copy can't take the draft's place. Give it another name.", "usage")


def _comment(claim: Claim) -> Comment:
    passage = re.sub(r"^#+ |\*\*", "", claim.text)
    if is_row(passage):
        passage = next(
            (cell.strip() for cell in cells_of(passage) if claim.figure in cell), passage
        )
    return passage, f"{claim.figure}: {note(claim)}" if claim.figure else note(claim)


def _word(source: Path, target: Path, comments: Sequence[Comment]) -> None:
    from agent_core.office.word import add_comments

    add_comments(source, target, comments)


def _pdf(source: Path, target: Path, comments: Sequence[Comment]) -> None:
    """Notes go down the margin of the page that has the passage."""
    from pypdf import PdfWriter
    from pypdf.annotations import Text

    writer = PdfWriter(clone_from=source)
    pages = _holders([page.extract_text() for page in writer.pages], comments)
    for index, (number, (passage, said)) in enumerate(zip(pages, comments, strict=True)):
        box = writer.pages[number].mediabox
        top = box.top - NOTE_SIZE * (1 + 1.5 * pages[:index].count(number))
        place = (box.left + 4, top - NOTE_SIZE, box.left + 4 + NOTE_SIZE, top)
        writer.add_annotation(number, Text(rect=place, text=f"“{passage}”\n{said}"))
    writer.write(target)


def _slides(source: Path, target: Path, comments: Sequence[Comment]) -> None:
    """They go into the speaker's notes, since python-pptx writes no comments."""
    from pptx import Presentation

    deck = Presentation(str(source))
    texts = ["".join(slide.element.xpath(".//a:t/text()")) for slide in deck.slides]
    for number, (passage, said) in zip(_holders(texts, comments), comments, strict=True):
        notes = deck.slides[number].notes_slide.notes_text_frame
        notes.add_paragraph().text = f"Deskhand, on “{passage}”: {said}"
    deck.save(str(target))


def _holders(texts: Sequence[str], comments: Sequence[Comment]) -> list[int]:
    """For each comment, the first of `texts` that has its passage, or else the very first."""
    bare = [re.sub(r"\W", "", text) for text in texts]
    passages = (re.sub(r"\W", "", passage) for passage, _ in comments)
    return [next((n for n, text in enumerate(bare) if passage in text), 0) for passage in passages]


_WRITERS: dict[str, Callable[[Path, Path, Sequence[Comment]], None]] = {
    ".docx": _word,
    ".pdf": _pdf,
    ".pptx": _slides,
}
