"""What the loop adds to a model call, and how fast Stop is."""

import asyncio
import itertools
import json
import os
import statistics
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from agent_core.commands import RunOptions, Send
from agent_core.config.models import Tiers
from agent_core.config.settings import Grant
from agent_core.events import Event, ModelStarted, TextDelta
from agent_core.runtime import Runtime
from benchmarks.harness import Figure, throwaway_profile
from tests.support.provider import FakeProvider
from tests.support.turns import call, say

STEPS = (30, 300)
AROUND = 5
ROUNDS = 3


async def our_steps(runtime: Runtime, provider: Any, folder: Path) -> list[float]:
    """From one model call's start to the next: the call, the tool, and all storing."""
    starts: list[float] = []

    def note(event: Event) -> None:
        if isinstance(event, ModelStarted):
            starts.append(time.perf_counter())

    folder.mkdir()
    for number in range(max(STEPS) + AROUND + 1):
        (folder / f"{number}.txt").write_text(f"Note {number} of {folder.name}.\nAll is well.\n")
        provider.script(call("read_file", path=str(folder / f"{number}.txt")))
    provider.script(say("Done."))
    options = RunOptions(
        tiers=Tiers(strong=provider.spec()),
        grants=(Grant(kind="read", target=str(folder)),),
        execution={"max_iterations": 1000, "review": False},
        memory=False,
    )
    unsubscribe = runtime.subscribe(note)
    result = await runtime.send(Send(chat=runtime.new_chat().id, text="Read.", options=options))
    unsubscribe()
    assert result.status == "completed", result.error
    return [later - earlier for earlier, later in itertools.pairwise(starts)]


async def bare_step(litellm: Any, provider: Any, sent: dict[str, Any], file: Path) -> float:
    """The same request through litellm alone, and the same file read."""
    provider.script(call("read_file", path=str(file)))
    started = time.perf_counter()
    stream = await litellm.acompletion(
        model=provider.spec().model,
        api_base=provider.url,
        api_key="none",
        **{key: sent[key] for key in ("messages", "tools", "stream", "stream_options")},
    )
    reply = litellm.stream_chunk_builder([chunk async for chunk in stream])
    arguments = json.loads(reply.choices[0].message.tool_calls[0].function.arguments)
    Path(arguments["path"]).read_text()
    return time.perf_counter() - started


async def stop_time(runtime: Runtime, provider: Any) -> float:
    provider.script(say("word " * 5000, pace=0.01))
    chat, streaming = runtime.new_chat().id, asyncio.Event()
    unsubscribe = runtime.subscribe(lambda e: streaming.set() if isinstance(e, TextDelta) else None)
    options = RunOptions(tiers=Tiers(strong=provider.spec()))
    run = asyncio.create_task(runtime.send(Send(chat=chat, text="Write.", options=options)))
    await streaming.wait()
    unsubscribe()
    started = time.perf_counter()
    runtime.cancel(chat)
    await run
    return time.perf_counter() - started


async def figures(folder: Path) -> list[Figure]:
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION")
    litellm = import_module("litellm")
    ours: dict[int, list[float]] = {step: [] for step in STEPS}
    bare: dict[int, list[float]] = {step: [] for step in STEPS}
    with FakeProvider() as provider:
        async with Runtime() as runtime:
            for round_number in range(ROUNDS):
                provider.requests.clear()
                notes = folder / f"round-{round_number}"
                times = await our_steps(runtime, provider, notes)
                for step in STEPS:
                    for at in range(step - AROUND, step + AROUND):
                        sent = provider.requests[at].body
                        ours[step].append(times[at])
                        bare[step].append(await bare_step(litellm, provider, sent, notes / "0.txt"))
            stop = max([await stop_time(runtime, provider) for _ in range(5)])
    found = []
    for step in STEPS:
        whole, alone = statistics.median(ours[step]), statistics.median(bare[step])
        detail = f"{whole * 1000:.1f} ms against {alone * 1000:.1f} ms"
        found.append(Figure(f"step {step} ÷ bare litellm", whole / alone, "×", 1.5, detail=detail))
    return [*found, Figure("Stop to the closing event, worst of 5", stop * 1000, "ms", 200)]


def measure() -> Iterator[Figure]:
    with throwaway_profile() as folder:
        yield from asyncio.run(figures(folder))
