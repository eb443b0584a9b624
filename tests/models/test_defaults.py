"""The models that we suggest, against the list that litellm ships."""

import json
from importlib.metadata import distribution

import pytest

from agent_core.config.models import HOSTED_PROVIDERS

# Fixed, so that the test fails on a new list and not on a new day. Move it with each release.
MUST_LAST_UNTIL = "2027-06-30"


@pytest.fixture(scope="module")
def listed():
    path = distribution("litellm").locate_file(
        "litellm/model_prices_and_context_window_backup.json"
    )
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", HOSTED_PROVIDERS)
def test_suggested_models_are_current_and_rise_in_price(listed, name):
    prices = []
    for model in HOSTED_PROVIDERS[name].suggested.values():
        facts = listed.get(f"{name}/{model}") or listed[model]
        assert facts.get("deprecation_date", "9999") > MUST_LAST_UNTIL, model
        assert facts["supports_function_calling"], model
        assert facts["supports_response_schema"], model
        prices.append(facts["output_cost_per_token"])
    cheap, strong, extra_strong = prices
    assert 0 < cheap < strong < extra_strong
