"""A report as slides: one for each heading, with native tables and charts."""

import io
from copy import deepcopy
from math import ceil
from pathlib import Path
from typing import Any

from pptx.api import Presentation
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
)
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from agent_core.errors import DeskhandError
from agent_core.markdown import DOUBTED
from agent_core.office import outline
from agent_core.office.charts import MOST_LABELS, chart_data
from agent_core.office.deck_theme import BOTTOM, MARGIN, TOP, WIDTH, place, style_chart, template
from agent_core.office.outline import Block, Grid, Note, Outline, Paragraph, Plot, Span, Text, plain

ROWS_ON_A_SLIDE, ROW_HEIGHT = 10, 32
TEXT_BESIDE, GAP = 300, 24
_COVER, _BULLETS, _TITLE_ONLY = 0, 1, 5
_CHARTS = {
    "column": XL_CHART_TYPE.COLUMN_CLUSTERED,
    "bar": XL_CHART_TYPE.BAR_CLUSTERED,
    "line": XL_CHART_TYPE.LINE_MARKERS,
    "pie": XL_CHART_TYPE.PIE,
}

Box = tuple[int, int, int, int]


def write(report: Outline, target: Path) -> None:
    deck: Any = Presentation(io.BytesIO(template()))
    deck.core_properties.title = plain(report.title)[:255]
    sections: list[tuple[Text, list[Block]]] = [(report.title, [])]
    for block in report.blocks:
        if isinstance(block, Paragraph) and block.kind == "heading":
            sections.append((block.text, []))
        else:
            sections[-1][1].append(block)
    for number, (title, blocks) in enumerate(sections):
        text = [block for block in blocks if isinstance(block, Paragraph)]
        figures = [page for b in blocks if not isinstance(b, Paragraph) for page in _paged(b)]
        if not number:
            _Slide(deck, _COVER, title, text, None)
            text = []
        for figure in figures or [None] * bool(number):
            _Slide(deck, _BULLETS if text else _TITLE_ONLY, title, text, figure)
            text = []
    deck.save(str(target))


def _paged(figure: Grid | Plot) -> list[Grid | Plot | None]:
    if isinstance(figure, Plot) or figure.chart:
        return [figure]
    header, *rows = figure.rows
    starts = range(0, len(rows) or 1, ROWS_ON_A_SLIDE)
    return [Grid([header, *rows[start : start + ROWS_ON_A_SLIDE]]) for start in starts]


