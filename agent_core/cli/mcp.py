"""`deskhand mcp`"""

import argparse
import json
import threading
import webbrowser

from agent_core.cli.signals import ending_by_cancelling
from agent_core.cli.terminal import printable, tell
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for action, about in (
        ("login", "sign in through the browser; the tokens go to the keyring"),
        ("logout", "revoke and delete the tokens"),
    ):
        one = actions.add_parser(action, help=about)
        one.add_argument("server", help="its name under mcpServers in the settings")
        one.add_argument("--json", action="store_true", help="print JSON")


async def run(arguments: argparse.Namespace) -> int:
    name, is_login = arguments.server, arguments.action == "login"
    with ending_by_cancelling():
        async with Runtime() as runtime:
            await (runtime.mcp.sign_in(name, _open) if is_login else runtime.mcp.sign_out(name))
    said = printable(f"Signed in to {name}." if is_login else f"Signed out of {name}.")
    print(json.dumps({"server": name, "signed_in": is_login}) if arguments.json else said)
    return 0


def _open(url: str) -> None:
    tell(f"Sign in with your browser. If it does not open, go to {url}")
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # some block
