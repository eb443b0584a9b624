"""Which version of a file the model knows, so that it never replaces one that it has not seen."""

from codecs import BOM_UTF8
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from agent_core.changes.journal import Journal, Step
from agent_core.changes.moving import digest_of
from agent_core.config.profile import Profile
from agent_core.documents.document import CONTENT_DIGITS
from agent_core.documents.library import Library
from agent_core.errors import DeskhandError
from agent_core.events import Event, FilesChanged, SourceShown
from agent_core.safety.path_gate import shown
from agent_core.safety.path_rules import real_path


@dataclass
class KnownVersions:
    """Follows the events of a branch. A version is the start of the content's SHA-256."""

    profile: Profile
    library: Library
    events: list[Event]
    _known: dict[Path, str] = field(default_factory=dict)
    _written: set[str] = field(default_factory=set)
    _blocks_shown: dict[str, set[int]] = field(default_factory=dict)

    def require_current(self, path: Path, edited: str = "") -> None:
        """Raise if `path` has changed since the model read or wrote it. This blocks.

        `edited` is the SHA-256 of the version that the new content was made from, if known.
        """
        journal = cache(partial(Journal, self.profile))
        for event in self.events:
            if isinstance(event, SourceShown) and Path(event.origin).is_absolute():
                self._saw(event)
            elif isinstance(event, FilesChanged):
                made = {change.step for change in event.changes}
                for step in journal(event.chat, event.parent_run or event.run).steps:
                    if step.number in made:
                        self._made(step)
        if edited and path.is_file():
            if digest_of(path) in (edited, *self._written):
                return
            raise DeskhandError(
                f"{shown(path)} has changed since that copy was made from it, or is not its "
                "original, so it was left alone. Open it again in Python and redo the edit.",
                "stale",
            )
        known = self._known.get(path)
        changed = known and path.is_file() and not digest_of(path).startswith(known)
        if changed and not _is_blank(path):
            raise DeskhandError(
                f"{shown(path)} has changed since you last read or wrote it, so it was left alone. "
                "Read it again to its end and keep what is new, or use edit_file.",
                "stale",
            )

    def _saw(self, event: SourceShown) -> None:
        path, version = real_path(Path(event.origin)), event.document[:CONTENT_DIGITS]
        if self._known.setdefault(path, version) == version:
            return
        # The change may be anywhere, so a glimpse of the new version is not enough.
        blocks = self._blocks_shown.setdefault(event.document, set())
        blocks.update(*(range(*span) for span in event.blocks if not event.clipped))
        document = self.library.stored(event.document, event.name, event.origin)
        if document and len(blocks) >= document.length:
            self._known[path] = version

    def _made(self, step: Step) -> None:
        path = Path(step.path)
        if step.after:
            if step.before:
                self._written.add(step.after)
            # An edit to a version that the model has not seen gives another that it has not seen.
            if not step.before or step.before.startswith(self._known.get(path, "")):
                self._known[path] = step.after[:CONTENT_DIGITS]
            return
        for inside in [known for known in self._known if known.is_relative_to(path)]:
            version = self._known.pop(inside)
            if step.to:
                self._known[step.to / inside.relative_to(path)] = version


def _is_blank(path: Path) -> bool:
    """Such a file can't be read again, and has nothing to lose."""
    return path.stat().st_size < 1024 and not path.read_bytes().removeprefix(BOM_UTF8).strip()
