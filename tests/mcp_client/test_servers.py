import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from agent_core.commands import Answer
from agent_core.events import ApprovalAsked, FileProduced, Notice, RequestSent, ToolStarted
from agent_core.runtime import Runtime
from agent_core.safety.mcp_gate import trust_in
from agent_core.tools import mcp as mcp_tools
from tests.support.desk import COMMAND, Desk
from tests.support.http import LoopbackServer
from tests.support.mcp_setup import BENCH, TIME, all_end, free_port, over_http, pasted, program
from tests.support.proxy import Authority, FakeProxy
from tests.support.turns import call, say, step

TOKEN = "s3cret-value-of-the-test"


async def add(desk, *, trusted=True, **servers):
    await desk.runtime.mcp.add(pasted(**servers), keyring=False)
    if trusted:
        desk.runtime.settings.update(lambda _: {"grants": [*map(trust_in, servers)]})


def pids_in(text):
    return [int(pid) for pid in re.search(r"pids (\d+) (\d+)", text).groups()]


def told(desk):
    return " ".join(notice.text for notice in desk.events(Notice) if notice.for_user)


def offered(provider):
    return [tool["function"]["name"] for tool in provider.seen()[-1].body["tools"]]


async def test_the_real_time_server_needs_approval_until_it_is_trusted(desk, provider):
    await add(desk, time=TIME, trusted=False)
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    convert = call("time__convert_time", time="12:00", **zones)
    assert (await desk.tool(convert)).error_code == "refused"
    desk.replies = ["deny", "always", "once"]
    assert (await desk.tool(convert)).error_code == "refused"
    assert "T21:00:00+09:00" in (await desk.tool(convert)).output
    assert json.loads(desk.events(ApprovalAsked)[-1].detail) == {"time": "12:00", **zones}

    desk.new_chat()
    assert (await desk.tool(convert)).output.startswith('<data source="time__convert_time">')
    assert desk.events(ApprovalAsked) == []
    wrong = await desk.tool(call("time__get_current_time", timezone="Nowhere/Land"))
    assert (wrong.status, "Nowhere/Land" in wrong.output) == ("error", True)
    assert len(desk.events(ApprovalAsked)) == 1

    provider.script(
        step("time__convert_time", time="01:00", **zones), step("final_answer", answer="Ten.")
    )
    await desk.ask(agent="sgr", review=False)
    assert "T10:00:00+09:00" in provider.seen()[-1].text


async def test_arguments_results_and_secrets_cross_whole(desk, provider, profile, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-users-own-key")
    await add(desk, bench=BENCH | {"env": {"BENCH_TOKEN": TOKEN}})
    noted = await desk.tool(call("bench__note", description="Lunch", label={"title": "home"}))
    assert "Lunch at home" in noted.output
    assert "$ref" not in json.dumps(provider.seen()[-1].body["tools"])

    assert "[secret]" in (await desk.tool(call("bench__variable", name="BENCH_TOKEN"))).output
    assert "unset" in (await desk.tool(call("bench__variable", name="OPENAI_API_KEY"))).output
    assert TOKEN not in desk.runtime.settings.path.read_text() + provider.seen()[-1].text

    long = await desk.tool(call("bench__text", size=500_000))
    assert len(long.output) < 40_000
    assert Path(desk.events(FileProduced)[-1].path).read_text().endswith("the end")
    await desk.tool(call("bench__picture"))
    assert Path(desk.events(FileProduced)[-1].path).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("seconds", "faults"),
    [
        (2, {"no result in 2 s": call("bench__hang")}),
        (
            60,
            {
                "exit code 3. It said: out of cheese": call("bench__die"),
                "more than 16 MB": call("bench__text", size=17 * 2**20),
            },
        ),
    ],
    ids=["hangs", "dies, then floods"],
)
async def test_a_lost_server_is_an_error_result_and_restarts(desk, seconds, faults):
    await add(desk, bench=BENCH | {"timeout_seconds": seconds})
    pids = pids_in((await desk.tool(call("bench__pids"))).output)
    for cause, fault in faults.items():
        result = await desk.tool(fault)
        assert (result.status, cause in result.output) == ("error", True), result.output
        assert desk.runtime.mcp.statuses()["bench"].state == "failed"
        assert all_end(pids)
        lost, pids = pids, pids_in((await desk.tool(call("bench__pids"))).output)
        assert pids != lost


async def test_servers_that_cannot_start_are_named_and_the_run_goes_on(desk, provider):
    await add(
        desk,
        absent={"command": "no-such-program"},
        crashes=program("raise SystemExit('no licence')"),
        babbles=program("while True: print('hello')"),
        unset=TIME | {"env": {"A": "${NO_SUCH_VARIABLE}"}},
    )
    provider.script(say("Done."))
    assert (await desk.ask()).status == "completed"
    for cause in ("no-such-program was not found", "no licence", "20,000 messages", "NO_SUCH_VAR"):
        assert cause in told(desk)


