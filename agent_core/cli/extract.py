"""`deskhand extract`"""

import argparse
import json
from pathlib import Path

from agent_core.cli.options import add_run_options, existing, run_options
from agent_core.cli.signals import ending_by_cancelling
from agent_core.cli.terminal import can_ask, tell
from agent_core.cli.turn import EXIT_CODES, describe_usage, run_turn
from agent_core.commands import Send
from agent_core.errors import DeskhandError
from agent_core.events import Extraction, RunFinished
from agent_core.extraction.columns import TYPES, parse_column, require_valid
from agent_core.extraction.rows import Row, as_json, listings, tally
from agent_core.extraction.tables import require_savable
from agent_core.results import RunResult
from agent_core.runtime import Runtime

FAILURES_NAMED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", type=existing, help="a file, or a folder of them")
    about = f"a question for every file; the types are {', '.join(TYPES)}"
    add("--column", metavar="NAME[:TYPE]=QUESTION", action="append", required=True, help=about)
    about = "write the table as .xlsx, .csv or .json"
    add("--out", metavar="FILE", type=lambda text: Path(text).expanduser().absolute(), help=about)
    about = "take several rows from a file, one for each of these, as in 'invoice line'"
    add("--row-per", metavar="THING", default="", help=about)
    add("--yes", action="store_true", help="do not ask before a large job")
    add("--incognito", action="store_true", help="keep no chat, and so no rows to carry on from")
    add("--json", action="store_true", help="print the table as JSON")
    add_run_options(parser)


async def run(arguments: argparse.Namespace) -> int:
    extraction = _extraction(arguments)
    with ending_by_cancelling():
        async with Runtime() as runtime:
            interactive = can_ask() and not arguments.yes
            options = run_options(arguments, runtime, arguments.model, interactive=interactive)
            chat = runtime.new_chat(incognito=arguments.incognito).id
            command = Send(chat=chat, text=extraction.title, extraction=extraction, options=options)
            result = await run_turn(runtime, command)
            events = runtime.history(chat)
            if not (listed := listings(events)):
                if result.status == "cancelled":
                    return EXIT_CODES["cancelled"]
                [closing] = [event for event in events if isinstance(event, RunFinished)]
                is_usage = closing.error_code == "usage"
                raise DeskhandError(result.error or "", "usage" if is_usage else "error")
            [listing] = listed.values()
            rows = await runtime.extractions.rows(listing)
            if arguments.out:
                await runtime.extractions.save(extraction, rows, arguments.out)
    if arguments.json:
        print(json.dumps(as_json(extraction, rows), ensure_ascii=False), flush=True)
    _report(rows, result)
    if result.status in ("cancelled", "failed"):
        return EXIT_CODES[result.status]
    return 0 if all(row.status == "done" for row in rows) else EXIT_CODES["partial"]


def _extraction(arguments: argparse.Namespace) -> Extraction:
    """All that can be wrong with the call is found before any file is paid for."""
    out: Path | None = arguments.out
    if not (out or arguments.json):
        raise DeskhandError("Say where the table goes: --out FILE, or --json.", "usage")
    if out:
        require_savable(out)
        if out.exists() and any(map(out.samefile, arguments.paths)):
            raise DeskhandError(f"{out.name} is a file to ask. Choose another --out.", "usage")
    extraction = Extraction(
        paths=tuple(map(str, arguments.paths)),
        columns=tuple(map(parse_column, arguments.column)),
        row_per=arguments.row_per.strip(),
        left_out=(str(out),) if out else (),
    )
    require_valid(extraction)
    return extraction


def _report(rows: list[Row], result: RunResult) -> None:
    for row in [row for row in rows if row.error][:FAILURES_NAMED]:
        tell(f"! {row.file.name}: {row.error}")
    tell(tally(rows))
    if any(row.status == "waiting" for row in rows):
        tell(f"{result.error or 'Stopped.'} The same command carries on.")
    tell(describe_usage(result.usage))
