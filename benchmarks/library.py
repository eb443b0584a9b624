"""What importing the library costs."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.harness import Figure, throwaway_profile

ROUNDS = 7
PROBE = """
import json, sys, time
started = time.perf_counter()
{statement}
took = time.perf_counter() - started
print(json.dumps([took, list({{"PySide6", "litellm"}} & {{*sys.modules}})]))
"""


def measure() -> Iterator[Figure]:
    with throwaway_profile() as folder:
        # An installed package has its bytecode, which a checkout may be set not to write.
        os.environ.update(PYTHONPYCACHEPREFIX=str(folder), PYTHONDONTWRITEBYTECODE="")
        yield from figures()


def figures() -> Iterator[Figure]:
    heavy: set[str] = set()
    for statement in ("import agent_core", "from agent_core import *"):
        command = [sys.executable, "-P", "-c", PROBE.format(statement=statement)]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
        heavy.update(name for _, loaded in runs for name in loaded)
        yield Figure(statement, statistics.median(took for took, _ in runs) * 1000, "ms", 500)
    yield Figure("of Qt and litellm, loaded", len(heavy), "", 0, detail=" ".join(heavy))
