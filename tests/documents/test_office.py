import io
import zipfile
from functools import cache

import docx
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.samples import picture_of, saved_by_libreoffice

OFFICE = "http://schemas.openxmlformats.org"
W = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:v="urn:schemas-microsoft-com:vml"'
BY = 'w:author="Ann" w:date="2024-01-01T00:00:00Z"'


@pytest.fixture(scope="module")
def contract(tmp_path_factory):
    word = docx.Document()

    def add(paragraph, *pieces):
        paragraph._p.extend(parse_xml(f"<w:p {W}>{''.join(pieces)}</w:p>"))

    word.sections[0].header.paragraphs[0].text = "Confidential draft"
    word.add_heading("Terms", 1)
    add(
        word.add_paragraph("Pay within "),
        f'<w:del w:id="1" {BY}><w:r><w:delText>30</w:delText></w:r></w:del>',
        f'<w:ins w:id="2" {BY}><w:r><w:t>60</w:t></w:r></w:ins>',
    )
    fee = word.add_paragraph("The fee is 500 € in Łódź.")
    word.add_comment(fee.runs, "We agreed on 400.", "Bob")
    add(fee, '<w:r><w:footnoteReference w:id="2"/></w:r>')
    note = "<w:p><w:r><w:footnoteRef/></w:r><w:r><w:t>Before tax.</w:t></w:r></w:p>"
    rules = "".join(
        f'<w:footnote w:id="{n}" w:type="{kind}"><w:p/></w:footnote>'
        for n, kind in enumerate(("separator", "continuationSeparator"))
    )
    notes = f'<w:footnotes {W}>{rules}<w:footnote w:id="2">{note}</w:footnote></w:footnotes>'
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    part = Part(PackURI("/word/footnotes.xml"), kind, notes.encode(), word.part.package)
    word.part.relate_to(part, f"{OFFICE}/officeDocument/2006/relationships/footnotes")
    add(
        word.add_paragraph("See the box."),
        '<w:r><w:pict><v:rect style="width:200pt;height:50pt"><v:textbox><w:txbxContent><w:p><w:r>'
        "<w:t>Waived in May.</w:t></w:r></w:p></w:txbxContent></v:textbox></v:rect></w:pict></w:r>",
    )
    for clause in ("First clause", "Second clause"):
        word.add_paragraph(clause, "List Number")
    table = word.add_table(2, 3)
    for cell, text in zip(table._cells, ("Item", "Note", "Cost", "Desk", "", "90"), strict=True):
        cell.text = text
    path = tmp_path_factory.mktemp("word") / "contract.docx"
    word.save(path)
    return path


@pytest.fixture(scope="module")
def typeset(contract):
    """Raised digits, and then symbol fonts."""
    word = docx.Document()
    word.styles.add_style("Note", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    line = word.add_paragraph("It is 10")
    line.add_run("3").font.superscript = True
    line.add_run(", or so on the 1")
    line.add_run("st").font.superscript = True
    word.add_paragraph("It costs 1,450").add_run("2", "Note")
    line = word.add_paragraph("Store at ")
    line.add_run()._r.append(parse_xml(f'<w:sym {W} w:font="Symbol" w:char="F02D"/>'))
    line.add_run("20, dose 5 ")
    line.add_run("m").font.name = "Symbol"
    line.add_run("g ")
    line.add_run()._r.append(parse_xml(f'<w:sym {W} w:font="Wingdings" w:char="F0FE"/>'))
    word.save(path := contract.with_name("typeset.docx"))
    return path


@pytest.fixture(scope="module")
def saved_as(contract, typeset):
    """Both files by their stems, from one start of LibreOffice for each format."""

    @cache
    def saved_as(suffix):
        paths = [contract, typeset]
        saved = paths if suffix == "docx" else saved_by_libreoffice(paths, suffix)
        return {path.stem: path for path in saved}

    return saved_as


def test_word_keeps_each_remark_at_its_paragraph(read, contract):
    assert read(contract).splitlines()[2:] == [
        "[para=1] # Terms",
        "[para=2] Pay within [pending deletion by Ann: 30][pending insertion by Ann: 60]",
        "[para=3] The fee is 500 € in Łódź.[footnote 1]",
        "[comment by Bob on “The fee is 500 € in Łódź.”: We agreed on 400.]",
        "[footnote 1: Before tax.]",
        "[para=4] See the box.",
        "[text box: Waived in May.]",
        "[para=5] 1. First clause",
        "[para=6] 2. Second clause",
        "[para=7] | Item | Note | Cost |",
        "[para=8] | Desk |  | 90 |",
        "[para=9] [header: Confidential draft]",
    ]


@pytest.mark.parametrize("suffix", ["odt", "rtf", "doc"])
def test_the_same_comes_through_other_formats(read, saved_as, suffix):
    text = read(saved_as(suffix)["contract"]).replace(" by Ann", "")
    for expected in (
        "[pending deletion: 30][pending insertion: 60]",
        "The fee is 500 € in Łódź.",
        "We agreed on 400.]",
        "Before tax.]",
        "[text box: Waived in May.]",
        "| Desk |  | 90 |",
        "Confidential draft]",
        "tracked changes",
        *(() if suffix == "doc" else ("# Terms", "2. Second clause")),
    ):
        assert text.expandtabs(1).count(expected) == 1, expected


@pytest.mark.parametrize("suffix", ["docx", "odt", "rtf", "doc", "pdf"])
def test_a_raised_digit_does_not_join_the_figure_before_it(read, saved_as, suffix):
    text = read(saved_as(suffix)["typeset"])
    assert "It is 10^3, or so on the 1st" in text.replace(" ,", ",")
    assert "It costs 1,450^2" in text or suffix == "doc"  # whose styles are not read


@pytest.mark.parametrize("suffix", ["docx", "rtf", "doc"])
def test_symbol_fonts_read_as_they_are_drawn(read, saved_as, suffix):
    assert "Store at −20, dose 5 µg ☒" in read(saved_as(suffix)["typeset"])


def test_a_picture_in_a_document_is_listed_and_can_be_read(read, home):
    word, image = docx.Document(), io.BytesIO()
    picture_of("Total 4821").save(image, "PNG")
    word.add_picture(image)
    word.save(home / "a.docx")
    facts = read.open(home / "a.docx").facts
    assert "1 picture, not read" in facts.unread[0].cause
    assert "Total 4821" in read(home / "a.docx" / facts.members[0])


@pytest.mark.parametrize("suffix", ["pptx", "odp"])
def test_slides_have_notes_tables_and_chart_data(read, home, suffix):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Welcome"
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Results"
    slide.notes_slide.notes_text_frame.text = "Do not promise more."
    data = CategoryChartData()
    data.categories = ["East", "West"]
    data.add_series("Sales", (19.5, 21.4))
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 10**6, 10**6, 10**6, data)
    table = slide.shapes.add_table(1, 2, 0, 3 * 10**6, 10**6, 10**6).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Cost", "90"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 10**6, 10**6).text = "Grouped"
    path = home / "deck.pptx"
    deck.save(path)
    text = read(path if suffix == "pptx" else saved_by_libreoffice([path], suffix)[0])
    second = text.partition("[slide=2]")[2]
    values = "East = 19.5; West = 21.4" if suffix == "pptx" else "| West | 21.4"
    for expected in (
        "Results",
        "[speaker notes: Do not promise more.]",
        "| Cost | 90 |",
        "Grouped",
        values,
    ):
        assert expected in second


