import json

import openpyxl
import pytest

from agent_core.events import Checked, FileChecked, ModelStarted, Reviewed
from tests.support.desk import deskhand
from tests.support.samples import pdf_of
from tests.support.turns import call, calls, say, verdict

CITED = 'The rent is 1,450 euros.[^1]\n\n[^1]: lease.txt#line=1 "rent is 1,450 euros"'


@pytest.fixture
def lease(home):
    (home / "lease.txt").write_text("Lease\nThe monthly rent is 1,450 euros.\n")
    return home / "lease.txt"


@pytest.fixture
def invoices(home):
    (folder := home / "invoices").mkdir()
    for number in range(6):
        (folder / f"{number}.txt").write_text(f"Total {number}")
    (folder / "torn.pdf").write_bytes(b"%PDF-1.7\nnothing more")
    return folder


async def test_a_figure_with_no_origin_goes_back_once(desk, provider, lease):
    provider.script(say("It is 1,540."), say("It is 1,450."))
    result = await desk.ask(files=[lease], memory=False)
    assert (result.answer, result.untraced) == ("It is 1,450.", ())
    assert "1,540" in desk.events(Reviewed)[0].reason
    assert result.citations[0].place == "line=2"


async def test_if_it_remains_it_is_marked(desk, provider, lease):
    provider.script(say("It is 1,540."), say("It is 1,540, really."))
    result = await desk.ask(files=[lease], memory=False)
    assert (result.status, result.untraced) == ("completed", ("1,540",))
    assert desk.events(Checked)[0].marked == "It is 1,540[^?], really."


async def test_without_review_nothing_goes_back_but_the_checks_report(desk, provider, lease):
    provider.script(say("It is 1,540."))
    result = await desk.ask(files=[lease], review=False, memory=False)
    assert result.untraced == ("1,540",)
    assert len(desk.events(ModelStarted)) == 1


async def test_an_exact_answer_keeps_its_citations(desk, provider, lease):
    provider.script(say(CITED.replace("The rent is 1,450 euros.", "1450")), verdict("accept"))
    result = await desk.ask(files=[lease], exact=True, memory=False)
    assert result.answer == "1450"
    assert [(one.place, one.verified) for one in result.citations] == [("line=2", True)]


async def test_a_follow_up_is_held_to_the_sources_and_not_to_earlier_answers(desk, provider, lease):
    provider.script(say("It is 1,540."), say("1,450, not 1,540."), say("Hello."))
    await desk.ask(files=[lease], review=False, memory=False)
    assert (await desk.ask(review=False, memory=False)).untraced == ("1,540",)
    assert (await desk.ask(review=False, memory=False)).coverage == ()


async def test_a_file_that_the_model_wrote_is_no_source(desk, provider):
    provider.script(
        call("write_file", path="scratch/n.txt", content="The total is 4711"),
        call("read_file", path="scratch/n.txt"),
        say('4711[^1]\n\n[^1]: n.txt "total is 4711"'),
    )
    result = await desk.ask(review=False, memory=False)
    assert (result.untraced, result.citations[0].problem) == (("4711",), "typed")


async def test_a_cell_is_quoted_as_given_stored_or_displayed(desk, provider, home):
    book = openpyxl.Workbook()
    book.active.title = "Totals"
    for row in (["Region", "Sales", "Growth"], ["East", 900, 0.05], ["West", 1200, 0.182]):
        book.active.append(row)
    book.active["C3"].number_format = "0.0%"
    book.save(home / "sales.xlsx")
    quotes = ["West | B3: 1200", "1200, 0.182", "1200 | 18.2%", "18.2%"]
    notes = "".join(f'[^{n}]: sales.xlsx#cell=Totals!A1 "{q}"\n' for n, q in enumerate(quotes))
    provider.script(say(f"East grew by 5%.\n\n{notes}"))
    result = await desk.ask(files=[home / "sales.xlsx"], review=False, memory=False)
    assert all(one.verified for one in result.citations)
    cells = [one.place.partition("!")[2] for one in result.citations]
    assert cells == ["C2", "A3", "B3", "B3", "C3"]


async def test_coverage_of_a_long_pdf(desk, provider, home):
    pages = ["\n".join([f"Page {n} of the report, at some length."] * 24) for n in range(1, 201)]
    pdf_of(home / "report.pdf", *pages)
    provider.script(call("read_file", path="~/report.pdf"), say("Done."))
    [line] = (await desk.ask(read=[home], review=False, memory=False)).coverage
    shown = provider.seen()[-1].text.count("[page=")
    assert 1 < shown < 200
    assert line == f"~/report.pdf: read pages 1–{shown} of 200"


async def test_coverage_names_what_could_not_be_read(desk, provider, home, lease, invoices):
    provider.script(say("Done."))
    result = await desk.ask(files=[lease, invoices / "torn.pdf"], review=False, memory=False)
    assert result.coverage == ("lease.txt: read in full (2 lines)", "torn.pdf could not be read")


