"""A cell's verdict."""

import re

import pytest

from agent_core.checks.evidence import Evidence
from agent_core.checks.values import ValueChecker, parse_value
from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import Document, write_document
from agent_core.errors import DeskhandError
from agent_core.events import Column

CASES = [
    ("number", 1450, "The rent is 1,450 euros", "supported"),
    ("number", 1450.5, "Die Miete ist 1.450,50 Euro", "supported"),
    ("number", 12.5, "Interest is 12.5% a year", "supported"),
    ("number", 1_500_000, "The price is $1.5 million", "supported"),
    ("number", -20, "Discount: -20.00", "supported"),
    ("number", 8.2, "Total on 05/03/2018: $8.20", "supported"),
    ("number", 1540, "The rent is 1,450 euros", "unsupported"),
    ("number", 8, "Total $8.20", "unsupported"),
    ("number", 24, "The term is two (2) years", "unsupported"),
    ("number", 1.5, "The price is $1.5 million", "unchecked"),
    ("number", 20, "Discount: -20.00", "unchecked"),
    ("number", -20, "The fee is 20.00", "unchecked"),
    ("number", 10, "Total 8.20 Cash 10.00", "unchecked"),
    ("number", 8.2, "8.20", "unchecked"),
    ("number", 2, "The term is two years", "unchecked"),
    ("date", "2001-04-18", "made this 18th day of April, 2001", "supported"),
    ("date", "2014-12-11", "made on December 11,2014", "supported"),
    ("date", "2018-03-05", "Date 05MAR2018", "supported"),
    ("date", "2018-03-18", "Date 18/03/18", "supported"),
    ("date", "2018-06-03", "Date 06/03/2018", "unchecked"),
    ("date", "2019-05-01", "It begins on 1 May", "unchecked"),
    ("date", "2019-05-01", "From 1 May 2018 to 1 May 2019", "unchecked"),
    ("date", "2001-04-19", "made on April 18, 2001", "unsupported"),
    ("date", "2001-04-01", "made in April 2001", "unsupported"),
    ("text", "New York", "under the laws of NEW YORK", "supported"),
    ("text", "Delaware", "under the laws of New York", "unsupported"),
    ("text", "3 years", "for a term of two (2) years", "unsupported"),
    ("text", "2 years", "for a term of two (2) years", "unchecked"),
    ("yesno", True, "Pets are not allowed", "unchecked"),
]


def checker_of(document):
    evidence = Evidence([], lambda *_: None)
    evidence.add_document(document)
    return ValueChecker(evidence)


def check(home, text, kind, value, quote, question=""):
    write_document(home / "a.sqlite", [Block("page=2", text)], Facts("pdf"))
    checker = checker_of(Document(home / "a.sqlite", "a.pdf", "/a.pdf"))
    question = question or re.sub(r"\S*\d\S*", "", quote)
    return checker.check(Column(name="Answer", type=kind, question=question), value, quote)


@pytest.mark.parametrize(("kind", "value", "quote", "verdict"), CASES)
def test_a_true_quote_supports_only_the_value_that_stands_in_it(home, kind, value, quote, verdict):
    claim = check(home, quote, kind, value, quote)
    assert (claim.verdict, claim.place) == (verdict, "page=2"), claim.reason


def test_a_false_quote_is_a_doubt_and_one_that_drops_the_scale_is_no_support(home):
    text = "The price is $1.5 million."
    assert check(home, text, "number", 7, "The price is $7").verdict == "unsupported"
    assert check(home, text, "yesno", True, "").verdict == "unsupported"
    assert check(home, text, "number", 1.5, "The price is $1.5").verdict == "unchecked"


def test_a_quote_about_something_else_is_no_support(home):
    quotes = ("Our office is in Ohio.", "The laws of Ohio govern it.")
    verdicts = [check(home, q, "text", "Ohio", q, "Which law governs it?").verdict for q in quotes]
    assert verdicts == ["unchecked", "supported"]


def test_a_quote_whose_words_fit_another_line_too_is_no_support(home):
    text = "Total 295.00\nTax 48.95\nGrand total 343.95"
    assert check(home, text, "number", 295, "Total 295.00").verdict == "unchecked"
    subtotal = check(home, "Sub total 5\nTotal 6", "number", 5, "Sub total 5", "The total?")
    assert subtotal.verdict == "unchecked"
    assert check(home, text, "number", 343.95, "Grand total 343.95").verdict == "supported"


async def test_a_number_from_a_table_is_held_to_the_column_that_was_asked_for(runtime, home):
    (home / "costs.csv").write_text("Item,2024,2023\nFreight,1577,1373\nRent,900,800\n")
    checker = checker_of(await runtime._services.library.open(home / "costs.csv"))
    column = Column(name="Freight", type="number", question="What was freight in 2024?")
    verdicts = [checker.check(column, n, "Freight | 1577 | 1373").verdict for n in (1577, 1373)]
    assert verdicts == ["supported", "contradicted"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *(("number", text) for text in ("many", "3 to 4", ".5")),
        *(("date", text) for text in ("01/02/2025", "2025-02-30", "May 2025")),
        ("yesno", "perhaps"),
    ],
)
def test_what_is_not_plainly_of_its_type_is_refused(kind, text):
    with pytest.raises(DeskhandError, match="is not"):
        parse_value(text, kind)
