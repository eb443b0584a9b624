"""A CSV file that DuckDB scans gives what reading it cell by cell gives, or is left to that."""

import random
from datetime import date, timedelta

import pytest

from agent_core.documents.document import Document, bulk_file, is_intact
from agent_core.documents.helper import ingest
from agent_core.documents.readers import sheets
from agent_core.documents.tables.bulk import connect, select_sql
from agent_core.documents.tables.large import scan
from agent_core.documents.tables.load import load_table
from agent_core.documents.tables.model import Correction
from agent_core.documents.tables.rows import columns_to_compute
from agent_core.queries.engine import run_query

ROWS = 4000
CENTS = [random.Random(n).randrange(-50_000, 900_000) for n in range(ROWS)]
DAYS = [date(2024, 1, 1) + timedelta(n % 360) for n in range(ROWS)]


def lines(amount="{:.2f}".format, day="%Y-%m-%d", separator=",", name="Müller {}".format):
    rows = [
        [str(n + 1), name(n % 7), f"{DAYS[n]:{day}}", amount(CENTS[n] / 100)] for n in range(ROWS)
    ]
    return [separator.join(row) for row in (["id", "name", "day", "amount"], *rows)]


def german(amount):
    return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))


def accounting(amount):
    return f'"${amount:,.2f}"' if amount >= 0 else f'"(${-amount:,.2f})"'


def changed(middle):
    return [*lines()[:3000], middle, *lines()[3000:]]


def scanned(home, text, encoding="utf-8"):
    (path := home / "big.csv").write_text("\n".join(text) + "\n", encoding)
    with connect(home, 256) as connection:
        found = scan(connection, path, home, None, Correction())
        return found, found and connection.sql(select_sql(found.table, found.source)).fetchall()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (lines(), "utf-8-sig"),
        (lines(german, "%d.%m.%Y", ";"), "cp1252"),
        (lines(accounting, "%m/%d/%Y"), "utf-16"),
        (lines(name='"Two\nlines {}"'.format), "utf-8"),
        (
            ["Sales export", "", *lines(), f",,,{sum(CENTS) / 100:.2f}", "", "Made on Monday"],
            "utf-8",
        ),
        (changed("9, Total SA ,2024-02-02,n/a"), "utf-8"),
    ],
    ids=["plain", "german", "accounting", "multiline", "title and total", "blank and name"],
)
def test_a_regular_file_is_the_same_either_way(home, text, encoding):
    found, rows = scanned(home, text, encoding)
    whole = load_table(home / "big.csv")
    assert found.regular
    assert rows == list(zip(*(one.values for one in columns_to_compute(whole)), strict=True))
    assert (found.table.data_rows, set(found.table.guesses)) == (len(rows), set(whole.guesses))
    assert found.table.rows[-1].place == whole.rows[-1].place


@pytest.mark.parametrize(
    "middle",
    [
        "id,name,day,amount",
        "007,A,2024-02-02,1.00",
        "9,A,2024-02-02,1,50",
        "9,A,2024-02-02,1_000",
        f"9,North Total,2024-02-02,{sum(CENTS[:2999]) / 100:.2f}",
        "9,A,02/03/2024,1.50",
        f",Subtotal,,{sum(CENTS[:2999]) / 100:.2f}",
        f",,,{sum(CENTS[:2999]) / 100:.2f}",
    ],
)
def test_an_odd_row_beyond_the_sample_is_noticed(home, middle):
    found, _ = scanned(home, changed(middle))
    assert not found.regular
    assert found.table.guesses


def test_a_large_file_is_kept_for_queries_and_says_that_its_text_is_a_sample(home, monkeypatch):
    monkeypatch.setattr(sheets, "BULK_BYTES", 1000)
    monkeypatch.setattr("agent_core.documents.limits.cap_memory", lambda: None)
    (home / "big.csv").write_text("\n".join([*lines(), f"Total,,,{sum(CENTS) / 100:.2f}"]), "utf-8")
    store = home / ingest(str(home / "big.csv"), "", str(home), str(home), {})
    facts = Document(store, "", "").facts
    assert (facts.summary, facts.extent["line"]) == ("4,000 rows, 4 columns", ROWS + 2)
    assert "A query reads them all" in facts.unread[0].cause
    tables = {"big": {"parts": [(store.name, 0, "")], "all_rows": False}}
    reply = run_query("SELECT count(*), sum(amount) FROM big", tables, home, home, 256)
    assert reply["rows"] == [[ROWS, sum(CENTS) / 100]]
    bulk_file(store).unlink()
    assert not is_intact(store)
