import asyncio
from pathlib import Path
from unittest.mock import AsyncMock

import openpyxl
import pytest

from agent_core.evaluation.desk import files
from agent_core.events import (
    ApprovalAsked,
    Checked,
    FileProduced,
    PythonRan,
    RunFinished,
    ToolFinished,
)
from agent_core.sandbox import inputs
from agent_core.tools.python import LOST
from tests.support.samples import pdf_of, picture_of
from tests.support.sandbox import descendants, is_gone, until
from tests.support.systems import UNDER_WINE
from tests.support.trees import plant
from tests.support.turns import call, fail, say


@pytest.fixture(autouse=True)
def consent_where_nothing_isolates(request, monkeypatch):
    """Wine has no AppContainer, so each call would ask first."""
    if UNDER_WINE and "without_isolation" not in request.node.name:
        monkeypatch.setattr("agent_core.tools.python._require_consent", AsyncMock())


async def python(desk, code, arguments=None, **asking):
    return await desk.tool(call("run_python", code=code, **arguments or {}), **asking)


def printed(desk):
    return desk.events(PythonRan)[-1].printed


def produced(desk):
    return {Path(event.path).name: Path(event.path) for event in desk.events(FileProduced)}


async def test_a_dropped_file_is_summed_and_variables_last(desk, home):
    plant(home, {"Q3 Käufe.csv": "n\n" + "".join(f"{n}\n" for n in range(1, 201))})
    code = "numbers = [int(n) for n in open('Q3 Käufe.csv').read().split()[1:]]\nsum(numbers)"
    first = await python(desk, code, files=[home / "Q3 Käufe.csv"])
    assert first.output == '<data source="python">\n20100\n</data>'

    plant(home, {"later.txt": "attached later"})
    code = "print(open('later.txt').read()); len(numbers)"
    assert LOST not in (await python(desk, code, files=[home / "later.txt"])).output
    assert printed(desk) == "attached later\n200"


async def test_a_sum_prints_without_the_noise_of_binary_fractions(desk):
    await python(desk, "print(0.1 + 0.2)\nnp.array([0.1, 0.2]).sum()")
    assert printed(desk) == "0.30000000000000004\n0.3"


async def test_an_error_shows_its_line_and_keeps_what_came_before(desk):
    failed = await python(desk, "kept = 5\nprint('so far')\nkept / 0")
    assert failed.status == "error"
    assert "so far\n<call 1> line 3: kept / 0\nZeroDivisionError" in failed.output
    assert "SyntaxError" in (await python(desk, "kept +")).output
    assert "EOFError" in (await python(desk, "input()")).output
    assert (await python(desk, "import sys; sys.stdout.close(); sys.exit()")).status == "ok"
    await python(desk, "kept")
    assert printed(desk) == "5"


async def test_the_model_is_told_when_variables_are_lost(desk):
    await python(desk, "x = 1")
    timed_out = await python(desk, "while True: pass", {"timeout": 0.2})
    assert "ran for more than 0.2 s, and its variables are gone" in timed_out.output
    after = await python(desk, "x")
    assert LOST in after.output
    assert "NameError" in after.output
    assert LOST not in (await python(desk, "2")).output


async def test_variables_cross_neither_chats_nor_branches(desk):
    await python(desk, "x = 1")
    fork = desk.events(RunFinished)[-1].seq
    await python(desk, "x = 2")
    assert LOST in (await python(desk, "x", after=fork)).output
    await python(desk, "x = 3")
    desk.new_chat()
    assert "NameError" in (await python(desk, "x")).output


async def test_stop_ends_the_children_and_the_chat_goes_on(desk, provider):
    code = """
import subprocess, sys
subprocess.run([sys.executable, "-c", "import time; time.sleep(600)", "sleep"])
"""
    provider.script(call("run_python", code=code))
    run = asyncio.create_task(desk.ask())
    [child] = await until(lambda: descendants("sleep"))
    desk.runtime.cancel(desk.chat)
    assert (await run).status == "cancelled"
    await until(lambda: is_gone(child))
    assert (await python(desk, "1 + 1")).status == "ok"


