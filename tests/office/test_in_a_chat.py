"""Office files through the tools, the sandbox and the journal."""

import re
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from agent_core.events import (
    ApprovalAsked,
    Checked,
    FileProduced,
    FilesChanged,
    PythonRan,
    ToolFinished,
)
from agent_core.office.rendering import draw_page, libreoffice
from tests.support.http import LoopbackServer
from tests.support.prompt_size import weakened
from tests.support.turns import call, calls, guided, offered, say
from tests.support.whole_jobs import contract

SIX_PERCENT = """
book = open_workbook("loan.xlsx")
book["Loan"]["B3"] = 0.06
book.save("output/loan.xlsx")
"""
REPLACE = call("replace_file", path="loan.xlsx", source="scratch/loan.xlsx")


async def python(desk, code, **asking):
    finished = await desk.tool(call("run_python", code=code), **asking)
    assert finished.status == "ok", finished.output
    return finished.output


def draft(path, *clauses):
    document = docx.Document()
    for clause in clauses:
        document.add_paragraph(clause)
    document.save(path)
    return path


async def test_a_what_if_is_computed_put_in_the_originals_place_and_undone(desk, loan):
    before = loan.read_bytes()
    assert "replace_file" in await python(desk, SIX_PERCENT.replace("0.06", "0.07"), files=[loan])
    await python(desk, SIX_PERCENT)
    assert "Due!B1: 1050 → 1060" in desk.events(PythonRan)[-1].printed
    first, second = (Path(event.path) for event in desk.events(FileProduced))
    assert first == second
    assert openpyxl.load_workbook(first.parent / "earlier/loan.xlsx")["Loan"]["B3"].value == 0.07

    desk.replies = ["once"]
    assert (await desk.tool(REPLACE)).status == "ok"
    card = desk.events(ApprovalAsked)[-1].detail
    assert "@@ 1 changed cell @@\n Loan!B3: [-0.05-] → {+0.06+}\n@@ 2 values moved" in card
    assert card.endswith(desk.events(FilesChanged)[-1].detail)
    assert openpyxl.load_workbook(loan, data_only=True)["Due"]["B1"].value == 1060
    await desk.runtime.undo(desk.chat)
    assert loan.read_bytes() == before

    (owner := loan.with_name("~$loan.xlsx")).touch()
    assert "is open in Excel" in (await desk.tool(REPLACE, write=[loan.parent])).output
    owner.unlink()
    loan.write_bytes(before + b"\0")
    assert "has changed since" in (await desk.tool(REPLACE, write=[loan.parent])).output


async def test_a_small_model_sets_a_cell_and_the_answer_lists_what_moved(desk, loan, provider):
    before, desk.replies = loan.read_bytes(), ["once"]
    rate = "Rate: Value [cell=Loan!B3]"
    provider.script(say('{"wants": "a file changed"}'), purpose="intent")
    provider.script(guided("", "set_cell", path="loan.xlsx", cell=rate, value="6%"))
    with weakened(desk):
        result = await desk.ask("Raise the rate to 6%. What moves?", files=[loan])
    tools = offered(provider.seen()[0])
    assert "final_answer" not in tools
    assert tools["set_cell"]["path"]["enum"] == ["loan.xlsx"]
    assert rate in tools["set_cell"]["cell"]["enum"]
    assert "- Due!B1: 1050 → 1060" in result.answer.replace("\\", "")
    assert not any(claim.is_doubted for claim in result.claims)
    assert "Loan!B3: [-0.05-] → {+0.06+}" in desk.events(ApprovalAsked)[-1].detail
    assert openpyxl.load_workbook(loan, data_only=True)["Due"]["B1"].value == 1060
    await desk.runtime.undo(desk.chat)
    assert loan.read_bytes() == before

    for cell, value, told in [
        ("B3", "0.06", "The sheets are: Loan, Due"),
        ("Loan!B3:B4", "0.06", "not one cell"),
        ("Loan!B3", "six", "Write a number"),
        ("Loan!B3", "0,06", "Write a number"),
        ("Loan!B3", "=1+1", "only values"),
        ("Loan!B3", "5%", "has that value already"),
    ]:
        attempt = call("set_cell", path="loan.xlsx", cell=cell, value=value)
        assert told in (await desk.tool(attempt, write=[loan.parent])).output
    assert loan.read_bytes() == before


