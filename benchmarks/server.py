"""`deskhand serve` under load: 100 streams at once, and its memory over 1,000 runs."""

import asyncio
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from typing import Any

import openai
import psutil

from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from benchmarks.harness import Figure, throwaway_profile
from tests.support.desk import COMMAND
from tests.support.provider import FakeProvider
from tests.support.turns import say

STREAMS = 100
RUNS = 1000
WARM_UP = 200
AT_ONCE = 10


def answer_to(number: int) -> str:
    return " ".join(f"run{number}word{word}" for word in range(40))


def reply(seen: Any, **manner: float) -> Any:
    return say(answer_to(int(re.findall(r"question(\d+)", seen.text)[-1])), **manner)


async def is_whole(client: openai.AsyncOpenAI, number: int) -> bool:
    """Whether the run's chunks, and then its events, are all there and all its own."""
    stream = await client.chat.completions.create(
        model="assistant", messages=[{"role": "user", "content": f"question{number}"}], stream=True
    )
    chunks = [chunk async for chunk in stream]
    frames = await client.get(f"/runs/{chunks[0].id}/events", cast_to=str)
    events = [json.loads(line[6:]) for line in frames.split("\n") if line.startswith("data: ")]
    streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    logged = "".join(event["text"] for event in events if event["type"] == "text_delta")
    return (
        streamed == logged == events[-1]["answer"] == answer_to(number)
        and len({chunk.id for chunk in chunks}) == 1
        and [event["seq"] for event in events] == list(range(1, len(events) + 1))
    )


def megabytes(server: psutil.Process) -> float:
    processes = [server, *server.children(recursive=True)]
    return float(sum(process.memory_info().rss for process in processes) / 2**20)


async def figures(client: openai.AsyncOpenAI, provider: Any, server: Any) -> list[Figure]:
    async def broken(count: int, at_once: int) -> int:
        found = 0
        for first in range(0, count, at_once):
            runs = (is_whole(client, number) for number in range(first, first + at_once))
            found += (await asyncio.gather(*runs)).count(False)
        return found

    provider.script(then=reply)
    await broken(WARM_UP, AT_ONCE)
    before = megabytes(server)
    faults = await broken(RUNS, AT_ONCE)
    after = megabytes(server)
    # The delay holds each request open until all have come.
    provider.script(then=lambda seen: reply(seen, delay=5, pace=0.05))
    started = time.perf_counter()
    crossed = await broken(STREAMS, STREAMS)
    took = f"in {time.perf_counter() - started:.1f} s"
    memory = f"{after:.0f} MB against {before:.0f} MB, helpers included"
    return [
        Figure("streams open at the model at once", provider.most_at_once, "", at_least=STREAMS),
        Figure("of those, with an event lost or crossed", crossed, "", 0, detail=took),
        Figure(f"of {RUNS:,} runs, with an event lost or crossed", faults, "", 0),
        Figure(f"memory after {RUNS:,} runs ÷ before", after / before, "×", 1.05, detail=memory),
    ]


def measure() -> Iterator[Figure]:
    with throwaway_profile(), FakeProvider() as provider:
        os.environ.update(DESKHAND_TOKEN="benchmark-token", no_proxy="*")
        Profile.current().create()
        limits = {"providers": {"concurrency": {"openai": STREAMS}}}
        SettingsFile(Profile.current()).update(lambda _: {**limits})
        model = ["--model", provider.spec().model, "--api-base", provider.url]
        words = [*COMMAND, "serve", "--port", "0", "--no-memory", *model]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().split()[-1]
                client = openai.AsyncOpenAI(base_url=address, api_key="benchmark-token")
                yield from asyncio.run(figures(client, provider, psutil.Process(server.pid)))
            finally:
                server.terminate()
