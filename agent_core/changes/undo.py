"""Taking back a run's changes, last first.

Each step is judged by the files as they are now. So undo can follow a crash, be cut short itself,
and be run again, and it never overwrites what the user has done since.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

from agent_core.changes.journal import Journal, Step, holds
from agent_core.changes.moving import copy_whole, is_folder, is_respelling, move, remove, stamp
from agent_core.changes.plan import Region
from agent_core.config.atomic import replacing
from agent_core.errors import DeskhandError, explain
from agent_core.safety.path_gate import shown
from agent_core.workers.threads import checkpoint


@dataclass
class Undone:
    steps: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    complete: bool = True


def undo(journal: Journal) -> Undone:
    """This blocks."""
    undone, left = Undone(), Region()
    for step in reversed(journal.steps):
        checkpoint()
        paths = [Path(path) for path in (step.path, step.to) if path]
        # What is there now is not what an earlier step knew, so that step must wait too.
        if step.state in ("failed", "undone") or left.touches(paths):
            continue
        try:
            note = _take_back(journal, step)
        except (DeskhandError, OSError) as error:
            named = (
                f"{shown(paths[0])} could not be put back. " if isinstance(error, OSError) else ""
            )
            note, undone.complete = named + explain(error), False
            left.add(paths)
        else:
            journal.mark(step, "undone")
            undone.steps.append(step.number)
        undone.notes += [note] if note else []
    return undone


def _take_back(journal: Journal, step: Step) -> str | None:
    path, kept, draft = Path(step.path), journal.kept(step), journal.draft_name(step)
    moved = Path(step.to) if step.to else kept
    if step.kind == "folder":
        return _remove_folder(path)
    for beside in (path, moved):
        remove(beside.with_name(draft))
    if step.kind == "write":
        _restore(step, kept, draft)
        return None
    return _move_back(step, moved, draft)


def _remove_folder(folder: Path) -> str | None:
    if not is_folder(folder):
        return None
    if any(folder.iterdir()):
        return f"The new folder {shown(folder)} stays, because it now holds other files."
    folder.rmdir()
    return None


def _restore(step: Step, kept: Path, draft_name: str) -> None:
    path = Path(step.path)
    if holds(path, step.before):
        return
    if not holds(path, step.after):
        since = "edited" if os.path.lexists(path) else "moved or deleted"
        earlier = f" The earlier version is at {kept}" if step.before and kept.exists() else ""
        raise DeskhandError(f"{shown(path)} has been {since} since, and is kept as it is.{earlier}")
    if step.before is None:
        path.unlink()
    elif holds(kept, step.before):
        with replacing(path, draft_name) as draft:
            copy_whole(kept, draft)
    else:
        raise DeskhandError(f"{shown(path)} can't be restored: its copy is missing or damaged.")


def _move_back(step: Step, moved: Path, draft_name: str) -> str | None:
    path = Path(step.path)
    taken = os.path.lexists(path) and not is_respelling(moved, path)
    if not os.path.lexists(moved):
        if taken:
            return None
        raise DeskhandError(f"{shown(path)} can't be put back: {shown(moved)} is no longer there.")
    if taken:
        # A move between disks that was cut short leaves the same bytes in both places.
        same = stamp(path, by_content=True) == stamp(moved, by_content=True)
        if not same or path.is_symlink() or path.samefile(moved):
            raise DeskhandError(
                f"{shown(path)} is now another file, which is kept. The earlier one is at {moved}"
            )
        remove(moved)
        return None
    edited = step.before is not None and stamp(moved) != step.before
    path.parent.mkdir(parents=True, exist_ok=True)
    move(moved, path, draft_name)
    return (
        f"{shown(path)} has been edited since. It is back, with that edit kept." if edited else None
    )
