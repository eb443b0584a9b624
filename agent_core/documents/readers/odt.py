"""OpenDocument texts and presentations."""

import re
from collections.abc import Iterator

from agent_core.documents.blocks import Block, counted
from agent_core.documents.opendocument import content_of, spacing
from agent_core.documents.package import Element, Package, attribute, parse_xml, tag
from agent_core.documents.readers import prose
from agent_core.documents.readers.list_numbers import STYLES, list_number
from agent_core.documents.readers.prose import Prose, Run, marked
from agent_core.documents.source import Source

_SKIPPED = ("tracked-changes", "change-info", "note-citation", "forms")
_MOST_REPEATS = 64


def read_odt(source: Source) -> Iterator[Block]:
    text = Prose(source.facts)
    with Package(source.path) as package:
        reader = _Reader(package, text)
        for line, level in reader.lines(reader.content.find("{*}body")):
            yield from text.paragraph(line, level)
        margins = [
            f"[{tag(margin)[:6]}: {said}]"
            for margin in reader.styles.iterfind(".//{*}master-page/*")
            if tag(margin).startswith(("header", "footer")) and (said := reader.text(margin))
        ]
        for margin in dict.fromkeys(margins):
            yield from text.paragraph(margin)
    text.finish()


def read_odp(source: Source) -> Iterator[Block]:
    facts, text, number = source.facts, Prose(source.facts), 0
    with Package(source.path) as package:
        reader = _Reader(package, text)
        for number, slide in enumerate(reader.content.iterfind("{*}body/*/{*}page"), 1):
            lines = [line for line, _ in reader.lines(slide) if line.strip()]
            facts.outline += [f"[slide={number}] {line[:100]}" for line in lines[:1]]
            yield from (Block(f"slide={number}", line) for line in (*lines, *text.asides))
            text.asides.clear()
    prose.note_pictures(facts, text.pictures)
    facts.kind, facts.summary, facts.extent["slide"] = "slides", counted(number, "slide"), number


