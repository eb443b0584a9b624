import pytest

from agent_core.evaluation.reporting import Share, standings
from agent_core.evaluation.results import Row
from agent_core.evaluation.scoring import gaia_match, judge, plain_match


@pytest.mark.parametrize(
    ("prediction", "answer", "same"),
    [
        ("$1,234.50", "1234.5", True),
        ("17%", "17", True),
        ("17 km", "17", False),
        ("seventeen", "17", False),
        ("-3.50", "3.5", False),
        ("b; a", "a, b", False),
        ("A ;  b c", "a, bc", True),
        ("a, b", "a, b, c", False),
        ("$3, 4.0", "3;4", True),
        ("St Louis, x", "St. Louis, x", False),
        ("1000", "1,000", False),  # with a comma, the true answer is a list
        ("st louis", "St. Louis", True),
        ("Sea Gull!", "seagull", True),
        ("Castle", "The Castle", False),
        ("“yes”", "yes", False),
    ],
)
def test_the_true_answer_picks_the_rule(prediction, answer, same):
    assert gaia_match(prediction, answer) is same


def test_the_plain_scorer_ignores_only_case_and_margins():
    assert plain_match(" paris ", "Paris")
    assert not plain_match("17.0", "17")


@pytest.mark.parametrize(
    ("prediction", "is_solvable", "answer", "verdict"),
    [
        ("It is 1,450 euros.", True, "1450", (False, "format")),
        ("14500", True, "1450", (False, "wrong")),
        ("Castle", True, "The Castle", (False, "format")),
        ("", False, "Paris", (False, "gave up")),
        (None, None, "Paris", (False, "error")),
        ("", False, "unanswerable", (True, None)),
        ("12", True, "unanswerable", (False, "wrong")),
        (None, None, "unanswerable", (False, "error")),
        ("", True, "?", (None, None)),
    ],
)
def test_a_failure_has_a_kind(prediction, is_solvable, answer, verdict):
    assert judge(prediction, is_solvable, answer, gaia_match) == verdict


def test_intervals_are_wilsons():
    assert Share(7, 20).interval == pytest.approx((0.1812, 0.5671), abs=1e-4)
    assert Share(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)


def test_models_are_ranked_by_number_and_an_unknown_price_is_not_zero():
    fields = {"is_solvable": True, "prediction": "", "answer": ""}
    rows = [
        Row(task_id=str(n), model=model, correct=n < right, cost_usd=cost, **fields)
        for model, right, cost in (("nine", 9, 0.5), ("twenty", 20, None), ("ten", 10, 0.0))
        for n in range(20)
    ]
    ranked = [(one.model, one.cost) for one in standings(rows)]
    assert ranked == [("twenty", None), ("ten", 0), ("nine", 10)]
