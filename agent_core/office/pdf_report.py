"""A report as a PDF. reportlab sets the text; the pages are filled here, as it has no footnotes."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from html import escape
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from reportlab import platypus
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from agent_core.errors import DeskhandError
from agent_core.markdown import DOUBTED
from agent_core.office import outline
from agent_core.office.outline import Grid, Note, Outline, Paragraph, Plot, Span, Text, plain

MARGIN, TALLEST_PLOT, ABOVE_NOTES, INDENT = 68, 280, 14, 16
FONT, MONO = "DejaVuSans", "DejaVuSansMono"
# Every PDF viewer has a stand-in for these, so they are not embedded.
_EAST_ASIAN = {"HeiseiKakuGo-W5": "cp932", "STSong-Light": "gbk", "HYGothic-Medium": "euc_kr"}
_HEADINGS = ((13, outline.ACCENT), (11, outline.INK), (9.5, outline.MUTED))


class _Item(NamedTuple):
    flowable: Any
    notes: list[Any]
    keep_with_next: bool = False
    header: Any = None
    """The row to repeat, if this one starts a page."""


def write(report: Outline, target: Path) -> None:
    canvas = Canvas(str(target), outline.page_size())
    canvas.setTitle(plain(report.title))
    canvas.setAuthor("")
    pages = _Pages(canvas)
    items = list(_Setter(pages.width).items(report))
    for item, following in zip(items, [*items[1:], None], strict=True):
        pages.add(item, following)
    pages.end_page()
    canvas.save()


class _Pages:
    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        width, height = outline.page_size()
        self.width, self._top = width - 2 * MARGIN, height - MARGIN
        self._y = self._top
        self._notes: list[Any] = []

    def add(self, item: _Item, following: _Item | None) -> None:
        needed = self._height(item.flowable, *item.notes) + ABOVE_NOTES
        if item.keep_with_next and following:
            needed += min(self._height(following.flowable, *following.notes), TALLEST_PLOT + 40)
        if needed > self._room() and self._y < self._top:
            self.end_page()
            if item.header:
                self._draw(item.header)
        waiting = [item.flowable]
        while self._height(*waiting) > self._room():  # it is taller than a page
            if len(pieces := waiting[0].split(self.width, self._room() - ABOVE_NOTES)) < 2:
                break
            self._draw(pieces[0])
            self.end_page()
            waiting = pieces[1:]
        for flowable in waiting:
            self._draw(flowable)
        for note in item.notes:
            if self._height(note) > self._room():
                self.end_page()
            self._notes.append(note)

    def end_page(self) -> None:
        canvas = self._canvas
        if self._notes:
            self._y = MARGIN + self._height(*self._notes)
            canvas.setStrokeColor(f"#{outline.RULE}")
            canvas.line(MARGIN, self._y + 4, MARGIN + self.width / 3, self._y + 4)
            for note in self._notes:
                self._draw(note)
        canvas.setFont(FONT, 8)
        canvas.setFillColor(f"#{outline.MUTED}")
        canvas.drawRightString(MARGIN + self.width, MARGIN / 2, str(canvas.getPageNumber()))
        canvas.showPage()
        self._y, self._notes = self._top, []

    def _room(self) -> float:
        return self._y - MARGIN - self._height(*self._notes)

    def _height(self, *flowables: Any) -> float:
        sizes = ((one.wrap(self.width, self._top)[1], one) for one in flowables)
        return float(sum(size + one.getSpaceBefore() + one.getSpaceAfter() for size, one in sizes))

    def _draw(self, flowable: Any) -> None:
        self._y -= flowable.wrap(self.width, self._top)[1]
        self._y -= flowable.getSpaceBefore() if self._y < self._top else 0
        flowable.drawOn(self._canvas, MARGIN, self._y)
        self._y -= flowable.getSpaceAfter()


class _Setter:
    def __init__(self, width: float) -> None:
        self._width = width
        self._count = 0
        self._notes: list[Any] = []
        _register_fonts()

    def items(self, report: Outline) -> Iterator[_Item]:
        yield self._item(self._text(report.title, 20, bold=True, spaceAfter=12))
        headings = (b for b in report.blocks if isinstance(b, Paragraph) and b.kind == "heading")
        top = min((heading.level for heading in headings), default=1)
        for block in report.blocks:
            match block:
                case Grid():
                    yield from self._table(block)
                case Plot():
                    image = platypus.Image(str(block.path), self._width, TALLEST_PLOT, "bound")
                    image.spaceBefore = 6
                    yield self._item(image, keep_with_next=True)
                    yield self._item(self._text(block.caption, 8, outline.MUTED, spaceAfter=12))
                case Paragraph(kind="heading"):
                    size, colour = _HEADINGS[min(block.level - top, 2)]
                    text = self._text(block.text, size, colour, True, spaceBefore=10, spaceAfter=4)
                    yield self._item(text, keep_with_next=True)
                case _:
                    yield self._item(self._paragraph(block))

    def _paragraph(self, block: Paragraph) -> Any:
        indent = INDENT * (block.level + (block.kind in ("quote", "code")))
        look: dict[str, Any] = {"leftIndent": indent, "spaceAfter": 7}
        if block.kind == "item":
            look |= {"bulletIndent": indent - INDENT, "spaceAfter": 4, "bulletFontName": FONT}
            look |= {"bulletText": "•" if block.number is None else f"{block.number}."}
        colour = outline.MUTED if block.kind == "quote" else outline.INK
        return self._text(block.text, 9.5, colour, bulletFontSize=9.5, **look)

    def _table(self, grid: Grid) -> Iterator[_Item]:
        """A row at a time, so that each footnote is on the page of its row."""
        widths = [self._width * share for share in grid.shares()]
        sides = [TA_RIGHT * grid.is_numeric(column) for column in range(len(widths))]
        whole, header = ((0, 0), (-1, -1)), None
        size = 8.5 if len(widths) < 7 else 7
        for number, row in enumerate(grid.rows):
            cells = [
                self._text(text, size, bold=not number, alignment=side)
                for text, side in zip(row, sides, strict=True)
            ]
            look = [("LINEBELOW", *whole, 0.5, f"#{outline.RULE}"), ("VALIGN", *whole, "TOP")]
            look += [] if number else [("BACKGROUND", *whole, f"#{outline.TINT}")]
            after = 12 if number == len(grid.rows) - 1 else 0
            table = platypus.Table([cells], widths, style=look, spaceAfter=after, splitInRow=1)
            yield self._item(table, keep_with_next=not number, header=header)
            header = header or table

    def _item(self, flowable: Any, keep_with_next: bool = False, header: Any = None) -> _Item:
        notes, self._notes = self._notes, []
        return _Item(flowable, notes, keep_with_next, header)

    def _text(
        self, text: Text, size: float, colour: str = outline.INK, bold: bool = False, **look: Any
    ) -> Any:
        markup = "".join(self._mark(one.note) if one.note else _markup(one) for one in text)
        style = ParagraphStyle("", fontName=FONT, fontSize=size, leading=size * 1.45, **look)
        style.textColor = f"#{colour}"
        return platypus.Paragraph(f"<b>{markup}</b>" if bold else markup, style)

    def _mark(self, note: Note) -> str:
        """In brackets, or copying "1,577" with its mark would give another number."""
        self._count += 1
        self._notes.append(self._text([Span(f"[{self._count}] "), *note.text], 7, outline.MUTED))
        if note.doubted:
            return f'<super><font color="#{outline.DOUBT}">[{self._count}{DOUBTED}]</font></super>'
        return f"<super>[{self._count}]</super>"


def _markup(span: Span) -> str:
    markup = ""
    for font, letters in groupby(span.text, _font_for):
        text = escape("".join(letters), False).replace("\n", "<br/>")
        face = font or (MONO if span.code else None)
        text = text.replace("  ", "\xa0\xa0") if span.code else text
        markup += f'<font face="{face}">{text}</font>' if face else text
    for tag, is_set in (("b", span.bold), ("i", span.italic), ("strike", span.struck)):
        markup = f"<{tag}>{markup}</{tag}>" if is_set else markup
    link = f'<a href="{escape(span.link)}" color="#{outline.ACCENT}">{markup}</a>'
    return link if span.link else markup


@cache
def _font_for(letter: str) -> str | None:
    """None for our own. Words must not come out as boxes or backwards; an emoji may be missing."""
    backwards = unicodedata.bidirectional(letter) in ("R", "AL")
    if ord(letter) in pdfmetrics.getFont(FONT).face.charToGlyph and not backwards:
        return None
    for font, codec in _EAST_ASIAN.items():
        if letter.encode(codec, "ignore") and not letter.isspace():
            pdfmetrics.registerFont(UnicodeCIDFont(font))
            return font
    if letter.isalpha():
        script = unicodedata.name(letter, "this").split()[0].capitalize()
        raise DeskhandError(f"A PDF can't be set in {script} script here. Save it as docx instead.")
    return None


@cache
def _register_fonts() -> None:
    """matplotlib's, since the 14 that every PDF viewer has cover only western Europe."""
    spec = find_spec("matplotlib")
    folder = Path((spec and spec.origin) or "").parent / "mpl-data" / "fonts" / "ttf"
    for family in (FONT, MONO):
        faces = [family + face for face in ("", "-Bold", "-Oblique", "-BoldOblique")]
        for face in faces:
            pdfmetrics.registerFont(TTFont(face, folder / f"{face}.ttf"))
        pdfmetrics.registerFontFamily(family, *faces)
