"""Sending the user's files to the system's trash, when the chat that holds them is deleted."""

import itertools
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from agent_core.changes.journal import Journal
from agent_core.changes.moving import rename
from agent_core.config.profile import Profile
from agent_core.errors import explain
from agent_core.safety.path_rules import real_path
from agent_core.safety.scratch import SCRATCH, unused_path

_WHAT = "Files of yours that a deleted chat had replaced, deleted or moved"


def remove_chat_folder(profile: Profile, chat: str) -> list[str]:
    """Delete what is the chat's own, and trash the rest. Returns what the user must be told."""
    folder = profile.chat_folder(chat)
    gathered = folder / "salvage"
    try:
        for path, group in list(_users_files(profile, chat)):
            _gather(path, gathered, group)
        if gathered.exists():
            profile.salvaged.mkdir(exist_ok=True)
            name = time.strftime("Deskhand %Y-%m-%d %H.%M.%S")
            rename(gathered, unused_path(profile.salvaged, f"{name} files"))
    except OSError as error:
        return [f"{_WHAT} are kept in {folder}. They could not go to the trash: {explain(error)}"]
    shutil.rmtree(folder, ignore_errors=True)
    return trash_salvaged(profile)


def trash_salvaged(profile: Profile) -> list[str]:
    """What the trash refuses stays where it is, for the next try."""
    return [_trash(folder) for folder in sorted(profile.salvaged.glob("Deskhand *"))]


def _trash(folder: Path) -> str:
    from send2trash import send2trash

    try:
        send2trash(folder)
    except OSError as error:
        return f"{_WHAT} are kept in {folder}. They could not go to the trash: {explain(error)}"
    return f"{_WHAT} are in the system's trash, in “{folder.name}”."


def _users_files(profile: Profile, chat: str) -> Iterator[tuple[Path, str]]:
    """Each, oldest first, with the name of the folder that it came from."""
    scratch = real_path(profile.chat_folder(chat) / SCRATCH)
    journals = Journal.all_of(profile, chat)
    # Python can rename what is in scratch, so once a file has moved in, any may be that one.
    moved_in = any(
        step.state in ("begun", "done")
        and Path(step.to or step.path).is_relative_to(scratch)
        and not Path(step.path).is_relative_to(scratch)
        for journal in journals
        for step in journal.steps
    )
    for journal in journals:
        for kept, step in journal.kept_files():
            if step is None:
                yield kept, "unknown folder"
            elif step.state in ("begun", "done") and (
                moved_in or not Path(step.path).is_relative_to(scratch)
            ):
                yield kept, Path(step.path).parent.name or "top folder"
    if moved_in and scratch.is_dir():
        yield from ((path, SCRATCH) for path in scratch.iterdir())


def _gather(path: Path, gathered: Path, group: str) -> None:
    """Files keep their names, so a second version of one goes into `group (2)`."""
    groups = (f"{group} ({number})" if number > 1 else group for number in itertools.count(1))
    places = (gathered / name / path.name for name in groups)
    target = next(place for place in places if not os.path.lexists(place))
    target.parent.mkdir(parents=True, exist_ok=True)
    rename(path, target)