async def test_other_files_come_in_only_through_the_path_rules(desk, home):
    plant(home, {"books/a.txt": "one", "books/.env": "KEY=1", "books/sub/b.txt": "two"})
    reading = "open('a.txt').read()"
    assert "Refused" in (await python(desk, reading, {"files": ["~/books/a.txt"]})).output
    assert "in `files`" in (await python(desk, reading, read=[home / "books"])).output
    await python(desk, reading, {"files": ["~/books/a.txt"]}, read=[home / "books"])
    assert printed(desk) == "'one'"

    plant(home, {"books/a.txt": "changed"})
    await python(desk, reading, read=[home / "books"])
    assert printed(desk) == "'changed'"
    assert "FileNotFoundError" in (await python(desk, reading)).output

    listing = "sorted(f for _, _, files in __import__('os').walk('.') for f in files)"
    await python(desk, listing, files=[home / "books"])
    assert printed(desk) == "['a.txt', 'a.txt', 'b.txt']"


async def test_shared_names_and_oversized_folders_are_explained(desk, home, monkeypatch):
    monkeypatch.setattr(inputs, "FOLDER_FILES", 1)
    plant(home, {"a/r.txt": "first", "b/r.txt": "second", "many/1": "1", "many/2": "2"})
    files = [home / "a/r.txt", home / "b/r.txt", home / "many"]
    result = await python(desk, "open('1/r.txt').read() + open('2/r.txt').read()", files=files)
    assert printed(desk) == "'firstsecond'"
    assert f"{home / 'b/r.txt'} is here as 2/r.txt" in result.output
    assert "Only part of many/ is here" in result.output


async def test_output_files_and_plots_reach_the_user_and_the_rest_vanishes(desk, profile):
    code = """
open("output/big.bin", "wb").write(bytes(range(256)) * 10_000); open("stray.txt", "w").close()
plt.plot([1, 2]); plt.show()
plt.plot([2, 1]); plt.savefig("output/saved.png")
plt.figure(); plt.bar(["a"], [3]);
"""
    result = await python(desk, code)
    files = produced(desk)
    assert list(files) == ["big.bin", "saved.png", "plot.png", "plot (2).png"]
    assert files["big.bin"].read_bytes() == bytes(range(256)) * 10_000
    assert files["plot.png"].read_bytes().startswith(b"\x89PNG")
    assert "outside output/: stray.txt" in result.output

    await python(desk, "len(open('scratch/big.bin', 'rb').read())")
    assert (printed(desk), len(desk.events(FileProduced))) == ("2560000", 4)
    desk.runtime._services.sandbox.close()
    assert not [path for folder in profile.folders for path in folder.rglob("stray.txt")]


async def test_long_output_is_fitted_and_the_rest_can_be_read(desk):
    result = await python(desk, "for n in range(20_000): print('row', n)")
    assert len(result.output) < 33_000
    assert "row 0\n" in result.output
    assert "row 19999\n" in result.output
    found = await desk.tool(call("grep", pattern="row 10000", path="scratch/printed.txt"))
    assert "[line=10001] row 10000" in found.output


