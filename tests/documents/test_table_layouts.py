"""A drawn table gives the same rows and sums, whatever layout and notation it is dressed in."""

import csv
import os
import random
from datetime import date, timedelta

import openpyxl
import pytest
from openpyxl.styles import Alignment, Font

from agent_core.documents.tables.load import load_table
from agent_core.documents.tables.rows import columns_to_compute

DRAWS = int(os.environ.get("DESKHAND_TABLE_DRAWS", "150"))
NAMES = ["Acme", "Total SA", "Bosch", "Sum Hing Ltd", "Dell", "Müller, Söhne", "Eon", "Total Wine"]
REGIONS = ["North", "South", "East", "West"]
TOTALS = ["Total", "Grand Total", "Summe", "合計", "Итого", "All of them", ""]


def continental(text):
    return text.translate(str.maketrans(",.", ".,"))


NOTATIONS = [
    lambda n: f"{n:.2f}",
    lambda n: f"{n:,.2f}",
    lambda n: f"${n:,.2f}" if n >= 0 else f"(${-n:,.2f})",
    lambda n: continental(f"{n:,.2f} €"),
    lambda n: continental(f"{abs(n):,.2f}") + "-" * (n < 0),
    lambda n: f"{n:,.2f}".replace(",", "\u202f").replace(".", ",").replace("-", "−"),
    lambda n: f"CHF {n:,.2f}".replace(",", "'"),
    lambda n: f"\u200e{abs(n):,.2f} {'DR' if n < 0 else 'CR'}",
]


def drawn(rng):
    """Groups of rows: a name, and one to three amounts."""
    width = rng.randint(1, 3)

    def amounts():
        return [rng.randint(-20_000, 900_000) / 100 for _ in range(width)]

    return {
        region: [(name, amounts()) for name in rng.sample(NAMES, rng.randint(2, 6))]
        for region in REGIONS[: rng.randint(2, 4)]
    }


def sums(rows):
    return [round(sum(column), 2) for column in zip(*(a for _, a in rows), strict=True)]


def laid_out(groups, rng):
    """Each row as its labels, its amounts and whether it is a total; and the header's labels."""
    layout = rng.choice(["flat", "numbered", "dated", "subtotals", "tabular", "compact"])
    everything = [row for rows in groups.values() for row in rows]
    body = []
    for region, rows in groups.items():
        if layout == "compact":
            body.append(([region], sums(rows), True))
        for number, (name, amounts) in enumerate(rows):
            day = f"{date(2025, 1, 13) + timedelta(len(body)):%d/%m/%Y}"
            first = {"numbered": len(body) + 1, "dated": day, "tabular": region * (not number)}
            labels = [name] if layout == "compact" else [first.get(layout, region), name]
            body.append((labels, amounts, False))
        if layout in ("subtotals", "tabular"):
            body.append(([f"{region} Total", ""], sums(rows), True))
    names = {"compact": ["Row Labels"], "numbered": ["No", "Customer"], "dated": ["Date", "Name"]}
    header = names.get(layout, ["Region", "Customer"])
    word = "Grand Total" if layout in ("compact", "tabular") else rng.choice(TOTALS)
    total = [word, ""][: len(header)], sums(everything), True
    match rng.choice(["below", "below", "none"] + ["above"] * (layout == "flat")):
        case "below":
            body.append(total)
        case "above":
            body.insert(0, total)
    return header, body


def dressed(groups, rng, home):
    header, body = laid_out(groups, rng)
    width, as_text = len(body[0][1]), rng.random() < 0.6
    names = ["Net", "Tax", "Paid"][:width]
    top = [[*header, *names]]
    if width > 1:
        years = [[*header, *range(2022, 2022 + width)]]
        top = rng.choice(
            [top, years, [[*[""] * len(header), "Amounts", *[""] * (width - 1)], *top]]
        )
    above = rng.choice([[], [["Sales report"], []], [["Account:", "4711"], ["Period:", "Q1"], []]])
    below = rng.choice([[], [[], ["Source: the ledger, as of last Monday"]]])
    write = rng.choice(NOTATIONS) if as_text else float
    rows = [*above, *top, *([*labels, *map(write, a)] for labels, a, _ in body), *below]
    if as_text:
        with (home / "t.csv").open(
            "w", newline="", encoding=rng.choice(["utf-8", "utf-16"])
        ) as file:
            csv.writer(file, delimiter=rng.choice(",;\t")).writerows(rows)
        return home / "t.csv", rows
    book, down, across = openpyxl.Workbook(), rng.randint(1, 3), rng.randint(1, 3)
    styled = rng.random() < 0.5
    totals = {n for n, (*_, is_total) in enumerate(body, len(above) + len(top)) if is_total}
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            cell = book.active.cell(down + number, across + column, value or None)
            if styled and number in totals:
                cell.font = Font(bold=True)
            elif styled and len(header) == 1 and not column and min(totals) < number:
                cell.alignment = Alignment(indent=1)
    book.save(home / "t.xlsx")
    return home / "t.xlsx", rows


