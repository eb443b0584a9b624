"""The real window on a profile of 5,000 chats. It needs a display; `xvfb-run` will do."""

import os
from collections.abc import Iterator

from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from benchmarks._profile_of_years import LONG_CHAT, LONGEST, SEARCHES, fill
from benchmarks.harness import Figure, side_by_side, throwaway_profile
from benchmarks.window import ANSWERS, compile_as_installed, pause_figure, probe
from tests.support.provider import FakeProvider
from tests.support.turns import say

TURNS = 200
SHORT_ANSWER = ANSWERS["mixed"].partition("## Part 2")[0]


def measure() -> Iterator[Figure]:
    compile_as_installed()
    with throwaway_profile() as scratch, FakeProvider() as provider:
        full, empty = os.environ["DESKHAND_HOME"], str(scratch / "empty")
        fill(Profile.current())
        for home in (full, empty):
            os.environ["DESKHAND_HOME"] = home
            Profile.current().create()
            SettingsFile(Profile.current()).set_tier("strong", provider.spec(context_window=10**6))

        def start(home: str) -> float:
            os.environ["DESKHAND_HOME"] = home
            return probe("listed")["listed"]

        bare, ours = side_by_side(lambda: start(empty), lambda: start(full), rounds=9)
        detail = f"{ours:.2f} s against {bare:.2f} s"
        yield Figure(
            "start to listed chats ÷ an empty profile", ours / bare, "×", 1.2, detail=detail
        )

        searches = probe("search", *SEARCHES)
        slowest = max(SEARCHES, key=searches.__getitem__)
        yield Figure("the slowest search, drawn", searches[slowest], "ms", 50, detail=slowest)
        opening = probe("open", LONG_CHAT)
        yield Figure(f"opening {LONGEST:,} messages, drawn", opening["open"], "ms", 150)
        yield Figure("idle CPU, with helpers", opening["idle"], "%", 0.5)

        # Each at about 500 tokens a second.
        provider.script(*[say(ANSWERS["mixed"][:30_000], piece=20, pace=0.01)] * 3)
        pauses = probe("three")
        yield pause_figure("pauses with three chats streaming, p99", pauses, "p99", 16)
        yield pause_figure("the longest of them", pauses, "longest", 50)

        provider.script(then=say(SHORT_ANSWER, piece=80))
        memory = probe("turns", str(TURNS))
        early, late = memory["quarter"], memory["end"]
        name = f"memory after {TURNS} turns ÷ after {TURNS // 4}"
        yield Figure(name, late / early, "×", 1.1, detail=f"{late:.0f} MB against {early:.0f} MB")
