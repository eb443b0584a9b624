"""Every tool's description is paid for on every call, so all tools share these budgets."""

import pytest

from tests.support.prompt_size import CHATS, standing_tokens


async def test_the_prompt_and_the_default_tools_stay_under_2500_tokens(desk, home):
    assert await standing_tokens(desk, home, "no file", weak=False) < 2500
    assert "open_tools" in str(desk.provider.seen()[-1].tools)


@pytest.mark.parametrize("chat", CHATS)
async def test_a_small_model_gets_what_the_chat_needs_in_under_1600(desk, home, chat):
    """All but about 150 of them are the fixed prefix, which the engine reads once and stores."""
    assert await standing_tokens(desk, home, chat, weak=True) < 1600
    question, files = CHATS[chat]
    prompt = desk.provider.seen()[-1].text
    assert ("- web_search(" in prompt) == (not files and "https:" not in question)
    assert ("- fetch_url(" in prompt) == (not files or "https:" in question)
    assert ("- youtube_transcript(" in prompt) == (chat == "a video")
