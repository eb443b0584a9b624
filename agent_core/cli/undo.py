"""`deskhand undo`"""

import argparse

from agent_core.cli.terminal import printable, tell
from agent_core.cli.turn import describe_change
from agent_core.runtime import Runtime

PARTIAL = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chat", help="the chat's id")
    about = "an earlier run, in place of the last"
    parser.add_argument("--run", dest="run_id", metavar="ID", help=about)


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        undone = await runtime.undo(arguments.chat, arguments.run_id)
        earlier = runtime.runs_to_undo(arguments.chat)
    for change in undone.changes:
        print(printable(f"Undone: {describe_change(change)}"))
    for note in undone.notes:
        print(printable(note))
    if undone.complete and not undone.changes:
        print("Nothing is left to undo in that run.")
    if undone.complete and earlier:
        tell(f"Another run changed files too: deskhand undo {arguments.chat} --run {earlier[-1]}")
    return 0 if undone.complete else PARTIAL
