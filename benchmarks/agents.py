"""An agent on public questions or on the desk suite: `python -m benchmarks.agents DATA SUITE`.

DATA holds `tatqa/` and `wikitables/`. It takes hours, so results are kept in `build/agents`, and a
second run carries on; delete that folder to measure afresh. The figures cover every agent that has
been run there. smolagents runs a model's code, so it needs bubblewrap, and thus Linux.
"""

import argparse
import asyncio
import json
import os
import shutil
import statistics
import sys
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_core.assets import prompt
from agent_core.cli.terminal import ProgressLine, tell
from agent_core.commands import RunOptions
from agent_core.config.models import ModelSpec, Tiers
from agent_core.config.profile import Profile
from agent_core.evaluation.comparison import compare
from agent_core.evaluation.reporting import Share
from agent_core.evaluation.results import Results, Row
from agent_core.evaluation.runner import Experiment, Rules
from agent_core.evaluation.scoring import UNANSWERABLE, gaia_match
from agent_core.evaluation.solving import Contestant, Question, Solution
from agent_core.evaluation.suites import DESK, Selection, open_suite
from agent_core.runtime import Runtime
from benchmarks._questions import same_answer, tatqa, wikitables
from benchmarks.harness import HALVES, Figure, report
from benchmarks.peers import PEERS, peer_python

SUITES = {"tatqa": tatqa, "wikitables": wikitables}
TARGETS = {"tatqa": 70, "wikitables": 55, DESK: 100 * 32 / 41}
DESK_SEEDS = (1, 2027)
OURS = "assistant"
SECONDS = 900
STEPS = 4
LONGEST_REPLY = 512
PEER = ("smolagents", "pandas", "openpyxl", "pypdf", "python-docx", "pillow")


def selection_of(arguments: argparse.Namespace, out: Path) -> Selection:
    half = HALVES.index(arguments.half)
    if arguments.suite == DESK:
        return Selection(DESK, seed=DESK_SEEDS[half], limit=arguments.limit)
    tasks = SUITES[arguments.suite](arguments.data, half, out / "tasks")
    lines = "".join(f"{json.dumps(task)}\n" for task in tasks)
    (out / "tasks/tasks.jsonl").write_text(lines, "utf-8")
    return Selection(str(out / "tasks/tasks.jsonl"), limit=arguments.limit)


async def run(arguments: argparse.Namespace, out: Path) -> None:
    os.environ["DESKHAND_MODELS"] = str(Profile.current().models)
    model, selection = ModelSpec(model=arguments.model), selection_of(arguments, out)
    scorer = gaia_match if arguments.suite == DESK else same_answer
    rules, progress = Rules(scorer, seconds=SECONDS, parallel=1), ProgressLine()
    async with Runtime(Profile.under(out / "profile")) as runtime:
        if arguments.agent == "smolagents":
            suite = await open_suite(selection, runtime.profile, runtime.keys, progress)
            solver = Smolagents(runtime, model, peer_python("smolagents", *PEER))
            peer = Contestant(model.model, solver.solve, "smolagents")
            await Experiment(suite.problems, [peer], Results(out), rules).run()
            return
        options = RunOptions(
            tiers=Tiers(strong=model),
            agent=arguments.agent,
            execution={"max_iterations": STEPS},
            local_only=model.is_local,
        )
        await compare(
            *(runtime, selection, [options], out, rules),
            on_progress=progress,
            on_notice=tell,
            on_change=lambda so_far: tell(f"{so_far.done} of {so_far.total}"),
        )


def figures(suite: str, model: str, out: Path) -> Iterator[Figure]:
    rows = [row for row in Results(out).rows.values() if row.model == model]
    own = {row.task_id: row for row in rows if row.agent == OURS}
    if not own:
        return
    right = Share.among(row.correct for row in own.values())
    yield Figure("Right", right.rate * 100, "%", at_least=TARGETS[suite], detail=str(right))
    for level in sorted({row.level for row in own.values()} - {""}):
        part = Share.among(row.correct for row in own.values() if row.level == level)
        yield Figure(f"  {level}", part.rate * 100, "%", detail=str(part))
    yield Figure("Median time", statistics.median(row.seconds for row in own.values()), "s")
    answered = [(row.correct, _verdicts(row, out)) for row in own.values() if row.prediction]
    for name, correct, verdict, least in (
        ("Wrong answers that carry a doubt", False, "doubted", 50),
        ("Wrong answers whose claims are all supported", False, "supported", None),
        ("Right answers that carry a doubt", True, "doubted", None),
    ):
        if found := [one == verdict for is_right, one in answered if is_right == correct]:
            share = Share.among(found)
            yield Figure(name, share.rate * 100, "%", at_least=least, detail=str(share))
    for agent in sorted({row.agent for row in rows} - {OURS}):
        shared = [row for row in rows if row.agent == agent and row.task_id in own]
        theirs = Share.among(row.correct for row in shared)
        ours = Share.among(own[row.task_id].correct for row in shared)
        lead, detail = (ours.rate - theirs.rate) * 100, f"{ours} against {theirs}"
        yield Figure(f"Lead over {agent}", lead, "points", at_least=15, detail=detail)


def _verdicts(row: Row, out: Path) -> str:
    events = map(json.loads, (out / str(row.trace)).read_text("utf-8").splitlines())
    last = [event for event in events if event.get("type") == "checked"][-1:]
    verdicts = {claim["verdict"] for event in last for claim in event["claims"]}
    if verdicts & {"contradicted", "unsupported"}:
        return "doubted"
    return "supported" if verdicts == {"supported"} else "unchecked"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("suite", choices=TARGETS)
    parser.add_argument("--half", choices=HALVES, default=HALVES[1])
    parser.add_argument("--limit", type=int, default=60)
    parser.add_argument("--model", default="local/medium")
    parser.add_argument("--agent", choices=(OURS, "direct", "smolagents"), default=OURS)
    arguments = parser.parse_args()
    out = PEERS.parent / "agents" / f"{arguments.suite} {arguments.half}"
    asyncio.run(run(arguments, out))
    return report(figures(arguments.suite, arguments.model, out))


class Smolagents:
    def __init__(self, runtime: Runtime, model: ModelSpec, python: Path) -> None:
        self._model = model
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
        endpoint = await self._gateway.connect(self._model, ProgressLine(), tell)
        replies: list[str] = []
        process.stdin.write(json.dumps({"task": task, "steps": STEPS}).encode() + b"\n")
        while "answer" not in (said := json.loads(await process.stdout.readline())):
            limits = {"stop": said["stop"], "max_tokens": LONGEST_REPLY, "temperature": 0}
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


if __name__ == "__main__":
    sys.exit(main())
