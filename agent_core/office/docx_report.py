"""A report as a Word file, with Word's own styles, lists and footnotes."""

from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph
from lxml import etree

from agent_core.markdown import DOUBTED
from agent_core.office import outline
from agent_core.office.outline import Grid, Note, Outline, Paragraph, Plot, Text, plain

MARGIN, TALLEST_PLOT = 72, 300
# Each style's size, colour, and space before and after.
_STYLES = {
    "Normal": (11, outline.INK, 0, 8),
    "Title": (24, outline.INK, 0, 14),
    "Heading 1": (15, outline.ACCENT, 18, 6),
    "Heading 2": (12.5, outline.INK, 14, 4),
    "Heading 3": (11, outline.MUTED, 12, 4),
    "Caption": (9.5, outline.MUTED, 2, 12),
    "Quote": (11, outline.MUTED, 0, 8),
    "Footer": (9, outline.MUTED, 0, 0),
    "footnote text": (8.5, outline.MUTED, 0, 2),
    "Table Text": (10, outline.INK, 3, 3),
    "Code": (9.5, outline.INK, 0, 8),
}


def write(report: Outline, target: Path) -> None:
    writer = _Writer()
    writer.document.core_properties.title = plain(report.title)[:255]
    writer.add_text(writer.document.add_paragraph(style="Title"), report.title)
    levels = [b.level for b in report.blocks if isinstance(b, Paragraph) and b.kind == "heading"]
    for block in report.blocks:
        match block:
            case Grid():
                writer.add_table(block)
            case Plot():
                writer.add_plot(block)
            case Paragraph(kind="heading"):
                writer.add_paragraph(block._replace(level=block.level - min(levels) + 1))
            case _:
                writer.add_paragraph(block)
    writer.document.save(str(target))