@pytest.mark.parametrize(
    ("turn", "line"),
    [
        (
            calls(*(call("read_file", path=f"invoices/{n}") for n in ("1.txt", "torn.pdf"))),
            "read 1 of 7 files; torn.pdf could not be read in full",
        ),
        (
            call("grep", pattern="absent", path="invoices"),
            "searched 6 of 7 files; torn.pdf could not be read in full",
        ),
        (
            call("search_files", query="absent"),
            "searched 6 of 7 files; torn.pdf could not be read in full",
        ),
        (
            call("run_python", code="[open(f'invoices/{n}.txt').read() for n in range(5)]"),
            "opened 5 of 7 files in Python",
        ),
        (call("ls", path="invoices"), "read 0 of 7 files"),
    ],
)
async def test_coverage_of_a_folder(desk, provider, invoices, turn, line):
    desk.replies = ["once"]
    provider.script(turn, say("Done."))
    result = await desk.ask(files=[invoices], review=False, memory=False)
    assert result.coverage == (f"invoices: {line}",)


@pytest.mark.parametrize(
    ("answer", "flagged"),
    [
        ("I saved the totals of lease.txt to totals.csv.", False),
        ("I've saved it as `summary.xlsx`.", True),
        ("The summary has been written to ~/out/summary.md", True),
        ("I updated lease.txt with the new rent.", True),
        ("I could not save summary.xlsx.", False),
        ("I wrote a summary of lease.txt below.", False),
        ("The terms are stored in lease.txt, which was created by the landlord.", False),
    ],
)
async def test_a_claim_to_have_saved_is_held_to_the_journal(desk, provider, lease, answer, flagged):
    provider.script(call("write_file", path="scratch/totals.csv", content="a,b"), say(answer))
    result = await desk.ask(files=[lease], review=False, memory=False)
    assert bool(result.warnings) == flagged


def test_the_command_reports_the_checks(provider, profile, lease):
    answer = CITED.replace("euros.", "euros, or 17,400 a year. I saved the report.", 1)
    model = ("--model", "openai/gpt-4o", "--api-base", provider.url)
    words = ("ask", "Rent?", "--file", lease, "--no-review", "--no-memory", *model)
    provider.script(say(answer), say(answer))
    result = json.loads(deskhand(*words, "--json").stdout)
    assert result["answer"] == answer
    cited = {"source": "lease.txt", "place": "line=2", "quote": "rent is 1,450 euros"}
    assert result["citations"][0].items() >= {**cited, "verified": True}.items()
    assert result["untraced"] == ["17,400"]
    told = deskhand(*words).stderr
    for line in ("✓ 1,450 lease.txt#line=2", "17,400", *result["coverage"], result["warnings"][0]):
        assert line in told


async def test_a_false_quote_goes_back_with_its_sentence_and_the_reason(desk, provider, lease):
    provider.script(say('Pets are banned.[^1]\n\n[^1]: lease.txt "no pets"'), say(CITED))
    result = await desk.ask(files=[lease], memory=False)
    assert "“Pets are banned.” — unsupported: the source does not hold" in provider.seen()[-1].text
    assert [claim.verdict for claim in result.claims] == ["supported"]


async def test_the_review_judges_each_claim_and_its_quotes_are_verified(desk, provider, home):
    (home / "q.txt").write_text("The board continued its buyback.\nThe plant is in Ohio.\n")
    answer = "It suspended its buyback. Its plant is in Ohio. Its office is in Iowa."
    claims = [
        {"number": 1, "verdict": "contradicted", "quote": "continued its buyback", "reason": "No."},
        {"number": 2, "verdict": "supported", "quote": "plant is in Ohio"},
        {"number": 3, "verdict": "supported", "quote": "office is in Iowa"},
    ]
    provider.script(call("read_file", path="q.txt"), say(answer), say(answer))
    provider.script(purpose="review", then=verdict("accept", claims=claims))
    result = await desk.ask(files=[home / "q.txt"], memory=False)
    assert [one.verdict for one in result.claims] == ["contradicted", "supported", "unchecked"]
    assert [one.verdict for one in desk.events(Reviewed)] == ["send_back", "accept"]
    review = provider.seen("review")[-1].text
    assert 'Claim 1: It suspended its buyback.\n- q.txt#line=1 "The board continued' in review
    assert "<data" not in review


async def test_quotes_from_files_that_only_python_read_are_verified(desk, provider, invoices):
    desk.replies = ["once"]
    provider.script(
        call("run_python", code="len(load_text('invoices/4.txt'))"),
        say('It is 4.[^1] Paid.[^2]\n\n[^1]: 4.txt "Total 4"\n[^2]: invoices/4.txt "Paid in full"'),
    )
    result = await desk.ask(files=[invoices], review=False, memory=False)
    assert [one.problem for one in result.citations] == [None, "not_found"]


async def test_a_document_that_python_makes_is_checked(desk, provider, lease):
    desk.replies = ["once"]
    code = "import docx; d = docx.Document(); d.add_paragraph('The rent is 1,540 euros.')"
    provider.script(call("run_python", code=f"{code}; d.save('output/memo.docx')"), say("Done."))
    await desk.ask(files=[lease], review=False, memory=False)
    assert [doubt.figure for doubt in desk.events(FileChecked)[0].doubts] == ["1,540"]
    assert "claims in memo.docx are doubted" in provider.seen()[-1].text


async def test_a_query_result_is_held_by_its_rows(desk, provider, home):
    (home / "sales.csv").write_text("region,qty\nEast,410\nEast,20\nWest,377\n")
    sql = "SELECT region, sum(qty) AS qty FROM sales GROUP BY 1"
    provider.script(call("query_tables", sql=sql), say("East sold 430.\n\nWest sold 430."))
    result = await desk.ask(files=[home / "sales.csv"], review=False, memory=False)
    assert [claim.verdict for claim in result.claims] == ["supported", "contradicted"]
