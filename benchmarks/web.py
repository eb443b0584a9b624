"""Fetches side by side, and what the tools' descriptions cost."""

import asyncio
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_core.events import ToolFinished, ToolStarted
from agent_core.runtime import Runtime
from agent_core.safety.web_gate import STAND_IN_VARIABLE
from benchmarks.harness import Figure, side_by_side, throwaway_profile
from tests.support.desk import Desk
from tests.support.internet import PROSE, Internet, article
from tests.support.prompt_size import CHATS, standing_tokens
from tests.support.provider import FakeProvider
from tests.support.turns import call, calls

DELAYS = (0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)
PARAGRAPHS = 500


def measure() -> Iterator[Figure]:
    with throwaway_profile() as folder, Internet() as internet, FakeProvider() as provider:
        os.environ.update({STAND_IN_VARIABLE: internet.url, "no_proxy": "*"})
        internet.route("port.example", _slow_page)
        with asyncio.Runner() as runner:
            runtime = runner.run(Runtime().__aenter__())
            desk = Desk(runtime, provider)
            try:
                yield from _fetches(runner, desk)
                yield from _tokens(runner, desk, folder)
            finally:
                runner.run(runtime.__aexit__())


def _fetches(runner: asyncio.Runner, desk: Any) -> Iterator[Figure]:
    def step(*delays: float, cold: bool = False) -> float:
        if cold:
            desk.runtime._services.web.close()
        desk.new_chat()
        fetches = (call("fetch_url", url=f"https://port.example/?wait={one}") for one in delays)
        runner.run(desk.tool(calls(*fetches)))
        finished = desk.events(ToolFinished)
        if [event.status for event in finished] != ["ok"] * len(delays):
            raise RuntimeError(f"A fetch failed: {finished}")
        return float(finished[-1].at - desk.events(ToolStarted)[0].at)

    for cold, name in ((True, "helpers starting"), (False, "helpers running")):
        eight, one = side_by_side(
            lambda cold=cold: step(*DELAYS, cold=cold),  # type: ignore[misc]
            lambda cold=cold: step(max(DELAYS), cold=cold),  # type: ignore[misc]
        )
        detail = f"{eight:.2f} s against {one:.2f} s"
        yield Figure(f"8 fetches against the slowest, {name}", eight / one, "×", 1.5, detail=detail)


def _tokens(runner: asyncio.Runner, desk: Any, folder: Path) -> Iterator[Figure]:
    full = runner.run(standing_tokens(desk, folder, "no file", weak=False))
    yield Figure("System prompt and default tools", full, "tokens", 2500)
    for chat in CHATS:
        weak = runner.run(standing_tokens(desk, folder, chat, weak=True))
        yield Figure(f"Small model, {chat}", weak, "tokens", 1200)


def _slow_page(request: Any) -> None:
    """Never the same twice, so that no stored document is used again."""
    mark = time.monotonic_ns()
    page = article(*(f'{mark} {n}: {PROSE} <a href="/{n}">More</a>' for n in range(PARAGRAPHS)))
    time.sleep(float(request.visit.query["wait"]))
    request.reply(200, page, content_type="text/html")