@pytest.mark.parametrize("batch", range(2))
def test_the_sums_survive_any_dressing(home, batch):
    wrong = []
    for seed in range(batch * DRAWS, (batch + 1) * DRAWS):
        rng = random.Random(seed)
        groups = drawn(rng)
        path, rows = dressed(groups, rng, home)
        table = load_table(path)
        everything = [row for group in groups.values() for row in group]
        numbers = [
            values for column, values in columns_to_compute(table) if column.kind == "number"
        ]
        found = [round(sum(filter(None, v)), 2) for v in numbers[-len(everything[0][1]) :]]
        if (table.data_rows, found) != (len(everything), sums(everything)):
            wrong.append((seed, path.suffix, table.guesses, rows))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Item,N|a,100|b,50|c,200|Total,350|Average,116.67|Max,200", 350),
        ("Item,N|a,100|b,50|c,200|Mean,116.7|Total,350", 350),
        ("Name,N|Ann,100|Bo,50|Cy,200|Max,70", 420),
        ("Item,N|a,100.5|b,50.25|*  Material,150.75|c,70|*  Staff,70|** Debit,220.75", 220.75),
        ("No,Text,N|1,a,120.1|2,b,235.2|,Carried,355.3|,Brought,355.3|3,c,10|,Total,365.3", 365.3),
        ("Row Labels,Average of N|a,100|b,50|c,200|Grand Total,121.4", 350),
        ("Text;N|a;1.200,00 S|b;300,00 H", -900),
        ("k,N|a,1|b,n/a|c,TBD|d,5|e,#DIV/0!|f,7", 13),
        ("id,customer,N|1,Acme,10.5|2,Bosch,7|3,Total SA,9100|4,Dell,2", 9119.5),
        ("Item,N|a,120.1|b,235.2|Total,355.3|Total,710.6", 355.3),
        ("Area,N|All areas,355|a,100|b,55|c,200", 355),
        ("Account,2023,N|4000.10,1,5|4000.1,2,6", 11),
    ],
)
def test_what_counts_in_a_sum(home, text, expected):
    (home / "t.csv").write_text(text.replace("|", "\n"), "utf-8")
    values = columns_to_compute(load_table(home / "t.csv"))[-1].values
    assert sum(v for v in values if isinstance(v, int | float)) == pytest.approx(expected)


def test_a_pivot_tables_outline_and_indents_name_its_groups(home):
    book = openpyxl.Workbook()
    outline, compact = book.active, book.create_sheet()
    outline.append(["Region", "Product", "Sales"])
    for row in (["North", None, 320], [None, "a", 120], [None, "b", 200], ["South", None, 70]):
        outline.append(row)
    outline.append([None, "a", 70])
    outline.append(["Grand Total", None, 390])
    for row in (["Row Labels", "Sales"], ["North", 50], ["a", 50], ["South", 40], ["b", 40]):
        compact.append(row)
    compact["A3"].alignment = compact["A5"].alignment = Alignment(indent=1)
    book.save(home / "pivot.xlsx")
    region, _, sales, _ = columns_to_compute(load_table(home / "pivot.xlsx"))
    assert (region.values, sales.values) == (["North", "North", "South"], [120, 200, 70])
    _, sales, section = columns_to_compute(load_table(home / "pivot.xlsx", 1))
    assert (section.values, sales.values) == (["North", "South"], [50, 40])


def test_two_spellings_of_one_value_are_pointed_out(home):
    (home / "t.csv").write_text("region,n\nNorth,1\nSouth,5\nnorth.,9\n")
    assert load_table(home / "t.csv").guesses == ["“North” and “north.” count as different"]


@pytest.mark.parametrize("upper", ["", ",Fiscal,Fiscal,Change\n"])
def test_a_footnote_mark_among_the_years_is_no_figure(home, upper):
    rows = "Item,2024,2023 (1),(2)\nShoes,410,380,8%\nHats,95,90,6%\nBags,61,70,-13%\n"
    (home / "t.csv").write_text(upper + rows)
    table = load_table(home / "t.csv")
    assert [column.tiers[-1] for column in table.columns[1:3]] == ["2024", "2023 (1)"]
    assert [row.label for row in table.rows] == ["Shoes", "Hats", "Bags"]


def test_years_head_columns_of_words_too(home):
    (home / "t.csv").write_text("Cup,2023,2024\nParis,won,lost\nRome,lost,lost\n")
    assert load_table(home / "t.csv").header == ["Cup", "2023", "2024"]


def test_a_cover_sheet_is_passed_over_and_amounts_and_dates_stored_as_text_are_read(home):
    book = openpyxl.Workbook()
    book.active.append(["Exported from the ledger"])
    data = book.create_sheet("Data")
    for row in (["day", "who", "net"], ["5 Mar 2024", " a ", "1.50"], ["30 Nov 2024", "a", "2.00"]):
        data.append(row)
    book.save(home / "t.xlsx")
    assert [values for _, values in columns_to_compute(load_table(home / "t.xlsx"))] == [
        [date(2024, 3, 5), date(2024, 11, 30)],
        ["a", "a"],
        [1.5, 2],
    ]
