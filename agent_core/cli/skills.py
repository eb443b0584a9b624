"""`deskhand skills`"""

import argparse
import json

from agent_core.cli.terminal import printable
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", metavar="NAME", help="with that project's, if it is trusted")
    parser.add_argument("--json", action="store_true", help="print JSON")


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        skills = await runtime.skills(arguments.project)
    if arguments.json:
        fields = {"name", "description", "path", "error"}
        print(json.dumps([one.model_dump(include=fields) for one in skills], ensure_ascii=False))
        return 0
    for skill in skills:
        about = f"Not used. {skill.error}" if skill.error else skill.description
        print(printable(f"{skill.name}: {about}\n  {skill.path}"))
    return 0
