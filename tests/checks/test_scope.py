"""A computed figure is ticked only for the rows and the column that its code was about."""

import pytest

from tests.support.evidence import Trail

SALES = """Shop,Region,Product,Day,Units,Revenue,Refunds
Acme,North,Desk,2023-05-02,10,600,
Acme,North,Lamp,2024-03-11,12,672,
Acme,South,Desk,2024-06-20,9,582,35
Acme,South,Lamp,2023-09-14,7,455,
"""
NORTH = "FROM sales WHERE Region = 'North'"
WAYS = {
    "bare": lambda it: it.query(f"SELECT sum(Revenue) AS total {NORTH}", ("total",), (1272,)),
    "named": lambda it: it.query(f"SELECT sum(Revenue) AS revenue {NORTH}", ("revenue",), (1272,)),
    "grouped": lambda it: it.query(
        "SELECT Region, sum(Revenue) AS revenue FROM sales GROUP BY 1",
        *(("Region", "revenue"), ("North", 1272), ("South", 1037)),
    ),
    "python": lambda it: it.python("print(df[df.Region == 'North'].Revenue.sum())", "1272"),
}


def claim_of(trail, answer):
    return trail.check(answer).claims[0]


@pytest.mark.parametrize("way", WAYS)
def test_a_result_bears_out_no_other_row_column_year_or_measure(trail, way):
    trail.file("sales.csv", SALES)
    WAYS[way](trail)
    right = ["The North's revenue was 1,272.", "Acme's revenue in the North was 1,272."]
    wrong = [
        "The South's revenue was 1,272.",
        "Total revenue was 1,272.",
        "The North's refunds were 1,272.",
        "The North sold 1,272 units.",
        "The North's revenue was 1,272 in 2024.",
        "The North's average revenue was 1,272.",
        "Desk revenue in the North was 1,272.",
    ]
    ticked = [one for one in right + wrong if claim_of(trail, one).verdict == "supported"]
    assert ticked == right


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What did the North bring in?", ""),
        ("What did the South bring in?", "The query does not mention “South”."),
        ("What is the revenue?", "The query picks rows by “North”, which the answer does not say."),
    ],
)
def test_a_bare_answer_is_held_to_its_question(tmp_path, question, reason):
    trail = Trail(tmp_path, question)
    trail.file("sales.csv", SALES)
    WAYS["bare"](trail)
    claim = claim_of(trail, "1,272")
    assert (claim.verdict, claim.reason) == ("unchecked" if reason else "supported", reason)


@pytest.mark.parametrize(
    ("where", "answer", "verdict"),
    [
        ("Day >= '2023-01-01' AND Day < '2024-01-01'", "Revenue in 2023 was 1,055.", "supported"),
        ("year(Day) = 2023", "Revenue was 1,055.", "unchecked"),
        ("Product ILIKE '%desk%'", "Desks brought in 1,055.", "supported"),
        ("Product ILIKE '%desk%'", "Revenue was 1,055.", "unchecked"),
        ("Shop = 'Acme'", "Revenue in the North and South was 1,055.", "supported"),
    ],
)
def test_filters_of_other_forms(trail, where, answer, verdict):
    trail.file("sales.csv", SALES)
    trail.query(f"SELECT sum(Revenue) AS total FROM sales WHERE {where}", ("total",), (1055,))
    assert claim_of(trail, answer).verdict == verdict


def test_python_is_held_to_its_earlier_calls_too(trail):
    trail.file("sales.csv", SALES)
    trail.python("kept = df[df.Region == 'North'].Revenue", "")
    trail.python("print(kept.sum())", "1272")
    answers = (f"The {region}'s revenue was 1,272." for region in ("North", "South"))
    assert [claim_of(trail, one).verdict for one in answers] == ["supported", "unchecked"]


def test_a_row_of_another_file_is_another_quantity(trail):
    trail.file("sales.csv", SALES)
    trail.file("balance.csv", "Item,2024,2023\nInventories,415,380\nTotal assets,5120,4870\n")
    WAYS["grouped"](trail)
    assert claim_of(trail, "The North's assets were 1,272.").verdict == "unchecked"