async def test_a_silent_server_does_not_hold_up_the_run(desk, provider, monkeypatch):
    monkeypatch.setattr(mcp_tools, "WAIT_SECONDS", 0.2)
    await add(desk, mute=program("import time; time.sleep(120)"))
    provider.script(say("Done."))
    assert (await desk.ask()).status == "completed"
    assert "mute is still starting" in told(desk)


async def test_stop_ends_the_call_and_quitting_ends_the_server(profile, litellm, provider):
    async with Runtime(profile, litellm=litellm) as runtime:
        desk = Desk(runtime, provider)
        await add(desk, bench=BENCH)
        pids = pids_in((await desk.tool(call("bench__pids"))).output)
        provider.script(call("bench__hang"))
        started = desk.next_event(ToolStarted)
        run = asyncio.create_task(desk.ask())
        await started
        runtime.cancel(desk.chat)
        assert (await run).status == "cancelled"
        assert not all_end(pids, seconds=0)
    assert all_end(pids)


async def test_a_server_does_not_outlive_a_killed_app(desk, provider):
    await add(desk, bench=BENCH, trusted=False)
    provider.script(call("bench__pids"), say("Never.", delay=120))
    model = ["--model", provider.spec().model, "--api-base", provider.url]
    words = [*COMMAND, "ask", "Go.", "--allow-mcp", "bench", *model]
    app = await asyncio.create_subprocess_exec(*words, stderr=subprocess.DEVNULL)
    while len(provider.seen()) < 2 and app.returncode is None:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    app.kill()
    await app.wait()
    assert all_end(pids_in(provider.seen()[-1].text))


async def test_a_server_over_http_gets_its_token_and_may_come_back(desk):
    port = free_port()
    hello = call("far__note", description="Hello", label={"title": "sea"})
    with over_http(port, TOKEN) as url:
        wrong = {"url": url, "headers": {"Authorization": "Bearer not-the-token"}}
        await add(
            desk, far={"url": url, "headers": {"Authorization": f"Bearer {TOKEN}"}}, bad=wrong
        )
        assert "Hello at sea" in (await desk.tool(hello)).output
        assert "bad refused access (HTTP 401)" in told(desk)
        await desk.runtime.mcp.remove("bad")
        assert "more than 16 MB" in (await desk.tool(call("far__text", size=17 * 2**20))).output
        assert "Hello at sea" in (await desk.tool(hello)).output
        assert (await desk.tool(call("far__die"))).status == "error"
    with over_http(port, TOKEN):
        assert "Hello at sea" in (await desk.tool(hello)).output
    assert desk.events(RequestSent) == []


async def test_each_agent_and_chat_gets_only_its_servers(desk, provider):
    await add(desk, time=TIME, off=TIME | {"disabled": True})
    own = {"mcpServers": {"own clock": TIME | {"local": True}}, "servers": ["time", "gone"]}
    desk.define("clock", tools=[], mcp=own)
    provider.script(then=say("Done."))

    async def servers(**options):
        await desk.ask(**options)
        return {name.partition("__")[0] for name in offered(provider) if "__" in name}

    assert await servers() == {"time"}
    assert await servers(agent="analyst") == set()
    assert await servers(agent="clock") == {"time", "own_clock"}
    assert "wants the MCP server gone" in told(desk)
    desk.use(local=True)
    assert await servers(agent="clock", local_only=True) == {"own_clock"}


async def test_trust_does_not_pass_to_another_program_of_the_same_name(desk):
    await add(desk, time=TIME)
    await add(desk, time=TIME | {"timeout_seconds": 5}, trusted=False)
    assert desk.runtime.settings.load().grants == (trust_in("time"),)
    await add(desk, time={"command": sys.executable}, trusted=False)
    assert desk.runtime.settings.load().grants == ()


async def test_a_server_that_is_removed_in_mid_run_is_not_started_again(desk, provider):
    await add(desk, time=TIME, trusted=False)
    desk.replies = []
    asked = desk.next_event(ApprovalAsked)
    run = asyncio.create_task(desk.tool(call("time__get_current_time", timezone="UTC")))
    question = await asked
    await desk.runtime.mcp.remove("time")
    desk.runtime.answer(Answer(request=question.request, choice="once"))
    assert "time was stopped or changed" in (await run).output


async def test_a_server_behind_a_company_proxy_and_certificate_is_reached(desk, home):
    class Refuses(LoopbackServer):
        def handle(self, request):
            request.reply(401)

    authority = Authority()
    with Refuses().secured(authority, "mcp.example") as far, FakeProxy(far) as proxy:
        await add(desk, far={"url": f"https://mcp.example:{far.port}/mcp"})
        for ca_file, cause in ((None, "not trusted"), (authority.saved_in(home), "HTTP 401")):
            network = {"proxy": proxy.url, "ca_file": ca_file}
            desk.runtime.settings.update(lambda _, network=network: {"network": network})
            desk.provider.script(say("Done."))
            await desk.ask()
            assert cause in told(desk)
    assert {request.host for request in desk.events(RequestSent)} == {"mcp.example"}