async def test_other_libraries_workbooks_are_recalculated_and_their_losses_told(desk, loan):
    code = """
import openpyxl
book = openpyxl.load_workbook("loan.xlsx")
book["Loan"]["C2"] = formula("=B2/0")
book.save("output/lossy.xlsx")
frame = pd.DataFrame({"Day": pd.to_datetime(["2024-01-02"]), "Twice": [formula("=2*21000")]})
frame.to_excel("output/new.xlsx", index=False)
import shutil
shutil.copyfile("loan.xlsx", "output/added.xlsx")
with pd.ExcelWriter("output/added.xlsx", mode="a") as writer:
    frame.to_excel(writer, sheet_name="More")
print(load_table("output/lossy.xlsx", "Due", header_row=1).columns[1])
"""
    told = await python(desk, code, files=[loan])
    added, lossy, new = desk.events(FileProduced)
    lost = "Lost from loan.xlsx: text box or shape (1 of 1)."
    assert lossy.warnings == (lost, "New errors: Loan!C2 #DIV/0!.")
    assert lost in told
    assert "text box" in added.warnings[0]
    assert desk.events(PythonRan)[-1].printed.startswith("1050\n")
    sheet = openpyxl.load_workbook(new.path, data_only=True).active
    assert (sheet.freeze_panes, sheet["A2"].number_format) == ("A2", "yyyy-mm-dd")
    assert (sheet["B2"].value, sheet["B2"].number_format) == (42000, "#,##0")
    assert openpyxl.load_workbook(added.path, data_only=True)["Due"]["B1"].value == 1050


async def test_the_analysts_libraries_run_in_the_sandbox(desk):
    code = """
import scipy.stats, sklearn.linear_model, statsmodels.api as sm
x, y = [[1], [2], [3], [4]], [3, 5, 7, 9]
slopes = sklearn.linear_model.LinearRegression().fit(x, y).coef_[0], sm.OLS(y, sm.add_constant(x)).fit().params[1]
print(np.round(slopes), scipy.stats.shapiro(y).pvalue > 0.9, pd.DataFrame(x).to_markdown()[0])
"""  # noqa: E501
    assert "[2. 2.] True |" in await python(desk, code)


async def test_a_deck_from_python_is_wide_with_a_native_chart_and_text_stays_text(desk):
    code = """
import pptx, xlsxwriter
from pptx.chart.data import CategoryChartData
deck, data = pptx.Presentation(), CategoryChartData()
data.categories = ["North"]
data.add_series("Sales", [3])
slide = deck.slides.add_slide(deck.slide_layouts[5])
slide.shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.BAR_CLUSTERED, 0, 0, 9**7, 9**7, data)
deck.save("output/deck.pptx")
with xlsxwriter.Workbook("output/sums.xlsx") as book:
    book.add_worksheet().write_row("A1", ["=1+1", formula("=1+1")])
"""
    await python(desk, code)
    deck, sums = (event.path for event in desk.events(FileProduced))
    assert pptx.Presentation(deck).slide_width.pt == 960
    assert pptx.Presentation(deck).slides[0].shapes[1].chart.series[0].values == (3,)
    assert [*openpyxl.load_workbook(sums, data_only=True).active.values] == [("=1+1", 2)]

    await desk.runtime.viewer.citation_of(Path(sums))
    desk.runtime.chats.delete(desk.chat)
    assert not list((desk.runtime.profile.data / "documents").iterdir())


async def test_two_tracked_edits_share_a_card_and_are_undone(desk, home):
    path = draft(home / "Terms of sale.docx", "Pay within 30 days.", "English law applies.")
    before, desk.replies = path.read_bytes(), ["once"]
    one = {"path": path.name, "old": "30 days", "new": "45 days", "comment": "As agreed"}
    two = {"path": path.name, "old": "English", "new": "Irish"}
    await desk.tool(calls(call("edit_file", **one), call("edit_file", **two)), files=[path])
    [card] = desk.events(ApprovalAsked)
    assert " Pay within [-30-]{+45+} days.\n+Comment: As agreed" in card.detail
    assert docx.Document(path).element.xpath("//w:ins//w:t/text()") == ["45", "Irish"]
    await desk.runtime.undo(desk.chat)
    assert path.read_bytes() == before

    (home / "~$rms of sale.docx").touch()
    assert "is open in Word" in (await desk.tool(call("edit_file", **two))).output


