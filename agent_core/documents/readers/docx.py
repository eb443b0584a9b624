"""Word documents, a block for each paragraph and each row of a table."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agent_core.documents.blocks import Block
from agent_core.documents.drawings import chart_text, diagram_text
from agent_core.documents.package import Element, Package, attribute, relation_id, tag
from agent_core.documents.readers import prose
from agent_core.documents.readers.docx_styles import WordStyles, setting
from agent_core.documents.readers.prose import Prose, Run, marked
from agent_core.documents.readers.symbol_fonts import UNKNOWN, as_drawn, is_symbol_font
from agent_core.documents.source import Source

_CHANGES = {
    "ins": prose.INSERTED,
    "moveTo": prose.INSERTED,
    "del": prose.DELETED,
    "moveFrom": prose.DELETED,
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A fallback repeats, for older programs, what the choice before it holds.
_SKIPPED = ("pPr", "rPr", "sdtPr", "Fallback", "instrText", "delInstrText", "rt")
_EQUATIONS = {"f": "({})/({})", "sSup": "{}^({})", "sSub": "{}_({})", "rad": "{}√({})"}

Line = tuple[str, int]
"""A paragraph's text and its heading level."""


def read_docx(source: Source) -> Iterator[Block]:
    with Package(source.path) as package:
        yield from _Word(package, Prose(source.facts)).blocks()


