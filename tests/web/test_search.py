import pytest

from agent_core.events import Notice, Progress, RequestSent, ToolFinished
from tests.support.search_services import Brave, PublicEngines, Searxng, Tavily
from tests.support.turns import call, calls


@pytest.fixture
def all_set_up(desk, configure):
    desk.runtime.keys.hold("tavily", Tavily.key)
    desk.runtime.keys.hold("brave", Brave.key)
    configure(web={"searxng_url": Searxng.url})


async def test_search_needs_no_key(desk, internet):
    engines = internet.add(PublicEngines())
    text = await desk.run("web_search", query="Häfen & ships")
    assert text.startswith(
        '<data source="search results">\n1. Port of Kiel\nhttps://kiel.example/port'
    )
    assert engines.queries == ["Häfen & ships"]
    assert {sent.host for sent in desk.events(RequestSent)} == {v.host for v in internet.visits}


async def test_being_throttled_is_not_finding_nothing(desk, internet):
    engines = internet.add(PublicEngines(hits=()))
    assert await desk.run("web_search", query="a") == "No results. Try fewer or other words."
    engines.throttled = ["html.duckduckgo.com"]
    assert "throttled or down (html.duckduckgo.com)" in await desk.run("web_search", query="b")
    engines.throttled = engines.hosts
    error = await desk.error("web_search", query="c")
    assert "throttled" in error
    assert "No results" not in error


@pytest.mark.usefixtures("all_set_up")
async def test_search_falls_from_one_service_to_the_next(desk, internet):
    tavily, brave, searxng, engines = map(
        internet.add, (Tavily(), Brave(per_second=20), Searxng(), PublicEngines())
    )
    assert "By Tavily" in await desk.run("web_search", query="ships")
    assert len(internet.visits) == 1
    tavily.status = 432
    assert "Ships & ports" in await desk.run("web_search", query="ships " * 90)
    assert "Tavily: says that the plan's limit is reached" in desk.events(Notice)[-1].text
    brave.empty = True
    assert "By SearXNG" in await desk.run("web_search", query="ships")
    searxng.engines_down = True
    assert "Port of Kiel" in await desk.run("web_search", query="ships")

    tavily.key, brave.month_used_up, searxng.allows_json = "another", True, False
    engines.throttled = engines.hosts
    error = await desk.error("web_search", query="ships")
    for cause in (
        "did not accept the key",
        "Brave Search: says that the plan's limit is reached",
        "does not allow JSON",
        "throttled",
    ):
        assert cause in error
    assert "dummy-key" not in str(desk.events())


async def test_the_limit_on_searches_holds_within_a_step(desk, internet, configure):
    configure(agent={"search": {"max_searches": 2}}, web={"searxng_url": Searxng.url})
    internet.add(Searxng())
    await desk.tool(calls(*(call("web_search", query=word) for word in "abc")))
    assert sorted(event.status for event in desk.events(ToolFinished)) == ["error", "ok", "ok"]
    assert len(internet.visits) == 2
    assert ["web_search" in str(seen.tools) for seen in desk.provider.seen()] == [True, False]


@pytest.mark.parametrize("per_second", [1, 20])
async def test_brave_is_asked_as_fast_as_its_plan_allows(fresh_desk, internet, per_second):
    fresh_desk.runtime.keys.hold("brave", Brave.key)
    brave = internet.add(Brave(per_second))
    await fresh_desk.tool(calls(*(call("web_search", query=word) for word in "abc")))
    assert ["By Brave" in one.output for one in fresh_desk.events(ToolFinished)] == [True] * 3
    assert brave.refused == 0
    waited = any("rate limit" in one.label for one in fresh_desk.events(Progress))
    assert waited == (per_second == 1)
