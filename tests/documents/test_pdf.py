import docx
import pytest
from docx.oxml import OxmlElement
from pypdf import PdfWriter
from pypdf.annotations import Highlight, Text
from pypdf.generic import ArrayObject, FloatObject, NameObject
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from agent_core.documents.blocks import Unread
from tests.support.desk import deskhand
from tests.support.samples import pdf_of, picture_of, saved_by_libreoffice


def edited(path, change):
    writer = PdfWriter(clone_from=path)
    change(writer)
    writer.write(path)
    return path


@pytest.mark.parametrize("across", [False, True])
def test_columns_are_read_one_after_the_other_however_they_were_written(read, home, across):
    lines = [
        (x, n, f"the {side} column goes on in line {n}")
        for x, side in ((72, "left"), (320, "right"))
        for n in range(6)
    ]

    def draw(canvas):
        canvas.drawString(
            72, 800, "A title that runs right across both of the columns of this page, and on"
        )
        for x, n, text in sorted(lines, key=lambda line: line[1]) if across else lines:
            canvas.drawString(x, 760 - 14 * n, text)

    assert read(pdf_of(home / "a.pdf", draw)).splitlines()[2:] == [text for *_, text in lines]


def test_a_table_keeps_each_value_under_its_heading(read, home):
    rows = [["Region", "Q1", "Q2"], ["North West", "", "1,200"], ["South", "70", "8"]]
    before = Paragraph("The results were as follows.", getSampleStyleSheet()["Normal"])
    SimpleDocTemplate(str(home / "a.pdf")).build([before, Table(rows, colWidths=90)])
    assert "follows.\nRegion | Q1 | Q2\nNorth West |  | 1,200\nSouth | 70 | 8" in read(
        home / "a.pdf"
    )


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_text_that_lies_on_its_side_is_read_in_order(read, home, angle):
    def draw(canvas):
        canvas.translate(300, 400)
        canvas.rotate(angle)
        canvas.drawString(0, 0, "first line here")
        canvas.drawString(0, -15, "second line here")

    assert "first line here\nsecond line here" in read(pdf_of(home / "a.pdf", draw))


def test_form_values_stand_beside_their_labels(read, home):
    def draw(canvas):
        canvas.drawString(72, 700, "Annual income")
        canvas.acroForm.textfield(name="f1", value="8450", x=200, y=695, height=20)
        for y, label, checked in ((660, "Married", True), (630, "Retired", False)):
            canvas.drawString(72, y, label)
            canvas.acroForm.checkbox(name=label[0], checked=checked, x=200, y=y - 5)

    text = read(pdf_of(home / "a.pdf", draw))
    assert "Annual income | [field f1: 8450]" in text
    assert "Married | [checkbox M: checked]\nRetired | [checkbox R: not checked]" in text


def test_comments_struck_words_and_attachments(read, home):
    def rules(canvas):
        canvas.line(72, 784, 122, 784)
        canvas.line(72, 748, 130, 748)

    def annotate(writer):
        corners = ArrayObject(map(FloatObject, (70, 776, 120, 776, 70, 762, 120, 762)))
        struck = Highlight(rect=(70, 762, 120, 776), quad_points=corners)
        struck[NameObject("/Subtype")] = NameObject("/StrikeOut")
        writer.add_annotation(0, struck)
        writer.add_annotation(0, Text(rect=(300, 700, 320, 720), text="Check this"))
        writer.add_attachment("terms.txt", b"Net 45")

    path = pdf_of(home / "a.pdf", ["Old price now gone\nWithdrawn offer\nUnderlined", rules])
    text = read(edited(path, annotate))
    assert "[struck out: Old price] now gone\n[struck out: Withdrawn] offer\nUnderlined" in text
    assert "[comment: Check this]" in text
    assert "Net 45" in read(path / "terms.txt")


def test_ocr_is_decided_page_by_page_and_labelled(read, home):
    path = pdf_of(home / "a.pdf", "Typed page", ["Page heading", picture_of("Total 4821")], [])
    document = read.open(path)
    assert [tuple(block) for _, block in document.blocks()] == [
        ("page=1", "Typed page", ""),
        ("page=2", "Page heading", ""),
        ("page=2", "Total 4821", "ocr"),
        ("page=3", "A blank page.", "note"),
    ]
    assert "[page=2] (OCR) Total 4821" in read(path)
    assert document.facts.extent == {"page": 3}


def test_pages_that_were_left_for_later_are_data(read, home):
    path = pdf_of(home / "a.pdf", "Typed", picture_of("Later"))
    [unread] = read.open(path, effort="quick").facts.unread
    assert unread == Unread("page=2", unread.cause, deferred=True)


def test_a_scanners_own_text_layer_is_labelled_as_ocr(read, home):
    def layer(canvas):
        text = canvas.beginText(80, 560)
        text.setTextRenderMode(3)
        text.textLine("Total 4821")
        canvas.drawText(text)

    assert "(OCR) Total 4821" in read(pdf_of(home / "a.pdf", [picture_of("Total 4821"), layer]))


def test_an_owner_locked_file_opens_and_a_real_password_is_needed(read, home):
    def locked(name, password):
        path = pdf_of(home / name, "Salary 8450")
        return edited(path, lambda writer: writer.encrypt(password, "owner", algorithm="AES-256"))

    assert "8450" in read(locked("owner.pdf", ""))
    path = locked("user.pdf", "sesame")
    assert "password is wrong" in read.refusal(path, password="guess")
    assert "8450" in deskhand("read", path, "--password-stdin", stdin="sesame\n").stdout
    # Having been read once does not open it for the next person.
    assert "needs a password" in deskhand("read", path).stderr


def test_right_to_left_words_ligatures_and_latin_groups_keep_their_order(read, home):
    lines = ["The words שלום עולם greet the whole wide world.", "الإيجار هو 1450 دينار"]
    word = docx.Document()
    word.add_paragraph(lines[0])
    word.add_paragraph(lines[1])._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
    word.add_page_break()  # so that the next line's page reads from the right
    lines.append("מספר החשבון הוא IL00 1111 2222 3333 בבנק")
    word.add_paragraph(lines[2])._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
    word.save(home / "a.docx")
    text = read(saved_by_libreoffice([home / "a.docx"], "pdf")[0])
    assert [line for line in lines if line not in text] == []


def test_a_wide_gap_after_a_sentence_is_no_table(read, home):
    def stretched(canvas):
        canvas.drawString(72, 765, "in May.")
        canvas.drawString(130, 765, "It is due monthly.")

    assert "in May. It is due" in read(pdf_of(home / "a.pdf", ["The lease starts", stretched]))


def test_a_hyphen_at_a_lines_end_stays_unless_the_word_is_seen_whole(read, home):
    page = "The agreement rests on an evidence-\nbased review, and this agree-\nment ends in May."
    assert "an evidence-based review, and this agreement ends" in read(pdf_of(home / "a.pdf", page))


def test_a_headings_last_letter_that_stands_a_little_apart_is_part_of_its_word(read, home):
    def headings(canvas):
        canvas.setFont("Times-Bold", 12)
        for y, start, gap, end in ((800, "Balance Shee", 2.3, "t"), (700, "Appendix", 4, "b")):
            canvas.drawString(72, y, start)
            canvas.drawString(72 + canvas.stringWidth(start) + gap, y, end)

    path = pdf_of(home / "a.pdf", headings)
    assert read(path).endswith("Balance Sheet\nAppendix b")
    assert "[page=1] #### Balance Sheet" in read.open(path).facts.outline
