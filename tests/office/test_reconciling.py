import re

import pytest

from agent_core.evaluation.desk import files
from tests.support.prompt_size import weakened
from tests.support.turns import call, guided
from tests.support.whole_jobs import bank_and_ledger

BANK = """No,Date,Payee,Debit,Credit,Balance
101,2026-03-02,Rent,900.00,,100.00
102,2026-03-05,Cafe,4.50,,95.50
103,2026-03-06,Cafe,4.50,,91.00
104,2026-03-09,Client,,310.25,401.25
105,2026-03-20,Fee,7.10,,394.15
106,2026-03-21,Refund,,12.40,406.55
"""
LEDGER = [
    ["No", "Date", "Party", "Amount"],
    [101, "2026-03-01", "Client", 310.25],
    [102, "2026-03-01", "Rent", -900],
    [103, "2026-03-05", "Cafe", -4.5],
    [104, "2026-03-20", "Refund", -12.4],
    [None, None, "Total", -606.65],
]


async def test_lists_with_no_reference_are_paired_by_amount_and_date(desk, home):
    (home / "bank.csv").write_text(BANK)
    both = [home / "bank.csv", files.workbook(home / "ledger.xlsx", {"March": LEDGER})]
    compare = call("compare_documents", old="bank.csv", new="ledger.xlsx")
    output = (await desk.tool(compare, files=both)).output
    for said in (
        "Compared Debit and Credit of bank.csv with Amount of ledger.xlsx",
        "the amounts differ: [line=7] 106 | 2026-03-21 | Refund",  # the sign
        "only in bank.csv: [line=4] 103 | 2026-03-06 | Cafe",  # paid twice
        "only in ledger.xlsx: [cell=March!A2] 101",  # eight days apart
        "bank.csv is -593.45. Take off 298.65 for its own rows, and add 310.25",
        "and -24.80 for differing amounts, which gives the total of ledger.xlsx: -606.65.",
        "Only in bank.csv: 3. Only in ledger.xlsx: 1.",
        "left out 1 total row",
    ):
        assert said in output


async def test_tables_with_no_amounts_in_common_are_refused(desk, home):
    (home / "a.csv").write_text(BANK)
    (home / "b.csv").write_text("Name,Age\nAna,31\nBo,52\n")
    compare = call("compare_documents", old="a.csv", new="b.csv")
    failed = await desk.tool(compare, files=[home / "a.csv", home / "b.csv"])
    assert "no column of amounts in common" in failed.output


@pytest.mark.parametrize("order", [1, -1])
async def test_a_guided_model_answers_with_the_open_items_cited(desk, provider, home, order):
    differing, (old, new) = bank_and_ledger(home), ("Umsätze März.csv", "ledger.xlsx")[::order]
    provider.script(guided("", "compare_documents", old=old, new=new))
    with weakened(desk):
        result = await desk.ask("Reconcile them.", files=[home / old, home / new])
    assert sorted(set(re.findall(r"RE-\d+", result.answer.replace("\\", "")))) == differing
    assert [one.verified for one in result.citations if not one.inferred] == [True] * 4
    assert [claim.reason for claim in result.claims if claim.is_doubted] == []
    assert len(provider.seen()) == 1
