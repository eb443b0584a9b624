"""Projects, and which chats are in them."""

import os
from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from agent_core.assets import prompt
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.events import Record
from agent_core.file_names import escaped, unescaped
from agent_core.safety.path_gate import shown
from agent_core.storage.chats import TITLE_LENGTH, Chat, new_id, to_json
from agent_core.storage.database import Database


class Project(Record):
    id: str = Field(default_factory=new_id)
    name: str
    folders: tuple[str, ...] = ()
    instructions: str = ""
    local_only: bool = False
    trusts_skills: bool = False
    """Whether the skills in its folders' `.agents/skills` are used."""

    @property
    def grants(self) -> list[Grant]:
        return [Grant(kind="read", target=folder) for folder in self.folders]

    @property
    def briefing(self) -> str:
        """What the model is told in each of its chats."""
        folders = ", ".join(shown(Path(folder)) for folder in self.folders) or "none"
        return prompt("project", project=self.name, folders=folders, orders=self.instructions)


class Projects:
    def __init__(self, database: Database, redact: Callable[[str], str]) -> None:
        self._database = database
        self._redact = redact

    def all(self) -> list[Project]:
        rows = self._database.query("SELECT body FROM projects")
        projects = (Project.model_validate_json(body) for (body,) in rows)
        return sorted(projects, key=lambda project: project.name.casefold())

    def get(self, name: str) -> Project:
        """By its name, in any case, or by its id."""
        projects = self.all()
        for project in projects:
            if name == project.id or same_name(name, project.name):
                return project
        known = ", ".join(project.name for project in projects)
        advice = f"Use one of: {known}." if known else "Add it first."
        raise DeskhandError(f"There is no project named “{name}”. {advice}", "usage")

    def of(self, chat: Chat) -> Project | None:
        return self.get(chat.project) if chat.project else None

    def save(self, project: Project) -> Project:
        """Add it, or replace the one with its id. A folder that it had may be missing by now."""
        with self._database.transaction():
            others = {one.id: one for one in self.all()}
            before = others.pop(project.id, None)
            name = checked_name(project.name, "project", [one.name for one in others.values()])
            folders = [
                folder if before and folder in before.folders else existing_folder(folder)
                for folder in project.folders
            ]
            cleaned = {"name": name, "folders": tuple(dict.fromkeys(folders))}
            self.put(project.model_copy(update=cleaned))
        return self.get(project.id)

    def put(self, project: Project) -> None:
        """Store it unchecked."""
        self._database.query(
            "INSERT INTO projects VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET body = ?2",
            *(project.id, self._redact(to_json(project))),
        )
        if project.local_only:
            self._database.query("UPDATE chats SET local_only = 1 WHERE project = ?", project.id)

    def remove(self, name: str) -> None:
        """Its chats stay, outside any project. Its memories go, so that no other chat gets them."""
        project = self.get(name)
        with self._database.transaction():
            used = "SELECT json_extract(body, '$.name') FROM jobs WHERE project = ?"
            if jobs := ", ".join(job for (job,) in self._database.query(used, project.id)):
                raise DeskhandError(f"{project.name} has saved jobs. Remove those first: {jobs}.")
            self._database.query("DELETE FROM memories WHERE project = ?", project.id)
            self._database.query("DELETE FROM projects WHERE id = ?", project.id)

    def move(self, chat: str, name: str | None) -> None:
        """Into a project, or out of any. What was remembered in a project stays there."""
        project = None if name is None else self.get(name)
        with self._database.transaction():
            self._database.query(
                "UPDATE chats SET project = ?, local_only = local_only OR ? WHERE id = ?",
                *(project and project.id, bool(project and project.local_only), chat),
            )
            if project:
                self._database.query(
                    "UPDATE memories SET project = ? WHERE chat = ? AND project = ''",
                    *(project.id, chat),
                )


def same_name(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def checked_name(name: str, kind: str, taken: list[str]) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= TITLE_LENGTH:
        raise DeskhandError(f"Give the {kind} a name of 1 to {TITLE_LENGTH} characters.", "usage")
    if any(same_name(name, other) for other in taken):
        raise DeskhandError(f"There is a {kind} named “{name}” already. Choose another.", "usage")
    return name


def existing_folder(text: str) -> str:
    folder = os.path.abspath(os.path.expanduser(unescaped(text)))
    if not (text and Path(folder).is_dir()):
        raise DeskhandError(f"“{text}” is not a folder. Check the path.", "usage")
    return escaped(folder)
