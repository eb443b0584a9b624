"""Saved jobs: a stored run, what starts it, and how its runs went."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field

from agent_core.commands import RunOptions, RunSpec
from agent_core.config.settings import Grant
from agent_core.errors import DeskhandError
from agent_core.events import Record, RunStatus
from agent_core.projects.schedule import checked_schedule, in_words, next_time
from agent_core.projects.store import Projects, checked_name, existing_folder, same_name
from agent_core.projects.watching import Versions, versions_in
from agent_core.safety.path_gate import shown
from agent_core.storage.chats import new_id, to_json
from agent_core.storage.database import Database

DEFAULT_CAP = 1.0
RESTORED = "It came from a backup. Check what it may do, and save it again."


class LastRun(Record):
    chat: str
    at: float
    status: RunStatus | Literal["running", "waiting"] = "running"
    """`waiting` is for the user's approval."""
    error: str | None = None
    files: Versions = Field(default_factory=dict)
    """The watched ones that it was started for."""

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "waiting")


class Job(Record):
    id: str = Field(default_factory=new_id, pattern=r"^[0-9a-f]{12}$")
    name: str
    spec: RunSpec
    """Its grants are all that the job has."""
    max_cost: float = Field(DEFAULT_CAP, ge=0, allow_inf_nan=False)
    """For each run, in US dollars."""
    schedule: str | None = None
    watch: str | None = None

    # What `Jobs.note` keeps up to date.
    paused: str | None = None
    """Why it is."""
    next_run: float | None = None
    last_run: LastRun | None = None
    failures: int = 0

    @property
    def when(self) -> str:
        if self.watch:
            return f"When files land in {shown(Path(self.watch))}"
        return in_words(self.schedule) if self.schedule else "By hand"

    @property
    def terms(self) -> list[str]:
        """All that it may do without asking, to be shown before it is saved."""
        spec = self.spec
        read = [*spec.files, *(spec.extraction.paths if spec.extraction else ()), self.watch]
        grants = [*(Grant(kind="read", target=path) for path in read if path), *spec.options.grants]
        lines = dict.fromkeys(map(_grant_in_words, grants))
        return [*lines, f"Spend up to ${self.max_cost:,.2f} a run"]

    def with_options(self, **changes: object) -> "Job":
        options = self.spec.options.model_copy(update=changes)
        return self.model_copy(update={"spec": self.spec.model_copy(update={"options": options})})


class Jobs:
    def __init__(self, database: Database, redact: Callable[[str], str]) -> None:
        self.clock: Callable[[], float] = time.time
        self._database = database
        self._redact = redact
        self._parsed: dict[str, Job] = {}

    def all(self) -> list[Job]:
        """The scheduler asks every few seconds, so only what has changed is parsed."""
        rows = self._database.query("SELECT body FROM jobs ORDER BY rowid")
        known = self._parsed
        self._parsed = {body: known.get(body) or Job.model_validate_json(body) for (body,) in rows}
        return list(self._parsed.values())

    def find(self, name: str) -> Job | None:
        """By its name, in any case, or by its id."""
        return next((j for j in self.all() if name == j.id or same_name(name, j.name)), None)

    def get(self, name: str) -> Job:
        if job := self.find(name):
            return job
        known = ", ".join(job.name for job in self.all())
        advice = f"Use one of: {known}." if known else "Add it first."
        raise DeskhandError(f"There is no job named “{name}”. {advice}", "usage")

    def checked(self, job: Job) -> Job:
        """As it would be saved. Raises if it can't be."""
        spec = job.spec
        if not (spec.text.strip() or spec.extraction):
            raise DeskhandError("The job has no question. Say what it is to do.", "usage")
        if spec.extraction and not (spec.extraction.paths or job.watch):
            raise DeskhandError("Say which files the table is of, or watch a folder.", "usage")
        if job.schedule is not None and job.watch is not None:
            raise DeskhandError("A job has a schedule or a watched folder, not both.", "usage")
        taken = [other.name for other in self.all() if other.id != job.id]
        options = spec.options.model_copy(update={"standing_grants": False, "interactive": False})
        files = tuple(os.path.abspath(os.path.expanduser(file)) for file in spec.files)
        fields = {
            "name": checked_name(job.name, "job", taken),
            "spec": spec.model_copy(update={"options": options, "files": files}),
            "schedule": None if job.schedule is None else checked_schedule(job.schedule),
            "watch": None if job.watch is None else existing_folder(job.watch),
        }
        return job.model_copy(update=fields)

    def save(self, job: Job) -> Job:
        """Add it, or replace the one with its id. Either way it is not paused."""
        with self._database.transaction():
            job, before = self.checked(job), self.find(job.id)
            last_run = before.last_run if before else None
            self.put(job.model_copy(update={"last_run": last_run, **self._fresh_start(job)}))
            if job.watch and job.watch != (before and before.watch):
                self._database.query("DELETE FROM job_files WHERE job = ?", job.id)
                # A table takes in what is there already. A question waits for what lands.
                self.mark_seen(job, {} if job.spec.extraction else versions_in(job.watch))
        return self.get(job.id)

    def put(self, job: Job) -> None:
        """Store it unchecked."""
        self._database.query(
            """INSERT INTO jobs VALUES (?1, ?2, ?3)
            ON CONFLICT (id) DO UPDATE SET project = ?2, body = ?3""",
            *(job.id, job.spec.options.project, self._redact(to_json(job))),
        )

    def remove(self, name: str) -> None:
        """The chats of its runs stay."""
        self._database.query("DELETE FROM jobs WHERE id = ?", self.get(name).id)

    def pause(self, name: str, reason: str = "You paused it.") -> None:
        self.note(self.get(name), paused=reason, next_run=None)

    def resume(self, name: str) -> None:
        job = self.get(name)
        self.note(job, **self._fresh_start(job))

    def note(self, job: Job, **state: object) -> None:
        """Change its state, and keep whatever was edited meanwhile. It may have been removed."""
        with self._database.transaction():
            if current := self.find(job.id):
                self.put(current.model_copy(update=state))

    def seen(self, job: Job) -> Versions:
        rows = self._database.query("SELECT name, version FROM job_files WHERE job = ?", job.id)
        return {row["name"]: row["version"] for row in rows}

    def mark_seen(self, job: Job, files: Versions) -> None:
        self._database.query(
            """INSERT OR REPLACE INTO job_files
            SELECT jobs.id, key, value FROM jobs, json_each(?) WHERE jobs.id = ?""",
            *(json.dumps(files), job.id),
        )

    def _fresh_start(self, job: Job) -> dict[str, object]:
        next_run = next_time(job.schedule, self.clock()) if job.schedule else None
        return {"paused": None, "failures": 0, "next_run": next_run}


def in_project(options: RunOptions, projects: Projects) -> RunOptions:
    """With the project's folders as they are now among its own grants, since a job has no other."""
    if not options.project:
        return options
    project = projects.get(options.project)
    grants = tuple(dict.fromkeys([*project.grants, *options.grants]))
    return options.model_copy(update={"project": project.id, "grants": grants})


def _grant_in_words(grant: Grant) -> str:
    return {
        "read": f"Read {shown(Path(grant.target))}",
        "write": f"Change files in {shown(Path(grant.target))}",
        "host": f"Reach {grant.target}",
        "mcp": f"Use the MCP server {grant.target}",
        "search": "Search the web, even with your files in the chat",
    }.get(grant.kind, f"{grant.kind}: {grant.target}")
