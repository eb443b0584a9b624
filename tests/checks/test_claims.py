import re

import pytest

from agent_core.checks.marks import for_drawing
from agent_core.checks.review import Dossier
from agent_core.events import Checked
from agent_core.markdown import new_parser
from agent_core.storage.upgrades import upgraded
from tests.support.evidence import Trail

STATEMENT = """<html><p>Cash flows (in millions)</p><table>
<tr><th></th><th>2024</th><th>2023</th></tr>
<tr><td>Net sales</td><td>$32,765</td><td>$31,657</td></tr>
<tr><td>Net income (loss)</td><td>(412)</td><td>655</td></tr>
<tr><td>Depreciation</td><td>1,488</td><td>1,544</td></tr>
<tr><td>Stock compensation</td><td>302</td><td>324</td></tr>
<tr><td>Purchases of property, plant and equipment</td><td>(1,577)</td><td>(1,373)</td></tr>
<tr><td>Grants</td><td>8</td><td>1</td></tr>
</table></html>"""


@pytest.fixture
def check(trail):
    trail.file("report.html", STATEMENT)
    return trail.check


@pytest.mark.parametrize(
    "answer",
    [
        "Revenue was $32.8 billion in 2024, up 3.5% from $31,657 million a year earlier.",
        "Capex was $1,577 million in 2024, up 204, or 14.9%.",
        "Depreciation was 1,488 and 1,544 in 2024 and 2023, respectively.",
        "Depreciation in 2024: 1,488 (2023: 1,544)",
        "The net loss for 2024 was $412 million.",
        "Net income was -412 in 2024.",
        "Depreciation of 1,488 and stock compensation of 302 total 1,790.",
        "Net sales were 32,765 and depreciation 1,488, so 1,488 / 32,765 × 100 = 4.54%.",
        "Depreciation averaged 1,516 over 2023 and 2024.",
        "| $m | 2024 | 2023 | Change |\n|-|-|-|-|\n| Depreciation | 1,488 | 1,544 | -56 |",
    ],
)
def test_right_figures_are_supported(check, answer):
    assert {claim.verdict for claim in check(answer).claims} == {"supported"}


@pytest.mark.parametrize(
    ("answer", "figure", "right"),
    [
        ("Depreciation was $1,544 million in 2024.", "1,544 million", "In 2024 it is 1,488"),
        ("In 2024, stock compensation came to 1,488.", "1,488", "is 302"),
        ("Net income was $412 million in 2024.", "412 million", "negative"),
        ("Net sales were $32,765 billion in 2024.", "32,765 billion", "in millions"),
        ("Net sales were €32,765 million in 2024.", "32,765 million", "not €"),
        ("Net sales fell to 32,765 in 2024.", "32,765", "It rose"),
        ("Depreciation was 1,450 in 2024.", "1,450", "1,488"),
        ("Depreciation of 1,488 and stock compensation of 302 total 1,890.", "1,890", "1,790"),
        ("Depreciation of 1,488 and stock compensation of 302 came to 1,890.", "1,890", "1,790"),
        ("Depreciation was 1,488 in 2024, up 56.", "56", "It fell"),
        ("| | 2024 |\n|-|-|\n| Depreciation | 1,544 |", "1,544", "1,488"),
    ],
)
def test_a_wrong_figure_is_contradicted_with_the_right_one(check, answer, figure, right):
    [doubt] = check(answer).doubts
    assert (doubt.verdict, doubt.figure) == ("contradicted", figure)
    assert right in doubt.reason


def test_a_figure_whose_words_name_no_cell_is_unchecked(check):
    [claim] = check("The big one was 1,488.").claims
    assert claim.verdict == "unchecked"


@pytest.mark.parametrize(
    ("answer", "question", "is_doubted"),
    [
        ("Acme's revenue was 1,210.", "", True),
        ("Revenue was 1,210.", "What was the revenue?", True),
        ("Revenue was 1,210.", "What was the revenue in the United States?", False),
        ("US revenue was 1,210.", "", False),
        ("The United States led. Revenue was 1,210.", "", False),
        ("The highest revenue was 1,210.", "", False),
        ("Revenue was 2,340.", "", False),
    ],
)
def test_a_part_given_for_the_whole_is_contradicted(tmp_path, answer, question, is_doubted):
    trail = Trail(tmp_path, question)
    rows = "United States,1210,31\nEurope,730,22\nAsia,400,18\nTotal,2340,71\n"
    trail.file("acme.csv", f"Area,Revenue,Staff\n{rows}")
    doubts = [one for one in trail.check(answer).doubts if one.figure]
    assert ["2,340" in one.reason for one in doubts] == [True] * is_doubted


@pytest.mark.parametrize(("figure", "verdict"), [("640", "supported"), ("730", "contradicted")])
def test_under_a_span_of_years_the_row_gives_the_year(trail, figure, verdict):
    trail.file("pl.csv", "Item,2024,2023,2022\nFreight,730,640,515\nRent,118,112,109\n")
    answer = f"| | Freight 2022-2024 |\n|-|-|\n| 2023 | {figure} |"
    assert [one.verdict for one in trail.check(answer).claims] == [verdict]


