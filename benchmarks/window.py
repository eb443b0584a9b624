"""Start-up, memory and pauses of the real window. It needs a display; `xvfb-run` will do."""

import compileall
import json
import subprocess
import sys
import time
from collections.abc import Iterator

import agent_core
import desktop
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from benchmarks.harness import Figure, side_by_side, throwaway_profile
from tests.support.provider import FakeProvider
from tests.support.turns import say

LINES = 3000
_SECTION = """## Part {n}

Revenue in part {n} rose by **4.2%**, as `growth()` shows in [the report](https://example.com).

- North held its share
- South fell back a little

| Region | Units |
|---|--:|
| West | {n} |

```python
total = sum(row.units for row in rows)  # part {n}
```

"""
ANSWERS = {
    "mixed": "".join(_SECTION.format(n=n) for n in range(LINES // _SECTION.count("\n"))),
    "code": "```python\n" + "".join(f"total_{n} = add({n}, 'a')\n" for n in range(LINES)) + "```",
    "table": "| A | B |\n|---|--:|\n" + "".join(f"| Row {n} | {n * 7} |\n" for n in range(LINES)),
    "list": "".join(f"- Item {n} of a very long list\n" for n in range(LINES)),
}


def probe(*words: str) -> dict[str, float]:
    started = time.time()
    lines = subprocess.check_output([sys.executable, "-m", "benchmarks._window_probe", *words])
    figures = {key: value for line in lines.splitlines() for key, value in json.loads(line).items()}
    moments = {"start": figures["painted"], "listed": figures.get("listed", started)}
    return figures | {name: moment - started for name, moment in moments.items()}


def pause_figure(name: str, run: dict[str, float], which: str, at_most: float) -> Figure:
    detail = f"{run[f'working_{which}']:.0f} ms in CPU time"
    return Figure(name, run[which], "ms", at_most, detail=detail)


def compile_as_installed() -> None:
    for package in (agent_core, desktop):
        compileall.compile_dir(package.__path__[0], quiet=1)


def measure() -> Iterator[Figure]:
    compile_as_installed()
    with throwaway_profile(), FakeProvider() as provider:
        SettingsFile(Profile.current()).set_tier("strong", provider.spec(context_window=10**6))
        empty, ours = side_by_side(
            lambda: probe("empty")["start"], lambda: probe("start")["start"], rounds=9
        )
        detail = f"{ours:.2f} s against {empty:.2f} s"
        yield Figure("window on screen ÷ an empty Qt window", ours / empty, "×", 3, detail=detail)

        used = {}
        for shape, text in ANSWERS.items():
            provider.script(say(text, piece=40, pace=0.002))
            used[shape] = probe("stream")

    def worst(figure: str) -> float:
        return max(run[figure] for run in used.values())

    yield Figure("longest pause while the core warms up", worst("warming_up"), "ms", 50)
    for shape, run in used.items():
        name = f"longest pause while {LINES:,} lines stream: {shape}"
        yield pause_figure(name, run, "longest", 50)
    yield Figure("the window's process, warm", worst("warm_memory"), "MB", 150)
    yield Figure(f"the same, showing a {LINES:,}-line answer", worst("memory"), "MB", 150)
    yield Figure("its helper (litellm)", worst("helpers"), "MB")
