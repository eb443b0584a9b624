"""`deskhand export`"""

import argparse
import sys

from agent_core.runtime import Runtime
from agent_core.transfer.export import FORMATS
from agent_core.transfer.transcript import Transcript


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chat", help="the chat's id, which `deskhand search` lists")
    parser.add_argument("--format", choices=FORMATS, default="md", help="the default is md")


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        transcript = Transcript.of(runtime.branch(arguments.chat))
    sys.stdout.write(FORMATS[arguments.format](transcript))
    return 0
