"""`deskhand search`"""

import argparse
import sys
from datetime import date

from agent_core.cli.terminal import printable
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="WORDS", help="all must be in one message")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="the most chats to list")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        hits = runtime.search(" ".join(arguments.words), arguments.limit)
    for hit in hits:
        fields = (hit.chat, str(date.fromtimestamp(hit.updated)), hit.title, hit.excerpt)
        print(hit.model_dump_json() if arguments.json else printable("\t".join(fields)))
    if not hits:
        print("No chat has those words.", file=sys.stderr)
    return 0
