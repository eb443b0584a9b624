from copy import copy
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.chart import LineChart, Reference
from openpyxl.worksheet.table import Table

from agent_core.errors import DeskhandError
from agent_core.office.book_changes import BookChanges
from agent_core.office.calculation import changes_between, recalculate
from agent_core.office.finishing import finish
from agent_core.office.new_formulas import needs_array, with_stored_names
from agent_core.office.parts import Parts
from agent_core.office.workbook import StoredWorkbook

LOAN, DUE = "xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"


def edited(path, **cells):
    book = StoredWorkbook(path)
    for address, value in cells.items():
        book["Loan"][address] = value
    book.save(out := path.with_name("out.xlsx"))
    return out, recalculate(out, path)


def differing(first, second):
    old, new = Parts.read(first), Parts.read(second)
    return {name for name in old if old[name] != new.get(name)}


def values(path, sheet):
    return list(openpyxl.load_workbook(path, data_only=True)[sheet].values)


def rewrite(path, part, old, new):
    parts = Parts.read(path)
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new)
    path.write_bytes(parts.packed())


def test_an_edit_touches_its_sheet_and_those_whose_values_move(loan):
    assert differing(loan, edited(loan)[0]) == set()
    assert differing(loan, edited(loan, D1="a <note>")[0]) == {LOAN}
    out, _ = edited(loan, B3=0.06)
    assert differing(loan, out) == {LOAN, DUE}
    changes = BookChanges(loan, out)
    assert [*map(str, changes.edited)] == ["Loan!B3: 0.05 → 0.06"]
    assert [*map(str, changes.moved)] == ["Loan!B4: 50 → 60", "Due!B1: 1050 → 1060"]
    assert changes.lost == changes.errors == []


def test_what_moved_is_known_though_the_original_was_saved_without_values(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Loan"
    book.active.append([0.05, "=A1*1000", "=2+2"])
    book.save(original := tmp_path / "loan.xlsx")
    out, _ = edited(original, A1=0.06)
    assert [*map(str, changes_between(original, out).moved)] == ["Loan!B1: 50 → 60"]


def test_new_sheets_styles_tables_and_charts_survive_a_second_save(loan):
    book = StoredWorkbook(loan)
    book["Loan"]["C1"].font = copy(book["Loan"]["B1"].font)
    sheet = book.create_sheet("Summary", 0)
    sheet.append(["Day", "Sum"])
    book.save(out := loan.with_name("out.xlsx"))
    sheet.append([date(2024, 1, 2), 3.5])
    sheet.add_table(Table(displayName="Days", ref="A1:B2"))
    for one in (sheet, book["Loan"]):
        chart = LineChart()
        chart.add_data(Reference(sheet, 2, 1, 2, 2))
        one.add_chart(chart, "E20")
    book.save(out)

    again = openpyxl.load_workbook(out)
    assert again.sheetnames == ["Summary", "Loan", "Due"]
    assert values(out, "Summary") == [("Day", "Sum"), (datetime(2024, 1, 2), 3.5)]
    assert [len(one._charts) for one in again] == [1, 2, 0]
    assert again["Loan"]["C1"].font.b
    assert again["Summary"].tables["Days"].column_names == ["Day", "Sum"]
    assert BookChanges(loan, out).lost == []


def test_what_would_break_references_is_refused(loan):
    book = StoredWorkbook(loan)
    with pytest.raises(DeskhandError, match="can't be inserted"):
        book["Loan"].insert_rows(2)
    book["Loan"].title = "Credit"
    with pytest.raises(DeskhandError, match="can't be renamed"):
        book.save(loan)


def test_a_function_that_the_engine_lacks_gives_no_value_even_inside_iferror(loan):
    out, calculation = edited(loan, B3="=IFERROR(BLOOMBERG(1),0)")
    assert values(out, "Loan")[2:] == [("Rate", None), ("Interest", None)]
    assert values(out, "Due") == [("Total", None, 5)]
    assert "BLOOMBERG can't be worked out here: Loan!B3." in calculation.notes()[0]
    assert calculation.notes()[1].endswith("Due!B1, Loan!B4.")
    assert openpyxl.load_workbook(out).calculation.fullCalcOnLoad


@pytest.mark.parametrize("formula", [b"BLOOMBERG(A1)", b"LEN(A1)+1"])
def test_excels_value_stays_where_the_engine_fails_and_nothing_is_built_on_it(loan, formula):
    rewrite(loan, DUE, b"LEN(A1)", formula)
    out, calculation = edited(loan, D1=1)
    assert (differing(loan, out), calculation.notes()) == ({LOAN}, [])

    out, calculation = edited(loan, B3=0.06, C1="=Due!C1*2")
    assert values(out, "Due") == [("Total", 1060, 5)]
    assert values(out, "Loan")[0] == ("Item", "Value", None)
    assert calculation.notes()[0].endswith(": Loan!C1.")


def test_a_new_formula_is_stored_as_excel_would_store_it():
    assert with_stored_names('=xlookup("IFS(",A:A,B:B)') == '=_xlfn.XLOOKUP("IFS(",A:A,B:B)'
    assert needs_array("=ROUND(SUM(A1:A9*Data!B1:B9),2)")
    assert not needs_array('=SUM(A1:A9)*SUMIF(B:B,"A1:A2>")')


def test_a_new_sheet_is_finished_and_what_the_code_set_stays():
    sheet = openpyxl.Workbook().active
    sheet.append(["When", "Order ID", "Revenue", "Tiny", "Own"])
    sheet.append([datetime(2024, 1, 2), 1234567, 1234567.891, 0.00002, 0.5])
    sheet["E2"].number_format, sheet.column_dimensions["E"].width = "0%", 4
    finish(sheet)
    formats = [cell.number_format for cell in sheet[2]]
    assert formats == ["yyyy-mm-dd", "General", "#,##0.00", "General", "0%"]
    assert [sheet.column_dimensions[name].width for name in "ACE"] == [12, 17, 4]
    assert (sheet.freeze_panes, sheet["A1"].font.b) == ("A2", True)
