"""An extraction of 2,000 files in the real window, and what it costs a chat's model."""

import asyncio
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_core.commands import RunOptions, Send
from agent_core.config.profile import Profile
from agent_core.config.settings import Grant, ProviderLimits, SettingsFile
from agent_core.models.history import estimate_tokens
from agent_core.runtime import Runtime
from benchmarks.harness import Figure, throwaway_profile
from benchmarks.window import probe
from tests.support.extraction import RENT, START, TENANT, reader, write_leases
from tests.support.provider import FakeProvider
from tests.support.turns import call, say

FEW, MANY = 50, 2000
CALL_SECONDS = 1.0
COLUMNS = [RENT, START, TENANT]


async def parents_tokens(provider: Any, folder: Path, *, attached: bool) -> int:
    """Of the request that follows the tool's result."""
    provider.script(call("extract_table", path=str(folder), columns=COLUMNS), say("Done."))
    options = RunOptions(
        grants=(Grant(kind="read", target=str(folder)),), execution={"review": False}, memory=False
    )
    async with Runtime() as runtime:
        files = (str(folder),) if attached else ()
        await runtime.send(
            Send(chat=runtime.new_chat().id, text="Go.", files=files, options=options)
        )
    return estimate_tokens(provider.seen()[-1].body)


def measure() -> Iterator[Figure]:
    with throwaway_profile() as scratch, FakeProvider() as provider:
        (profile := Profile.current()).create()
        SettingsFile(profile).set_tier("strong", provider.spec())
        provider.script(purpose="extract", then=lambda seen: reader(seen).but(delay=CALL_SECONDS))
        few, many = write_leases(scratch / "some", FEW), write_leases(scratch / "many", MANY)
        found = probe("extract", str(many), *COLUMNS)
        assert len(provider.seen("extract")) == found["done"] == MANY
        at_once = ProviderLimits().concurrency["openai"]
        least = math.ceil(MANY / at_once) * CALL_SECONDS
        detail = f"{found['seconds']:.0f} s, where {at_once} calls at once allow {least:.0f} s"
        yield Figure(
            "2,000 files, against the limit", found["seconds"] / least, "×", 1.3, None, detail
        )
        yield Figure("CPU time for each file, in the window's process", found["cpu_ms"], "ms")
        detail = f"{found['early_memory']:.0f} MB, then {found['memory']:.0f} MB"
        growth = found["memory"] / found["early_memory"]
        yield Figure("Memory at the end, against after 200 files", growth, "×", 1.2, None, detail)
        detail = f"99% are under {found['p99']:.0f} ms; the longest CPU time in one is "
        detail += f"{found['working_longest']:.0f} ms"
        yield Figure("The window's longest pause", found["longest"], "ms", 50, None, detail)
        for attached in (False, True):
            small, large = (
                asyncio.run(parents_tokens(provider, one, attached=attached)) for one in (few, many)
            )
            name = f"Parent's tokens, 2,000 to 50 files, {'attached' if attached else 'named'}"
            yield Figure(name, large / small, "×", 1.01, None, f"{large:,} and {small:,}")
