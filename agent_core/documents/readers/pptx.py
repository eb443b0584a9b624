"""PowerPoint files, by slide."""

from collections.abc import Iterator

from agent_core.documents.blocks import Block, counted
from agent_core.documents.drawings import body_text, chart_text, diagram_text, shape_texts
from agent_core.documents.package import Element, Package, attribute, relation_id, tag, text_of
from agent_core.documents.readers import prose
from agent_core.documents.source import Source
from agent_core.workers.child import report


def read_pptx(source: Source) -> Iterator[Block]:
    facts, pictured = source.facts, []
    with Package(source.path) as package:
        main = package.main_part("ppt/presentation.xml")
        relations = package.relations(main)
        listed = package.xml(main).iterfind("{*}sldIdLst/{*}sldId")
        parts = [relations[relation_id(slide)].target for slide in listed]
        authors = {
            author.get("id"): author.get("name", "")
            for kind in ("commentAuthors", "authors")
            for part in package.related(main, kind)
            for author in package.xml(part)
        }
        for number, part in enumerate(parts, 1):
            report(label=f"Reading slide {number} of {len(parts)}", fraction=number / len(parts))
            texts = list(filter(None, _slide(package, part, authors)))
            if title := next((text for text in texts if text.startswith("# ")), None):
                facts.outline.append(f"[slide={number}] {title[:100]}")
            yield from (Block(f"slide={number}", text) for text in texts)
            if pictures := package.related(part, "image"):
                pictured.append(number)
                facts.members += [one for one in pictures if one not in facts.members]
    facts.not_read("slide", pictured, "the pictures were not read here")
    facts.kind, facts.summary = "slides", counted(len(parts), "slide")
    facts.extent["slide"] = len(parts)


def _slide(package: Package, part: str, authors: dict[str, str]) -> Iterator[str]:
    slide = package.xml(part)
    if slide.get("show") in ("0", "false"):
        yield "[hidden slide]"
    for shape in _shapes(slide.find(".//{*}spTree")):
        yield from _shape(package, part, shape)
    for notes in map(package.xml, package.related(part, "notesSlide")):
        spoken = (s for s in notes.iter("{*}sp") if _role(s) not in ("sldNum", "hdr", "ftr", "dt"))
        if text := "\n".join(filter(None, map(body_text, spoken))):
            yield f"[speaker notes: {text}]"
    for comments in map(package.xml, package.related(part, "comments")):
        for remark in comments.iter("{*}cm"):
            text = remark.findtext("{*}text") or " / ".join(shape_texts(remark))
            yield prose.comment(authors.get(remark.get("authorId"), ""), "", text)


def _shapes(group: Element) -> Iterator[Element]:
    """The title first, then from the top down, since the file's order is that of stacking."""

    def position(shape: Element) -> tuple[bool, int, int]:
        corner: Element = next(shape.iter("{*}off"), {})
        untitled = _role(shape) not in ("title", "ctrTitle")
        return untitled, int(corner.get("y", 0)), int(corner.get("x", 0))

    for shape in sorted(group, key=position):
        if tag(shape) in ("grpSp", "AlternateContent", "Choice"):
            yield from _shapes(shape)
        elif tag(shape) != "Fallback":
            yield shape


def _shape(package: Package, slide: str, shape: Element) -> Iterator[str]:
    def target(key: str) -> str:
        relation = package.relations(slide).get(key)
        return relation.target if relation else ""

    if (body := shape.find("{*}txBody")) is not None and (text := body_text(body)):
        yield f"# {text}" if _role(shape) in ("title", "ctrTitle") else text
    for row in shape.iter("{*}tr"):
        cells = list(row.iterchildren("{*}tc"))
        spans = [
            (n, n + int(c.get("gridSpan")) - 1) for n, c in enumerate(cells) if c.get("gridSpan")
        ]
        yield prose.table_row(map(body_text, cells), shape, spans)
    for chart in shape.iter("{*}chart"):
        yield chart_text(package.xml(target(relation_id(chart))))
    for diagram in shape.iter("{*}relIds"):
        yield diagram_text(package.xml(target(attribute(diagram, "dm"))))
    for picture in shape.iter("{*}blip"):
        described = attribute(shape.find(".//{*}cNvPr"), "descr")
        yield f"[picture: {target(attribute(picture, 'embed'))}] {described}".strip()
    for link in shape.iter("{*}hlinkClick"):
        if "://" in (address := target(relation_id(link))):
            yield f"[link: {text_of(link.getparent().getparent())} <{address}>]"


def _role(shape: Element) -> str:
    return attribute(shape.find("*/{*}nvPr/{*}ph"), "type")
