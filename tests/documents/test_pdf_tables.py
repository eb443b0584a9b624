from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.support.samples import pdf_of


def rows_at(rights, *rows, top=760):
    """Labels from the left, and figures that end at `rights`. A `$` stands apart from its own."""

    def draw(canvas):
        canvas.setFontSize(9)
        for number, (label, *figures) in enumerate(rows):
            y = top - 13 * number
            canvas.drawString(72 + 3 * (len(label) - len(label.lstrip())), y, label.lstrip())
            for right, figure in zip(rights, figures, strict=False):
                if figure.startswith("$"):
                    canvas.drawString(right - 55, y, "$")
                canvas.drawRightString(right, y, figure.lstrip("$"))

    return draw


def test_a_statement_has_its_years_sections_and_scale(read, home):
    statement = rows_at(
        (400, 480),
        ("", "2024", "2023"),
        ("Operating activities",),
        ("Net income", "$5,363", "$4,869"),
        ("  Changes in working capital:",),
        ("    Receivables", "(305)", "(245)"),
        ("    Inventories", "(509)", ""),
        ("Net cash from operations", "4,549", "4,624"),
        ("Contingencies (Note 9)",),
        ("Investing activities",),
        ("Equipment bought", "(1,577)", "(1,373)"),
        ("Equipment sold", "262", "49"),
        ("Net cash used in investing", "(1,315)", "(1,324)"),
        ("Dividends per share", "$1.20", "$1.10"),
        top=740,
    )
    title = "Statement of Cash Flows\n($ and shares in millions, except per share amounts)"
    [table] = read.open(pdf_of(home / "a.pdf", [title, statement])).tables()
    rows = {row.label: row for row in table.rows}
    assert table.title.startswith("Statement of Cash Flows")
    assert table.header[1:] == ["2024", "2023"]
    assert [cell.amount for cell in rows["Net income"].cells[1:]] == [5363e6, 4869e6]
    assert [cell.amount for cell in rows["Inventories"].cells[1:]] == [-509e6, None]
    assert rows["Dividends per share"].cells[1].amount == 1.2
    assert rows["Receivables"].section == "Operating activities › Changes in working capital"
    assert rows["Net cash from operations"].section == "Operating activities"
    assert rows["Equipment bought"].section == "Investing activities"


def test_a_table_keeps_its_columns_on_a_page_where_one_is_empty(read, home):
    rights = (300, 380, 460)
    first = rows_at(
        rights,
        ("Details", "Paid out", "Paid in", "Balance"),
        ("Grocer", "45.10", "", "954.90"),
        ("Rent", "800.00", "", "154.90"),
        ("Refund", "", "12.00", "166.90"),
    )
    second = rows_at(
        rights,
        ("Salary", "", "300.00", "466.90"),
        ("Transfer", "", "200.00", "666.90"),
        ("Interest", "", "100.00", "766.90"),
    )
    [table] = read.open(pdf_of(home / "a.pdf", first, second)).tables()
    assert table.header[2] == "Paid in"
    assert [row.cells[2].value for row in table.rows] == [None, None, 12, 300, 200, 100]
    assert table.rows[-1].place == "page=2"


def test_columns_that_nearly_touch_are_apart(read, home):
    rows = [("Plan", "Jan", "Feb", "Mar"), ("Small", "80", "88", "96")]
    rows += [("Large", "1,000", "1,040", "1,120"), ("Middle", "160", "176", "192")]
    path = pdf_of(home / "a.pdf", rows_at((140, 168, 196), *rows))
    assert "Large | 1,000 | 1,040 | 1,120" in read(path)


def test_a_wrapped_cell_is_whole_with_rules_and_without(read, home):
    wrapped = "Cleaning of the windows and the stairs on every floor"
    cell = Paragraph(wrapped, getSampleStyleSheet()["Normal"])
    rows = [["Work", "Hours", "Price"], ["Painting", "3", "120"], [cell, "5", "200"]]
    for name, style in (("ruled", [("GRID", (0, 0), (-1, -1), 0.5, "black")]), ("open", [])):
        table = Table([*rows, ["Repairs", "1", "40"]], colWidths=[130, 70, 70], style=style)
        SimpleDocTemplate(str(path := home / f"{name}.pdf")).build([table])
        assert f"Painting | 3 | 120\n{wrapped} | 5 | 200\nRepairs | 1 | 40" in read(path)


def test_the_heading_of_a_page_is_no_part_of_a_table_on_its_side(read, home):
    rows = [("", "2024", "2023"), ("Revenue", "5,200", "4,800"), ("Impairment", "", "(310)")]

    def sideways(canvas):
        canvas.translate(900, 100)
        canvas.rotate(90)
        rows_at((300, 380), *rows, ("Net income", "700", "420"))(canvas)

    text = read(pdf_of(home / "a.pdf", ["Annual report", sideways]))
    assert "Revenue | 5,200 | 4,800\nImpairment |  | (310)\nNet income | 700 | 420\nAnnual" in text