def test_a_book_is_read_in_the_order_of_its_spine(read, home):
    with zipfile.ZipFile(home / "a.epub", "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="b/book.opf"/></c>')
        items = '<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
        spine = '<itemref idref="z"/><itemref idref="lost"/><itemref idref="a"/>'
        book.writestr("b/book.opf", f"<p>{items}{spine}</p>")
        book.writestr(
            "b/a b.xhtml", "<html><head><title/></head><body><p>The end</p></body></html>"
        )
        book.writestr("b/z.xhtml", "<html><body><h1>The start</h1></body></html>")
    assert read(home / "a.epub").endswith("# The start\n[para=2] The end")
    assert len(read.open(home / "a.epub").facts.unread) == 1


def test_legal_numbering_has_arabic_numerals_under_roman_ones(read, home):
    def level(number, style, text, legal=""):
        return (
            f'<w:lvl w:ilvl="{number}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>{legal}'
            f'<w:lvlText w:val="{text}"/></w:lvl>'
        )

    word = docx.Document()
    levels = level(0, "upperRoman", "Article %1")
    levels += level(1, "decimalZero", "Section %1.%2", "<w:isLgl/>")
    numbering = word.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="70">{levels}</w:abstractNum>')
    )
    numbering.append(parse_xml(f'<w:num {W} w:numId="70"><w:abstractNumId w:val="70"/></w:num>'))
    for depth, text in ((0, "Terms"), (0, "Price"), (1, "Amount")):
        numbered = f'<w:numPr {W}><w:ilvl w:val="{depth}"/><w:numId w:val="70"/></w:numPr>'
        word.add_paragraph(text)._p.get_or_add_pPr().append(parse_xml(numbered))
    word.save(home / "a.docx")
    assert "Article II Price\n[para=3] Section 2.01 Amount" in read(home / "a.docx")


def test_smartart_shows_who_is_under_whom(read, home):
    points = "".join(
        f'<pt modelId="{name}"><t><p><r><t>{name}</t></r></p></t></pt>'
        for name in ("Payroll", "Director", "Finance", "Sales")
    )
    links = (("Director", "Finance", 1), ("Finance", "Payroll", 0), ("Director", "Sales", 0))
    points += "".join(f'<cxn srcId="{a}" destId="{b}" srcOrd="{n}"/>' for a, b, n in links)
    word, relations = docx.Document(), f"{OFFICE}/officeDocument/2006/relationships"
    data = f"<dataModel>{points}</dataModel>".encode()
    part = Part(PackURI("/word/diagrams/data1.xml"), "application/xml", data, word.part.package)
    key = word.part.relate_to(part, f"{relations}/diagramData")
    drawing = f'<w:drawing {W} xmlns:r="{relations}"><relIds r:dm="{key}"/></w:drawing>'
    word.add_paragraph("Staff").add_run()._r.append(parse_xml(drawing))
    word.save(home / "a.docx")
    assert "- Director\n  - Sales\n  - Finance\n    - Payroll]" in read(home / "a.docx")


def test_a_slide_reads_its_symbol_font_as_drawn(read, home):
    deck = pptx.Presentation()
    run = (
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0].add_run()
    )
    run.text, run.font.name = "£ 5", "Symbol"
    deck.save(home / "a.pptx")
    assert "≤ 5" in read(home / "a.pptx")
