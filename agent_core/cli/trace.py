"""`deskhand trace`"""

import argparse

from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chat", help="the chat's id")


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        for event in runtime.chats.events(runtime.chats.get(arguments.chat).id):
            print(event.model_dump_json())
    return 0
