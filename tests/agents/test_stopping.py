"""Stop, crashes and restarts. However a run ends, the log is whole and the chat goes on."""

import asyncio
import random
import signal
import subprocess
import sys

import psutil
import pytest

from agent_core.commands import Answer
from agent_core.errors import DeskhandError
from agent_core.events import (
    ApprovalAnswered,
    ApprovalAsked,
    RunFinished,
    TextDelta,
    ToolStarted,
)
from agent_core.runtime import Runtime
from tests.support.desk import COMMAND, Desk
from tests.support.logs import assert_whole
from tests.support.turns import call, calls, fail, say
from tests.support.wires import HOSTED_WIRES


async def until(condition):
    while not condition():  # noqa: ASYNC110 (another process has no event to wait on)
        await asyncio.sleep(0.01)


async def test_a_call_that_arrives_after_stop_never_runs(desk, provider, runtime, notes):
    provider.script(call("read_file", path="0.txt").but(delay=0.5), then=say("Too late."))
    asking = asyncio.create_task(desk.ask("Please read my notes.", read=[notes]))
    await until(lambda: provider.requests)
    runtime.cancel(desk.chat)
    assert (await asking).status == "cancelled"
    await asyncio.sleep(0.8)
    assert (desk.events(ToolStarted), len(provider.requests)) == ([], 1)
    assert_whole(desk.events())


async def test_stop_kills_a_search_that_would_never_end(desk, provider, runtime, home):
    (home / "a.txt").write_text("a" * 60 + "!")
    await desk.tool(call("ls", path="~"), read=[home])
    searchers = [p for p in psutil.Process().children() if "files_helper" in " ".join(p.cmdline())]
    provider.script(call("grep", pattern="(a+)+$", path="~/a.txt"))
    asking = asyncio.create_task(desk.ask(read=[home]))
    await until(lambda: any(p.cpu_times().user > 1 for p in searchers))
    runtime.cancel(desk.chat)
    await asking
    await until(lambda: not any(p.is_running() for p in searchers))
    assert (await desk.tool(call("grep", pattern="a!", path="~/a.txt"), read=[home])).status == "ok"


async def test_stop_withdraws_an_approval(desk, provider, runtime, notes):
    desk.replies = []
    provider.script(call("read_file", path=str(notes / "0.txt")))
    question = desk.next_event(ApprovalAsked)
    asking = asyncio.create_task(desk.ask())
    request = (await question).request
    runtime.cancel(desk.chat)
    await asking
    runtime.answer(Answer(request=request, choice="always"))
    assert [answered.choice for answered in desk.events(ApprovalAnswered)] == ["withdrawn"]
    assert runtime.settings.load().grants == ()


def random_turn(chance):
    reading = call("read_file", path=f"{chance.randrange(22)}.txt").but(
        thinking=chance.random() < 0.5
    )
    text = say("Some words of an answer. " * 3, thinking=chance.random() < 0.5)
    return chance.choice(
        [
            *(reading, reading, calls(reading, call("ls", path="~"), call("nope")), text, say("")),
            reading.but(breaks=chance.choice(["cut", "ended", "overloaded"])),
            reading.but(finish="length"),
            text.but(breaks="cut"),
            say("", finish="refusal"),
            call("ask_user", question="Which?"),
            fail(chance.choice(["rate_limit", "server", "overflow", "quota"])),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
async def test_any_mix_of_faults_stops_and_crashes_leaves_a_valid_history(
    profile, litellm, provider, notes, seed
):
    chance, chat = random.Random(seed), None
    for _ in range(5):
        script = random.Random(chance.random())
        provider.script(then=lambda seen, script=script: random_turn(script))
        async with Runtime(profile, litellm=litellm) as runtime:
            desk = Desk(runtime, provider)
            chat = desk.chat = chat or desk.chat
            assert_whole(desk.events())
            desk.use(chance.choice(HOSTED_WIRES))
            desk.replies = [chance.choice(["once", "deny"]) for _ in range(50)]
            interrupt(desk, chance.choice(["stop", "crash", None]), after=chance.randrange(1, 25))
            await desk.ask(read=[notes], max_iterations=6, memory=False)

    provider.script(then=say("All is well."))
    async with Runtime(profile, litellm=litellm) as runtime:
        desk = Desk(runtime, provider)
        desk.chat = chat
        assert (await desk.ask(memory=False)).answer == "All is well."
        assert_whole(desk.events())


def interrupt(desk, how, after):
    """At the given event. A crash is a Stop after which nothing more reaches the database."""
    seen = []

    def count(event):
        seen.append(event)
        if how and len(seen) == after:
            if how == "crash":
                desk.runtime._services.database.query("PRAGMA query_only = ON")
            desk.runtime.cancel(desk.chat)

    desk.runtime.subscribe(count)


@pytest.fixture
async def streaming_elsewhere(desk, provider):
    """`deskhand ask` in another process, on the same chat, in the middle of a long answer."""
    provider.script(say("word " * 5000, pace=0.02))
    words = [
        "ask",
        "Write.",
        "--chat",
        desk.chat,
        "--model",
        "openai/x",
        "--api-base",
        provider.url,
    ]
    with subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True) as process:  # noqa: ASYNC220
        await until(lambda: len(desk.events(TextDelta)) >= 5)
        helpers = psutil.Process(process.pid).children(recursive=True)
        yield process
        process.kill()
    await until(lambda: all(not p.is_running() or p.status() == "zombie" for p in helpers))


async def test_after_kill_9_the_chat_opens_with_its_text_and_continues(
    desk, provider, runtime, streaming_elsewhere
):
    assert not any(isinstance(event, RunFinished) for event in runtime.history(desk.chat))
    with pytest.raises(DeskhandError, match="already working"):
        await desk.ask()

    streaming_elsewhere.kill()
    streaming_elsewhere.wait()
    closing = runtime.history(desk.chat)[-1]
    assert (closing.status, closing.error_code) == ("failed", "interrupted")
    assert closing.answer == "".join(delta.text for delta in desk.events(TextDelta)) != ""
    provider.script(say("The rest."))
    assert (await desk.ask("")).answer == "The rest."
    assert_whole(desk.events())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows can't send Ctrl-C to one process")
async def test_ctrl_c_stops_the_command_and_keeps_the_text(desk, streaming_elsewhere):
    streaming_elsewhere.send_signal(signal.SIGINT)
    assert streaming_elsewhere.wait() == 130
    assert "word word" in streaming_elsewhere.stdout.read()
    assert desk.events()[-1].status == "cancelled"
