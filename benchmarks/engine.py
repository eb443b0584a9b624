"""The built-in engine's speed: `python -m benchmarks.engine BUILT NATIVE`, with `local/medium`.

Each is the path of a `llama-server`: the one from `packaging/engine.py`, and one built for this
processor alone. xllamacpp's is measured beside them.
"""

import argparse
import asyncio
import os
import random
import statistics
import sys
import time
from pathlib import Path

import httpx

from agent_core.commands import RunOptions, Send
from agent_core.config.models import ModelSpec, Tiers
from agent_core.config.profile import Profile
from agent_core.runtime import Runtime
from benchmarks.harness import Figure, report, throwaway_profile

MODEL = ModelSpec(model="local/medium")
ROUNDS, REPLY_TOKENS = 2, 60


def page(seed: int) -> str:
    """About 450 words, and different from its start, so that none of it is cached."""
    draw = random.Random(seed)
    rooms = draw.sample(range(100, 999), 34)
    lines = (
        f"Room {n} is cleaned every {draw.randint(2, 9)} days by the morning team." for n in rooms
    )
    return "\n".join([*lines, "The deposit is 1,450 euros."])


async def own_speed(runtime: Runtime) -> tuple[float, float, float]:
    """Tokens a second in reading and in writing, and the seconds for a page and a reply."""
    endpoint = await runtime.prepare_model(MODEL, lambda **_: None, print)
    url = f"{str(endpoint.api_base).removesuffix('/v1')}/completion"
    headers, rounds = {"Authorization": f"Bearer {endpoint.api_key}"}, []
    async with httpx.AsyncClient(headers=headers, timeout=None, trust_env=False) as client:
        for seed in range(ROUNDS):
            asked = {"prompt": page(seed), "n_predict": REPLY_TOKENS, "ignore_eos": True}
            took = (await client.post(url, json=asked)).json()["timings"]
            seconds = (took["prompt_ms"] + took["predicted_ms"]) / 1000
            rounds.append((took["prompt_per_second"], took["predicted_per_second"], seconds))
    reads, writes, seconds = map(statistics.median, zip(*rounds, strict=True))
    return reads, writes, seconds


async def question_seconds(runtime: Runtime, folder: Path) -> float:
    """The first is left out: it may have the fixed prefix to read."""
    times, options = [], RunOptions(tiers=Tiers(strong=MODEL))
    for seed in range(ROUNDS, 2 * ROUNDS + 1):
        (file := folder / f"{seed}.txt").write_text(page(seed), "utf-8")
        asked = {"text": "How much is the deposit?", "files": (str(file),), "options": options}
        started = time.perf_counter()
        result = await runtime.send(Send(chat=runtime.new_chat().id, **asked))
        times.append(time.perf_counter() - started)
        if "1,450" not in result.answer:
            raise SystemExit(f"The answer was wrong: {result.answer or result.error}")
    return statistics.median(times[1:])


async def measured(built: str, native: str, folder: Path) -> list[Figure]:
    figures, seconds = [], {}
    for name, program in (("Ours", built), ("Native", native), ("xllamacpp", "")):
        os.environ["DESKHAND_ENGINE"] = program
        async with Runtime() as runtime:
            reads, writes, seconds[name] = await own_speed(runtime)
            figures.append(Figure(f"{name} reads", reads, "tokens/s"))
            figures.append(Figure(f"{name} writes", writes, "tokens/s"))
            if program is built:
                asking = await question_seconds(runtime, folder)
                ratio, detail = asking / seconds[name], f"{asking:.1f} s"
                figures.append(Figure("A question on a page", ratio, "×", 1.5, detail=detail))
    return [*figures, Figure("Ours against native", seconds["Ours"] / seconds["Native"], "×", 1.15)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built")
    parser.add_argument("native")
    arguments = parser.parse_args()
    os.environ["DESKHAND_MODELS"] = str(Profile.current().models)
    with throwaway_profile() as folder:
        return report(asyncio.run(measured(arguments.built, arguments.native, folder)))


if __name__ == "__main__":
    sys.exit(main())
