import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_core.checks.exact import finalize

UNTOUCHED = [
    *("St. Louis", "-3.50", "The Castle", "U.S.", "3 * 4 * 5", "snake_case_name", "C++", "1,234.5"),
    *("a, b, c", "Who?", "O'Brien", "50%", "12:30", "Answer to Job", "Mercury (planet)", ".5"),
    *("The Question and the Answer", '"a" or "b"', "C#", "(a + b)"),
]


@pytest.mark.parametrize("value", UNTOUCHED)
@pytest.mark.parametrize(
    "wrapping",
    [
        "{}",
        "FINAL ANSWER: {}",
        "**Answer:** {}",
        "I added them up.\n\nSo the answer is {}\nHope that helps!",
        "```\n{}\n```",
        '{}[^1]\n\n[^1]: a.pdf#page=1 "quote"',
    ],
)
def test_wrapping_goes_and_the_value_stays(wrapping, value):
    assert finalize(wrapping.format(value)) == value


@pytest.mark.parametrize(
    ("raw", "exact"),
    [
        ("The answer is St. Louis.", "St. Louis"),
        ("-3.50.", "-3.50"),
        ('The final answer is "Paris".', "Paris"),
        ("$\\boxed{42}$", "42"),
        ("`42`!", "42"),
        ("2002 (published)", "2002"),
        ("Based on the table, the answer is **17**.", "17"),
        ("  a,\n b ", "a, b"),
    ],
)
def test_examples(raw, exact):
    assert finalize(raw) == exact


def test_articles_and_case_go_only_on_request():
    assert finalize("The Castle of a King", strip_articles=True) == "castle of king"
    assert finalize("Vitamin A", strip_articles=True) == "vitamin a"


@given(st.text("aA1.,:*`\"' \n-_$answer is"))
def test_finalizing_twice_changes_nothing(text):
    assert finalize(finalize(text)) == finalize(text)
