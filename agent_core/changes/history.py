"""A chat's journals, and keeping the event log in step with them."""

import logging
from collections.abc import Callable
from pathlib import Path

from agent_core.changes.journal import Journal
from agent_core.changes.salvage import remove_chat_folder, trash_salvaged
from agent_core.changes.undo import undo
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError, StorageError
from agent_core.events import ChangesUndone, FilesChanged, RunFinished, RunStarted
from agent_core.storage.chats import ChatStore
from agent_core.storage.run_log import RunLog
from agent_core.workers.threads import in_thread

NAMES_TOLD = 10


class ChangeHistory:
    def __init__(self, profile: Profile, chats: ChatStore) -> None:
        self._profile = profile
        self._chats = chats
        self.on_notice: Callable[[str], object] = logging.getLogger(__name__).warning
        """Tells the user where the files of a deleted chat have gone."""
        chats.on_delete.append(self._forget)

    def clear_leftovers(self) -> None:
        for notice in trash_salvaged(self._profile):
            self.on_notice(notice)

    def journal(self, chat: str, run: str) -> Journal:
        return Journal(self._profile, chat, run)

    def runs(self, chat: str, *, undone: bool = True) -> list[str]:
        """Those that changed files, on any branch, oldest first; optionally only the standing."""
        states = ("begun", "done", "undone") if undone else ("begun", "done")
        return [
            event.run
            for event in self._chats.events(chat, passing=False)
            if isinstance(event, RunStarted)
            and any(step.state in states for step in self.journal(chat, event.run).steps)
        ]

    async def undo(self, chat: str, run: str | None = None) -> ChangesUndone:
        """Take back `run`, or the last that changed anything. The caller owns the chat."""
        runs = self.runs(chat)
        if not runs or run not in (None, *runs):
            subject = f"The run {run}" if run else "This chat"
            raise DeskhandError(f"{subject} has changed no files, so there is nothing to undo.")
        journal = self.journal(chat, run := run or runs[-1])
        changes = {change.step: change for change in journal.changes()}
        result = await in_thread(undo, journal)
        undone = ChangesUndone(
            changes=tuple(changes[step] for step in reversed(result.steps) if step in changes),
            notes=tuple(result.notes),
            complete=result.complete,
        )
        events = self._chats.events(chat, passing=False)
        closing = next(e for e in events if isinstance(e, RunFinished) and e.run == run)
        log = RunLog(self._chats, chat, after=closing.seq, run=run)
        log.closed = True
        try:
            return log.emit(undone) if result.steps or result.notes else undone
        except StorageError as error:  # what became of the files matters more
            unlogged = f"This undo could not be noted in the chat. {error}"
            return undone.model_copy(update={"notes": (*undone.notes, unlogged)})

    def news_for(self, log: RunLog) -> str | None:
        """What the model must be told of any undo since the last turn on its branch."""
        earlier = [event for event in log.events if event.run != log.run]
        later = (
            self._chats.events(log.chat, after=earlier[-1].seq, passing=False) if earlier else []
        )
        runs = {event.run for event in earlier}
        undone = [
            event for event in later if isinstance(event, ChangesUndone) and event.run in runs
        ]
        if not (names := [Path(one.path).name for event in undone for one in event.changes]):
            return None
        more = " and others" if len(names) > NAMES_TOLD else ""
        return f"The user has undone your changes to {', '.join(names[:NAMES_TOLD])}{more}."

    def catch_up(self, log: RunLog) -> None:
        """Log the changes that a crashed run made and had not yet reported."""
        told = [c.step for e in log.own_events if isinstance(e, FilesChanged) for c in e.changes]
        if untold := self.journal(log.chat, log.run).changes(max(told, default=-1) + 1):
            log.emit(FilesChanged(changes=tuple(untold)))

    def _forget(self, chat: str) -> None:
        for notice in remove_chat_folder(self._profile, chat):
            self.on_notice(notice)
