"""Parquet, SQLite and JSON records as tables, and what a workbook's fonts say."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import duckdb
import openpyxl
import pytest
from openpyxl.styles import Font

from agent_core.documents.tables.formats import displayer
from agent_core.documents.tables.rows import columns_to_compute

RECORDS = [("Total", "2025-01-02", 100), ("007", "2025-01-03", 250), ("c", None, 350)]


def save_records(path):
    objects = [{"item": item, "day": day, "amount": amount} for item, day, amount in RECORDS]
    if path.suffix == ".parquet":
        sql = "SELECT unnest($1, recursive := true)"
        duckdb.sql(sql, params=[objects]).write_parquet(str(path))
    elif path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("CREATE TABLE sales (item, day, amount)")
            connection.executemany("INSERT INTO sales VALUES (?, ?, ?)", RECORDS)
    elif path.suffix == ".json":
        path.write_text(json.dumps({"page": 1, "data": {"sales": objects}}, indent=1))
    else:
        path.write_text("\n".join(map(json.dumps, objects)))
    return path


@pytest.mark.parametrize("suffix", [".parquet", ".sqlite", ".json", ".jsonl"])
def test_every_record_is_data_and_keeps_its_type(read, home, suffix):
    [table] = read.open(save_records(home / f"sales{suffix}")).tables()
    assert {column.name: values for column, values in columns_to_compute(table)} == {
        "item": ["Total", "007", "c"],
        "day": [date(2025, 1, 2), date(2025, 1, 3), None],
        "amount": [100, 250, 350],
    }
    assert all(row.block is not None for row in table.rows)


def test_a_large_parquet_file_has_its_true_count(read, home):
    duckdb.sql("SELECT n, n AS m FROM range(600000) t(n)").write_parquet(str(home / "big.parquet"))
    assert read.open(home / "big.parquet").facts.summary == "600,000 rows, 2 columns"


def test_strikethrough_and_font_colour_are_read(read, home):
    book = openpyxl.Workbook()
    for row in (["item", "cost"], ["rent", 5], ["power", 7]):
        book.active.append(row)
    book.active["A2"].font, book.active["B3"].font = Font(strike=True), Font(color="FF0000")
    book.save(home / "fonts.xlsx")
    text = read(home / "fonts.xlsx")
    assert "rent [struck out]" in text
    assert "7 [font red #FF0000]" in text
    assert read.open(home / "fonts.xlsx").table(0).guesses == ["counted 1 struck-out row"]


def test_a_large_number_is_shown_as_it_is():
    assert (displayer("0")(2e15), displayer("0.00")(2.675)) == ("2000000000000000", "2.68")
