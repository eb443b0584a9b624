import pytest

from agent_core.config.models import ModelSpec
from agent_core.models.probe import Probe


@pytest.mark.parametrize(("called", "stored"), [(False, False), (True, None)])
def test_an_ollama_model_that_calls_no_tool_works_in_steps_as_the_test_says(called, stored):
    found = Probe(name="ollama/x", native_tools=called, context_window=4096, weak=False, seconds=1)
    assert found.applied_to(ModelSpec(model="ollama/x")).native_tools is stored
