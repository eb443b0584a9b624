import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from agent_core.documents.excerpts import first_look
from agent_core.documents.grid import Cell, Grid
from agent_core.documents.tables.formats import displayer
from tests.support.samples import saved_by_libreoffice

YELLOW = PatternFill("solid", fgColor="FFFF00")


def workbook(path, *rows):
    book = openpyxl.Workbook()
    book.active.title = "Sales"
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def rewritten(path, change):
    """With its first sheet's XML changed."""
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = change(parts[sheet].decode())
    with zipfile.ZipFile(path, "w") as new:
        for name, content in parts.items():
            new.writestr(name, content)
    return path


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    path = tmp_path_factory.mktemp("books") / "sales.xlsx"
    book = workbook(
        path,
        ["Quarterly sales"],
        [],
        ["region", "code", "amount", "rate", "day", "note"],
        ["NA", "00123", 1234.5, 0.075, date(2024, 3, 4), "secret"],
        ["West", None, 100, 0.5, datetime(2024, 3, 5, 14, 30)],
        [None, "x", 10, "=1/0"],
        ["Sum", None, "=SUM(C4:C6)"],
    )
    sheet = book.active
    sheet["C4"].number_format, sheet["D4"].number_format = '#,##0.00 "€"', "0.0%"
    sheet["C5"].fill = sheet["B5"].fill = YELLOW
    sheet["C4"].comment = Comment("Not audited", "Ann")
    sheet.merge_cells("A5:A6")
    sheet.row_dimensions[6].hidden = sheet.column_dimensions["F"].hidden = True
    book.create_sheet("Old plan").sheet_state = "hidden"
    book["Old plan"]["B2"] = 999
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_everything_in_a_workbook_comes_through(read, sales, suffix):
    text = read(saved_by_libreoffice([sales], suffix)[0])
    for expected in (
        "3 rows of data under the header in row 3",
        "[cell=Sales!A4] NA | B4: 00123 | C4: 1234.5 [shown as 1,234.50 €] [comment: ",
        "Not audited] | D4: 0.075 [shown as 7.5%] | E4: 2024-03-04 | F4: secret [hidden column]",
        "West [merged A5:A6] | B5: [fill yellow #FFFF00] | C5: 100 [fill yellow #FFFF00]",
        "E5: 2024-03-05 14:30:00",
        "[cell=Sales!A6] West [merged with A5] | B6: x | C6: 10 | D6: #DIV/0! [formula =1/0] [hidd",
        "C7: 1344.5 [",
        "[formula =SUM(C4:C6)]",
        "has hidden row 6 and column F",
        "Sheet “Old plan” is hidden",
        "[cell=Old plan!B2] 999",
    ):
        assert expected in text


def test_a_formula_saved_without_its_value_is_said_to_have_none(read, sales):
    assert "C7: [no cached value] [formula =SUM(C4:C6)]" in read(sales)
    [unread] = read.open(sales).facts.unread
    assert "no cached value for 2 formulas" in unread.cause


def test_the_grid_has_what_a_viewer_draws(read, sales):
    document = read.open(sales)
    grid = Grid(document, "Sales")
    assert (grid.height, grid.width, grid.hidden_rows, grid.hidden_columns) == (7, 6, {5}, {5})
    assert grid.cell(3, 3) == Cell("7.5%")
    assert grid.cell(4, 2) == Cell("100", "#FFFF00")
    assert grid.cell(900, 90) == Cell("")
    assert Grid(document, "Old plan").hidden
    assert document.original.read_bytes() == sales.read_bytes()
    _, row = next(document.blocks(document.number_of("cell=sales!D4")))
    assert row.place == "cell=Sales!A4"


def test_dates_from_the_1904_epoch(read, home):
    book = workbook(home / "mac.xlsx", ["day"], [date(2024, 2, 29)])
    book.epoch = CALENDAR_MAC_1904
    book.save(home / "mac.xlsx")
    assert "2024-02-29" in read(home / "mac.xlsx")


def test_a_styled_cell_far_below_does_not_stretch_the_sheet(read, home):
    book = workbook(home / "far.xlsx", ["n", "m"], *([n, n] for n in range(10)))
    book.active["B1048000"].fill = YELLOW
    book.save(home / "far.xlsx")
    assert "A1:B11: 10 rows of data" in read(home / "far.xlsx")
    assert Grid(read.open(home / "far.xlsx"), "Sales").height == 11


