"""`deskhand project`"""

import argparse
import json

from agent_core.cli.terminal import printable
from agent_core.projects.store import Project
from agent_core.runtime import Runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="make a project, which a run joins with --project")
    add.add_argument("name")
    about = "a folder that its chats may read and search"
    add.add_argument("--folder", metavar="DIR", action="append", default=[], help=about)
    add.add_argument("--instructions", metavar="TEXT", default="", help="for each of its chats")
    add.add_argument("--local-only", action="store_true", help="keep its chats on this computer")
    about = "use the skills in its folders' .agents/skills"
    add.add_argument("--trust-skills", action="store_true", help=about)
    listing = actions.add_parser("list", help="show the projects")
    remove = actions.add_parser("remove", help="remove one with its memories; its chats stay")
    remove.add_argument("name")
    for action in (add, listing, remove):
        action.add_argument("--json", action="store_true", help="print JSON")


async def run(arguments: argparse.Namespace) -> int:
    async with Runtime() as runtime:
        if arguments.action == "list":
            _list(runtime.projects.all(), as_json=arguments.json)
            return 0
        if arguments.action == "add":
            project = runtime.projects.save(
                Project(
                    name=arguments.name,
                    folders=arguments.folder,
                    instructions=arguments.instructions,
                    local_only=arguments.local_only,
                    trusts_skills=arguments.trust_skills,
                )
            )
            done = f"Added the project {project.name}."
        else:
            project = runtime.projects.get(arguments.name)
            runtime.projects.remove(project.id)
            done = f"Removed the project {project.name} and its memories. Its chats are kept."
    print(project.model_dump_json() if arguments.json else printable(done))
    return 0


def _list(projects: list[Project], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps([project.model_dump() for project in projects], ensure_ascii=False))
        return
    for project in projects:
        mark = " (kept on this computer)" if project.local_only else ""
        print(printable("\n  ".join([project.name + mark, *project.folders])))