class _Slide:
    def __init__(
        self, deck: Any, layout: int, title: Text, text: list[Paragraph], figure: Grid | Plot | None
    ) -> None:
        self._slide = slide = deck.slides.add_slide(deck.slide_layouts[layout])
        self._notes: list[Note] = []
        self._write(slide.shapes.title.text_frame.paragraphs[0], title)
        left = MARGIN + (TEXT_BESIDE + GAP if text else 0)
        box = Pt(left), Pt(TOP), Pt(WIDTH - MARGIN - left), Pt(BOTTOM - TOP)
        if text:
            self._add_text(text, TEXT_BESIDE if figure else WIDTH - 2 * MARGIN, layout == _COVER)
        elif layout == _COVER:
            slide.shapes._spTree.remove(slide.placeholders[1].element)
        if isinstance(figure, Plot):
            self._add_plot(figure, box)
        elif figure:
            (self._add_chart if figure.chart else self._add_table)(figure, box)
        self._add_notes()
        if layout != _COVER:
            number = deepcopy(slide.slide_layout.placeholders[-1].element)
            number.xpath(".//p:cNvPr")[0].set("id", str(slide.shapes._next_shape_id))
            slide.shapes._spTree.append(number)

    def _add_text(self, blocks: list[Paragraph], width: int, on_cover: bool) -> None:
        shape = self._slide.placeholders[1]
        if width == TEXT_BESIDE:
            place(shape, TOP, BOTTOM - TOP, width)
        size = _size_to_fit(blocks, width, shape.height.pt, self._slide.shapes.title.text)
        for number, block in enumerate(blocks):
            frame = shape.text_frame
            paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
            paragraph.level = min(max(block.level - 1, 0), 4)
            self._write(paragraph, block.text, size and size - 2 * bool(paragraph.level))
            look = paragraph._p.get_or_add_pPr()
            namespace = look.tag.removesuffix("pPr")
            if block.number is not None:
                look.append(look.makeelement(f"{namespace}buAutoNum", type="arabicPeriod"))
            elif block.kind != "item" and not on_cover:
                look.attrib.update({"marL": "0", "indent": "0"})
                look.append(look.makeelement(f"{namespace}buNone"))

    def _add_plot(self, plot: Plot, box: Box) -> None:
        left, top, width, height = box
        picture = self._slide.shapes.add_picture(str(plot.path), left, top)
        scale = min(width / picture.width, height / picture.height)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture.left += (width - picture.width) // 2
        picture.element.xpath(".//p:cNvPr")[0].set("descr", plain(plot.caption))

    def _add_table(self, grid: Grid, box: Box) -> None:
        rows, columns = len(grid.rows), len(grid.rows[0])
        table = self._slide.shapes.add_table(rows, columns, *box[:3], Pt(ROW_HEIGHT * rows)).table
        for column, share in enumerate(grid.shares()):
            table.columns[column].width = int(box[2] * share)
            side = PP_ALIGN.RIGHT if grid.is_numeric(column) else PP_ALIGN.LEFT
            for row, texts in enumerate(grid.rows):
                (cell := table.cell(row, column)).vertical_anchor = MSO_ANCHOR.MIDDLE
                cell.text_frame.paragraphs[0].alignment = side
                self._write(cell.text_frame.paragraphs[0], texts[column], 16 if columns < 6 else 12)

    def _add_chart(self, grid: Grid, box: Box) -> None:
        data, (labels, series) = CategoryChartData(), chart_data(grid)
        data.categories = labels
        for one in series:
            data.add_series(one.name, one.values, one.number_format)
        self._notes += [s.note for row in grid.rows for cell in row for s in cell if s.note]
        chart = self._slide.shapes.add_chart(_CHARTS[grid.chart], *box, data).chart
        style_chart(chart)
        chart.has_title = len(series) == 1
        if chart.has_title:
            self._write(chart.chart_title.text_frame.paragraphs[0], [Span(series[0].name)], 16)
        if len(labels) * len(series) <= MOST_LABELS:
            chart.plots[0].has_data_labels = True
            chart.plots[0].data_labels.show_value = True
            if grid.chart in ("pie", "line"):
                where = XL_LABEL_POSITION
                chart.plots[0].data_labels.position = (
                    where.OUTSIDE_END if grid.chart == "pie" else where.ABOVE
                )
        drawn = [value for one in series for value in one.values if value is not None]
        if grid.chart in ("bar", "column") and min(drawn, default=0) >= 0:
            chart.value_axis.minimum_scale = 0  # bars that are cut short overstate a difference
        if grid.chart == "bar":
            chart.category_axis.reverse_order = True

    def _add_notes(self) -> None:
        """In full under the slide. On it, the sources' names, and a warning of any doubt."""
        if not self._notes:
            return
        lines = (
            f"{n}{DOUBTED * one.doubted} {plain(one.text)}" for n, one in enumerate(self._notes, 1)
        )
        self._slide.notes_slide.notes_text_frame.text = "\n".join(lines)
        doubts = sum(note.doubted for note in self._notes)
        said = (
            f"{DOUBTED} Doubted: {doubts}. See the notes."
            if doubts
            else "Sources are in the notes."
        )
        shape = self._slide.shapes.add_textbox(Pt(MARGIN), Pt(BOTTOM + 14), Pt(600), Pt(24))
        shape.text_frame.word_wrap = True
        self._write(shape.text_frame.paragraphs[0], [Span(said)], 11)
        colour = RGBColor.from_string(outline.DOUBT if doubts else outline.MUTED)
        shape.text_frame.paragraphs[0].runs[0].font.color.rgb = colour

    def _write(self, paragraph: Any, text: Text, size: float | None = None) -> None:
        for span in text:
            if span.text == "\n":
                paragraph.add_line_break()
                continue
            run = paragraph.add_run()
            run.text, font = span.text, run.font
            font.bold, font.italic, font.size = (
                span.bold or None,
                span.italic or None,
                size and Pt(size),
            )
            if span.link:
                run.hyperlink.address = span.link
            if span.note:
                self._notes.append(span.note)
                run.text = f"[{len(self._notes)}{DOUBTED * span.note.doubted}]"
                font._rPr.set("baseline", "30000")


def _size_to_fit(blocks: list[Paragraph], width: int, height: float, title: str) -> int | None:
    """None if the theme's will do. It is an estimate, since the viewer chooses the font."""
    for size in (22, 20, 18, 16, 14, 12):
        per_line = (width - 45) / (size * 0.5)
        lines = sum(
            ceil(len(line) / per_line) for b in blocks for line in plain(b.text).split("\n")
        )
        if (lines * 1.2 + len(blocks) * 0.5) * size <= height:
            return None if size == 22 else size
    raise DeskhandError(f"“{title}” has too much text for one slide. Split it, or cut it.")
