"""`deskhand read`"""

import argparse
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path

from agent_core.cli.terminal import ProgressLine, printable
from agent_core.config.profile import Profile
from agent_core.documents.excerpts import heading, lines
from agent_core.documents.library import Library


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path)


async def run(arguments: argparse.Namespace) -> int:
    profile = Profile.current()
    profile.create()
    with closing(Library(profile)) as library:
        path = arguments.path.expanduser().absolute()
        document = await library.open(
            path, on_progress=ProgressLine() if sys.stderr.isatty() else None
        )
    on_terminal = sys.stdout.isatty()
    for line in chain(heading(document), lines(document.blocks())):
        print(printable(line) if on_terminal else line)
    return 0
