"""Making one run's changes, each written down before it happens.

A journal is a folder with `journal.jsonl` and what was replaced or deleted. It is apart from the
event log, which redacts text and is not flushed to the disk at every line.
"""

import asyncio
import hashlib
import json
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

from agent_core.changes.moving import copy_details, copy_whole, digest_of, is_folder, move, stamp
from agent_core.changes.plan import Change
from agent_core.config.atomic import replacing
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError
from agent_core.events import FileChange
from agent_core.safety.path_gate import shown
from agent_core.safety.path_rules import real_path
from agent_core.workers.threads import Stopped

State = Literal["begun", "done", "failed", "undone"]


@dataclass
class Step:
    """Stored for good: a field may be added with a default, and is never renamed."""

    number: int
    kind: Literal["folder", "write", "move", "delete"]
    path: str
    to: str | None = None
    before: str | None = None
    """The SHA-256 of the file that a write replaces, or the `stamp` of what is moved."""
    after: str | None = None
    state: State = "begun"
    """One still `begun` was cut short by a crash. The files show how far it got."""


class SharedJournal:
    """A run's journal, which its children write to as well, one at a time."""

    def __init__(self, profile: Profile, chat: str, run: str) -> None:
        self._journal = Journal(profile, chat, run)
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def held(self) -> AsyncIterator["Journal"]:
        async with self._lock:
            yield self._journal


class Journal:
    def __init__(self, profile: Profile, chat: str, run: str) -> None:
        self._run = run
        self._folder = profile.chat_folder(chat) / "undo" / run
        self._file = self._folder / "journal.jsonl"
        self.steps = self._read()

    @classmethod
    def all_of(cls, profile: Profile, chat: str) -> list[Self]:
        """Oldest first. They are found on the disk, so the chat itself may be gone."""
        folders = (profile.chat_folder(chat) / "undo").glob("*/")
        in_order = sorted(folders, key=lambda folder: folder.stat().st_mtime_ns)
        return [cls(profile, chat, folder.name) for folder in in_order]

    def apply(self, change: Change) -> None:
        """Make `change`, whole or not at all. This blocks."""
        try:
            self._apply(change)
        except OSError as error:
            error.filename = error.filename or shown(change.path)  # a failed write names no file
            raise

    def changes(self, start: int = 0) -> list[FileChange]:
        """What has really been changed, from step `start` on."""
        return [
            FileChange(step=step.number, action=action, path=step.path, to=step.to)
            for step in self.steps[start:]
            if (action := _action(step)) and self.happened(step)
        ]

    def happened(self, step: Step) -> bool:
        path = Path(step.path)
        if step.state != "begun":
            return step.state != "failed"
        if step.kind == "write":
            return path.is_file() and digest_of(path) != step.before
        if step.kind == "folder":
            return is_folder(path)
        return os.path.lexists(step.to or self.kept(step))

    def kept(self, step: Step) -> Path:
        """Where the file that `step` replaced or deleted is, under its own name."""
        return self._folder / str(step.number) / Path(step.path).name

    def kept_files(self) -> Iterator[tuple[Path, Step | None]]:
        """All that is `kept`, each with its step, unless the line of that step is damaged."""
        steps = {str(step.number): step for step in self.steps}
        numbered = (folder for folder in self._folder.iterdir() if folder.name.isdecimal())
        for folder in sorted(numbered, key=lambda folder: int(folder.name)):
            yield from ((path, steps.get(folder.name)) for path in folder.iterdir())

    def draft_name(self, step: Step) -> str:
        """Known in advance, so that undo can clear up after a crash."""
        return f".deskhand-{self._run}-{step.number}.tmp"

    def mark(self, step: Step, state: State) -> None:
        step.state = state
        with suppress(OSError):  # without the mark, the files themselves still show it
            self._append({"number": step.number, "state": state})

    def _apply(self, change: Change) -> None:
        for path in change.paths:
            if real_path(path.parent) != path.parent:
                raise changed_meanwhile(change)
        for folder in reversed(change.paths[-1].parents if change.kind != "delete" else []):
            if not os.path.lexists(folder):
                self._perform(self._next("folder", folder), folder.mkdir)
        if change.kind == "write":
            self._write(change)
            return
        step = self._next(change.kind, change.path)
        if change.to:
            step.to, step.before = str(change.to), stamp(change.path)
        target = change.to or self.kept(step)
        self._perform(step, lambda: move(change.path, target, self.draft_name(step)))

    def _write(self, change: Change) -> None:
        path, step = change.path, self._next("write", change.path)
        step.before = None if change.old is None else hashlib.sha256(change.old).hexdigest()
        step.after = hashlib.sha256(change.new).hexdigest()

        def write() -> None:
            if step.before:
                copy_whole(path, self.kept(step))
            with replacing(path, self.draft_name(step)) as draft:
                draft.touch(mode=0o600 if step.before else 0o666)
                draft.write_bytes(change.new)
                if step.before:
                    copy_details(path, draft)
                    draft.touch()
                if not holds(path, step.before):
                    raise changed_meanwhile(change)
                if step.before and not holds(self.kept(step), step.before):
                    raise changed_meanwhile(change)

        self._perform(step, write)

    def _next(self, kind: Literal["folder", "write", "move", "delete"], path: Path) -> Step:
        return Step(len(self.steps), kind, str(path))

    def _perform(self, step: Step, act: Callable[[], object]) -> None:
        keeps = step.kind == "delete" or (step.kind == "write" and step.before)
        (self.kept(step).parent if keeps else self._folder).mkdir(parents=True, exist_ok=True)
        self._append(asdict(step), durable=True)
        self.steps.append(step)
        try:
            act()
        except (Exception, Stopped):
            self.mark(step, "failed")
            raise
        self.mark(step, "done")

    def _append(self, record: dict[str, object], *, durable: bool = False) -> None:
        with self._file.open("ab") as file:
            # The line break comes first, so that a torn line never spoils the next.
            file.write(b"\n" + json.dumps(record).encode())
            file.flush()
            if durable:
                os.fsync(file.fileno())

    def _read(self) -> list[Step]:
        steps: dict[int, Step] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            with suppress(ValueError, KeyError):  # torn, so its step never began
                record = json.loads(line)
                if "kind" in record:
                    steps[record["number"]] = Step(**record)
                else:
                    steps[record["number"]].state = record["state"]
        return list(steps.values())


def holds(path: Path, digest: str | None) -> bool:
    """Whether `path` is a file with this SHA-256 or, for None, is not there."""
    if digest is None:
        return not os.path.lexists(path)
    return path.is_file() and not path.is_symlink() and digest_of(path) == digest


def changed_meanwhile(change: Change) -> DeskhandError:
    return DeskhandError(
        f"{shown(change.path)} changed while this was waiting, so it was left alone. Look at it "
        "again before you change it.",
        "stale",
    )


def _action(step: Step) -> Literal["created", "edited", "moved", "deleted"] | None:
    match step.kind:
        case "write":
            return "edited" if step.before else "created"
        case "move":
            return "moved"
        case "delete":
            return "deleted"
    return None
