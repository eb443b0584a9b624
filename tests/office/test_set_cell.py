"""A value takes the kind of its cell, or is refused."""

from datetime import date

import openpyxl
import pytest

from agent_core.errors import DeskhandError
from agent_core.office.set_cell import set_cell
from agent_core.office.workbook import StoredWorkbook


@pytest.fixture
def book(tmp_path):
    made = openpyxl.Workbook()
    made.active.append([0.05, date(2025, 1, 1), "A-1", 900])
    made.active["A1"].number_format = "0%"
    made.save(tmp_path / "plan.xlsx")
    return StoredWorkbook(tmp_path / "plan.xlsx")


@pytest.mark.parametrize(
    ("cell", "text", "value"),
    [
        ("A1", "7 %", 0.07),
        ("$b$1", "2025-03-31", date(2025, 3, 31)),
        ("C1", "007", "007"),
        ("D1", "-1,200.5", -1200.5),
        ("E1", "due", "due"),
    ],
)
def test_a_value_is_of_its_cells_kind(book, cell, text, value):
    set_cell(book, cell, text)
    assert book.active[cell.replace("$", "").upper()].value == value


@pytest.mark.parametrize(
    ("cell", "text", "told"),
    [("A1", "7", "Write it as 7%"), ("B1", "3/4/25", "YYYY-MM-DD"), ("D1", "0,060", "1234.5")],
)
def test_an_ambiguous_value_is_refused(book, cell, text, told):
    with pytest.raises(DeskhandError, match=told):
        set_cell(book, cell, text)
