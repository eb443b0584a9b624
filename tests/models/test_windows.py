"""A server whose window is smaller than we took it to be."""

import pytest

from agent_core.events import Notice
from agent_core.models.failures import classify
from tests.support.turns import call, say


async def test_lm_studios_window_is_learnt_from_its_first_overflow(desk, provider, home):
    provider.lm_studio_window = 4096
    desk.use(model="openai/qwen3-8b")
    provider.script(then=say("Hello."))
    assert (await desk.ask("Here are my notes. " + "So it goes on. " * 1200)).answer == "Hello."
    assert provider.overflows == 1
    assert any("4,096 tokens" in notice.text for notice in desk.events(Notice) if notice.for_user)

    desk.new_chat()
    notes = home / "notes.txt"
    notes.write_text("A line of the notes.\n" * 5000)
    provider.script(call("read_file", path=str(notes)))
    assert (await desk.ask(read=[notes])).answer == "Hello."
    assert provider.overflows == 1


@pytest.mark.parametrize(
    ("said", "window"),
    [
        ("is greater than the context length (n_keep: 5011>= n_ctx: 4096). Try to load", 4096),
        ("Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", 7424),
        ("the model is loaded with context length of only 7866 tokens, which is not enough", 7866),
        ("to keep from the initial prompt is greater than the context length. Try", None),
        ("Context size has been exceeded", None),
        ("request (9000 tokens) exceeds the available context size (8192 tokens)", 8192),
        ("This model's maximum context length is 16385 tokens. However, you requested", 16385),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200000),
        ("count (1200000) exceeds the maximum number of tokens allowed (1048576).", 1048576),
    ],
)
def test_each_servers_words_for_an_overflow(said, window):
    error = classify(RuntimeError(said), "The server")
    assert (error.code, error.details["window"]) == ("overflow", window)
