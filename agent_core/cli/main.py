"""Parsing the command line and running the command."""

import argparse
import asyncio
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from agent_core import __version__
from agent_core.cli import COMMANDS
from agent_core.errors import KnownError, code_of, explain

FAILED, WRONG_CALL, INTERRUPTED = 1, 2, 130


def main(words: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    parser = argparse.ArgumentParser(
        prog="deskhand",
        description="Drop in any file, ask, and get an answer you can check. With no command, "
        "`deskhand [PATH…]` opens the window with those files attached, and `deskhand --quick` "
        "a small one for a quick question.",
    )
    parser.add_argument("--version", action="version", version=f"Deskhand {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in words[:1]:  # the others' imports are not paid for
            module = import_module(f"agent_core.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        exit_code: int = asyncio.run(arguments.run(arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `deskhand read big.csv | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (KnownError, OSError) as error:
        print(f"deskhand: {explain(error)}", file=sys.stderr)
        wrong_call = code_of(error) in ("usage", "no_chat", "changed")
        return WRONG_CALL if wrong_call else FAILED
    return exit_code