async def test_a_table_is_loaded_as_the_readers_understood_it(desk, home):
    rows = "Umsatz 2024\n\nRegion;PLZ;Betrag\nNA;00123;1.234,50\n;04109;2,25\nKöln;50667;10,00\n"
    plant(home, {"umsatz.csv": rows.encode("cp1252")})
    book = openpyxl.Workbook()
    for row in (["region", "postcode", "note"], ["NA", "00123", None], ["EU", "00456", "x"]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(home / "book.xlsx")
    code = """
a, b = load_table("umsatz.csv"), load_table("book.xlsx")
print(list(a.Region.fillna("blank")), list(a.PLZ), a.Betrag.sum(), a.attrs["row_numbers"])
print(b.region[0], b.postcode[0], b.note.isna()[0])
"""
    result = await python(desk, code, files=[home / "umsatz.csv", home / "book.xlsx"])
    assert result.status == "ok", result.output
    assert printed(desk).splitlines()[-2:] == [
        "['NA', 'blank', 'Köln'] ['00123', '04109', '50667'] 1246.75 (4, 5, 6)",
        "NA 00123 True",
    ]
    assert "Hidden rows are included (1)" in printed(desk)
    assert "Notice: The header was taken to be line 3" in printed(desk)


async def test_load_table_keeps_a_word_among_dates(desk, home):
    plant(home, {"due.csv": "due,sum\n2026-03-01,5\nopen,6\n2026-03-09,7\n"})
    await python(desk, "list(map(str, load_table('due.csv').due))", files=[home / "due.csv"])
    assert printed(desk).endswith("such as “open”.\n['2026-03-01', 'open', '2026-03-09']")


async def test_load_text_reads_scans_and_accounts_for_a_damaged_file(desk, home):
    folder = plant(home / "in", {"cut.pdf": "%PDF-1.7\n1 0 obj"})
    pdf_of(folder / "scan.pdf", picture_of("Total 4,310"))
    files.word(folder / "terms.docx", "Terms", files.Revised("Pay in ", "30", "45", " days."))
    code = """
for name in "cut.pdf", "scan.pdf", "terms.docx":
    try:
        print(load_text(f"in/{name}"))
    except Exception:
        pass
"""
    await python(desk, code, files=[folder])
    for words in ("Total 4,310", "scan.pdf: Page 1: read by OCR", "30", "45"):
        assert words in printed(desk)
    assert "onnxruntime" not in printed(desk)
    assert desk.events(Checked)[-1].coverage[0] == (
        "in: opened 2 of 3 files in Python; cut.pdf could not be read in full"
    )


async def test_text_stays_text_in_what_the_code_saves(desk):
    code = """
import openpyxl
table = pd.DataFrame({"note": ["=1+1", "@home"], "n": [-5, 2]})
pd.DataFrame({"at": ["Elm St, 5, Ulm"], "n": ["=1+1"]}).to_csv("output/s.csv", sep=";", index=False)
pd.DataFrame({"tags": ["a;-b;c;d"], "n": ["=1+1"]}).to_csv("output/c.csv", index=False)
table.to_csv("output/t.csv", index=False); table.to_excel("t.xlsx", index=False)
book = openpyxl.load_workbook("t.xlsx"); book.active["B4"] = formula("=SUM(B2:B3)")
book.save("t.xlsx"); openpyxl.load_workbook("t.xlsx").save("output/t.xlsx")
"""
    assert "formula(" in (await python(desk, code)).output
    assert produced(desk)["t.csv"].read_text() == "note,n\n'=1+1,-5\n'@home,2\n"
    assert produced(desk)["s.csv"].read_text() == "at;n\nElm St, 5, Ulm;'=1+1\n"
    assert produced(desk)["c.csv"].read_text() == "tags,n\na;-b;c;d,'=1+1\n"
    sheet = openpyxl.load_workbook(produced(desk)["t.xlsx"]).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["B4"].data_type) == ("=1+1", "s", "f")


async def test_without_isolation_each_call_shows_its_code_and_asks(desk, home):
    desk.runtime.settings.update(lambda _: {"sandbox": {"backend": "process"}})
    code = f"open({str(home / 'made.txt')!r}, 'a').write('x')"
    assert "nobody is there" in (await python(desk, code)).output
    desk.replies = ["always", "deny"]
    assert (await python(desk, code)).status == "ok"
    assert "said no" in (await python(desk, code)).output
    assert [(card.detail, card.grant) for card in desk.events(ApprovalAsked)] == [(code, None)] * 2
    assert "without isolation" in desk.events(ApprovalAsked)[0].title

    desk.use(local=True)
    assert "kept on this computer" in (await python(desk, code, local_only=True)).output
    assert (home / "made.txt").read_text() == "x"


async def test_a_retry_after_a_rate_limit_does_not_run_the_code_again(desk, provider):
    provider.script(call("run_python", code="1"), fail("rate_limit", 0.01), say("One."))
    assert (await desk.ask(review=False)).answer == "One."
    assert len(desk.events(ToolFinished)) == len(desk.events(PythonRan)) == 1


async def test_a_wrong_column_name_is_answered_with_the_right_ones(desk):
    code = "sales = pd.DataFrame({'Region': ['West']})\nsales['region']"
    failed = await desk.tool(call("run_python", code=code))
    assert "The columns of sales: ['Region']" in failed.output
