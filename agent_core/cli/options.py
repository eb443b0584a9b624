"""The options that `ask` shares with the other commands that run agents."""

import argparse
import math
import os
from collections.abc import Callable
from pathlib import Path

from agent_core.commands import RunOptions
from agent_core.config.models import Tier, Tiers
from agent_core.config.named_models import tiers_named
from agent_core.config.settings import Grant
from agent_core.runtime import Runtime
from agent_core.safety.mcp_gate import trust_in
from agent_core.safety.web_gate import SEARCH_GRANT


def add_run_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    add, how_many = parser.add_argument, "append" if several else "store"
    add(
        "--model",
        metavar="M",
        action=how_many,
        help="a litellm model id, local/default, local/small or local/PATH.gguf",
    )
    add("--api-base", metavar="URL", help="the address of every model named here")
    add("--cheap-model", metavar="M", help="the model for summaries, titles and memories")
    add("--rescue-model", metavar="M", help="the model that takes over when a run stalls")
    add(
        "--agent",
        metavar="NAME",
        action=how_many,
        help="researcher, analyst, react, sgr, direct or your own",
    )
    if several:  # an evaluation stands apart from the user's own work
        parser.set_defaults(project=None)
    else:
        add("--project", metavar="NAME", help="put the chat in this project")
    for access, what in (("read", "reading"), ("write", "reading and writing")):
        about = f"allow {what} in this folder"
        add(
            f"--allow-{access}",
            metavar="DIR",
            action="append",
            type=existing,
            default=[],
            help=about,
        )
    add("--allow-host", metavar="HOST", action="append", default=[], help="allow this host")
    about = "trust this MCP server, or one SERVER/TOOL"
    add("--allow-mcp", metavar="SERVER", action="append", default=[], help=about)
    add("--allow-search", action="store_true", help="search even if the chat holds your files")
    add("--exact", action="store_true", help="give a short answer fit for exact matching")
    add("--max-steps", metavar="N", type=above(0, int), help="the budget of steps")
    add("--max-cost", metavar="USD", type=above(-1e-12, float), help="the budget of money")
    add("--max-time", metavar="S", type=above(0, float), help="the budget of time")
    add("--timeout", metavar="S", type=above(0, float), help="the longest silence from a model")
    add("--no-review", action="store_true", help="no supervisor, and no answer is sent back")
    add("--no-memory", action="store_true", help="neither read nor write long-term memory")
    add("--local-only", action="store_true", help="keep the chat on this computer")
    add("--env-file", metavar="PATH", type=existing, help="read provider keys from this file")


def run_options(
    arguments: argparse.Namespace, runtime: Runtime, model: str | None, *, interactive: bool = False
) -> RunOptions:
    """Also hands the keys of `--env-file` to `runtime`."""
    if arguments.env_file:
        runtime.keys.read_env_file(arguments.env_file)
    execution = {
        "max_iterations": arguments.max_steps,
        "max_cost": arguments.max_cost,
        "max_seconds": arguments.max_time,
        "silence_seconds": arguments.timeout,
        "exact": arguments.exact or None,
        "review": False if arguments.no_review else None,
    }
    grants = [
        Grant(kind=kind, target=str(target))
        for kind in ("read", "write", "host")
        for target in getattr(arguments, f"allow_{kind}")
    ]
    grants += map(trust_in, arguments.allow_mcp)
    grants += [SEARCH_GRANT] if arguments.allow_search else []
    return RunOptions(
        tiers=_tiers(arguments, model, runtime.settings.load().tiers),
        agent=arguments.agent,
        grants=tuple(grants),
        execution={name: value for name, value in execution.items() if value is not None},
        memory=not arguments.no_memory,
        local_only=arguments.local_only,
        project=arguments.project and runtime.projects.get(arguments.project).id,
        interactive=interactive,
    )


def existing(text: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(text)))
    if not os.path.exists(path):
        raise argparse.ArgumentTypeError(f"{text} does not exist. Check the path.")
    return path


def _tiers(arguments: argparse.Namespace, model: str | None, saved: Tiers) -> Tiers:
    names: dict[Tier, str | None] = {
        "cheap": arguments.cheap_model or model,
        "strong": model,
        "extra_strong": arguments.rescue_model or model,
    }
    return tiers_named(names, arguments.api_base, saved)


def above(floor: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not (math.isfinite(value := kind(text)) and value > floor):
            raise argparse.ArgumentTypeError(f"{text} is out of range")
        return value

    return number
