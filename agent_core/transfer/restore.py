"""Merging a backup into a profile. All of it is checked before anything is added."""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, get_args

from pydantic import ValidationError

from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.config.settings import Settings, SettingsFile, describe_invalid
from agent_core.errors import DeskhandError, code_of
from agent_core.hub import require_space
from agent_core.projects.jobs import RESTORED, Jobs
from agent_core.projects.store import Project, Projects, same_name
from agent_core.storage.chats import Chat, ChatStore, branch_to
from agent_core.storage.database import Database
from agent_core.storage.drafts import Draft, Drafts
from agent_core.storage.memory import Kind, MemoryStore
from agent_core.transfer.backup import (
    AGENTS,
    DATABASE,
    FORMAT_VERSION,
    MANIFEST,
    NOT_CARRIED,
    SETTINGS,
    SKILLS,
)
from agent_core.transfer.merge import Merged, Merger, WholeChat
from agent_core.workers.child import report

ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)

_FILES = (
    "data/chats/",
    "data/documents/",
    "data/pasted/",
    f"config/{AGENTS}/",
    f"config/{SKILLS}/",
)


def restore(profile: Profile, source: Path, redact: Callable[[str], str]) -> Merged:
    settings = SettingsFile(profile)
    settings.load()  # damaged ones are reported now, and not halfway
    with ExitStack() as stack:
        work = Path(stack.enter_context(TemporaryDirectory(dir=profile.cache, prefix="restore-")))
        try:
            backup = _Backup(source, work, stack)
        except (*ZIP_FAULTS, ValueError, LookupError, TypeError, DeskhandError) as error:
            raise DeskhandError(
                f"{source.name} can't be restored: {_cause(error)}. Nothing was changed.", "damaged"
            ) from error

        # Events name pasted and scratch files by their full paths.
        there, here = (_in_json(str(folder)) for folder in (backup.data_folder, profile.data))
        database = stack.enter_context(closing(Database(profile.database)))
        merger = Merger(database, lambda text: redact(text.replace(there, here)))
        merged = merger.merge(map(backup.whole, backup.chats), len(backup.chats))
        _copy_files(backup, profile, merger.ids)
        memory, drafts = MemoryStore(database, redact), Drafts(database, redact)
        project_ids = _add_projects(backup.projects, Projects(database, redact))
        _add_jobs(
            backup, Jobs(database, lambda text: redact(text.replace(there, here))), project_ids
        )
        for member in backup.chats:
            ours = ChatStore(database, redact).get(merger.ids[member.id])
            if member.project in project_ids and not ours.project:
                Projects(database, redact).move(ours.id, project_ids[member.project])
        for one in reversed(backup.memories):
            project = project_ids.get(one.project, one.project)
            ids = {"chat": merger.ids.get(one.chat, one.chat), "project": project}
            memory.add(one.model_copy(update=ids))
        for chat, draft in backup.drafts.items():
            if drafts.get(target := merger.ids.get(chat or "")) == Draft():
                drafts.keep(target, draft)
        settings.update(
            lambda now: _filled(now.model_dump(mode="json", exclude_unset=True), backup.settings)
        )
    return merged


