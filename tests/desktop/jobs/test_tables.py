import re

import openpyxl
import pytest

from tests.support.turns import call, say
from tests.support.whole_jobs import bank_and_ledger, invoices, sales_workbook

pytestmark = pytest.mark.timeout(1200)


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
