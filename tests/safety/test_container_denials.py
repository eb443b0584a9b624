"""The notebook as the AppContainer backend starts it, with the container's denials simulated."""

import asyncio
import json
import os
import sys
from contextlib import closing

import pytest

from agent_core.assets import asset
from agent_core.sandbox import appcontainer, sandbox
from agent_core.workers.process import spawn
from tests.support import container_denials
from tests.support.sandbox import Bench


@pytest.fixture
def contained(profile, home, monkeypatch):
    def without_the_container(command, variables, **options):
        *_, module, policy = json.loads(command[-1])["command"]
        helper = [sys.executable, "-P", container_denials.__file__, module, policy]
        return spawn(helper, variables, **options)

    monkeypatch.setattr(appcontainer, "spawn", without_the_container)
    monkeypatch.setattr(appcontainer.AppContainer, "isolates", False)
    monkeypatch.setattr(sandbox, "backends_for", lambda *_: [appcontainer.AppContainer()])
    bench = Bench(profile, home)
    with closing(bench.sandbox):
        yield bench


async def test_code_runs_without_the_null_device(contained):
    outcome = await contained.run(
        f"import sys\nprint(repr(sys.stdin.read()))\nopen({os.devnull!r})"
    )
    assert contained.session.backend.name == "appcontainer"
    assert (outcome.printed.split()[0], outcome.error) == ("''", "PermissionError")
    flood = "threading.Timer(0.7, os.write, (1, b'x' * 10**6))"
    await contained.run(f"import os, threading\nlate = {flood}\nlate.start()")
    await asyncio.sleep(0.5)
    assert (await contained.run("late.join(); 6 * 7")).printed.endswith("42\n")


async def test_temporary_folders_and_the_libraries_work(contained):
    code = """
import tempfile
with tempfile.TemporaryDirectory() as folder:
    pd.DataFrame({"n": [1]}).to_excel(f"{folder}/t.xlsx")
plt.plot([1, 2])
print(load_text("a.docx"))
"""
    outcome = await contained.run(code, asset("doctor/documents/a.docx"))
    assert outcome.error is None, outcome.printed
    assert [file.name for file in outcome.files] == ["plot.png"]
