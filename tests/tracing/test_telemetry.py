import pytest

from agent_core.events import Notice, RequestSent
from tests.support.collector import FakeCollector, attributes
from tests.support.proxy import Authority, closed_address
from tests.support.turns import call, fail, say


@pytest.fixture
def collector(desk):
    with FakeCollector() as collector:
        point(desk, collector.url)
        yield collector


def point(desk, endpoint, **more):
    desk.runtime.settings.update(lambda _: {"telemetry": {"endpoint": endpoint}, **more})


def complaints(desk):
    return " ".join(one.text for one in desk.events(Notice) if one.topic == "telemetry")


async def test_a_run_arrives_under_the_genai_names_with_none_of_its_text(
    desk, provider, collector, home, monkeypatch
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20abc, x-team=7")
    (home / "secret-plan.txt").write_text("zebra")
    provider.script(
        fail("rate_limit", 0.01),
        call("read_file", path="secret-missing.txt"),
        say("A zebra.", tokens=(321, 45)),
    )
    await desk.ask("secret question", files=[home / "secret-plan.txt"], review=False, memory=False)

    run, limited, _, tool, last = collector.spans
    assert (run.name, tool.name) == ("invoke_agent Deskhand", "execute_tool read_file")
    assert {(s.trace_id, s.parent_span_id) for s in collector.spans[1:]} == {
        (run.trace_id, run.span_id)
    }
    assert run.start_time_unix_nano < last.start_time_unix_nano < run.end_time_unix_nano
    assert last.name == f"chat {provider.seen()[-1].model}"
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.conversation.id": desk.chat,
        "gen_ai.usage.input_tokens": 321,
        "gen_ai.usage.output_tokens": 45,
    }
    assert expected.items() <= attributes(last).items()
    assert [bool(span.status.code) for span in (limited, tool, last)] == [True, True, False]
    [request] = collector.requests
    assert (request.headers["Authorization"], request.headers["x-team"]) == ("Bearer abc", "7")
    assert not any(word in request.body for word in (b"secret", b"zebra"))
    [sent] = desk.events(RequestSent)
    assert (sent.purpose, sent.content[:7]) == ("telemetry", "5 spans")


@pytest.mark.parametrize("why", ["off", "local_only", "incognito"])
async def test_nothing_is_sent_when_it_is_off_or_the_chat_is_private(
    desk, provider, collector, monkeypatch, why
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    desk.use(local=True)
    if why == "off":
        point(desk, None)
    else:
        desk.new_chat(**{why: True})
    provider.script(say("Hi."))
    assert (await desk.ask()).status == "completed"
    assert collector.requests == []


async def test_a_collector_that_fails_costs_the_run_nothing(desk, provider, collector):
    provider.script(then=say("Hi."))
    collector.rejects = 2
    await desk.ask()
    collector.status = 401
    await desk.ask()
    point(desk, closed_address())
    assert (await desk.ask()).answer == "Hi."
    assert complaints(desk).count("not delivered") == 3
    assert all(words in complaints(desk) for words in ("rejected 2 spans", "HTTP 401"))


async def test_the_network_policys_certificates_hold(desk, provider, home):
    provider.script(then=say("Hi."))
    authority = Authority()
    with FakeCollector().secured(authority) as collector:
        point(desk, f"{collector.url}/v1/traces")
        await desk.ask()
        assert (collector.spans, "certificate" in complaints(desk)) == ([], True)
        point(desk, collector.url, network={"ca_file": authority.saved_in(home)})
        await desk.ask()
        assert collector.spans
