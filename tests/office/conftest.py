import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from agent_core.office.calculation import recalculate
from agent_core.office.parts import Parts

TEXT_BOX = (
    b"<oneCellAnchor><from><col>8</col><colOff>0</colOff><row>1</row><rowOff>0</rowOff></from>"
    b'<ext cx="900000" cy="400000"/><sp><nvSpPr><cNvPr id="9" name="Note"/><cNvSpPr txBox="1"/>'
    b"</nvSpPr><spPr/></sp><clientData/></oneCellAnchor></wsDr>"
)


@pytest.fixture
def loan(home):
    """A model with stored values, a chart, a rule, and a text box, which openpyxl would drop."""
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Loan"
    for row in (["Item", "Value"], ["Sum", 1000], ["Rate", 0.05], ["Interest", "=B2*B3"]):
        sheet.append(row)
    sheet["A1"].font = sheet["B1"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 4))
    sheet.add_chart(chart, "E2")
    sheet.add_data_validation(DataValidation("decimal", formula1="0", formula2="1", sqref="B3"))
    book.create_sheet("Due").append(["Total", "=Loan!B2+Loan!B4", "=LEN(A1)"])
    book.calculation.fullCalcOnLoad = False
    book.save(path := home / "loan.xlsx")
    parts = Parts.read(path)
    drawing = "xl/drawings/drawing1.xml"
    parts[drawing] = parts[drawing].replace(b"</wsDr>", TEXT_BOX)
    path.write_bytes(parts.packed())
    recalculate(path)
    return path
