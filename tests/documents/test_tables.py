"""A table is the same however it was saved, and what is ambiguous is said."""

import subprocess
import sys
from datetime import date, datetime

import openpyxl
import pytest

from agent_core.documents.tables.load import load_table
from agent_core.errors import DeskhandError
from tests.support.tables import values

HEADER = ["city", "code", "amount", "day"]
ROWS = [["Köln", "00123", 1234.5, date(2024, 3, 14)], ["NA", None, -7.25, date(2024, 4, 3)]]
CLEAN = "city,code,amount,day\nKöln,00123,1234.5,2024-03-14\nNA,,-7.25,2024-04-03\n"
GERMAN = "city;code;amount;day\r\nKöln;00123;1.234,50;14.03.2024\r\nNA;;-7,25;03.04.2024\r\n"
SAVED = {
    "clean": CLEAN.encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "wide tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "wide without a mark": CLEAN.encode("utf-16-le"),
    "old line ends": CLEAN.replace("\n", "\r").encode(),
    "bars and padding": CLEAN.replace(",", " | ").encode(),
    "german": GERMAN.encode("cp1252"),
    "declared separator": f"sep=;\r\n{GERMAN}".encode(),
    "title": f"Sales, first quarter\nExported:,2024-05-01\n\n{CLEAN}".encode(),
    "keys and values": f"Konto:;DE02 1203\nZeitraum:;März 2024\n\n{GERMAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n").encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "totals": f"{CLEAN}Total,,1227.25,\n".encode(),
    "note": f"{CLEAN}\nSource: our own books\n".encode(),
    "accounts": CLEAN.replace("1234.5", '"$1,234.50"').replace("-7.25", "($7.25)").encode(),
    "american": CLEAN.replace("2024-03-14", "3/14/24").replace("2024-04-03", "4/3/24").encode(),
    "fenced": f"```csv\n{CLEAN}```\n".encode(),
    "units": CLEAN.replace("day\n", "day\n,-,(€),\n").encode(),
    "padded with nothing": CLEAN.replace("Köln", "Köln\0\0").encode(),
    "full-width digits": CLEAN.replace("1234.5", "１２３４．５").encode(),
    "named months": CLEAN.replace("2024-03-14", "14-Mar-2024").encode(),
}


@pytest.fixture
def csv(home):
    def load(content, **options):
        path = home / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(path, **options)

    return load


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(csv, way):
    table = csv(SAVED[way])
    assert (table.header, values(table)) == (HEADER, ROWS)
    assert [column.kind for column in table.columns] == ["text", "text", "number", "date"]


def test_guesses_are_stated_and_a_clean_file_has_none(csv):
    assert csv(CLEAN).notices == []
    said = " ".join(csv(SAVED["german"]).notices)
    assert all(guess in said for guess in ("cp1252", "semicolons", "decimal commas", "day first"))
    assert "Line 4 holds the totals" in csv(SAVED["totals"]).notices[0]


def test_an_ambiguous_date_stays_text_until_the_order_is_given(csv):
    content = "day,n\n03/04/2024,1\n05/06/2024,2\n"
    table = csv(content)
    assert values(table)[0][0] == "03/04/2024"
    assert "ambiguous" in table.notices[0]
    assert values(csv(content, day_first=True))[0][0] == date(2024, 4, 3)


def test_an_ambiguous_number_is_reported_unless_another_column_settles_it(csv):
    assert "ambiguous: 1.234 was read as 1234" in csv("a;b\nx;1.234\n").notices[-1]
    settled = csv("a;b\n0.5;1.234\n")
    assert values(settled) == [[0.5, 1.234]]
    assert "ambiguous" not in " ".join(settled.notices)


def test_a_row_named_total_that_is_no_sum_stays_data(csv):
    table = csv("firm,staff\nShell,90\nEni,30\nTotal,100\n")
    assert table.data_rows == 3
    assert "may hold totals" in table.notices[0]


def test_a_stray_quote_does_not_swallow_the_rows_after_it(csv):
    table = csv('item,n\n"two\nlines",1\n"5 inch,2\nnail,3\n')
    assert [row[1] for row in values(table)] == [1, 2, 3]
    assert [row.place for row in table.rows] == ["line=2", "line=4", "line=5"]
    assert "Line 4 has a quote" in table.notices[0]


