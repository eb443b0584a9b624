"""The parsers of cells, formulas, schedules and skills."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from agent_core.checks.formulas import evaluated
from agent_core.checks.values import parse_value, whole_dates_in
from agent_core.errors import DeskhandError
from agent_core.extraction.columns import TYPES, parse_column
from agent_core.office.dependencies import operands
from agent_core.office.new_formulas import needs_array, with_stored_names
from agent_core.projects.schedule import checked_schedule, in_words, next_time
from agent_core.projects.skills import find_skills
from tests.support.fuzzing import NUMBERS, texts


@given(
    texts(*NUMBERS, " May ", ",", ".", "(", ")", "yes", ";", "9" * 400, most=8),
    st.sampled_from(TYPES),
)
def test_a_cells_value(text, kind):
    with suppress(DeskhandError):
        value = parse_value(text, kind)
        assert kind != "date" or value is None or value in whole_dates_in(text)
        assert value == value not in (float("inf"), float("-inf"))


@given(texts(":", "=", " ", "date", "Name", "_"))
def test_a_column(text):
    with suppress(DeskhandError):
        column = parse_column(text)
        assert parse_column(f"{column.name}:{column.type}={column.question}") == column


@given(texts(*NUMBERS, *"+-*/(). ", "**", "9", most=12))
def test_arithmetic(text):
    with suppress(ValueError):
        assert isinstance(evaluated(text), float)


@given(texts(*"=(),:!'\"$#@[]{}+ ", "A1", "XFE0", "Sheet1", "SUM(", "XLOOKUP(", "FILTER(", most=12))
def test_a_spreadsheet_formula(text):
    stored = with_stored_names(text)
    assert with_stored_names(stored) == stored
    assert needs_array(stored) in (True, False)
    assert all(operands(text))


@given(st.lists(texts(*"*/,-#L", "0", "5", "31", "60", "2", "mon", most=3), min_size=4, max_size=6))
def test_a_schedule(fields):
    with suppress(DeskhandError):
        cron = checked_schedule(" ".join(fields))
        assert next_time(cron, 1.8e9) > 1.8e9
        assert in_words(cron)


@given(texts("---\n", "\n", "name: ", "description: ", *"[]{}&*!|>'\"-: #", "a", "2024-13-45"))
def test_a_skill(profile, text):
    (profile.skills / "mine").mkdir(parents=True, exist_ok=True)
    (profile.skills / "mine/SKILL.md").write_bytes(
        f"---\n{text}\n---\nGo.".encode(errors="replace")
    )
    assert all(skill.error or skill.description for skill in find_skills(profile))
