import json

import docx
import pptx
import pypdf
import pytest

from agent_core.commands import Send
from agent_core.errors import DeskhandError
from agent_core.events import FileProduced
from agent_core.models.addons import CHECKER
from agent_core.results import checks_of
from tests.support.desk import deskhand
from tests.support.samples import pdf_of
from tests.support.turns import call, say

WRONG, RIGHT = "Freight was 1,373 in 2024.", "Fuel was 900 in 2024."


@pytest.fixture
def costs(home):
    (home / "costs.csv").write_text("Item,2024,2023\nFreight,1577,1373\nFuel,900,850\n")
    return home / "costs.csv"


@pytest.fixture
def check(runtime):
    async def check(draft, *sources):
        files = tuple(map(str, (draft, *sources)))
        return await runtime.send(Send(chat=runtime.new_chat().id, files=files, draft=files[0]))

    return check


def test_the_command_needs_no_model_and_comments_a_copy(profile, home, costs):
    memo = docx.Document()
    memo.add_paragraph(f"{WRONG} {RIGHT}")
    memo.save(home / "memo.docx")
    done = deskhand(
        "check", home / "memo.docx", "--file", costs, "--json", "--out", home / "c.docx"
    )
    claims = json.loads(done.stdout)["claims"]
    assert (done.returncode, [one["verdict"] for one in claims]) == (
        3,
        ["contradicted", "supported"],
    )
    assert (
        claims[0].items()
        >= {"text": WRONG, "by": "table", "source": "costs.csv", "place": "line=2"}.items()
    )
    [comment] = docx.Document(home / "c.docx").comments
    assert "In 2024 it is 1,577" in comment.text

    (home / "right.txt").write_text(RIGHT)
    assert deskhand("check", home / "right.txt", "--file", costs).returncode == 0


async def test_a_deck_and_a_pdf_get_their_comments_where_the_claim_is(runtime, check, home, costs):
    deck = pptx.Presentation()
    for text in (RIGHT, WRONG):
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    deck.save(home / "a.pptx")
    pdf_of(home / "a.pdf", RIGHT, WRONG)
    for kind in ("pptx", "pdf"):
        findings = checks_of(runtime.history((await check(home / f"a.{kind}", costs)).chat))
        await runtime.transfers.save_commented(home / f"a.{kind}", findings, home / f"b.{kind}")
    assert "1,577" in pptx.Presentation(home / "b.pptx").slides[1].notes_slide.notes_text_frame.text
    assert (
        "1,577" in pypdf.PdfReader(home / "b.pdf").pages[1].annotations[0].get_object()["/Contents"]
    )
    with pytest.raises(DeskhandError, match="can't take the draft's place"):
        await runtime.transfers.save_commented(home / "a.pdf", findings, home / "a.pdf")


async def test_a_draft_is_no_evidence_for_itself_in_a_folder_of_sources(check, home, costs):
    (folder := home / "work").mkdir()
    costs.rename(folder / costs.name)
    (folder / "memo.txt").write_text("Rent was 4,711 in 2024.")
    result = await check(folder / "memo.txt", folder)
    assert [claim.verdict for claim in result.claims] == ["unsupported"]


async def test_a_source_that_cannot_be_read_ends_the_check(check, home):
    (home / "memo.txt").write_text(RIGHT)
    (home / "torn.pdf").write_bytes(b"%PDF-1.7\nnothing more")
    result = await check(home / "memo.txt", home / "torn.pdf")
    assert (result.status, result.claims) == ("failed", ())
    assert "torn.pdf" in result.error


async def test_the_local_checker_follows_the_answer(model_cache, desk, provider, runtime, home):
    try:
        await runtime.addons.install(CHECKER, lambda **_: None)
    except DeskhandError as error:
        pytest.skip(f"The sentence checker could not be downloaded: {error}")
    (home / "q.txt").write_text(
        "The board continued its share buyback this year.\n\nDemand for the product rose in Asia."
        "\n\nThe warranty covers damage from water.\n"
    )
    sentences = {
        "The board suspended its share buyback this year.": "unsupported",
        "Demand for the product fell in Asia.": "unsupported",
        "The warranty does not cover damage from water.": "unsupported",
        "Demand for the product grew in Asia.": "supported",
        "Der Vorstand hat den Buyback in diesem Jahr nun doch ausgesetzt.": "unchecked",
    }
    provider.script(say("\n\n".join(sentences)))
    result = await desk.ask(files=[home / "q.txt"], memory=False)
    assert {claim.verdict for claim in result.claims} == {"unchecked"}
    await runtime.settle(120)
    assert {
        one.text: one.verdict for one in checks_of(runtime.history(result.chat)).claims
    } == sentences


async def test_a_report_with_footnotes_can_be_checked_as_a_draft(desk, check, costs):
    content = f'{RIGHT}[^1]\n\n[^1]: costs.csv#line=3 "Fuel | 900 | 850"'
    writing = call("create_report", title="Costs", format="docx", content=content)
    await desk.tool(writing, files=[costs])
    [made] = desk.events(FileProduced)
    memo = docx.Document(made.path)
    memo.add_comment(memo.add_paragraph(WRONG).runs, "Was it not 1,999?", author="Legal")
    memo.save(draft := costs.with_name("memo.docx"))
    claims = (await check(draft, costs)).claims
    assert [(one.figure, one.verdict) for one in claims] == [
        ("900", "supported"),
        ("1,373", "contradicted"),
    ]
