"""`deskhand doctor`"""

import argparse
import json

from agent_core.cli.terminal import printable
from agent_core.config.profile import Profile
from agent_core.doctor.examination import CHECKS, examine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one object, by check")
    parser.add_argument(
        "--only", action="append", choices=CHECKS, help="run this check alone; repeatable"
    )


async def run(arguments: argparse.Namespace) -> int:
    found = {}
    async for name, ok, detail in examine(Profile.current(), arguments.only or CHECKS):
        found[name] = {"ok": ok, "detail": detail}
        if not arguments.json:
            print(f"{'ok' if ok else 'FAILED':<7}{name:<9}{printable(detail)}", flush=True)
    if arguments.json:
        print(json.dumps(found, indent=2))
    return 0 if all(one["ok"] for one in found.values()) else 1
