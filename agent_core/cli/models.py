"""`deskhand models`"""

import argparse

from pydantic import ValidationError

from agent_core.cli.terminal import ProgressLine, tell
from agent_core.config.models import EMBEDDED_PREFIX, TIERS, ModelSpec
from agent_core.config.settings import describe_invalid
from agent_core.errors import DeskhandError
from agent_core.models.addons import ADDONS
from agent_core.models.embedded.catalog import CATALOG
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="show the local models and the tiers (the default)")
    for action, about in (("download", "fetch a local model"), ("remove", "delete a local model")):
        actions.add_parser(action, help=about).add_argument("name", type=_local_name)
    use = actions.add_parser("use", help="test a model, and save it for a tier")
    use.add_argument("name")
    use.add_argument("--tier", choices=TIERS, default="strong")
    use.add_argument("--api-base", metavar="URL")


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        embedded = runtime.embedded_models
        if arguments.action == "download" and arguments.name in ADDONS:
            await runtime.addons.install(arguments.name, ProgressLine())
            tell(f"{arguments.name} is ready.")
        elif arguments.action == "download":
            installed = await embedded.install(arguments.name, ProgressLine(), tell)
            tell(f"{installed} is ready.")
        elif arguments.action == "remove":
            (runtime.addons if arguments.name in ADDONS else embedded).remove(arguments.name)
            tell(f"{arguments.name} is removed.")
        elif arguments.action == "use":
            await _use(runtime, arguments)
        else:
            _list(runtime)
    return 0


async def _use(runtime: Runtime, arguments: argparse.Namespace) -> None:
    try:
        spec = ModelSpec(model=arguments.name, api_base=arguments.api_base)
    except ValidationError as error:
        raise DeskhandError(describe_invalid(error), "usage") from error
    found = await runtime.check_model(spec, ProgressLine(), tell)
    runtime.settings.set_tier(arguments.tier, found.applied_to(spec))
    tell(f"{found.summary} It now serves the {arguments.tier} tier.")


def _list(runtime: Runtime) -> None:
    for name, model in CATALOG.items():
        here = runtime.embedded_models.is_installed(name)
        state = "downloaded" if here else f"{model.download_bytes / 1e9:.1f} GB to download"
        print(f"{name:<14} {model.title}{' (weak)' if model.weak else ''}, {state}")
    for name, addon in ADDONS.items():
        here = runtime.addons.is_installed(name)
        state = "downloaded" if here else f"{addon.size / 1e9:.1f} GB to download"
        print(f"{name:<14} {addon.title}, {state}")
    tiers = runtime.settings.load().tiers
    for tier in TIERS:
        spec = tiers.get(tier)
        print(f"{tier:<14} {spec.model if spec else 'not set'}")


def _local_name(text: str) -> str:
    return EMBEDDED_PREFIX + text.removeprefix(EMBEDDED_PREFIX)
