"""`deskhand chat`"""

import argparse
import sys

from agent_core.cli.ask import add_chat_options
from agent_core.cli.options import existing, run_options
from agent_core.cli.signals import ending_by_cancelling
from agent_core.cli.terminal import can_ask, read_line, tell
from agent_core.cli.turn import run_turn, show_result
from agent_core.commands import Send
from agent_core.events import RunFinished
from agent_core.runtime import Runtime

HELP = "/attach PATH adds a file, /continue resumes a stopped run, /quit or Ctrl-D leaves."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_chat_options(parser)


async def run(arguments: argparse.Namespace) -> int:
    with ending_by_cancelling():
        return await _converse(arguments)


async def _converse(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        options = run_options(arguments, runtime, arguments.model, interactive=can_ask())
        chat = arguments.chat or runtime.new_chat(incognito=arguments.incognito).id
        files = [str(file) for file in arguments.file]
        tell(HELP)
        closings = [event for event in runtime.history(chat) if isinstance(event, RunFinished)]
        if closings and closings[-1].status == "needs_input":
            tell(closings[-1].answer)
        while (line := await _prompt()) not in (None, "/quit"):
            if line and line.startswith("/attach "):
                try:
                    files.append(str(existing(line.removeprefix("/attach ").strip(" '\""))))
                except argparse.ArgumentTypeError as error:
                    tell(str(error))
            elif line == "/continue" and not runtime.chats.get(chat).head:
                tell("There is nothing to continue yet.")
            elif line:
                text = "" if line == "/continue" else line
                command = Send(chat=chat, text=text, files=tuple(files), options=options)
                show_result(await run_turn(runtime, command), incognito=arguments.incognito)
                files.clear()
        await runtime.settle()
    return 0


async def _prompt() -> str | None:
    if can_ask():
        print("> ", end="", file=sys.stderr, flush=True)
    line = await read_line(input)
    return None if line is None else line.strip()
