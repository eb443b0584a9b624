"""A whole evaluation of Deskhand's agents, as the command line and the window run it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from agent_core.commands import RunOptions
from agent_core.config.profile import Profile
from agent_core.documents.blocks import counted
from agent_core.errors import DeskhandError
from agent_core.evaluation.own_agents import TRACES, OwnAgent, file_stem
from agent_core.evaluation.report_files import DETAILS, LEADERBOARD, PAGE, write_reports
from agent_core.evaluation.reporting import Standing, standings
from agent_core.evaluation.results import RESULTS, SUPERSEDED, Results, locked
from agent_core.evaluation.runner import Experiment, Rules, digest
from agent_core.evaluation.suites import Selection, open_suite
from agent_core.models.embedded.manager import OnNotice
from agent_core.runtime import Runtime
from agent_core.workers.worker import OnProgress

# Each task may have a Python of its own, so memory runs out before a provider's limit does.
USUAL_PARALLEL = 8
# The agent's own budget, within a task's time limit. The rest is for its last pass.
WORKING_SHARE = 0.75


@dataclass(frozen=True)
class Comparison:
    standings: list[Standing]
    done: int
    total: int
    stops: list[str]


async def compare(
    runtime: Runtime,
    selection: Selection,
    entrants: Sequence[RunOptions],
    out: Path,
    rules: Rules,
    *,
    on_progress: OnProgress,
    on_notice: OnNotice,
    on_change: Callable[[Comparison], object],
) -> Comparison:
    """The reports in `out` cover all its results, and are written even if this is stopped."""
    suite = await open_suite(selection, runtime.profile, runtime.keys, on_progress)
    for notice in suite.notices:
        on_notice(notice)
    with_answers = (RESULTS, SUPERSEDED, DETAILS, PAGE, TRACES, LEADERBOARD)
    closed = [suite.source, *(out / name for name in with_answers)]
    agents = [OwnAgent(runtime, _timed(one, rules.seconds), out, closed) for one in entrants]
    contestants = {(a.contestant.model, a.contestant.agent): a.contestant for a in agents}
    if kept := sum(problem.local_only for problem in suite.problems):
        if kept == len(suite.problems) and not any(agent.spec.is_local for agent in agents):
            raise DeskhandError(
                "These tests are kept on this computer. Add a local model.", "usage"
            )
        on_notice(
            f"Kept on this computer, and given to local models only: {counted(kept, 'test')}."
        )
    providers = runtime.settings.load().providers
    rules = replace(rules, providers=providers, parallel=rules.parallel or USUAL_PARALLEL)
    with locked(out):
        results = Results(out)
        experiment = Experiment(suite.problems, list(contestants.values()), results, rules)
        for agent in agents:
            # A download and a start are no part of the first task's time. A fault will recur.
            with suppress(DeskhandError):
                await runtime.prepare_model(agent.spec, on_progress, on_notice)
        try:
            await experiment.run(lambda: on_change(_so_far(experiment)))
        finally:
            if results.rows:
                await asyncio.to_thread(write_reports, out, standings(results.rows.values()))
    return _so_far(experiment)


def usual_folder(profile: Profile, selection: Selection) -> Path:
    """Where the window keeps a suite's results."""
    name = f"{file_stem(Path(selection.suite).name)}-{digest(selection.suite)[:6]}"
    return profile.data / "comparisons" / name


def earlier_standings(out: Path) -> list[Standing]:
    return standings(Results(out).rows.values())


def _timed(options: RunOptions, seconds: float | None) -> RunOptions:
    budget = {"max_seconds": seconds * WORKING_SHARE} if seconds else {}
    return options.model_copy(update={"execution": {**budget, **options.execution}})


def _so_far(experiment: Experiment) -> Comparison:
    rows, stops = experiment.rows, list(dict.fromkeys(experiment.stops.values()))
    return Comparison(standings(rows), len(rows), len(experiment.trials), stops)
