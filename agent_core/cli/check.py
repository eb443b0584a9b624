"""`deskhand check`"""

import argparse
from pathlib import Path

from agent_core.cli.options import existing
from agent_core.cli.signals import ending_by_cancelling
from agent_core.cli.terminal import can_ask, printable, tell
from agent_core.cli.turn import EXIT_CODES, run_turn, show_claims
from agent_core.commands import RunOptions, Send
from agent_core.models.addons import CHECKER
from agent_core.results import RunResult, checks_of
from agent_core.runtime import Runtime
from agent_core.transfer.commented import require_possible

DOUBTED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("draft", type=existing, help="the document whose claims are checked")
    about = "a file or folder that it rests on"
    add(
        "--file",
        metavar="SOURCE",
        action="extend",
        nargs="+",
        type=existing,
        required=True,
        help=about,
    )
    about = "write a copy with the findings as comments: of the draft's kind, or .md"
    add("--out", metavar="COPY", type=lambda text: Path(text).expanduser().absolute(), help=about)
    add("--incognito", action="store_true", help="keep no chat of it")
    add("--local-only", action="store_true", help="keep its chat on this computer")
    add("--json", action="store_true", help="print only the result object")


async def run(arguments: argparse.Namespace) -> int:
    draft: Path = arguments.draft
    if arguments.out:
        require_possible(draft, arguments.out)
    with ending_by_cancelling():
        async with Runtime() as runtime:
            chat = runtime.new_chat(incognito=arguments.incognito).id
            options = RunOptions(interactive=can_ask(), local_only=arguments.local_only)
            files = tuple(map(str, [draft, *arguments.file]))
            text = f"Check {draft.name} against its sources."
            result = await run_turn(
                runtime, Send(chat=chat, text=text, files=files, draft=files[0], options=options)
            )
            if arguments.out and (findings := checks_of(runtime.history(chat))):
                await runtime.transfers.save_commented(draft, findings, arguments.out)
            if arguments.json:
                print(result.model_dump_json(), flush=True)
            else:
                _show(result, has_checker=runtime.addons.is_installed(CHECKER))
    if result.status != "completed":
        return EXIT_CODES["cancelled" if result.status == "cancelled" else "failed"]
    return DOUBTED if any(claim.is_doubted for claim in result.claims) else 0


def _show(result: RunResult, *, has_checker: bool) -> None:
    show_claims(result.claims, lambda line: print(printable(line)))
    for line in filter(None, (*result.warnings, result.error)):
        tell(line)
    if not has_checker and any(not claim.figure for claim in result.claims):
        tell(f"Sentences were not checked. To check them too: deskhand models download {CHECKER}")
