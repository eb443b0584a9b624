"""`deskhand eval`"""

import argparse
import os
from pathlib import Path

from agent_core.cli.options import above, add_run_options, run_options
from agent_core.cli.terminal import ProgressLine, printable, tell
from agent_core.evaluation.comparison import Comparison, compare
from agent_core.evaluation.report_files import PAGE
from agent_core.evaluation.reporting import as_text, tables
from agent_core.evaluation.runner import Rules
from agent_core.evaluation.scoring import SCORERS
from agent_core.evaluation.suites import Selection
from agent_core.runtime import Runtime

UNFINISHED = 3
BAR = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", metavar="TASKS", help="a JSON Lines, Parquet or CSV file, desk, gaia or mine")
    add("--out", metavar="DIR", default="eval-results", help="where the results go, or resume")
    add("--level", metavar="N", action="append", default=[], help="only tasks of this level")
    add("--limit", metavar="N", type=above(0, int), help="only the first N tasks")
    add("--split", choices=("validation", "test"), default="validation", help="of gaia")
    add("--seed", metavar="N", type=int, default=0, help="which instance of desk")
    add("--scorer", choices=SCORERS, default="gaia", help="plain ignores only case and margins")
    add("--time-limit", metavar="S", type=above(0, float), help="for each task")
    add("--parallel", metavar="N", type=above(0, int), help="tasks at once for each provider")
    add("--redo", action="store_true", help="run again the tasks whose settings have changed")
    add("--redo-errors", action="store_true", help="run again the tasks that ended in an error")
    add_run_options(parser, several=True)


async def run(arguments: argparse.Namespace) -> int:
    given, out = arguments, Path(os.path.abspath(os.path.expanduser(arguments.out)))
    selection = Selection(given.tasks, tuple(given.level), given.limit, given.seed, given.split)
    rules = Rules(
        scorer=SCORERS[given.scorer],
        max_cost=given.max_cost,
        seconds=given.time_limit,
        parallel=given.parallel,
        redo_changed=given.redo,
        redo_errors=given.redo_errors,
    )
    progress = ProgressLine()

    def show_bar(so_far: Comparison) -> None:
        done = so_far.done / so_far.total
        bar = ("█" * round(BAR * done)).ljust(BAR, "░")
        right = sum(one.accuracy.hits for one in so_far.standings)
        progress(f"{bar} {so_far.done} of {so_far.total} done, {right} correct", done)

    async with Runtime() as runtime:
        entrants = [
            # The money cap is the whole evaluation's, not each task's.
            run_options(_with(given, agent=agent, max_cost=None), runtime, model)
            for model in given.model or [None]
            for agent in given.agent or [None]
        ]
        found = await compare(
            runtime,
            selection,
            entrants,
            out,
            rules,
            on_progress=progress,
            on_notice=tell,
            on_change=show_bar,
        )
    tell("")
    if found.standings:
        print(printable("\n\n".join(map(as_text, tables(found.standings)))))
        tell(f"The report is {out / PAGE}")
    if left := found.total - found.done:
        tell("\n".join([*found.stops, f"Left to do: {left}. The same command carries on."]))
    return UNFINISHED if left else 0


def _with(arguments: argparse.Namespace, **changes: object) -> argparse.Namespace:
    return argparse.Namespace(**{**vars(arguments), **changes})
