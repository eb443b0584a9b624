import asyncio
import base64
import json
import os
import signal
import subprocess

import openai
import pytest

from agent_core.events import ModelStarted, RunFinished
from agent_core.server import bodies
from tests.support.desk import COMMAND, deskhand
from tests.support.turns import call, fail, say

LONG = " ".join(f"word{number}" for number in range(80))
HELLO = {"model": "assistant", "messages": [{"role": "user", "content": "Hello."}]}


def events_in(text):
    return [json.loads(line[6:]) for line in text.split("\n") if line.startswith("data: ")]


async def test_models_are_the_agents_and_a_request_names_one(client, desk, provider):
    desk.define("poet", prompts={"instructions": "Always rhyme."})
    assert {"assistant", "analyst", "poet"} <= {one.id async for one in client.models.list()}
    assert (await client.models.retrieve("poet")).id == "poet"
    provider.script(say("Blue.", tokens=(321, 7)))
    said = [("system", "Be brief."), ("user", "I am Ann."), ("assistant", "Hi."), ("user", "Sky?")]
    reply = await client.chat.completions.create(
        model="poet", messages=[{"role": r, "content": c} for r, c in said], temperature=0.25
    )
    assert (reply.model, reply.choices[0].message.content) == ("poet", "Blue.")
    assert (reply.usage.prompt_tokens, reply.usage.total_tokens) == (321, 328)
    sent = provider.seen()[0].body
    assert "Always rhyme.\n\nBe brief." in sent["messages"][0]["content"]
    assert [(one["role"], one["content"]) for one in sent["messages"][1:]] == said[1:]
    assert sent["temperature"] == 0.25

    provider.script(say("Ann."))
    await client.chat.completions.create(**HELLO, extra_body={"chat": reply.deskhand["chat"]})
    assert "I am Ann." in provider.seen()[-1].text
    with pytest.raises(openai.NotFoundError, match="no agent named gpt"):
        await client.chat.completions.create(**HELLO | {"model": "gpt"})


async def test_a_stream_comes_in_pieces_and_ends_with_the_usage(client, provider):
    provider.script(say(LONG, pace=0.02))
    usage = {"include_usage": True}
    async with client.chat.completions.stream(**HELLO, stream_options=usage) as stream:
        chunks = [event.chunk async for event in stream if event.type == "chunk"]
        whole = await stream.get_final_completion()
    assert (whole.choices[0].message.content, len(chunks) > 5) == (LONG, True)
    assert (chunks[-1].choices, chunks[-1].usage.total_tokens) == ([], 120)


async def test_a_file_is_attached_and_other_files_stay_closed(client, provider, home):
    (home / "private.txt").write_text("Not for the API.")
    data = base64.b64encode(b"The rent is 1,450 euros.").decode()
    file = {"filename": "../../lease.txt", "file_data": f"data:text/plain;base64,{data}"}
    content = [{"type": "file", "file": file}, {"type": "text", "text": "Rent?"}]
    provider.script(call("read_file", path="~/private.txt"), say("It is in the lease."))
    await client.chat.completions.create(
        model="react", messages=[{"role": "user", "content": content}]
    )
    told = provider.seen()[-1].text
    assert ("1,450 euros" in told, "Not for the API" in told) == (True, False)
    assert [path.parent.name for path in home.rglob("*lease.txt")] == ["pasted"]


@pytest.mark.parametrize("stream", [False, True])
async def test_a_failed_run_is_an_error_and_is_not_repeated(client, provider, stream):
    provider.script(then=fail("bad_key"))

    async def ask():
        return [one async for one in await client.chat.completions.create(**HELLO, stream=stream)]

    with pytest.raises(openai.APIError, match="key"):
        await ask()
    assert len(provider.seen()) == 1


async def test_a_clarification_is_answered_once(client, http, provider):
    provider.script(call("ask_user", question="Which year?"), say("Then it is fine."))
    messages = [{"role": "system", "content": "Be brief."}, *HELLO["messages"]]
    asked = await client.chat.completions.create(model="analyst", messages=messages)
    state = (await http.get(f"/runs/{asked.id}")).json()
    assert (state["status"], state["answer"]) == ("needs_input", "Which year?")
    reply = (await http.post(f"/runs/{asked.id}/answer", json={"text": "Last."})).json()
    assert (reply["model"], reply["deskhand"]["answer"]) == ("analyst", "Then it is fine.")
    assert all(words in provider.seen()[-1].text for words in ("Be brief.", "Which year?", "Last."))
    assert (await http.post(f"/runs/{asked.id}/answer", json={"text": "This."})).status_code == 409