class _Word:
    def __init__(self, package: Package, text: Prose) -> None:
        self._package, self._prose = package, text
        self._main = package.main_part("word/document.xml")
        self._relations = package.relations(self._main)
        self._styles = WordStyles(package, self._main)
        self._notes = {
            (kind, attribute(note, "id")): (part, note)
            for kind in ("footnote", "endnote", "comment")
            for part in package.related(self._main, f"{kind}s")
            for note in package.xml(part)
            if attribute(note, "type", "normal") == "normal"
        }
        self._numbers: defaultdict[str, int] = defaultdict(int)
        self._commented: dict[str, list[str]] = {}
        self._open_comments: set[str] = set()

    def blocks(self) -> Iterator[Block]:
        for text, level in self._lines(self._package.xml(self._main)):
            yield from self._prose.paragraph(text, level)
        for kind in ("header", "footer"):
            parts = self._package.related(self._main, kind)
            for text in dict.fromkeys(self._text(self._package.xml(p), p) for p in parts):
                yield from self._prose.paragraph(text and f"[{kind}: {text}]")
        for kind, key in list(self._notes):
            self._note(kind, key)
            yield from self._prose.paragraph("")
        self._prose.finish()

    def _lines(self, parent: Element) -> Iterator[Line]:
        for child in parent:
            match tag(child):
                case "p":
                    text = marked(self._runs(child, ""))
                    label = self._styles.label(child)
                    yield (label + text if text.strip() else ""), self._styles.level(child)
                case "tbl":
                    yield from self._rows(child)
                case "altChunk":
                    part = self._target(child)
                    self._prose.facts.members.append(part)
                    self._prose.facts.left_out(f"An included file was not read here: {part}")
                case name if name not in _SKIPPED:
                    yield from self._lines(child)

    def _rows(self, table: Element) -> Iterator[Line]:
        above: dict[int, str] = {}
        for row in _own(table, "tr"):
            cells = [""] * min(int(attribute(row.find("{*}trPr/{*}gridBefore"), "val", "0")), 64)
            spans = []
            for cell in _own(row, "tc"):
                text, merge = self._text(cell), cell.find("{*}tcPr/{*}vMerge")
                if merge is None or attribute(merge, "val") == "restart":
                    above[len(cells)] = text
                elif not text and above.get(len(cells)):
                    text = f"[merged with above: {above[len(cells)]}]"
                span = int(attribute(cell.find("{*}tcPr/{*}gridSpan"), "val", "1"))
                if span > 1:
                    spans.append((len(cells), len(cells) + min(span, 64) - 1))
                cells += [text, *[""] * (min(span, 64) - 1)]
            yield prose.table_row(cells, table, spans), 0

    def _text(self, parent: Element, part: str | None = None) -> str:
        outer = self._relations
        if part:
            self._relations = self._package.relations(part)
        text = "\n".join(text.strip() for text, _ in self._lines(parent) if text.strip())
        self._relations = outer
        return text

    def _runs(self, parent: Element, mark: str) -> Iterator[Run]:
        for child in parent:
            name = tag(child)
            if name in ("t", "delText"):
                written = as_drawn(child.text or "", self._styles.font(parent))
                for key in self._open_comments:
                    self._commented[key].append(written)
                yield mark, written
            elif name in _CHANGES:
                yield from self._runs(child, prose.by(_CHANGES[name], attribute(child, "author")))
            elif name == "r":
                yield from self._runs(child, mark or self._look(child))
            elif name in _EQUATIONS and "math" in child.tag:
                parts = [marked(self._runs(p, "")) for p in child if not tag(p).endswith("Pr")]
                yield mark, _EQUATIONS[name].format(*parts, "", "")
            elif (text := self._special(child, name)) is not None:
                yield mark, text
            elif name not in _SKIPPED:
                yield from self._runs(child, mark)
                if name == "hyperlink" and (address := self._target(child)):
                    yield mark, f" <{address}>"

    def _look(self, run: Element) -> str:
        for look in self._styles.looks(run):
            if setting(look, "strike") or setting(look, "dstrike"):
                return prose.STRUCK
            if setting(look, "vanish"):
                return prose.HIDDEN
            lifted = re.match("[1-9]", attribute(look.find("{*}position"), "val"))
            if lifted or attribute(look.find("{*}vertAlign"), "val") == "superscript":
                return prose.RAISED
        return ""

    def _special(self, element: Element, name: str) -> str | None:
        """The text for an element that is no run of text, or None if it is to be looked into."""
        key = attribute(element, "id")
        match name:
            case "sym":
                return _symbol(attribute(element, "char"), attribute(element, "font"))
            case "checkBox":
                state = setting(element, "checked")
                return "☒" if (setting(element, "default") if state is None else state) else "☐"
            case "footnoteReference" | "endnoteReference" | "commentReference":
                return self._note(name.removesuffix("Reference"), key)
            case "commentRangeStart":
                self._open_comments.add(key)
                self._commented[key] = []
            case "commentRangeEnd":
                self._open_comments.discard(key)
            case "txbxContent":
                if text := self._text(element):
                    self._prose.asides.append(f"[text box: {text}]")
                return ""
        return _CHARACTERS.get(name) or self._drawn(element, name)

    def _drawn(self, element: Element, name: str) -> str | None:
        if name == "docPr" and element.get("descr"):
            return f"[described as: {element.get('descr')}]"
        if name == "textpath":
            return f"[watermark: {element.get('string', '')}]"
        if name in ("blip", "imagedata", "OLEObject"):
            part = self._target(element, "embed") or self._target(element)
            self._prose.pictures.append(part if self._package.has(part) else "")
            return f"[{'object' if name == 'OLEObject' else 'picture'}: {part}]"
        if name == "chart" and self._package.has(part := self._target(element)):
            self._prose.asides.append(chart_text(self._package.xml(part)))
        if name == "relIds" and self._package.has(part := self._target(element, "dm")):
            self._prose.asides.append(diagram_text(self._package.xml(part)))
        return None

    def _note(self, kind: str, key: str) -> str:
        if (kind, key) not in self._notes:
            return ""
        part, note = self._notes.pop((kind, key))
        self._open_comments.discard(key if kind == "comment" else "")
        about = "".join(self._commented.get(key, ()))
        still_open, self._open_comments = self._open_comments, set()
        text = self._text(note, part)
        self._open_comments = still_open
        if kind == "comment":
            self._prose.asides.append(prose.comment(attribute(note, "author"), about, text))
            return ""
        self._numbers[kind] += 1
        self._prose.asides.append(f"[{kind} {self._numbers[kind]}: {text}]")
        return f"[{kind} {self._numbers[kind]}]"

    def _target(self, element: Element, name: str = "") -> str:
        relation = self._relations.get(attribute(element, name) if name else relation_id(element))
        return relation.target if relation else ""


def _symbol(code: str, font: str) -> str:
    if not re.fullmatch("[0-9A-Fa-f]{1,4}", code):
        return UNKNOWN
    character = chr(int(code, 16))
    return as_drawn(character, font) if is_symbol_font(font) or character.isprintable() else UNKNOWN


def _own(parent: Element, name: str) -> Iterator[Element]:
    """Children, also those wrapped in a content control."""
    for child in parent:
        if tag(child) == name:
            yield child
        elif re.match("sdt|customXml|ins$|del$", tag(child)):
            yield from _own(child, name)