def test_a_figure_must_agree_with_its_own_footnote(check):
    found = check('It was $1,488 million.[^1]\n\n[^1]: report.html "Stock compensation | 302"')
    assert [claim.verdict for claim in found.claims] == ["contradicted"]
    assert [one.quote for one in found.citations] == ["Stock compensation | 302"]


def test_chance_is_no_citation(check):
    assert check("Class 1 has 8 names, from t=0.").citations == ()


def test_arithmetic_shows_its_working(check):
    claims = check("Capex was 1,577 in 2024, up 14.9%.").claims
    assert claims[1].reason == "(1,577 − 1,373) ÷ 1,373"


def test_a_true_quote_alone_supports_no_sentence(trail):
    trail.pages("a.pdf", "The board continued its buyback.")
    [claim] = trail.check(
        'It suspended its buyback.[^1]\n\n[^1]: a.pdf "continued its buyback"'
    ).claims
    assert (claim.verdict, claim.evidence.verified) == ("unchecked", True)


def test_opinions_advice_and_small_talk_are_no_claims(check):
    answer = "Sure, happy to help. I think the outlook is bright. You should ask an auditor. More?"
    assert check(answer).claims == ()


def test_marks_stay_out_of_formulas_code_and_cells(check):
    answer = (
        "Depreciation is $d = 1488$ in 2024, or `1544` in 2023.\n\n$$x = 65400$$\n\n"
        "| Item | 2024 |\n|-|-|\n| Depreciation | **1,544** |"
    )
    blocks = new_parser().parse(for_drawing(check(answer)))
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    kept = [one.content for one in tokens if one.type in ("maths", "maths_block", "code_inline")]
    assert kept == ["d = 1488", "1544", "x = 65400"]
    cell = [
        one.type
        for one in [b for b in blocks if b.type == "inline"][-1].children
        if one.content or one.tag
    ]
    assert cell == ["strong_open", "claim_open", "text", "claim_close", "strong_close"]


def test_an_answer_stored_by_the_first_release_keeps_its_findings():
    stored = {
        "marked": "Rent is 1,450.[^1] No pets.[^2] That is 17,400[^?] a year. `[^1]`",
        "citations": [
            {"source": "a.pdf", "quote": "1,450", "verified": True},
            {"source": "a.pdf", "quote": "no pets", "problem": "not_found"},
        ],
        "untraced": ["17,400"],
    }
    checked = upgraded(Checked.model_validate(stored))
    assert checked.text == "Rent is 1,450. No pets. That is 17,400 a year. `[^1]`"
    assert [(one.verdict, checked.text[one.start : one.end]) for one in checked.claims] == [
        ("unchecked", "Rent is 1,450."),
        ("unsupported", "No pets."),
        ("unsupported", "17,400"),
    ]


LEASE = """This lease is made on 1 March 2024.
The tenant must give 90 days' notice. The landlord must give 30 days' notice.
The rent shall not rise by more than 3% a year. The monthly rent is 1,450 euros."""


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The tenant must give 90 days' notice.", "supported"),
        ("The tenant must give 30 days' notice.", "contradicted"),
        ("The lease ends on 1 March 2024.", "unchecked"),
        ("The rent shall rise by more than 3% a year.", "unchecked"),
        ("The rent may not rise by more than 3% a year.", "supported"),
        ("The monthly rent is not 1,450 euros.", "unchecked"),
    ],
)
def test_a_figure_in_prose_is_supported_only_in_the_same_sense(trail, answer, verdict):
    trail.pages("lease.pdf", LEASE)
    assert [claim.verdict for claim in trail.check(answer).claims] == [verdict]


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The West grew the fastest, by 18.2%.", "supported"),
        ("North East sold 44,250 in Q1.", "supported"),
        ("North East sold 47,700 in Q1.", "contradicted"),
        ("The West sold 44,250 in Q1.", "contradicted"),
    ],
)
def test_a_table_that_python_printed_is_held_by_its_cells(trail, answer, verdict):
    lines = [
        "Quarter        Q1     Q2  Growth",
        "Region                          ",
        "North East  44250  47700     7.8",
        "West        49500  58500    18.2",
    ]
    trail.python("print(sales)", "\n".join(["Done.", *lines]))
    assert [claim.verdict for claim in trail.check(answer).claims] == [verdict]


@pytest.mark.parametrize(("figure", "is_doubted"), [("47", False), ("12", False), ("55", True)])
def test_a_line_contradicts_no_figure_that_a_later_line_has_for_the_same_words(
    trail, figure, is_doubted
):
    trail.python("print(log)", "week 2.csv: 12 of 90 shipped\nweek 2.csv: 47 of 500 shipped")
    (claim,) = trail.check(f"week 2.csv: {figure} shipped.").claims
    assert (claim.verdict in ("contradicted", "unsupported")) == is_doubted


def test_an_operand_is_not_worked_out_from_its_own_result(check):
    doubts = check("Depreciation was 1,488 in 2024 and 1,544 in 2023. 1,944 - 1,488 = 456").doubts
    assert "1,944" in [doubt.figure for doubt in doubts]


