"""A report's Markdown as plain blocks, which the docx, PDF and pptx writers all start from."""

import locale
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from agent_core.markdown import LINK_SCHEMES, new_parser

INK, MUTED, ACCENT, RULE, TINT, DOUBT = "1D1D1B", "63635E", "0F766E", "C9C9C2", "F1F1EE", "B42318"
SERIES_COLOURS = (ACCENT, "E0A030", "2F6FB8", "8B8B85", "7C4FC0", "C0564A")

_PICTURE_LINE = re.compile(r"^ *!\[(.*)\]\(<?(.+?)>?\) *$", re.MULTILINE)
_CHART = re.compile(r"chart: *(column|bar|line|pie)\.?", re.IGNORECASE)
_FIGURE = re.compile(r"[^\w]{0,3}([A-Z]{3} ?)?\d[\d.,' \xa0]*(%|[a-zA-Z]{1,2})?[^\w]{0,3}")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LOOKS = {"strong": "bold", "em": "italic", "s": "struck"}


@dataclass(frozen=True)
class Span:
    text: str = ""
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""
    note: "Note | None" = None
    """Set on a footnote's mark, which has no text."""


Text = list[Span]


@dataclass(eq=False)
class Note:
    text: Text
    doubted: bool


class Paragraph(NamedTuple):
    kind: Literal["heading", "text", "item", "quote", "code"]
    text: Text
    level: int = 0
    """Of a heading, from 1; or how deep in lists it is."""
    number: int | None = None
    """Of an item in a numbered list."""


@dataclass
class Grid:
    rows: list[list[Text]] = field(default_factory=list)
    chart: str = ""
    """The kind that a line such as "Chart: bar" above it asks for."""

    def is_numeric(self, column: int) -> bool:
        cells = [text for row in self.rows[1:] if (text := plain(row[column]).strip(" -–—"))]
        return bool(column and cells) and all(map(_FIGURE.fullmatch, cells))

    def shares(self) -> list[float]:
        """Of the width, for each column."""
        columns = zip(*self.rows, strict=True)
        wanted = [min(max(len(plain(cell)) for cell in cells), 45) + 5 for cells in columns]
        return [one / sum(wanted) for one in wanted]


class Plot(NamedTuple):
    path: Path
    caption: Text


Block = Paragraph | Grid | Plot


class Outline(NamedTuple):
    title: Text
    blocks: list[Block]


def outline(
    title: str, markdown: str, notes: dict[str, tuple[str, bool]], plots: dict[str, Path]
) -> Outline:
    """`notes` has each footnote's Markdown, and whether it is a doubt, by its label.

    A line such as `![Caption](plot.png)` shows one of `plots`. No other picture is ever opened.
    """
    reader = _Reader(notes)
    pieces = _PICTURE_LINE.split(_NOT_XML.sub("", markdown))
    reader.read(pieces[0])
    for caption, name, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        text, path = reader.inline(caption), plots.get(unquote(name).rpartition("/")[2])
        reader.blocks.append(Plot(path, text) if path else Paragraph("text", text))
        reader.read(after)
    first = next(iter(reader.blocks), None)
    if isinstance(first, Paragraph) and (first.kind, first.level) == ("heading", 1):
        return Outline(first.text, reader.blocks[1:])
    return Outline([Span(_NOT_XML.sub("", title))], reader.blocks)


def plain(text: Text) -> str:
    return "".join(span.text for span in text)


def page_size() -> tuple[float, float]:
    """In points: Letter where that is the custom, and otherwise A4."""
    american = re.search(r"_(US|CA|MX|United States|Canada)", locale.setlocale(locale.LC_CTYPE))
    return (612, 792) if american else (595.3, 841.9)


class _Reader:
    def __init__(self, notes: dict[str, tuple[str, bool]]) -> None:
        self.blocks: list[Block] = []
        self._parser = new_parser()
        self._notes: dict[str, Note] = {}
        for label, (text, doubted) in notes.items():
            self._notes[label] = Note(self.inline(_NOT_XML.sub("", text)), doubted)

    def read(self, markdown: str) -> None:
        from markdown_it.tree import SyntaxTreeNode

        self._add(SyntaxTreeNode(self._parser.parse(markdown)).children)

    def inline(self, markdown: str) -> Text:
        from markdown_it.tree import SyntaxTreeNode

        return self._spans(SyntaxTreeNode(self._parser.parseInline(markdown)), Span())

    def _add(self, nodes: list[Any], depth: int = 0, quoted: bool = False) -> None:
        for node in nodes:
            match node.type:
                case "heading":
                    self.blocks.append(Paragraph("heading", self._spans(node), int(node.tag[1])))
                case "paragraph":
                    self.blocks.append(
                        Paragraph("quote" if quoted else "text", self._spans(node), depth)
                    )
                case "blockquote":
                    self._add(node.children, depth, True)
                case "bullet_list" | "ordered_list":
                    self._add_list(node, depth + 1)
                case "fence" | "code_block" | "maths_block":
                    self.blocks.append(Paragraph("code", [Span(node.content.rstrip(), code=True)]))
                case "table":
                    self._add_table(node)

    def _add_list(self, node: Any, depth: int) -> None:
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            leads = bool(item.children) and item.children[0].type == "paragraph"
            text = self._spans(item.children[0]) if leads else []
            self.blocks.append(Paragraph("item", text, depth, number if node.tag == "ol" else None))
            self._add(item.children[leads:], depth)

    def _add_table(self, node: Any) -> None:
        rows = (row for part in node.children for row in part.children)
        grid = Grid([[self._spans(cell) for cell in row.children] for row in rows])
        above = self.blocks[-1] if self.blocks else None
        if isinstance(above, Paragraph) and (asked := _CHART.fullmatch(plain(above.text))):
            grid.chart = asked[1].lower()
            self.blocks.pop()
        self.blocks.append(grid)

    def _spans(self, node: Any, look: Span = Span()) -> Text:
        match node.type:
            case "text" | "code_inline" | "maths":
                return [replace(look, text=node.content, code=node.type != "text")]
            case "softbreak" | "hardbreak":
                return [replace(look, text="\n")]
            case "footnote":
                note = self._notes.get(node.content)
                return [Span(note=note) if note else replace(look, text=f"[{node.content}]")]
            case "link" if node.attrs["href"].lower().startswith(LINK_SCHEMES):
                look = replace(look, link=node.attrs["href"])
            case kind if kind in _LOOKS:
                look = replace(look, **{_LOOKS[kind]: True})  # type: ignore[arg-type]
        return [span for child in node.children for span in self._spans(child, look)]