class _Writer:
    def __init__(self) -> None:
        self.document: Any = docx.Document()
        properties, section = self.document.core_properties, self.document.sections[0]
        properties.author = properties.comments = ""
        section.page_width, section.page_height = map(Pt, outline.page_size())
        section.left_margin = section.right_margin = Pt(MARGIN)
        self._width = section.page_width - 2 * Pt(MARGIN)
        self._set_styles()
        footer = section.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        footer._p.append(_xml('fldSimple w:instr="PAGE"', "<w:r><w:t>1</w:t></w:r>"))
        self._footnotes: Any = None
        self._lists: dict[int, tuple[int, int]] = {}
        """The numbered list at each depth: its id, and the number that would carry it on."""

    def add_paragraph(self, block: Paragraph) -> None:
        level = min(block.level, 3)
        listed = "List Bullet" if block.number is None else "List Number"
        styles = {"heading": f"Heading {level}", "quote": "Quote", "code": "Code"}
        styles["item"] = f"{listed} {level}".removesuffix(" 1")
        styles["text"] = f"List Continue {level}".removesuffix(" 1") if level else "Normal"
        paragraph = self.document.add_paragraph(style=styles[block.kind])
        if block.number is not None:
            self._number(paragraph, level, block.number)
        self.add_text(paragraph, block.text)

    def add_table(self, grid: Grid) -> None:
        table = self.document.add_table(0, len(grid.rows[0]))
        table.autofit = False
        rule = f'w:val="single" w:sz="4" w:color="{outline.RULE}"'
        borders = _xml("tblBorders", f"<w:bottom {rule}/><w:insideH {rule}/>")
        table._tbl.tblPr.find("{*}tblLayout").addprevious(borders)
        for column, share in zip(table.columns, grid.shares(), strict=True):
            column.width = int(self._width * share)
        numeric = [grid.is_numeric(column) for column in range(len(grid.rows[0]))]
        for number, texts in enumerate(grid.rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(_xml("cantSplit" if number else "tblHeader"))
            for cell, text, right in zip(row.cells, texts, numeric, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph.style = "Table Text"
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if right else None
                self.add_text(paragraph, text, bold=not number)
                if not number:
                    paragraph.paragraph_format.keep_with_next = True
                    cell._tc.tcPr.append(_xml(f'shd w:val="clear" w:fill="{outline.TINT}"'))
        self.document.add_paragraph().paragraph_format.space_after = 0

    def add_plot(self, plot: Plot) -> None:
        paragraph = self.document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = bool(plot.caption)
        picture = paragraph.add_run().add_picture(str(plot.path))
        scale = min(self._width / picture.width, Pt(TALLEST_PLOT) / picture.height, 1)
        picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
        picture._inline.docPr.set("descr", plain(plot.caption))
        if plot.caption:
            self.add_text(self.document.add_paragraph(style="Caption"), plot.caption)

    def add_text(self, paragraph: Any, text: Text, *, bold: bool = False) -> None:
        for span in text:
            if span.note:
                self._add_footnote(paragraph, span.note)
                continue
            run = paragraph.add_run(span.text)
            run.bold, run.italic = span.bold or bold or None, span.italic or None
            run.font.strike, run.font.name = span.struck or None, "Consolas" if span.code else None
            if span.link:
                run.font.color.rgb, run.underline = RGBColor.from_string(outline.ACCENT), True
                to = paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, True)
                paragraph._p.append(link := _xml(f'hyperlink r:id="{to}"'))
                link.append(run._r)

    def _add_footnote(self, paragraph: Any, note: Note) -> None:
        """python-docx has no footnotes."""
        if self._footnotes is None:
            self._footnotes = self._footnotes_part()
        number = len(self._footnotes.element) - 1
        if paragraph._p.xpath("w:r[last()]/w:footnoteReference"):
            paragraph.add_run(",", "footnote reference")
        mark = paragraph.add_run(style="footnote reference")
        mark._r.append(_xml(f'footnoteReference w:id="{number}"'))
        if note.doubted:
            doubt = paragraph.add_run(DOUBTED, "footnote reference")
            doubt.bold, doubt.font.color.rgb = True, RGBColor.from_string(outline.DOUBT)
        self._footnotes.element.append(entry := _xml(f'footnote w:id="{number}"', "<w:p/>"))
        own = WordParagraph(entry[0], self._footnotes)
        own._p.style = self.document.styles["footnote text"].style_id
        own.add_run()._r.style = mark._r.style
        own.runs[0]._r.append(_xml("footnoteRef"))
        own.add_run(" ")
        self.add_text(own, note.text)

    def _footnotes_part(self) -> Any:
        rules = "".join(
            f'<w:footnote w:type="{kind}" w:id="{n}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
            for n, kind in ((-1, "separator"), (0, "continuationSeparator"))
        )
        owner, name = self.document.part, PackURI("/word/footnotes.xml")
        part = XmlPart(name, CONTENT_TYPE.WML_FOOTNOTES, _xml("footnotes", rules), owner.package)
        owner.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
        listed = _xml("footnotePr", '<w:footnote w:id="-1"/><w:footnote w:id="0"/>')
        self.document.settings.element.find("{*}compat").addprevious(listed)
        return part

    def _number(self, paragraph: Any, level: int, number: int) -> None:
        """Word would count on through all the lists of one style."""
        list_id, expected = self._lists.get(level, (0, None))
        if number != expected:
            numbering = self.document.part.numbering_part.element
            usual = numbering.num_having_numId(paragraph.style.element.pPr.numPr.numId.val)
            made = numbering.add_num(usual.abstractNumId.val)
            made.add_lvlOverride(0).add_startOverride(number)
            list_id = made.numId
        self._lists[level] = list_id, number + 1
        paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = list_id

    def _set_styles(self) -> None:
        styles = self.document.styles
        styles.add_style(
            "footnote reference", WD_STYLE_TYPE.CHARACTER, True
        ).font.superscript = True
        for name, (size, colour, before, after) in _STYLES.items():
            if name not in styles:
                styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, name.islower())
                styles[name].base_style = styles["Normal"]
            font, spacing = styles[name].font, styles[name].paragraph_format
            etree.strip_elements(styles[name].element, "{*}rFonts", "{*}pBdr", "{*}color")
            font.name, font.size, font.color.rgb = "Calibri", Pt(size), RGBColor.from_string(colour)
            spacing.space_before, spacing.space_after = Pt(before), Pt(after)
            spacing.line_spacing = 1.15 if size == 11 else 1
        styles["Title"].font.bold, styles["Caption"].font.bold = True, False
        styles["Quote"].paragraph_format.left_indent = Pt(18)
        # Word would open its template, which is of 2010, in Compatibility Mode.
        for mode in self.document.settings.element.xpath("//*[@w:name='compatibilityMode']/@w:val"):
            mode.getparent().set(mode.attrname, "15")


def _xml(opening: str, inside: str = "") -> Any:
    return parse_xml(f"<w:{opening} {nsdecls('w', 'r')}>{inside}</w:{opening.split()[0]}>")