def test_small_facts_do_not_pass_for_constants(check):
    claims = check("There were 9 wins and 3 losses. 9 - 3 = 6").claims
    assert "supported" not in {claim.verdict for claim in claims}


@pytest.mark.parametrize(("kind", "is_supported"), [("Non-union", True), ("Union", False)])
def test_a_column_that_begins_with_non_is_another_column(trail, kind, is_supported):
    rows = "| | Union staff | Non-union staff |\n|-|-|-|\n| Wages | 27,728 | 2,899 |\n"
    trail.file("pay.md", f"{rows}| Wages, non-cash | 373 | 410 |\n")
    [claim] = trail.check(f"{kind} staff wages were 2,899.").claims
    assert (claim.verdict == "supported") == is_supported


CASH_FLOWS = """<html><p>Cash flows (in millions)</p><table>
<tr><th></th><th>2024</th><th>2023</th></tr>
<tr><td>Net sales</td><td>8,400</td><td>8,000</td></tr>
<tr><td>Operating income</td><td>1,410</td><td>1,500</td></tr>
<tr><td>Net cash provided by (used in) operating activities</td><td>1,939</td><td>1,740</td></tr>
<tr><td>Purchases of property, plant and equipment</td><td>(677)</td><td>(573)</td></tr>
<tr><td>Net cash provided by (used in) investing activities</td><td>122</td><td>(986)</td></tr>
<tr><td>Earnings per share attributable to common owners, basic</td><td>4.19</td><td>4.13</td></tr>
<tr><td>Earnings per share attributable to common owners, diluted</td><td>4.07</td><td>4.01</td>
</tr></table></html>"""
ITS_ROW = '[^1]\n\n[^1]: flows.html "Purchases of property, plant and equipment | (677) | (573)"'
LESS = "operating cash flow of $1,939 million less capex of $677 million."


@pytest.mark.parametrize(
    "answer",
    [
        "It spent $677 million on property, plant and equipment in 2024, up from $573 million in "
        f"2023.{ITS_ROW}",
        f"Capital expenditure was $0.68 billion in 2024.{ITS_ROW}",
        "Investing activities provided $122 million in 2024, after using $986 million in 2023.",
        "Sales rose 5% to $8.4 billion in 2024, while operating income fell 6% to $1.41 billion.",
        "Net sales were 8,400 in 2024 and 8,000 in 2023, an average of 8,200. Operating income was "
        "1,410 in 2024.\n\n1,410 ÷ 8,200 = 17.2%",
        "Net sales were 8,400 in 2024. They were 8,000 in 2023.",
        f"Free cash flow was $1,262 million: {LESS}",
        "The ratio was 5.96 (net sales of $8,400 million / operating income of $1,410 million).",
    ],
)
def test_an_analysts_wording_is_supported(trail, answer):
    trail.file("flows.html", CASH_FLOWS)
    assert {claim.verdict for claim in trail.check(answer).claims} == {"supported"}


@pytest.mark.parametrize(
    ("answer", "figure"),
    [
        (f"Capital expenditure was $677 billion in 2024.{ITS_ROW}", "677 billion"),
        ("Investing activities used $122 million in 2024.", "122 million"),
        ("Operating cash flow was $1,740 million in 2024.", "1,740 million"),
        ("Operating income fell short of net sales. It was 8,400 in 2024.", "8,400"),
        ("Diluted EPS was 4.19 in 2024.", "4.19"),
        (f"Free cash flow was $2,616 million: {LESS}", "2,616 million"),
        ("The ratio was 0.17 (net sales of 8,400 / operating income of 1,410).", "0.17"),
    ],
)
def test_an_analysts_slip_is_doubted(trail, answer, figure):
    trail.file("flows.html", CASH_FLOWS)
    assert [doubt.figure for doubt in trail.check(answer).doubts] == [figure]


def test_a_reviewer_sees_a_row_under_its_tables_header(trail):
    trail.file(
        "flows.html",
        CASH_FLOWS.replace("<tr><td>Purch", "<tr><td>Investing</td></tr><tr><td>Purch"),
    )
    findings = trail.check("Investing activities provided $122 million in 2024.")
    columns = re.findall(r"\(columns: (.*)\)", Dossier(findings, trail.evidence, 4000).text)
    assert {one.strip(" |") for one in columns} == {"2024 | 2023"}


def test_a_comparison_with_something_else_is_not_held_to_the_subjects_row(check):
    answer = "Depreciation was 1,488 in 2024, against 302 for the share plan."
    assert not check(answer).doubts


def test_a_picture_is_no_claim(check):
    assert check("![Net sales by region](scratch/chart.png)").claims == ()


def test_a_debit_may_be_written_with_a_minus_and_a_credit_may_not(trail):
    trail.file("bank.csv", "Text,Paid out,Paid in\nAccount fee,18.40,\nRefund,,75.10\nRent,900,\n")
    doubts = trail.check("The account fee was -18.40. The refund was -75.10.").doubts
    assert [one.figure for one in doubts] == ["75.10"]
