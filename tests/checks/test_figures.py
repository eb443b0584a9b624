import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_core.checks.footnotes import split_footnotes
from agent_core.checks.marks import as_event, for_drawing
from agent_core.events import RunStarted, Steered
from tests.support.evidence import Trail


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("area 338 424 km²", "338,424 km²"),
        ("rank 12 338 424 5", "338424"),
        ("Summe 1.450,50 €", "€1,450.50"),
        ("Summe 1.450 € oder 3,5", "1,450 euros"),
        ("total 1450.5", "1.450,50 €"),
        ("total 1'450", "**1450**"),
        ("growth 0.18249", "18.2%"),
        ("growth 18.2 percent", "0.182"),
        ("change -3.5", "fell by 3.5%"),
        ("sum 1234567.89", "$1.2 million"),
        ("sum 1.234568e+06", "1.23M"),
        ("sum 338424", "338,000"),
        ("rent 1450", "about 1,500"),
        ("sum 1290000", "over 1.2 million"),
        ("worth 2.5 bn", "2,500,000,000"),
        ("(in thousands) sales 4,210", "4.2 million"),
        ("wall of 1,450 m", "1450 metres"),
        ("notice of ninety days, or twenty-five", "90 days or 25"),
        ("[10,20,35]", "35"),
        ("due 2024-03-04", "on 4 March 2024"),
        ("fällig am 04.03.24", "March 4th, 2024"),
        ("due 03/04/2024", "3 April 2024, or 2024-03-04"),
        ("le 4 février 2024", "in February 2024"),
        ("the 4th day of March, 2024", "2024-03-04"),
        ("at 15:30", "3:30 pm"),
        ("FY2024", "in 2024"),
    ],
)
def test_a_figure_is_traced_however_it_is_written(trail, source, answer):
    trail.pages("a.pdf", source)
    checked = trail.check(f"It is {answer}.")
    assert not checked.untraced
    assert checked.citations[0].inferred


@pytest.mark.parametrize(
    ("source", "figure"),
    [
        ("rent 1,450", "1,540"),
        ("rent 1,450", "1,500"),
        ("rent 1,450", "1.45"),
        ("rent 1,450", "145"),
        ("rent 1,450", "1,450 million"),
        ("worth 1.2 million", "1.2 billion"),
        ("growth 0.18249", "18.3%"),
        ("in 2019", "2020"),
        ("due 2024-03-04", "5 March 2024"),
        ("due 4 March 2024", "4 March 2023"),
        ("due 04.03.2024", "April 3, 2024"),
        ("at 15:30", "16:30"),
    ],
)
def test_a_figure_with_no_origin_is_marked(trail, source, figure):
    trail.pages("a.pdf", source)
    checked = trail.check(f"It is {figure}, surely.")
    assert checked.untraced == (figure,)
    assert as_event(checked).marked == f"It is {figure}[^?], surely."


def test_what_only_organises_an_answer_raises_no_alarm(trail):
    trail.pages("a.pdf", "nothing numeric")
    answer = (
        "## 4. Findings\n\nHere are 3 points, from pages 17–19 of report_2031.pdf (see row 88, "
        "cell C77, Q4, section 6.2 and https://a.example/55):\n\n"
        "1. The 2nd one, in km^2 or s^{-1}\n2. Either (7) this\n3. Or `df.head(44)`\n\n"
        "| # | Name |\n|---|---|\n| 1 | a |\n| 2 | b |\n\n```\nx = 4711\n```\n"
    )
    assert trail.check(answer).untraced == ()


def test_an_answer_that_used_nothing_is_not_checked(trail):
    assert trail.check("Everest is 8,849 m high.").untraced == ()


def test_the_users_own_figures_count(trail):
    trail.add(RunStarted(text="Is 19% right?"))
    trail.add(Steered(text="Use 250 as the base."))
    trail.pages("a.pdf", "nothing numeric")
    checked = trail.check("Yes, 19% of 250.")
    assert (checked.untraced, checked.citations) == ((), ())


def test_only_what_was_shown_counts_even_with_a_true_quote(trail):
    trail.pages("a.pdf", "Cover", "The fee is 4,711 euros", shown=((0, 1),))
    checked = trail.check('It is 4,711.[^1]\n\n[^1]: a.pdf#page=2 "fee is 4,711 euros"')
    assert checked.citations[0].verified
    assert checked.untraced == ("4,711",)


def test_a_figure_in_a_verified_quote_needs_no_second_citation(trail):
    trail.pages("a.pdf", "The fee is 4,711 euros. Other things. The fine is 90 euros, or 95.")
    checked = trail.check('4,711[^1], and a fine of 90.\n\n[^1]: a.pdf "fee is 4,711"')
    assert as_event(checked).marked == "4,711[^1], and a fine of 90[^2]."
    assert checked.citations[1].quote == "The fine is 90 euros, or 95."


@pytest.mark.parametrize(
    ("calls", "computed"),
    [
        ([("print(df.x.sum())", "4711.04")], True),
        ([("print(4000 + 711)", "4711")], True),
        ([("df[df.x == 4711]", "x\n4711")], True),
        ([("df.x.sum()", "4711"), ("print(4711)", "4711")], True),
        ([("print(4711)", "4711")], False),
        ([("4711 * 1", "4711")], False),
        ([("print('Total: 4,711')", "Total: 4,711")], False),
        ([("total = 4711.04", ""), ("print(f'{total:,.0f}')", "4,711")], False),
    ],
)
def test_a_number_typed_into_code_and_printed_back_is_not_computed(trail, calls, computed):
    for call in calls:
        trail.python(*call)
    assert trail.check("It is 4,711.").untraced == (() if computed else ("4,711",))


def test_a_small_count_may_equal_a_setting_in_the_code(trail):
    trail.python("len(df.head(10).round(2).x * 100)", "10")
    assert trail.check("There are 10.").untraced == ()


def test_a_tool_that_echoes_its_arguments_is_no_origin(trail):
    trail.tool("web_search", "Results for height 4711: it is 8849 m", query="height 4711")
    assert trail.check("8,849, not 4,711.").untraced == ("4,711",)


def test_in_a_dense_table_a_short_figure_must_stand_in_the_right_row(tmp_path):
    draw = random.Random(1)
    rows = {f"Depot{n}": [draw.randrange(100, 999) for _ in range(6)] for n in range(100, 400)}
    trail = Trail(tmp_path)
    trail.pages("a.pdf", *(f"{name} | {' | '.join(map(str, row))}" for name, row in rows.items()))
    true, elsewhere = rows["Depot150"][2], rows["Depot300"][2]
    checked = trail.check(f"Depot150 shipped {true} crates.")
    assert (checked.untraced, checked.citations[0].place) == ((), "page=51")
    assert trail.check(f"Depot150 shipped {elsewhere} crates.").untraced == (str(elsewhere),)
    assert trail.check(f"The largest was {elsewhere} crates.").untraced == ()


PIECES = ["[^1]", "[^1]:", "\n", " ", '"', "`", "```", "1", ",", ".", "0", "e+999", "%", "|", "#"]
PIECES += ["May", "page=", "t=", "a.pdf", ":", "-", "/", "İ", "²", "million", "about ", "2024"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_answer_can_be_checked_and_loses_no_text(tmp_path_factory, text):
    trail = Trail(tmp_path_factory.mktemp("trail"))
    trail.pages("a.pdf", text or "empty")
    trail.python(text, text)
    marked = iter(for_drawing(trail.check(text)))
    body = split_footnotes(text)[0].replace("[^1]", "")
    assert all(letter in marked for letter in body)
