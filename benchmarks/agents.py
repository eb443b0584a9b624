"""`direct`, our agent and smolagents' CodeAgent on the desk suite, all with `local/small`.

It takes hours, so results are kept in `build/agents`, and a second run carries on. Delete that
folder to measure afresh. The peer runs a model's code, so it needs bubblewrap, and thus Linux.
"""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agent_core.assets import prompt
from agent_core.cli.terminal import ProgressLine, tell
from agent_core.commands import RunOptions
from agent_core.config.models import ModelSpec, Tiers
from agent_core.config.profile import Profile
from agent_core.evaluation.comparison import compare
from agent_core.evaluation.report_files import write_reports
from agent_core.evaluation.reporting import Share, as_text, standings, tables
from agent_core.evaluation.results import Results
from agent_core.evaluation.runner import Experiment, Rules
from agent_core.evaluation.scoring import UNANSWERABLE
from agent_core.evaluation.solving import Contestant, Question, Solution
from agent_core.evaluation.suites import DESK, Selection, open_suite
from agent_core.runtime import Runtime
from benchmarks.harness import Figure
from benchmarks.peers import PEERS, peer_python

MODEL = ModelSpec(model="local/small")
EVERY_TASK = Selection(DESK, seed=2026)
# The peer takes minutes over a task, so the three are compared on seven from each level.
SHARED_TASKS = replace(EVERY_TASK, limit=21)
RULES = Rules(seconds=240)
STEPS = 4
LONGEST_REPLY = 512
PEER = ("smolagents", "pandas", "openpyxl", "pypdf", "python-docx", "pillow")
OUT = PEERS.parent / "agents"


def measure() -> Iterator[Figure]:
    asyncio.run(_run_all())
    rows = list(Results(OUT).rows.values())
    own = [row for row in rows if row.agent == "assistant"]
    shared = {row.task_id for row in rows if row.agent == "smolagents"}
    ranked = standings(row for row in rows if row.task_id in shared)
    write_reports(OUT, standings(rows))
    for table in (*tables(ranked)[:3], *tables(standings(own))[:3]):
        print(as_text(table), end="\n\n")
    ours, theirs = ({one.agent: one for one in ranked}[n] for n in ("assistant", "smolagents"))
    first = Share.among(row.correct for row in own if row.level == "1")
    yield Figure("Our agent on level 1", first.rate * 100, "%", at_least=80, detail=str(first))
    lead = (ours.accuracy.rate - theirs.accuracy.rate) * 100
    detail = f"{ours.accuracy} against {theirs.accuracy}"
    yield Figure("Our lead over smolagents", lead, "points", at_least=20, detail=detail)


async def _run_all() -> None:
    os.environ["DESKHAND_MODELS"] = str(Profile.current().models)
    python, progress = peer_python("smolagents", *PEER), ProgressLine()
    options = RunOptions(
        tiers=Tiers(strong=MODEL), execution={"max_iterations": STEPS}, local_only=True
    )
    async with Runtime(Profile.under(OUT / "profile")) as runtime:
        # In turn, so that each keeps its prompt cached.
        for agent, tasks in (("assistant", EVERY_TASK), ("direct", SHARED_TASKS)):
            entrant = options.model_copy(update={"agent": agent})
            await compare(
                *(runtime, tasks, [entrant], OUT, RULES),
                on_progress=progress,
                on_notice=tell,
                on_change=lambda so_far: tell(f"{so_far.done} of {so_far.total}"),
            )
        suite = await open_suite(SHARED_TASKS, runtime.profile, runtime.keys, progress)
        peer = Contestant(MODEL.model, Smolagents(runtime, python).solve, "smolagents")
        await Experiment(suite.problems, [peer], Results(OUT), RULES).run()


class Smolagents:
    def __init__(self, runtime: Runtime, python: Path) -> None:
        self._gateway = runtime._services.gateway
        self._python = python

    async def solve(self, model: str, question: Question) -> Solution:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(shutil.copytree(question.home, f"{folder}/w") if question.home else folder)
            for file in question.files:
                (shutil.copytree if file.is_dir() else shutil.copy)(file, work / file.name)
            process = await asyncio.create_subprocess_exec(
                *self._command(work), stdin=PIPE, stdout=PIPE, limit=2**24
            )
            try:
                return await self._converse(process, _task(question))
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    async def _converse(self, process: asyncio.subprocess.Process, task: str) -> Solution:
        assert process.stdin
        assert process.stdout
        endpoint = await self._gateway.connect(MODEL, ProgressLine(), tell)
        replies: list[str] = []
        process.stdin.write(json.dumps({"task": task, "steps": STEPS}).encode() + b"\n")
        while "answer" not in (said := json.loads(await process.stdout.readline())):
            limits = {"stop": said["stop"], "max_tokens": LONGEST_REPLY}
            request = self._gateway.build_request(endpoint, said["messages"], limits)
            replies.append((await self._gateway.attempt(endpoint, *request, None)).text)
            process.stdin.write(json.dumps(replies[-1]).encode() + b"\n")
        return Solution(
            final_answer=said["answer"],
            is_solvable=said["answer"].strip(" .").lower() != UNANSWERABLE,
            reasoning_trace="\n\n".join(replies),
            cost_usd=0,
        )

    def _command(self, work: Path) -> list[str]:
        probe = Path(__file__).with_name("_smolagents_probe.py")
        shown = ("/usr", "/lib", "/lib64", "/bin", sys.base_prefix, self._python.parents[1], probe)
        return [
            *("bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
            *("--clearenv", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
            *(word for path in map(str, shown) for word in ("--ro-bind-try", path, path)),
            *("--bind", str(work), "/home/user", "--chdir", "/home/user"),
            *("--setenv", "HOME", "/home/user", str(self._python), "-P", str(probe)),
        ]


def _task(question: Question) -> str:
    """With the instructions on the answer's form that our own agents get."""
    names = ", ".join(file.name + "/" * file.is_dir() for file in question.files)
    files = f"\nThe files are in the working folder: {names}" if names else ""
    giving_up = f"If it can't be answered, answer: {UNANSWERABLE}"
    return f"{question}{files}\n{prompt('exact')} {giving_up}"
