"""Tracked changes and comments in a Word file. The file that is given is never written to."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agent_core.errors import DeskhandError
from agent_core.office.parts import CONTENT_TYPES, Parts
from agent_core.office.wording import edits, words

AUTHOR = "Deskhand"

# docx-editor rewrites every part. Only these can have changed in meaning.
_EDITED = re.compile(r"word/(_rels/)?(document|comments\w*|people|settings)\.xml(\.rels)?")
_ALIKE = ("'‘’", '"“”', "-‐‑–—")
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Redline:
    content: bytes
    paragraphs: list[tuple[int, str, str]]
    """Each that was touched: its number, and its text before and after."""


def add_comments(source: Path, target: Path, comments: Sequence[tuple[str, str]]) -> list[int]:
    """Write a copy of `source` with each (passage, comment) on the passage's first occurrence.

    Returns the indexes of those whose passage is not in the body or its tables. Their comments go
    on the first paragraph and quote the passage, so that none is lost.
    """
    missed = []
    with _opened(source) as document:
        paragraphs = _paragraphs(document)
        for index, (passage, comment) in enumerate(comments):
            lines = filter(str.strip, passage.splitlines())
            found = next((one for line in lines for one in _find(paragraphs, line)), None)
            if found is None:
                missed.append(index)
                comment = f"“{passage}”: {comment}"
                found = next((one for p in paragraphs for one in _find([p], p.text)), None)
            if found is None:
                raise DeskhandError(f"{source.name} has no text to put a comment on.")
            paragraph, match = found
            _comment(document, paragraph.index, match.start(), match[0], comment)
        target.write_bytes(_saved(document, source))
    return missed


def track_change(
    source: Path, old: str, new: str, *, everywhere: bool = False, comment: str = ""
) -> Redline:
    """Replace `old` as a tracked change. If `new` is the same, only the comment is added."""
    if _NOT_XML.search(new := new.replace("\r\n", "\n")):
        raise DeskhandError("The new text holds a control character, which Word can't store.")
    if "\n" in old.strip():
        raise DeskhandError("`old` must lie within one paragraph. Make a call for each paragraph.")
    if old == new and not comment:
        raise DeskhandError("`old` and `new` are the same. Change one, or give a comment.")
    with _opened(source) as document:
        paragraphs, original = _paragraphs(document), document.get_original_text()
        found = _require_found(source.name, list(_find(paragraphs, old)), everywhere)
        texts, touched = [one.text for one in paragraphs], {}
        # From the end, so that a split paragraph does not move those still to come.
        for paragraph, match in reversed(found):
            number, start = paragraph.index, match.start()
            if comment:
                _comment(document, number, start, match[0], comment)
            wording = _replacement(match[0], old, new)
            _replace(document, number, start, match[0], wording)
            text = texts[number - 1]
            texts[number - 1] = text[:start] + wording + text[match.end() :]
            touched[number] = number, paragraph.text, texts[number - 1]
        as_asked = "\n".join(one.text for one in _paragraphs(document)) == "\n".join(texts)
        reversible = document.get_original_text().replace("\n", "") == original.replace("\n", "")
        if not (as_asked and reversible):
            raise DeskhandError(
                f"That change can't be tracked faithfully, so {source.name} was left alone. Try a "
                "shorter passage."
            )
        return Redline(_saved(document, source), sorted(touched.values()))


@contextmanager
def _opened(source: Path) -> Iterator[Any]:
    from docx_editor import Document, DocumentProtectedError, DocxEditError

    if b"purl.oclc.org/ooxml" in Parts.read(source).get("_rels/.rels", b""):
        raise DeskhandError(
            f"{source.name} is saved as Strict Open XML, which can't be edited here. Ask the user "
            "to save it as an ordinary Word document."
        )
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(source, Path(folder, "copy.docx"))
        try:
            document = Document.open(copy, author=AUTHOR, workspace_dir=folder)
            try:
                yield document
            finally:
                document.close()
        except DocumentProtectedError:
            raise DeskhandError(
                f"{source.name} has Restrict Editing on. Ask the user to turn it off in Word."
            ) from None
        except (DocxEditError, ValueError) as error:
            raise DeskhandError(f"{source.name} could not be edited: {error}") from error


def _saved(document: Any, source: Path) -> bytes:
    document.save()
    parts = Parts.read(source)
    for name, content in Parts.read(document.source_path).items():
        if name not in parts or name == CONTENT_TYPES or _EDITED.fullmatch(name):
            parts[name] = content
    return parts.packed()


def _paragraphs(document: Any) -> list[Any]:
    return list(document.list_paragraphs_structured(limit=None))


def _find(paragraphs: list[Any], text: str) -> Iterator[tuple[Any, re.Match[str]]]:
    """Whatever the kind of space, dash or quotation mark, since models seldom copy those."""
    kinds = {mark: f"[{re.escape(marks)}]" for marks in _ALIKE for mark in marks}
    pieces = re.findall(r"\s+|.", text.strip("\r\n"))
    pattern = "".join(r"\s+" if one.isspace() else kinds.get(one, re.escape(one)) for one in pieces)
    for paragraph in paragraphs if text.strip() else ():
        yield from ((paragraph, match) for match in re.finditer(pattern, paragraph.text))


def _require_found(name: str, found: list[Any], everywhere: bool) -> list[Any]:
    if not found:
        raise DeskhandError(
            f"{name} does not hold that text in its body or tables. Copy it from one paragraph or "
            "cell, without its list number, marks or text that is already deleted. Headers, "
            "footnotes and text boxes can't be edited."
        )
    if len(found) > 1 and not everywhere:
        raise DeskhandError(
            f"{name} holds that text {len(found):,} times. Add the text around the one you mean, "
            "or set replace_all."
        )
    return found


def _replacement(found: str, old: str, new: str) -> str:
    """`new`, with the document's own spaces and marks wherever it repeats `old`."""
    old = old.strip("\r\n")
    theirs, ours = words(found), words(old)
    if len(theirs) != len(ours):
        return new
    for start, end, text in reversed(edits(ours, words(new))):
        theirs[start:end] = [text]
    return "".join(theirs)


