"""`deskhand trace`"""

import argparse
import json

from agent_core.runtime import Runtime
from agent_core.safety.outbound import by_host
from agent_core.tracing.files import trace_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chat", help="the chat's id")
    parser.add_argument(
        "--hosts", action="store_true", help="list what left this computer, a line for each host"
    )


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        events = runtime.chats.events(runtime.chats.get(arguments.chat).id, child=None)
    if arguments.hosts:
        for host, sent in by_host(events).items():
            print(json.dumps({"host": host, "requests": [one.model_dump() for one in sent]}))
    else:
        for line in trace_lines(events, runtime.keys.redact):
            print(line)
    return 0