def test_a_value_in_the_last_corner_is_read_apart_from_the_table(read, home):
    book = workbook(home / "corner.xlsx", ["a"])
    book.active["XFD1048576"] = 1
    book.save(home / "corner.xlsx")
    document = read.open(home / "corner.xlsx")
    assert list(document.blocks())[-1][1][:2] == ("cell=Sales!XFD1048576", "1")
    assert "left out 1 cell far below the table (XFD1048576)" in document.table(0).guesses
    assert Grid(document, "Sales").height == 1


def test_a_large_sheet_is_an_overview_with_its_true_count_and_last_row(read, home):
    workbook(home / "long.xlsx", ["id", "name"], *([n, f"item-{n}"] for n in range(1, 1201)))
    document = read.open(home / "long.xlsx")
    look = first_look(document, 4000).text
    assert all(
        part in look for part in ("1,200 rows", "B name (text)", "item-1200", "query_tables")
    )
    assert "item-600" not in look
    assert Grid(document, "Sales").cell(1200, 1).text == "item-1200"


def test_shared_formulas_and_unusual_xml(read, home):
    workbook(home / "odd.xlsx", [1, "=A1"], [2, "=A2"])

    def change(xml):
        first = '<f t="shared" ref="B1:B2" si="0">A1*$A$1+LOG10(A1)&amp;"A1"</f><v>7</v>'
        xml = re.sub("<f>A1</f><v ?/?>(</v>)?", first, xml)
        xml = re.sub("<f>A2</f><v ?/?>(</v>)?", '<f t="shared" si="0"/><v>8</v>', xml)
        xml = re.sub(r' r="[A-Z]*\d+"', "", xml).replace("xmlns=", "xmlns:x=")
        return re.sub("<(/?)(?=[a-z])", r"<\1x:", xml)

    text = read(rewritten(home / "odd.xlsx", change))
    assert 'B2: 8 [formula =A2*$A$1+LOG10(A2)&"A1"]' in text


def test_a_chart_is_named(read, home):
    book = workbook(home / "chart.xlsx", ["n"], [1], [2])
    chart = BarChart()
    chart.title = "Growth"
    chart.add_data(Reference(book.active, 1, 2, 1, 3))
    book.active.add_chart(chart)
    book.save(home / "chart.xlsx")
    assert "Chart (bar): Growth\nSeries 1: drawn from 'Sales'!$A$2:$A$3" in read(
        home / "chart.xlsx"
    )


XML_WORKBOOK = """<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="S"><Table>
<Row><Cell><Data ss:Type="String">city</Data></Cell>
<Cell><Data ss:Type="String">n</Data></Cell></Row>
<Row><Cell><Data ss:Type="String">Köln</Data></Cell><Cell ss:Index="2">
<Data ss:Type="Number">7</Data></Cell></Row></Table></Worksheet></Workbook>"""


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("<table><tr><th>city<th>n<tr><td>Köln<td>7</table>", "Köln | B2: 7"),
        (XML_WORKBOOK, "Köln | B2: 7"),
        ("city\tn\nKöln\t7\n", "Köln | 7"),
    ],
)
def test_an_xls_that_is_really_something_else_opens(read, home, content, row):
    (home / "export.xls").write_text(content, encoding="utf-8")
    text = read(home / "export.xls")
    assert row in text
    assert "1 row" in text


def test_a_workbook_with_a_password(read, home):
    from msoffcrypto.format.ooxml import OOXMLFile

    workbook(home / "plain.xlsx", ["pay"], [8450])
    with (home / "plain.xlsx").open("rb") as plain, (home / "pay.xlsx").open("wb") as locked:
        OOXMLFile(plain).encrypt("sesame", locked)
    assert "needs a password" in read.refusal(home / "pay.xlsx")
    assert "8450" in read(home / "pay.xlsx", password="sesame")


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0.00", 2.675, "2.68"),
        ("0", 2.5, "3"),
        ("[$€-407] #,##0.00", 1234.5, "€ 1,234.50"),
        ("#,##0.00;[Red](#,##0.00)", -1234.5, "(1,234.50)"),
        ('_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', 0, "$-"),
        ('0.0,,"M"', 1_250_000, "1.3M"),
        ("00000", 123, "00123"),
        ("000-0000", 5551234, "555-1234"),
        ("0.##", 1.5, "1.5"),
        ("0.00E+00", 12345.0, "1.23E+04"),
        ("# ?/?", 1.75, "1 3/4"),
        ("# ?/8", 0.5, "4/8"),
        ('[>=1000]0,"k";0', 2000, "2k"),
        ("0%", -0.25, "-25%"),
        ("mmm-yy", date(2024, 3, 1), "Mar-24"),
    ],
)
def test_displayed_values(code, value, shown):
    assert displayer(code)(value) == shown
