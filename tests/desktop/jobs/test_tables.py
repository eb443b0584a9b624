import random
import re
from collections import Counter
from datetime import date, timedelta

import openpyxl
import pytest

from agent_core.evaluation.desk import files
from tests.support.turns import call, say

pytestmark = pytest.mark.timeout(1200)

REGIONS = ("EMEA", "NA", "APAC", "LATAM")
FIRMS = ("Müller & Söhne", "Bäckerei Weiß", "Nordlicht AG", "Öko-Druck", "Hafen; Logistik")


def sales_workbook(path):
    """Returns each region's revenue in cents."""
    chance, truth, hidden = random.Random(1), Counter(), []
    rows = [["Sales 2026"], [], ["Date", "Region", "Order", "Units", "Revenue"]]
    for region in REGIONS:
        first = len(rows) + 1
        for _ in range(20_000):
            truth[region] += (cents := chance.randrange(-5_000, 900_000))
            day = date(2026, 1, 1) + timedelta(chance.randrange(365))
            rows.append([day, region, f"{len(rows):07}", chance.randrange(1, 40), cents / 100])
            hidden += [len(rows)] * (chance.random() < 0.01)
        rows.append([None, f"{region} Total", None, None, f"=SUBTOTAL(9,E{first}:E{len(rows)})"])
    rows.append([None, "Grand Total", None, None, f"=SUBTOTAL(9,E4:E{len(rows)})"])
    book = files.book({"Orders": rows})
    for number in hidden:
        book["Orders"].row_dimensions[number].hidden = True
    book.save(path)
    return truth


def test_revenue_by_region(app, provider, home, record):
    truth = sales_workbook(home / "Sales 2026.xlsx")
    code = """
orders = load_table("Sales 2026.xlsx")
for region, revenue in orders.groupby("Region").Revenue.sum().items():
    print(f"| {region} | {revenue:,.2f} |")
"""

    def answer(seen):
        rows = "\n".join(re.findall(r"^\|.*", seen.last, re.MULTILINE))
        return say(f"| Region | Revenue |\n|---|--:|\n{rows}\n\nHidden rows are counted.")

    app.drop(home / "Sales 2026.xlsx")
    provider.script(call("run_python", code=code), answer)
    turn = app.ask("What is the revenue by region?")
    record(app)
    first_look = provider.seen()[0].text
    assert "hidden" in first_look
    assert len(first_look) < 30_000
    shown = re.findall(r"([A-Z]{2,}|Total)\s+([\d,]+\.\d\d)", turn.answer.toPlainText())
    assert dict(shown) == {region: f"{cents / 100:,.2f}" for region, cents in truth.items()}
    assert turn.checks.findings.untraced == ()


def bank_and_ledger(folder):
    """Returns the references that differ: missing from either side, or with swapped digits."""
    chance = random.Random(2)
    bank = [["Kontonummer:", "DE02 1203 0000 0000 2020 51"], ["Zeitraum:", "01.03. - 31.03.2026"]]
    bank += [[], ["Buchungstag", "Empfänger", "Verwendungszweck", "Betrag (€)"]]
    ledger = [["Date", "Reference", "Party", "Amount"]]
    for number in range(1, 241):
        day, firm = date(2026, 3, 1 + number // 8), chance.choice(FIRMS)
        cents, reference = chance.randrange(-480_000, 350_000), f"RE-{number:05}"
        if number != 57:
            purpose = f"Rechnung {reference}\nKd-Nr. 00{number}"
            paid = -123_450 if number == 200 else cents
            bank.append([f"{day:%d.%m.%Y}", firm, purpose, files.in_german(paid)])
        if number != 131:
            ledger.append([day, reference, firm, -1324.5 if number == 200 else cents / 100])
    files.table(folder / "Umsätze März.csv", bank, ";", "cp1252")
    files.workbook(folder / "ledger.xlsx", {"March": ledger})
    return ["RE-00057", "RE-00131", "RE-00200"]


def test_reconciling_a_german_bank_statement(app, provider, home, record):
    differing = bank_and_ledger(home)
    code = r"""
bank, ledger = load_table("Umsätze März.csv"), load_table("ledger.xlsx")
bank["Reference"] = bank.Verwendungszweck.str.extract(r"(RE-\d+)")
both = bank.merge(ledger, on="Reference", how="outer")
odd = both[(both["Betrag (€)"] != both.Amount) | (both.Buchungstag != both.Date)]
odd.to_excel("output/differences.xlsx", index=False)
for _, row in odd.iterrows():
    print(f"- {row.Reference}: bank {row['Betrag (€)']:,.2f}, ledger {row.Amount:,.2f}")
"""

    def answer(seen):
        found = "\n".join(re.findall(r"^- RE.*", seen.last, re.MULTILINE)).replace("nan", "none")
        return say(f"These entries differ:\n\n{found}\n\nI saved them as differences.xlsx.")

    app.drop(home / "Umsätze März.csv", home / "ledger.xlsx")
    provider.script(call("run_python", code=code), answer)
    turn = app.ask("Reconcile the statement with the ledger.")
    record(app)
    assert re.findall(r"RE-\d+", turn.answer.toPlainText()) == differing
    assert "-1,234.50" in turn.answer.toPlainText()
    assert (turn.checks.findings.untraced, turn.checks.findings.warnings) == ((), ())
    [card] = turn.files.cards.values()
    assert openpyxl.load_workbook(card.path).active.max_row == 1 + len(differing)


def invoices(folder):
    """Returns each file's total, or None for a damaged one. Three are scans."""
    chance, truth = random.Random(4), {}
    folder.mkdir()
    for number in range(1, 61):
        path, total = folder / f"invoice-{number:02}.pdf", chance.randrange(5_000, 900_000) / 100
        lines = [f"Invoice 2026-{number:03}", "Payable in 30 days", f"Total due: {total:,.2f} EUR"]
        if number % 20 == 7:
            files.scan(path, lines, tilt=0.8)
        else:
            files.pdf(path, [lines])
        truth[path.name] = total
    for name, length in (("invoice-13.pdf", 300), ("invoice-41.pdf", 0)):
        (folder / name).write_bytes((folder / name).read_bytes()[:length])
        truth[name] = None
    return truth


def test_a_folder_of_invoices_becomes_a_workbook(app, provider, home, record):
    truth = invoices(home / "Invoices")
    code = r"""
import pathlib, re
rows = []
for path in sorted(pathlib.Path("Invoices").iterdir()):
    try:
        total = re.search(r"Total due: ?([\d,]+\.\d\d)", load_text(path))[1]
        rows.append([path.name, float(total.replace(",", "")), ""])
    except Exception as error:
        rows.append([path.name, None, str(error)])
table = pd.DataFrame(rows, columns=["File", "Total", "Problem"])
table.to_excel("output/invoices.xlsx", index=False)
print(f"Read {table.Total.count()} of {len(table)}, which total {table.Total.sum():,.2f} euros.")
"""
    app.drop(home / "Invoices")
    provider.script(
        call("run_python", code=code), lambda seen: say(re.search(r"Read .*", seen.last)[0])
    )
    turn = app.ask("Put every invoice into a workbook.")
    record(app)
    [card] = turn.files.cards.values()
    _, *rows = openpyxl.load_workbook(card.path).active.values
    assert {name: total for name, total, _ in rows} == truth
    assert all(name in problem for name, total, problem in rows if total is None)
    for words in ("58 of 60 files", "invoice-13.pdf", "invoice-41.pdf"):
        assert words in " ".join(turn.checks.findings.coverage)
