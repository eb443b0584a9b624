"""`deskhand keys`"""

import argparse
import getpass
import sys

from agent_core.config.keys import KeyStore, key_variable
from agent_core.config.models import HOSTED_PROVIDERS
from agent_core.config.profile import Profile
from agent_core.config.settings import SettingsFile
from agent_core.errors import DeskhandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="show where each key comes from (the default)")
    for action, about in (
        ("set", "store a key, typed at a prompt or piped in"),
        ("delete", "remove a key from the keyring"),
    ):
        name = f"the provider, such as {', '.join(HOSTED_PROVIDERS)}"
        actions.add_parser(action, help=about).add_argument("name", type=str.lower, help=name)


async def run(arguments: argparse.Namespace) -> int:
    profile = Profile.current()
    profile.create()
    settings = SettingsFile(profile)
    keys = KeyStore(settings)
    if arguments.action == "set":
        _set(keys, arguments.name)
    elif arguments.action == "delete":
        keys.delete(arguments.name)
        print(f"The keyring holds no key for {arguments.name} now.")
    else:
        for name in dict.fromkeys([*HOSTED_PROVIDERS, *settings.load().key_names]):
            found = keys.find(name)
            print(f"{name:<12} {f'from the {found[1]}' if found else 'not set'}")
    return 0


def _set(keys: KeyStore, name: str) -> None:
    # Never an argument: those are visible to other programs, and stay in the shell's history.
    key = getpass.getpass(f"Key for {name}: ") if sys.stdin.isatty() else sys.stdin.read()
    try:
        keys.save(name, key)
    except DeskhandError as error:
        if error.code != "no_keyring":
            raise
        advice = f"The key was not saved. Until then, set {key_variable(name)} or use --env-file."
        raise DeskhandError(f"{error} {advice}") from error
    print(f"The key for {name} is in the system's keyring.")