def _replace(document: Any, number: int, offset: int, old: str, new: str) -> None:
    """Only the words that differ, so that those between them keep their formatting."""
    before = words(old)
    for first, last, text in reversed(edits(before, words(new))):
        start, gone = offset + len("".join(before[:first])), "".join(before[first:last])
        anchor = gone or (before[first - 1] if first else "")
        if text and anchor:
            where = _at(document, number, start + len(gone) - len(anchor), anchor)
            document.insert_after(anchor, text, **where)
        elif text:
            document.insert_before(before[0], text, **_at(document, number, start, before[0]))
        for at, piece in reversed(_by_run(document, number, start, gone)):
            document.delete(piece, **_at(document, number, at, piece))


def _by_run(document: Any, number: int, start: int, text: str) -> list[tuple[int, str]]:
    """Given several runs at once, docx-editor moves what lies between them, such as a deletion."""
    from docx_editor.xml_editor import body_paragraphs, build_text_map

    places = build_text_map(body_paragraphs(document._document_editor.dom)[number - 1]).positions
    end = start + len(text)
    cuts = [
        at for at in range(start, end) if at == start or places[at].node is not places[at - 1].node
    ]
    return [(at, text[at - start : to - start]) for at, to in pairwise([*cuts, end])]


def _comment(document: Any, number: int, start: int, anchor: str, comment: str) -> None:
    where = _at(document, number, start, anchor)
    document.add_comment(anchor, _NOT_XML.sub(" ", comment), **where)


def _at(document: Any, number: int, start: int, text: str) -> dict[str, Any]:
    """How docx-editor names the occurrence of `text` that begins at `start`."""
    reference = document.get_paragraph(number).ref
    earlier = sum(one.start < start for one in document.find_all(text, paragraph=reference))
    return {"paragraph": reference, "occurrence": earlier}
