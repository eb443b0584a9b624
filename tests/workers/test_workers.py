"""The helper mechanism, on the helper that walks and searches."""

import asyncio
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from agent_core.documents.blocks import Block, Facts
from agent_core.documents.document import write_document
from agent_core.errors import DeskhandError
from agent_core.workers.process import spawn
from agent_core.workers.worker import Worker

MODULE = "agent_core.tools.files_helper"
ENDLESS = "(a+)+b"


@pytest.fixture
def store(home):
    write_document(home / "a.sqlite", [Block("line=1", "a" * 60)], Facts("text"))
    return str(home / "a.sqlite")


@pytest.fixture
def worker():
    def launch(command):
        worker.processes.append(popen := spawn(command))
        return popen

    with closing(Worker(MODULE, launch=launch)) as worker:
        worker.processes = []
        yield worker


async def hits(worker, store, pattern="a"):
    return (await worker.call("matching_blocks", store=store, pattern=pattern))["total"]


async def test_a_cancel_ends_work_that_no_signal_would_and_the_next_call_starts_anew(worker, store):
    assert await hits(worker, store) == 1
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(hits(worker, store, ENDLESS), 0.3)
    assert await hits(worker, store) == 1
    assert [process.poll() is None for process in worker.processes] == [False, True]


async def test_a_helper_that_dies_gives_an_error(worker, store):
    await hits(worker, store)
    asyncio.get_running_loop().call_later(0.2, worker.processes[0].kill)
    with pytest.raises(DeskhandError) as raised:
        await hits(worker, store, ENDLESS)
    assert raised.value.code == "helper_died"


async def test_a_failure_in_a_function_leaves_the_helper_serving(worker, store):
    with pytest.raises(DeskhandError, match="pattern"):
        await worker.call("matching_blocks", store=store)
    assert (await hits(worker, store), len(worker.processes)) == (1, 1)


def test_a_helper_stuck_in_a_pattern_ends_after_its_parent(store):
    script = f"""
import asyncio
from agent_core.workers.worker import Worker
async def main(worker=Worker({MODULE!r})):
    await worker.call("matching_blocks", store={store!r}, pattern="a")
    asyncio.get_running_loop().call_later(0.5, lambda: print(flush=True))
    await worker.call("matching_blocks", store={store!r}, pattern={ENDLESS!r}, seconds=2)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        helpers = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    _, left = psutil.wait_procs(helpers, timeout=5)
    left = [helper for helper in left if helper.status() != psutil.STATUS_ZOMBIE]
    for helper in left:
        helper.kill()
    assert (bool(helpers), left) == (True, [])
