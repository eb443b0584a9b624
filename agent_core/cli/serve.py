"""`deskhand serve`"""

import argparse
import asyncio
import os
import secrets
import signal

from agent_core.cli.options import add_run_options, run_options
from agent_core.cli.terminal import tell
from agent_core.runtime import Runtime
from agent_core.server.listening import LOOPBACK, Server, listen
from agent_core.server.routes import Api

DEFAULT_PORT = 8765


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = f"the port on {LOOPBACK}: {DEFAULT_PORT} unless given, and 0 for any free one"
    parser.add_argument("--port", metavar="N", type=port, default=DEFAULT_PORT, help=about)
    add_run_options(parser)


def port(text: str) -> int:
    if not 0 <= int(text) < 2**16:
        raise argparse.ArgumentTypeError(f"{text} is out of range")
    return int(text)


async def run(arguments: argparse.Namespace) -> int:
    given = os.environ.get("DESKHAND_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(32)
    async with Runtime() as runtime:
        runtime.keys.conceal(token)
        options = run_options(arguments, runtime, arguments.model)
        catalog = await runtime.agents()
        if options.agent:
            catalog.definition(options.agent)
        for problem in catalog.problems:
            tell(str(problem))
        server = Server(Api(runtime, options, token))
        loop = asyncio.get_running_loop()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: loop.call_soon_threadsafe(server.stop))
        with listen(arguments.port) as socket:
            print(f"Serving http://{LOOPBACK}:{socket.getsockname()[1]}/v1")
            print(f"Token: {'that of DESKHAND_TOKEN' if given else token}", flush=True)
            await server.serve([socket])
    return 0
