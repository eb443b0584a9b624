"""`deskhand read`"""

import argparse
import getpass
import os
import sys
from contextlib import closing
from itertools import chain
from pathlib import Path

from agent_core.cli.terminal import ProgressLine, printable, read_line
from agent_core.config.keys import KeyStore
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.documents.excerpts import heading, lines
from agent_core.documents.library import Library
from agent_core.errors import DeskhandError
from agent_core.file_names import escaped, unescaped
from agent_core.safety.walk import NOISE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="a file, a folder, or ARCHIVE/MEMBER")
    parser.add_argument("--encoding", help="of a text file, in place of the guess: cp1252, cp932…")
    parser.add_argument("--language", help="of a recording, in place of the guess: en, de, ja…")
    parser.add_argument(
        "--password-stdin",
        action="store_true",
        help="take a locked file's password from standard input; on a terminal it is asked for",
    )


async def run(arguments: argparse.Namespace) -> int:
    path = Path(unescaped(str(arguments.path.expanduser().absolute())))
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        _list_folder(path)
        return 0

    async def ask_password(problem: str) -> str | None:
        if arguments.password_stdin:
            return sys.stdin.readline().rstrip("\r\n")
        if sys.stdin.isatty():
            return await read_line(lambda: getpass.getpass(f"\r\x1b[K{problem.capitalize()}: "))
        raise DeskhandError(f"{problem}. Give it with --password-stdin", "password")

    profile = Profile.current()
    profile.create()
    progress = ProgressLine() if sys.stderr.isatty() else None
    keys = KeyStore(SettingsFile(profile))
    keys.conceal_stored()
    with closing(Library(profile, keys)) as library:
        library.choose(path, encoding=arguments.encoding, language=arguments.language)
        try:
            document = await library.open(
                path, None, progress, effort="full", ask_password=ask_password
            )
        finally:
            if progress:
                progress("")
    on_terminal = sys.stdout.isatty()
    for line in chain(heading(document), lines(document.blocks())):
        print(printable(line) if on_terminal else line)
    return 0


def _list_folder(root: Path) -> None:
    print(f"{root.name}: a folder")
    for folder, inner, files in os.walk(root):
        entered = sorted(set(inner) - NOISE)
        for name in sorted([*files, *(f"{name}/" for name in inner if name in NOISE)]):
            print(printable(escaped((Path(folder).relative_to(root) / name).as_posix())))
        inner[:] = entered
