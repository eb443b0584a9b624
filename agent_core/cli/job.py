"""`deskhand job`"""

import argparse
import json
from datetime import datetime

from agent_core.cli.options import add_run_options, existing, run_options
from agent_core.cli.signals import ending_by_cancelling
from agent_core.cli.terminal import can_ask, printable
from agent_core.cli.turn import EXIT_CODES, failed_result, run_turn, show_result
from agent_core.commands import RunSpec, Send
from agent_core.errors import DeskhandError, code_of
from agent_core.events import Extraction
from agent_core.extraction.columns import parse_column, require_valid
from agent_core.projects.jobs import DEFAULT_CAP, Job, in_project
from agent_core.results import RunResult
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="save a job, which has only the grants given here")
    add.add_argument("name")
    what = add.add_mutually_exclusive_group(required=True)
    what.add_argument("--question", metavar="TEXT", help="what each run is asked")
    about = "keep a table of the watched or attached files, as `extract` does"
    what.add_argument("--column", metavar="NAME[:TYPE]=QUESTION", action="append", help=about)
    when = add.add_mutually_exclusive_group()
    when.add_argument("--schedule", metavar="CRON", help="in local time, as in '0 9 * * MON'")
    when.add_argument("--watch", metavar="DIR", help="run on the files that land there")
    about = "attach a file or folder to each run"
    add.add_argument("--file", metavar="PATH", action="append", type=existing, help=about)
    add_run_options(add)
    actions.add_parser("list", help="show the jobs, with their last and next runs")
    for action, about in (
        ("run", "run one now"),
        ("pause", "stop one from starting by itself"),
        ("resume", "let it start by itself again"),
        ("remove", "remove one; the chats of its runs stay"),
    ):
        actions.add_parser(action, help=about).add_argument("name")
    add_run_options(actions.choices["run"])
    for one in actions.choices.values():
        one.add_argument("--json", action="store_true", help="print JSON")


async def run(arguments: argparse.Namespace) -> int:
    with ending_by_cancelling():
        async with Runtime() as runtime:
            jobs = runtime.jobs
            if arguments.action == "run":
                return await _run_job(runtime, arguments)
            if arguments.action == "list":
                described = [
                    _as_json(job) if arguments.json else _as_text(job) for job in jobs.all()
                ]
                print(json.dumps(described) if arguments.json else "\n".join(map(str, described)))
                return 0
            if arguments.action == "add":
                job = jobs.save(_new_job(runtime, arguments))
            else:
                job = jobs.get(arguments.name)
                getattr(jobs, arguments.action)(job.id)
            kept = jobs.find(job.id)
    said = _as_text(kept) if kept else printable(f"Removed {job.name}.")
    print(json.dumps(_as_json(kept or job)) if arguments.json else said)
    return 0


def _new_job(runtime: Runtime, arguments: argparse.Namespace) -> Job:
    options = in_project(run_options(arguments, runtime, arguments.model), runtime.projects)
    files = tuple(map(str, arguments.file or ()))
    spec = RunSpec(text=arguments.question or "", files=files, options=options)
    if arguments.column:
        table = Extraction(paths=files, columns=tuple(map(parse_column, arguments.column)))
        require_valid(table.model_copy(update={"paths": files or (arguments.watch or "",)}))
        spec = RunSpec(extraction=table, options=options)
    cap = DEFAULT_CAP if arguments.max_cost is None else max(arguments.max_cost, 0)
    when = {"schedule": arguments.schedule, "watch": arguments.watch}
    return Job(name=arguments.name, spec=spec, max_cost=cap, **when)


async def _run_job(runtime: Runtime, arguments: argparse.Namespace) -> int:
    given, attended = run_options(arguments, runtime, arguments.model), can_ask()
    if given.grants or given.project or given.agent or "max_cost" in given.execution:
        raise DeskhandError(
            "A job's grants, cap, project and agent are those that it was saved with. Give them "
            "to `job add`.",
            "usage",
        )

    async def send(command: Send) -> RunResult:
        saved = command.options
        changes = {
            "tiers": saved.tiers.overridden_by(given.tiers),
            "execution": saved.execution | given.execution,
            "memory": given.memory and saved.memory,
            "local_only": given.local_only or saved.local_only,
        }
        command = command.model_copy(update={"options": saved.model_copy(update=changes)})
        return await run_turn(runtime, command, asks=attended)

    try:
        result = await runtime.job_runner.run(arguments.name, attended=attended, send=send)
    except (DeskhandError, OSError) as error:
        if not arguments.json or code_of(error) == "usage":
            raise
        result = failed_result(error)
    show_result(result, as_json=arguments.json)
    await runtime.settle()
    return EXIT_CODES[result.status]


def _as_json(job: Job) -> dict[str, object]:
    last = job.last_run
    return job.model_dump(include={"name", "schedule", "watch", "paused", "max_cost"}) | {
        "question": job.spec.text,
        "grants": [grant.model_dump() for grant in job.spec.options.grants],
        "next_run": _local(job.next_run) if job.next_run else None,
        "last_run": last and last.model_dump(exclude={"files"}) | {"at": _local(last.at)},
    }


def _as_text(job: Job) -> str:
    lines = [f"{job.name}: {job.when}", f"May: {'; '.join(job.terms)}"]
    if last := job.last_run:
        lines.append(f"Last run: {_local(last.at)}, {last.status}, chat {last.chat}")
    if job.paused:
        lines.append(f"Paused. {job.paused}")
    elif job.next_run:
        lines.append(f"Next run: {_local(job.next_run)}, if Deskhand is open")
    return printable("\n  ".join(lines))


def _local(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")