async def test_two_drafts_are_compared_and_both_can_be_cited(desk, home):
    law, notices = "English law governs this deal.", "Notices go by post to the head office."
    same = [f"{n}. The parties keep promise {n}." for n in range(1, 4)]
    draft(home / "a.docx", notices, *same, "4. Pay within 30 days.", f"5. {law}", "No refunds.")
    draft(
        home / "b.docx",
        *same,
        "4. Stock is insured.",
        "5. Pay within 45 days.",
        f"6. {law}",
        notices,
    )
    answer = (
        'It was 30 days,[^1] now 45.[^2]\n\n[^1]: a.docx "within 30 days"\n[^2]: b.docx "45 days"'
    )
    desk.provider.script(call("compare_documents", old="a.docx", new="b.docx"), say(answer))
    await desk.ask(read=[home], review=False)
    output = desk.events(ToolFinished)[0].output
    assert "1 added, 1 changed, 1 renumbered, 1 removed, 1 moved." in output
    assert "changed [para=5 → para=5]: “4” → “5”; “30” → “45”" in output
    assert "promise" not in output
    assert [one.verified for one in desk.events(Checked)[-1].citations] == [True, True]


async def test_a_long_paragraph_differs_only_where_it_was_changed(desk, home):
    middle = " ".join(f"The Supplier keeps promise {n}." for n in range(70))
    draft(home / "a.docx", f"It is late. {middle} Pay in 30 days.")
    draft(home / "b.docx", f"It is never unreasonably late. {middle} Pay in 45 days.")
    compare = call("compare_documents", old="a.docx", new="b.docx")
    output = (await desk.tool(compare, read=[home])).output
    assert "Paragraphs: 1 changed." in output
    assert re.findall("“(.*?)” → “(.*?)”", output) == [("", "never unreasonably"), ("30", "45")]
    assert all(f"in {days} days." in output for days in (30, 45))


@pytest.mark.skipif(not libreoffice(), reason="LibreOffice is not installed")
async def test_a_model_that_sees_can_look_at_a_page(desk, home):
    desk.use(vision=True)
    path = draft(home / "memo.docx", "A memo.")
    desk.provider.script(call("inspect_visual_content", path=path.name), say("Ok."))
    await desk.ask(files=[path], review=False)
    assert "A picture.\n</data>\nThat is page 1 of 1" in desk.events(ToolFinished)[0].output


class Witness(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.asked = []

    def handle(self, request):
        self.asked.append(request.path)
        request.reply(404)


@pytest.mark.skipif(not libreoffice(), reason="LibreOffice is not installed")
def test_drawing_a_page_fetches_nothing_that_the_file_names(home):
    with Witness() as server:
        document = docx.Document()
        for field in ("INCLUDEPICTURE", "INCLUDETEXT"):
            code = f'<w:instrText>{field} "{server.url}/{field}" \\d</w:instrText>'
            ends = [f'<w:fldChar w:fldCharType="{end}"/>' for end in ("begin", "separate", "end")]
            runs = "".join(f"<w:r>{part}</w:r>" for part in (ends[0], code, *ends[1:]))
            document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{runs}</w:p>"))
        document.save(home / "a.docx")
        book = openpyxl.Workbook()
        book.active["A1"] = f'=_xlfn.WEBSERVICE("{server.url}/formula")'
        book.save(home / "a.xlsx")
        for name in ("a.docx", "a.xlsx"):
            assert draw_page(home / name, 1, home / "page", home / "scratch")[1] == 1
    assert server.asked == []


async def test_a_what_if_can_be_cited(desk, loan):
    answer = 'At 6% the amount due is 1,060.[^1]\n\n[^1]: run_python "Due!B1: 1050 → 1060"'
    desk.provider.script(call("run_python", code=SIX_PERCENT), say(answer))
    result = await desk.ask("What is due at 6%?", files=[loan], review=False, memory=False)
    [claim] = [one for one in result.claims if one.figure == "1,060"]
    assert (claim.is_doubted, claim.evidence.verified, claim.evidence.via) == (
        False,
        True,
        "computed",
    )


async def test_a_guided_model_answers_with_the_clauses_that_differ(desk, provider, home):
    drafts = [
        contract(home / "Draft 2.docx", ("30", "90"), "500,000"),
        contract(home / "Draft 3.docx", ("90", "60"), "750,000"),
    ]
    provider.script(guided("", "compare_documents", old="Draft 2.docx", new="Draft 3.docx"))
    with weakened(desk):
        result = await desk.ask("What differs?", files=drafts, review=False)
    assert {"60", "500,000", "750,000"} <= {claim.figure for claim in result.claims}
    assert [(one.figure, one.reason) for one in result.claims if one.is_doubted] == []
