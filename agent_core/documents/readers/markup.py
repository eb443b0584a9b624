"""HTML files and EPUB books, whole: nothing is left out for being a menu or a footer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.html import parse_html
from agent_core.documents.package import Element, Package, resolve
from agent_core.documents.readers import prose
from agent_core.documents.readers.list_numbers import STYLES, list_number
from agent_core.documents.readers.prose import Prose, Run, marked
from agent_core.documents.readers.sheets import read_sheets
from agent_core.documents.source import Source
from agent_core.documents.tables.markup import html_sheet, html_sheets
from agent_core.errors import DeskhandError

_BLOCKS = re.compile(
    "address|article|aside|blockquote|body|caption|d[dlt]|details|div|fieldset|fig.*|footer|form|"
    "h[1-6r]|header|li|main|nav|[ou]l|option|p|pre|section|summary|table|t[dhr]|title"
)
_SKIPPED = ("script", "style", "template", "xml")
_MARKS = {"del": prose.STRUCK, "s": prose.STRUCK, "strike": prose.STRUCK}
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def read_html(source: Source) -> Iterator[Block]:
    content = source.content()
    root, decoded = parse_html(content, source.options.encoding)
    text = Prose(source.facts, "html")
    if PurePath(source.name).suffix.lower().startswith(".xls") and root.find(".//tr") is not None:
        source.facts.encoding = decoded.encoding
        source.facts.notices.append("It is named as a workbook but holds HTML.")
        yield from read_sheets(source, html_sheets(content, source.options.encoding))
        for table in [table for table in root.iter("table") if table.find(".//table") is None]:
            table.clear(keep_tail=True)
        yield from html_blocks(root, text)
        return
    source.noting(decoded)
    yield from html_blocks(root, text)
    text.finish()


def read_epub(source: Source) -> Iterator[Block]:
    text = Prose(source.facts, "book")
    with Package(source.path) as package:
        index = package.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        book = package.xml(index)
        parts = {item.get("id"): resolve(index, item.get("href")) for item in book.iter("{*}item")}
        listing = "META-INF/encryption.xml"
        sealed = package.xml(listing).iter("{*}CipherReference") if package.has(listing) else ()
        chapters = [parts.get(one.get("idref"), "") for one in book.iter("{*}itemref")]
        if {resolve("", one.get("URI")) for one in sealed} & set(chapters):
            raise DeskhandError("it is copy-protected", "unsupported")
        named = (one.text for one in book.iter("{*}title", "{*}creator") if one.text)
        yield from text.paragraph(", ".join(named), 1)
        for chapter in chapters:
            try:
                yield from html_blocks(parse_html(package.part(chapter))[0], text)
            except DeskhandError as error:
                source.facts.left_out(f"The chapter {chapter} was not read: {error}")
        text.pictures = [p for p in parts.values() if re.search(r"\.(png|jpe?g|gif|webp)$", p)]
    text.finish()


def html_blocks(root: Element, text: Prose, marks: dict[str, str] | None = None) -> Iterator[Block]:
    """`marks` are for the text of further tags."""
    walker = _Walker(text, _MARKS | (marks or {}))
    yield from walker.walk(root, "")
    yield from walker.flush()


class _Walker:
    def __init__(self, text: Prose, marks: dict[str, str]) -> None:
        self._prose, self._marks = text, marks
        self._runs: list[Run] = []
        self._label = ""
        self._verbatim = 0
        self._next_numbers: dict[Element, int] = {}

    def flush(self, level: int = 0) -> Iterator[Block]:
        line, self._runs = marked(self._runs), []
        if line.strip():
            line = line if self._verbatim else re.sub(r" *\n *", "\n", re.sub(" +", " ", line))
            yield from self._prose.paragraph(self._label + line.strip(), level)
            self._label = ""

    def walk(self, element: Element, mark: str) -> Iterator[Block]:
        name = str(element.tag)
        if name in _SKIPPED:
            return
        hidden = element.get("hidden") is not None or _INVISIBLE.search(element.get("style", ""))
        mark = prose.HIDDEN if hidden else self._marks.get(name, mark)
        if block := _BLOCKS.fullmatch(name):
            yield from self.flush()
        if name == "table" and _holds_data(element):
            yield from self._table(element, mark)
            return
        self._verbatim += name == "pre"
        self._begin(element, name, mark)
        for child in element:
            yield from self.walk(child, mark)
            self._add(child.tail, mark)
        if name == "a" and re.match("https?://", address := element.get("href", "")):
            self._add("" if address in (element.text or "") else f" <{address}>", mark)
        if block:
            yield from self.flush(int(name[1]) if re.fullmatch(r"h\d", name) else 0)
        self._verbatim -= name == "pre"

    def _begin(self, element: Element, name: str, mark: str) -> None:
        if name == "br":
            self._runs.append((mark, "\n"))
        elif name == "li":
            self._label = self._item_label(element)
        elif name == "sup":
            self._add("^", mark)
        elif name == "img":
            self._prose.pictures.append("")
            self._add(element.get("alt") and f"[picture: {element.get('alt')}]", mark)
        elif name == "input" and element.get("type") in ("checkbox", "radio"):
            self._add("☐ " if element.get("checked") is None else "☒ ", mark)
        elif name == "input" and element.get("type") not in ("hidden", "password"):
            self._add(element.get("value") and f"[field: {element.get('value')}]", mark)
        self._add(element.text, mark)

    def _item_label(self, item: Element) -> str:
        listing = item.getparent()
        if listing.tag != "ol":
            return "- "
        step = 1 if listing.get("reversed") is None else -1
        if listing not in self._next_numbers:
            first = 1 if step > 0 else len(listing.findall("li"))
            self._next_numbers[listing] = _integer(listing.get("start"), first)
        number = _integer(item.get("value"), self._next_numbers[listing])
        self._next_numbers[listing] = number + step
        return f"{list_number(number, STYLES.get(listing.get('type'), ''))}. "

    def _add(self, text: str | None, mark: str) -> None:
        if text:
            self._runs.append((mark, text if self._verbatim else re.sub(r"[ \t\r\n]+", " ", text)))

    def _table(self, table: Element, mark: str) -> Iterator[Block]:
        for caption in table.iterchildren("caption"):
            yield from self.walk(caption, mark)
        sheet = html_sheet(table, "", self._cell)
        for top, left, bottom, _ in sheet.merges:
            for row in range(top + 1, min(bottom + 1, len(sheet.rows))):
                sheet.put(row, left, f"[merged with above: {sheet.get(top, left)}]")
        spans = defaultdict(list)
        for top, left, _, right in sheet.merges:
            if right > left:
                spans[top].append((left, right))
        for row, cells in enumerate(sheet.rows):
            text = prose.table_row(map(str, cells), table, spans[row], mark)
            yield from self._prose.paragraph(text)

    def _cell(self, cell: Element) -> str:
        inner = Prose(Facts())
        inner.pictures = self._prose.pictures
        return "\n".join(block.text for block in html_blocks(cell, inner))


def _integer(text: str | None, default: int) -> int:
    found = re.match(r"\s*-?\d{1,9}", text or "")
    return int(found[0]) if found else default


def _holds_data(table: Element) -> bool:
    """Mail and old pages use tables for layout."""
    laid_out = next(table.iterdescendants("table", "h1", "h2", "h3"), None) is not None
    return not laid_out and any(len(row) > 1 for row in table.iter("tr"))