async def test_events_resume_where_they_broke_off(client, http, provider, runtime):
    provider.script(say(LONG, pace=0.02))
    stream = await client.chat.completions.create(**HELLO, stream=True)
    first = await anext(stream)
    route, got = f"/runs/{first.id}/events", []
    async with http.stream("GET", route) as response:
        async for line in response.aiter_lines():
            got += events_in(line)
            if len(got) == 4:
                break
    got += events_in((await http.get(route, headers={"Last-Event-ID": str(got[-1]["seq"])})).text)
    assert got == [e.model_dump(mode="json") for e in runtime.chats.events(first.deskhand["chat"])]
    assert got[-1]["status"] == "completed"
    for after, rest in ((got[-3]["seq"], got[-2:]), (got[-1]["seq"], []), (9999, [])):
        assert events_in((await http.get(route, params={"after": after})).text) == rest


async def test_a_run_can_be_cancelled_and_holds_its_chat_until_then(client, http, provider):
    provider.script(say("Never.", delay=120))
    stream = await client.chat.completions.create(**HELLO, stream=True)
    first = await anext(stream)
    assert (await http.get(f"/runs/{first.id}")).json()["status"] == "running"
    with pytest.raises(openai.ConflictError):
        await client.chat.completions.create(**HELLO, extra_body={"chat": first.deskhand["chat"]})
    for _ in range(2):
        assert (await http.post(f"/runs/{first.id}/cancel")).json()["status"] == "cancelled"
    assert [chunk async for chunk in stream][-1].deskhand["status"] == "cancelled"


@pytest.mark.parametrize("stream", [False, True])
async def test_a_client_that_disconnects_cancels_its_run(http, desk, provider, stream):
    provider.script(say("Never.", delay=120))
    started, finished = desk.next_event(ModelStarted), desk.next_event(RunFinished)
    request = asyncio.create_task(http.post("/chat/completions", json=HELLO | {"stream": stream}))
    await started
    request.cancel()
    assert (await asyncio.wait_for(finished, 10)).status == "cancelled"


async def test_refusals_have_the_shape_of_openai_and_start_nothing(http, runtime, monkeypatch):
    async def endless():
        for _ in range(3):
            yield b" " * 600

    monkeypatch.setattr(bodies, "LARGEST_BODY", 1000)
    picture = [{"type": "image_url", "image_url": {"url": "file:///cat.png"}}]
    refused = [
        (401, {"json": HELLO, "headers": {"Authorization": "Bearer wrong"}}),
        (401, {"json": HELLO, "headers": {"Authorization": b"Bearer \xe9"}}),
        (403, {"json": HELLO, "headers": {"Host": "localhost.example.org"}}),
        (403, {"json": HELLO, "headers": {"Origin": "https://example.org"}}),
        (413, {"content": b" " * 1001}),
        (413, {"content": endless()}),
        (400, {"content": b"{"}),
        (400, {"json": []}),
        (400, {"json": HELLO | {"messages": [{"role": "system", "content": "Hi."}]}}),
        (400, {"json": HELLO | {"messages": [{"role": "user", "content": " "}]}}),
        (400, {"json": HELLO | {"messages": [{"role": "user", "content": picture}]}}),
        (400, {"json": HELLO | {"tools": [{"type": "function"}]}}),
        (404, {"json": HELLO | {"chat": "none"}}),
        (404, {"content": json.dumps(HELLO | {"chat": "\ud83d"})}),
        (404, {"content": json.dumps(HELLO | {"model": "\ud83d"})}),
    ]
    replies = [(status, await http.post("/chat/completions", **how)) for status, how in refused]
    replies += [(404, await http.get(route)) for route in ("/runs/x", "/runs/x/events", "/none")]
    replies += [(405, await http.options("/models"))]
    for status, reply in replies:
        assert reply.status_code == status, reply.text
        assert reply.json()["error"].keys() == {"message", "type", "param", "code"}
        assert "access-control-allow-origin" not in reply.headers
    assert runtime.chats.recent() == []


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_the_command_shows_a_token_and_stops_its_runs_when_it_is_stopped(provider, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("DESKHAND_TOKEN", raising=False)
    provider.script(say("Hello."), say("Never.", delay=120))
    model = ["--model", provider.spec().model, "--api-base", provider.url]
    words = [*COMMAND, "serve", "--port", "0", "--no-memory", *model]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as app:
        try:
            address, token = (app.stdout.readline().split()[-1] for _ in range(2))
            chat = openai.OpenAI(base_url=address, api_key=token).chat.completions
            assert chat.create(**HELLO).choices[0].message.content == "Hello."
            second = deskhand("serve", "--port", address.removesuffix("/v1").rpartition(":")[2])
            assert (second.returncode, "It is in use" in second.stderr) == (1, True)
            stream = chat.create(**HELLO, stream=True)
            app.send_signal(signal.SIGTERM)
            assert list(stream)[-1].deskhand["status"] == "cancelled"
            assert (app.wait(30), app.stderr.read()) == (0, "")
        finally:
            app.kill()
