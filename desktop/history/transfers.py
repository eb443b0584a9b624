"""Chats going out and coming in: export, backup, restore and import."""

from collections.abc import Awaitable, Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from agent_core.errors import DeskhandError
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_file, choose_where, open_path, save_folder
from desktop.toasts import Toasts

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.transfer.merge import Merged

Job = Callable[["Runtime", Callable[..., None]], Awaitable[Any]]


class Transfers(QObject):
    merged = Signal()
    """Chats or settings were added."""
    reported = Signal(str, str)
    """How the latest job is going, and the role to say it in."""

    def __init__(self, bridge: Bridge, toasts: Toasts, window: QWidget) -> None:
        super().__init__(window)
        self._bridge = bridge
        self._toasts = toasts
        self._window = window
        self._formats = {
            "md": self.tr("Markdown"),
            "html": self.tr("Web page"),
            "pdf": self.tr("PDF"),
            "json": self.tr("JSON"),
        }

    def add_exports(self, menu: QMenu, chat: Callable[[], str | None]) -> None:
        for suffix, name in self._formats.items():
            menu.addAction(f"{name}…", partial(lambda form: self.export(chat(), form), suffix))

    def export(self, chat: str | None, suffix: str) -> None:
        def choose(title: str) -> None:
            from agent_core.safety.scratch import unused_path

            name = unused_path(save_folder(), f"{title.strip('?.! ') or 'chat'}.{suffix}").name
            kind = f"{self._formats[suffix]} (*.{suffix})"
            if chat and (target := choose_where(self._in_front, self.tr("Export"), name, kind)):
                self._run(
                    self.tr("Exporting…"),
                    lambda runtime, _: _export(runtime, chat, suffix, target),
                    lambda _: self._saved(self.tr("Exported {0}").format(target.name), target),
                )

        if chat:
            self._bridge.call(lambda runtime: runtime.chats.get(chat).title, self, choose)

    def back_up(self) -> None:
        name, kind = f"deskhand-{date.today()}.zip", self.tr("Deskhand backup (*.zip)")
        if target := choose_where(self._in_front, self.tr("Back up"), name, kind):
            done = self.tr("Backed up to {0}, without keys. Chats: {1:,}")
            self._run(
                self.tr("Backing up…"),
                lambda runtime, progress: runtime.transfers.back_up(target, progress),
                lambda count: self._saved(done.format(target.name, count), target),
            )

    def restore(self) -> None:
        if source := self._ask_which(self.tr("Restore"), self.tr("Deskhand backup (*.zip)")):
            self._run(
                self.tr("Restoring…"),
                lambda runtime, progress: runtime.transfers.restore(source, progress),
                self._merged,
            )

    def import_chats(self) -> None:
        kind = self.tr("ChatGPT or Claude export (*.zip *.json)")
        if source := self._ask_which(self.tr("Import"), kind):
            self._run(
                self.tr("Importing…"),
                lambda runtime, progress: runtime.transfers.import_chats(source, progress),
                self._merged,
            )

    @property
    def _in_front(self) -> QWidget:
        return QApplication.activeWindow() or self._window

    def _ask_which(self, title: str, kind: str) -> Path | None:
        chosen = choose_file(self._in_front, title, kind)
        return Path(chosen) if chosen else None

    def _run(self, doing: str, job: Job, on_done: Callable[[Any], object]) -> None:
        toast = self._toasts.say(doing, lasting=True)
        self.reported.emit(doing, "muted")

        def progressed(label: str, fraction: float | None = None) -> None:
            self.reported.emit(label, "muted")
            if toast in self._toasts.shown:
                toast.text.setText(label)

        progress = self._bridge.relay(self, progressed)

        def done(result: object) -> None:
            self._toasts.end(toast)
            on_done(result)

        def failed(error: DeskhandError) -> None:
            self._toasts.end(toast)
            self.reported.emit(str(error), "danger")
            self._bridge.failed.emit(error)

        self._bridge.call(lambda runtime: job(runtime, progress), self, done, failed)

    def _saved(self, text: str, target: Path) -> None:
        self.reported.emit(text, "success")
        self._toasts.say(text, (self.tr("Show folder"), lambda: open_path(target.parent)))

    def _merged(self, merged: "Merged") -> None:
        counts = {
            self.tr("Chats added: {0:,}."): merged.added,
            self.tr("Extended: {0:,}."): merged.extended or None,
            self.tr("Already here: {0:,}."): merged.present or None,
        }
        summary = [text.format(count) for text, count in counts.items() if count is not None]
        text = " ".join([*summary, *merged.notes])
        self.reported.emit(text, "success")
        if merged.notes:  # too much for a toast, and not to be missed
            self._bridge.failed.emit(DeskhandError(text, "notice"))
        else:
            self._toasts.say(text)
        self.merged.emit()


async def _export(runtime: "Runtime", chat: str, suffix: str, target: Path) -> None:
    from agent_core.workers.worker import call_once

    if suffix != "pdf":
        return await runtime.transfers.export(chat, suffix, target)
    folders = [str(folder) for folder in runtime.profile.folders]
    await call_once("desktop.printing", "write_pdf", folders=folders, chat=chat, path=str(target))
    return None