def test_one_column_of_decimal_commas_is_not_two_columns(csv):
    assert values(csv("price\n1,5\n22,75\n")) == [[1.5], [22.75]]


def test_a_file_with_no_header_loses_no_row(csv):
    table = csv("a,1\nb,2\n")
    assert (table.header, table.data_rows) == (["A", "B"], 2)


def test_a_sheet_with_a_title_merges_and_a_hidden_row(home):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (
        ["Sales"],
        [],
        ["region", "code", "amount", "at"],
        ["NA", "00123", 10, datetime(2024, 1, 2, 3, 4)],
        [None, None, None, datetime(2024, 1, 3, 3, 4)],
    ):
        sheet.append(row)
    for span in ("A1:D1", "A4:A5", "C4:C5"):
        sheet.merge_cells(span)
    sheet.row_dimensions[5].hidden = True
    book.save(home / "sales.xlsx")
    table = load_table(home / "sales.xlsx")
    assert table.header == ["region", "code", "amount", "at"]
    assert [row[:3] for row in values(table)] == [["NA", "00123", 10], ["NA", None, None]]
    assert [(row.position, row.hidden) for row in table.rows] == [(3, False), (4, True)]
    with pytest.raises(DeskhandError, match="no sheet 'Costs', only: Sheet"):
        load_table(home / "sales.xlsx", "Costs")


def test_loading_a_table_needs_no_profile_or_database():
    code = "import sys, agent_core.documents.tables.load; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"keyring", "agent_core.config.profile"} & set(loaded)


def test_a_workbooks_digits_that_are_text_stay_text_and_are_pointed_out(home):
    book = openpyxl.Workbook()
    for row in (HEADER, ["Köln", "00123", "12,5", "3/14/24"], ["NA", "7", "7,25", "4/3/24"]):
        book.active.append(row)
    book.save(home / "typed.xlsx")
    table = load_table(home / "typed.xlsx")
    assert values(table)[0] == ["Köln", "00123", "12,5", date(2024, 3, 14)]
    assert table.notices == [
        "Column “amount” has values stored as text, such as “12,5”.",
        "Column “day” was read as month first.",
    ]


def test_serial_dates_and_stray_text_among_numbers_are_pointed_out(home):
    book = openpyxl.Workbook()
    for row in (["due date", "salary"], [45355, 45355], [45356, "#DIV/0!"], [45357, 41000]):
        book.active.append(row)
    book.save(home / "a.xlsx")
    serial, stray = load_table(home / "a.xlsx").notices
    assert "“salary” has text among its numbers, such as “#DIV/0!”" in stray
    assert "“due date” may hold dates" in serial
    assert "45355 would be 2024-03-04" in serial


def test_a_total_row_does_not_hide_serial_dates(csv):
    table = csv("Date,Amount\n45355,120.1\n45356,235.2\nTotal,355.3\n")
    assert table.guesses == ["left out 1 total row", "serial dates left as numbers"]


def test_subtotals_at_any_depth_are_set_aside(csv):
    table = csv(
        "Gebiet;Ort;Betrag\nNord;Kiel;1.000,50\nNord;Husum;2,25\nNord Ergebnis;;1.002,75\n"
        "West;Bonn;7,00\nZwischensumme;;7,00\nSumme Inland;;1.009,75\n"
        "Ost;Riga;1,00\nOst;Tartu;2,00\nOst Ergebnis;;3,00\nGesamtergebnis;;1.012,75\n",
    )
    assert sum(row[2] for row in values(table)) == 1012.75
    assert "Lines 4, 6–7, 10–11 hold subtotals or totals" in " ".join(table.notices)


def test_a_name_with_total_in_it_is_data_and_a_total_that_is_off_is_named(csv):
    table = csv(
        "Firm,Town,Amount\nAlder,Kiel,5\nTotal Energy,Bonn,5\nBirch,Riga,3\nSubtotal,,14\n"
        "Total Energy,Kiel,4\nCedar,Bonn,1\n",
    )
    assert table.data_rows == 6
    assert table.notices == ["Line 5 may hold totals (1 in all), but counts as data."]