class _Backup:
    """Making one checks every part of it."""

    def __init__(self, source: Path, work: Path, stack: ExitStack) -> None:
        report(label="Checking the backup")
        self.archive = archive = stack.enter_context(zipfile.ZipFile(source))
        if MANIFEST not in archive.namelist():
            raise DeskhandError("it is not a Deskhand backup")
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format"] > FORMAT_VERSION:
            raise DeskhandError("", "newer_version")
        if not isinstance(folder := manifest["data"], str) or not re.search(r"[/\\].", folder):
            raise DeskhandError("it does not say which profile it is of")
        self.data_folder = folder
        require_space(work, 2 * sum(member.file_size for member in archive.infolist()))
        if damaged := archive.testzip():
            raise DeskhandError(f"{damaged} in it is damaged")
        self.files = [name for name in archive.namelist() if _is_file_of_ours(name)]
        stored = Settings.model_validate_json(archive.read(SETTINGS))
        self.settings = stored.model_dump(mode="json", exclude_unset=True, exclude={*NOT_CARRIED})
        self.settings.get("agent", {}).get("mcp", {}).pop("mcpServers", None)

        if not archive.getinfo(DATABASE).file_size:
            raise DeskhandError("its chat history is empty")
        database = stack.enter_context(closing(Database(Path(archive.extract(DATABASE, work)))))
        self._store = ChatStore(database, str)
        self.chats = sorted(self._store.recent(limit=-1), key=lambda chat: chat.updated)
        for chat in self.chats:
            self.whole(chat)
        self.memories = MemoryStore(database, str).latest(
            local_only=True, kinds=get_args(Kind), limit=-1
        )
        self.projects = Projects(database, str).all()
        self.jobs = Jobs(database, str).all()
        self.seen = {job.id: Jobs(database, str).seen(job) for job in self.jobs}
        drafts = Drafts(database, str)
        self.drafts = {chat: drafts.get(chat) for chat in (None, *(one.id for one in self.chats))}

    def whole(self, chat: Chat) -> WholeChat:
        events = self._store.events(chat.id, child=None)
        in_order = all(
            event.seq == number and (event.parent or 0) < number and event.chat == chat.id
            for number, event in enumerate(events, 1)
        )
        if not (in_order and events and re.fullmatch(r"[0-9a-f]{12}", chat.id)):
            raise DeskhandError(f"the chat “{chat.title}” in it is incomplete")
        branch_to(chat.head, events)
        return WholeChat(chat, events)


def _add_projects(restored: list[Project], store: Projects) -> dict[str, str]:
    """Returns each one's id here. One that is here already, by id or by name, stays as it is."""
    ids, here = {}, store.all()
    for project in restored:
        existing = [one for one in here if one.id == project.id]
        existing += [one for one in here if same_name(one.name, project.name)]
        ids[project.id] = existing[0].id if existing else project.id
        if not existing:
            store.put(project.model_copy(update={"trusts_skills": False}))
    return ids


def _add_jobs(backup: _Backup, store: Jobs, project_ids: dict[str, str]) -> None:
    """Paused, and without grants. One that is here already, by id or by name, stays as it is."""
    for job in backup.jobs:
        if not (store.find(job.id) or store.find(job.name)):
            project = project_ids.get(job.spec.options.project or "")
            bare = job.with_options(grants=(), standing_grants=False, project=project)
            state = {"paused": RESTORED, "next_run": None, "last_run": None}
            store.put(bare.model_copy(update=state))
            store.mark_seen(job, backup.seen[job.id])


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _is_file_of_ours(name: str) -> bool:
    windows = PureWindowsPath(name)
    if (
        ".." in windows.parts
        or windows.anchor
        or any(PureWindowsPath(p).drive for p in windows.parts)
    ):
        raise DeskhandError(f"{name} in it would land outside the profile")
    return name.startswith(_FILES) and not name.endswith("/")


def _copy_files(backup: _Backup, profile: Profile, ids: dict[str, str]) -> None:
    for done, name in enumerate(backup.files):
        report(label="Adding files", fraction=done / len(backup.files))
        top, *parts = PurePosixPath(name).parts
        if parts[0] == "chats":
            parts[1] = ids.get(parts[1], parts[1])
        root = profile.data if top == "data" else profile.config
        target = root.joinpath(*parts)
        through_link = not target.parent.resolve().is_relative_to(root.resolve())
        if not (target.exists() or target.is_symlink() or through_link):
            with replacing(target) as draft, draft.open("wb") as copy:
                shutil.copyfileobj(backup.archive.open(name), copy)


def _filled(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """Ours, and theirs where we have made no choice. A tier is one choice, never a mixture."""
    tiers = {**theirs.get("tiers", {}), **{k: v for k, v in ours.get("tiers", {}).items() if v}}
    return {**theirs, **ours, "tiers": tiers}


def _cause(error: Exception) -> str:
    code = code_of(error)
    if code == "newer_version":
        return "a newer Deskhand made it. Upgrade to restore it"
    if code == "storage":
        return f"the chat history in it is damaged ({error.__cause__})"
    if isinstance(error, ZIP_FAULTS):
        return f"it is not a zip file, or it is damaged or cut short ({error})"
    if isinstance(error, ValidationError):
        return f"part of it is damaged ({describe_invalid(error)})"
    if isinstance(error, DeskhandError):
        return str(error).rstrip(".")
    return f"part of it is missing or damaged ({error})"
