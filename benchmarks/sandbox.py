"""What a `run_python` call costs, warm and cold."""

import asyncio
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from agent_core.agents.base import BaseAgent
from agent_core.commands import Send
from agent_core.runtime import Runtime
from agent_core.runtime.run import Run
from agent_core.tools.context import AgentContext
from agent_core.tools.python import run_python
from benchmarks.harness import Figure, seconds, side_by_side, throwaway_profile
from tests.support.provider import FakeProvider

CODE = "len(open('sales.csv').read())"
WARM_CALLS = 20


def measure() -> Iterator[Figure]:
    with throwaway_profile() as folder, asyncio.Runner() as runner, FakeProvider() as provider:
        sales = folder / "sales.csv"
        sales.write_text("region,revenue\n" + "West,58500\n" * 10_000)
        runtime = Runtime()
        runtime.settings.set_tier("strong", provider.spec())
        try:
            yield from _figures(runner, runtime, sales)
        finally:
            runtime._services.close()


def _figures(runner: asyncio.Runner, runtime: Runtime, sales: Path) -> Iterator[Figure]:
    """Whole tool calls: the path rules, the copy, the self-test when cold, and the log."""
    settings = runtime.settings.load()

    def new_chat() -> AgentContext:
        command = Send(chat=runtime.new_chat().id, text="Go.", files=(str(sales),))
        return Run.in_chat(runtime._services, command)._new_context(settings, BaseAgent("Go."))

    def call(context: AgentContext) -> float:
        return seconds(lambda: runner.run(run_python(context, CODE)))

    def bare() -> float:
        command = [sys.executable, "-c", CODE]
        return seconds(lambda: subprocess.run(command, cwd=sales.parent, check=True))

    def cold() -> float:
        runtime._services.sandbox.close()
        return call(chat)

    def warm() -> float:
        return statistics.median(call(chat) for _ in range(WARM_CALLS))

    chat = new_chat()
    call(chat)  # the model's limits are looked up once
    backend = runner.run(runtime.check_sandbox()).backend
    plain, first, later = (1000 * one for one in side_by_side(bare, cold, warm, rounds=15))
    detail = f"{first:.0f} ms against {plain:.0f} ms, {first / plain:.1f}×"
    yield Figure(
        f"Cold call beyond bare Python ({backend})", first - plain, "ms", 150, detail=detail
    )
    detail = f"{later / plain:.2f}× a start of bare Python"
    yield Figure(f"Warm call ({backend})", later, "ms", at_most=30, detail=detail)
