"""`deskhand ask`"""

import argparse

from agent_core.cli.options import add_run_options, existing, run_options
from agent_core.cli.signals import ending_by_cancelling
from agent_core.cli.terminal import can_ask
from agent_core.cli.turn import EXIT_CODES, failed_result, run_turn, show_claims, show_result
from agent_core.commands import Send
from agent_core.errors import DeskhandError, code_of
from agent_core.events import Event
from agent_core.results import checks_of
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("question", help='what to ask; "" with --chat carries on a stopped run')
    add_chat_options(parser)
    parser.add_argument("--json", action="store_true", help="print only the result object")


def add_chat_options(parser: argparse.ArgumentParser) -> None:
    about = "attach a file or folder, which grants reading it"
    parser.add_argument(
        "--file", metavar="PATH", action="append", type=existing, default=[], help=about
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--chat", metavar="ID", help="continue that chat")
    which.add_argument("--incognito", action="store_true", help="keep neither chat nor memories")
    add_run_options(parser)


async def run(arguments: argparse.Namespace) -> int:
    with ending_by_cancelling():
        return await _ask(arguments)


async def _ask(arguments: argparse.Namespace) -> int:
    try:
        async with Runtime() as runtime:
            options = run_options(arguments, runtime, arguments.model, interactive=can_ask())
            chat = arguments.chat or runtime.new_chat(incognito=arguments.incognito).id
            files = tuple(map(str, arguments.file))
            command = Send(chat=chat, text=arguments.question, files=files, options=options)
            result = await run_turn(runtime, command)
            show_result(result, incognito=arguments.incognito, as_json=arguments.json)
            await runtime.settle()
            later = None if arguments.json else checks_of(_events_of_last_run(runtime, chat))
            if later and later.claims != result.claims:
                show_claims([claim for claim in later.claims if claim not in result.claims])
    except (DeskhandError, OSError) as error:
        if not arguments.json or code_of(error) in ("usage", "no_chat"):
            raise
        result = failed_result(error, arguments.chat or "")
        show_result(result, as_json=True)
    return EXIT_CODES[result.status]


def _events_of_last_run(runtime: Runtime, chat: str) -> list[Event]:
    """With the local checker's findings, which follow the answer."""
    events = runtime.history(chat)
    return [event for event in events if event.run == events[-1].run]