class _Reader:
    def __init__(self, package: Package, text: Prose) -> None:
        self._package, self._prose = package, text
        self.content = parse_xml(content_of(package))
        self.styles = package.xml("styles.xml") if package.has("styles.xml") else self.content
        self._changes = {attribute(c, "id"): c for c in self.content.iter("{*}changed-region")}
        self._changing = ""
        self._looks = {
            attribute(look.getparent(), "name"): _look(look)
            for root in (self.styles, self.content)
            for look in root.iter("{*}text-properties")
        }
        self._lists = {
            attribute(style, "name"): list(style)
            for root in (self.styles, self.content)
            for style in root.iter("{*}list-style")
        }
        self._counts: dict[str, list[int]] = {}

    def text(self, parent: Element) -> str:
        return "\n".join(line.strip() for line, _ in self.lines(parent) if line.strip())

    def lines(self, parent: Element) -> Iterator[tuple[str, int]]:
        for child in parent:
            name = tag(child)
            if name in ("p", "h"):
                level = int(attribute(child, "outline-level", "1")) if name == "h" else 0
                yield marked(self._runs(child, "")), level
            elif name == "table-row":
                yield prose.table_row(self._cells(child), _table_of(child)), 0
            elif name == "list":
                yield from self._items(child)
            elif name == "notes":
                if said := self.text(child):
                    self._prose.asides.append(f"[speaker notes: {said}]")
            elif (special := self._special(child, name)) is not None:
                yield special, 0
            elif name not in _SKIPPED:
                yield from self.lines(child)

    def _cells(self, row: Element) -> Iterator[str]:
        for cell in row:
            repeats = int(attribute(cell, "number-columns-repeated", "1"))
            yield from [self.text(cell)] * min(repeats, _MOST_REPEATS)

    def _items(self, listing: Element) -> Iterator[tuple[str, int]]:
        outer = list(listing.iterancestors("{*}list"))
        name, depth = attribute([listing, *outer][-1], "style-name"), len(outer)
        continued = attribute(listing, "continue-numbering") or attribute(listing, "continue-list")
        if not outer and not continued:
            self._counts[name] = []
        for item in listing:
            own = tag(item) == "list-item" and len(item) and tag(item[0]) != "list"
            label = self._label(name, depth) if own else ""
            for line, level in self.lines(item):
                yield (label + line if line.strip() else ""), level
                label = ""

    def _label(self, name: str, depth: int) -> str:
        levels = self._lists.get(name, [])
        if depth >= len(levels) or not attribute(levels[depth], "num-format"):
            return "- "
        counts = self._counts[name] = [*self._counts.get(name, []), *[0] * (depth + 1)][: depth + 1]
        counts[depth] += 1
        numbers = [
            list_number(
                max(count, 1) + int(attribute(level, "start-value", "1")) - 1,
                STYLES.get(attribute(level, "num-format"), ""),
            )
            for count, level in zip(counts, levels, strict=False)
        ]
        own = levels[depth]
        shown = ".".join(numbers[-int(attribute(own, "display-levels", "1")) :])
        return f"{attribute(own, 'num-prefix')}{shown}{attribute(own, 'num-suffix')} "

    def _runs(self, parent: Element, mark: str) -> Iterator[Run]:
        mark = self._looks.get(attribute(parent, "style-name")) or mark
        yield self._changing or mark, re.sub(r"[ \t\r\n]+", " ", parent.text or "")
        for child in parent:
            name = tag(child)
            if name.startswith("change"):
                yield self._change(child, name)
            elif name in ("text-box", "custom-shape"):
                if said := self.text(child):
                    self._prose.asides.append(f"[text box: {said}]")
            elif (special := spacing(child) or self._special(child, name)) is not None:
                yield self._changing or mark, special
            else:
                yield from self._runs(child, mark)
                if name == "a" and "://" in (address := attribute(child, "href")):
                    yield mark, f" <{address}>"
            yield self._changing or mark, re.sub(r"[ \t\r\n]+", " ", child.tail or "")

    def _change(self, element: Element, name: str) -> Run:
        region = self._changes.get(attribute(element, "change-id"))
        if region is None or not len(region) or tag(region[0]) == "format-change":
            return "", ""
        what = prose.INSERTED if tag(region[0]) == "insertion" else prose.DELETED
        mark = prose.by(what, region.findtext(".//{*}creator") or "")
        if name == "change":
            return mark, self.text(region[0])
        self._changing = mark if name == "change-start" else ""
        return "", ""

    def _special(self, element: Element, name: str) -> str | None:
        if name == "note":
            label = f"{attribute(element, 'note-class')} {element.findtext('{*}note-citation')}"
            self._prose.asides.append(f"[{label}: {self.text(element)}]")
            return f"[{label}]"
        if name == "annotation":
            author = element.findtext("{*}creator") or ""
            self._prose.asides.append(prose.comment(author, "", self.text(element)))
            return ""
        part = attribute(element, "href").removeprefix("./")
        if name == "page-number":
            return ""
        if name == "image" and not re.search("^ObjectReplacements|TablePreview", part):
            self._prose.pictures.append(part if self._package.has(part) else "")
            return f"[picture: {part}]"
        if name == "object" and self._package.has(inner := f"{part.rstrip('/')}/content.xml"):
            self._prose.asides.append(f"[chart or object:\n{self.text(self._package.xml(inner))}]")
            return ""
        return None


def _table_of(row: Element) -> Element:
    return next(row.iterancestors("{*}table"), None)


def _look(properties: Element) -> str:
    if attribute(properties, "text-line-through-style", "none") != "none":
        return prose.STRUCK
    if re.match("super|[1-9]", attribute(properties, "text-position")):
        return prose.RAISED
    return prose.HIDDEN if attribute(properties, "display") == "none" else ""
