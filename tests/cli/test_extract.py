"""`deskhand extract`"""

import json
from datetime import datetime

import openpyxl
import pytest

from tests.support.extraction import RENT, START, TENANT, file_of, reader, write_leases


def test_a_folder_becomes_a_workbook_and_the_same_command_carries_on(run, model, provider, home):
    def one_wrong(seen):
        return reader(seen, rent=("7", "rent is 7") if "0001" in file_of(seen) else None)

    leases = write_leases(home / "leases", 2)
    (leases / "odd.txt").write_text("The tenant is =1+1.")
    provider.script(purpose="extract", then=one_wrong)
    words = ("extract", leases, *(f"--column={one}" for one in (RENT, START, TENANT)), *model)
    assert run(*words, "--out", leases / "out.xlsx")[0] == 0
    table, sources, _ = openpyxl.load_workbook(leases / "out.xlsx")
    assert [cell.value for cell in table[3]][:6] == [
        *("leases/0001.txt", 7, datetime(2014, 5, 20), "Firm 1", "done", "Rent")
    ]
    assert (table["B2"].fill.fill_type, table["B3"].fill.fill_type) == (None, "solid")
    assert (table["D4"].value, table["D4"].data_type) == ("=1+1", "s")
    assert [cell.value for cell in sources[2]][6:8] == ["line=3", "The monthly rent is 1,000 euros"]

    calls = len(provider.requests)
    code, out, _ = run(*words, "--out", leases / "out.xlsx", "--json")
    rows = json.loads(out)["rows"]
    assert (code, len(provider.requests), len(rows)) == (0, calls, 3)
    assert (rows[0]["status"], rows[0]["error"]) == ("done", None)
    cell = {"value": "2014-05-20", "verdict": "supported", "place": "line=2"}
    assert cell.items() <= rows[0]["cells"]["Start"].items()
    assert rows[2]["cells"]["Rent"]["value"] is None

    (leases / "out.xlsx").write_bytes(b"PK damaged")
    assert run(*words, "--out", home / "out.csv")[0] == 3
    assert "'=1+1" in (home / "out.csv").read_text("utf-8-sig")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--column", "Rent", "--json"], "NAME[:TYPE]=QUESTION"),
        (["--column", "Rent:money=?", "--json"], "not a type"),
        (["--column", "A=x", "--column", "a=y", "--json"], "Two columns"),
        (["--column", "A=x", "--out", "a.docx"], "ends in"),
        (["--column", "A=x"], "--out"),
    ],
)
def test_a_wrong_call_is_refused_before_any_file_is_asked(run, model, provider, home, words, said):
    code, _, err = run("extract", write_leases(home / "leases", 1), *words, *model)
    assert (code, said in err, provider.requests) == (2, True, [])
