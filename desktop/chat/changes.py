"""What a run made and changed, below its answer. It comes from events, never from the model."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame, QWidget

from agent_core.events import (
    ChangesUndone,
    Citation,
    FileChange,
    FileChecked,
    FileProduced,
    FilesChanged,
)
from agent_core.safety.path_gate import common_folder, shown
from desktop.chat.diff import DiffColours, with_headings
from desktop.chat.files import FileCard
from desktop.session import Session
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Glyph,
    Status,
    button,
    clear,
    code_box,
    column,
    discard,
    fit_lines,
    label,
    row,
)

LISTED_WHEN_FOLDED = 5
DETAIL_LINES = 10


class RunFiles(QWidget):
    view_requested = Signal(Citation)

    def __init__(self, session: Session, run: str) -> None:
        super().__init__()
        self._session = session
        self._run = run
        self.cards: dict[str, FileCard] = {}
        self.changes: ChangesCard | None = None
        self._card_layout = column()
        self._layout = column(self._card_layout)
        self.setLayout(self._layout)
        self.hide()

    def produced(self, event: FileProduced) -> None:
        if event.path in self.cards:
            discard(self.cards[event.path])
        self.cards[event.path] = FileCard(event, self._session.bridge)
        self.cards[event.path].view_requested.connect(self.view_requested)
        self._card_layout.addWidget(self.cards[event.path])
        self.show()

    def checked(self, event: FileChecked) -> None:
        if card := self.cards.get(event.path):
            card.checks.show_findings(event)

    def changed(self, event: FilesChanged) -> None:
        if self.changes is None:
            self.changes = ChangesCard(self._session, self._run)
            self._layout.addWidget(self.changes)
        self.changes.add(event.changes, event.detail)
        self._refresh()

    def undone(self, event: ChangesUndone) -> None:
        if self.changes:
            self.changes.show_undone(event)
        self._refresh()

    def _refresh(self) -> None:
        for card in self.cards.values():
            card.refresh()
        self.show()


class ChangesCard(QFrame):
    def __init__(self, session: Session, run: str) -> None:
        super().__init__()
        self._session = session
        self._run = run
        self._changes: list[FileChange] = []
        self._undone: set[int] = set()
        self.title = label(role="strong")
        self._place = ElidedLabel(role="small", middle=True)
        self._undo = button(self.tr("Undo"), self._undo_changes, icon_name="undo")
        self._rows = column(spacing=4)
        self._more = button(self.tr("Show all"), self._unfold, "quiet")
        self._all = code_box("\n" * 12, most_lines=12)
        self._all.hide()
        self.detail = code_box()
        self.detail.hide()
        DiffColours(self.detail.document())
        self.status = Status()
        heading = row(Glyph("pencil", "accent", 24), column(self.title, self._place, spacing=0))
        heading.setStretch(1, 1)
        heading.addWidget(self._undo)
        body = column(
            self._rows, self._all, row(self._more, STRETCH), self.detail, self.status, spacing=4
        )
        if session.incognito:
            ending = self.tr(
                "Undo ends when you quit. What was replaced or deleted then goes to the system's "
                "trash."
            )
            body.addWidget(label(ending, "small", wrap=True))
        body.setContentsMargins(32, 0, 0, 0)
        self.setLayout(column(heading, body, margins=(12, 10, 12, 10)))
        self.setProperty("role", "card")
        session.changed.connect(self._allow_undo)
        self._allow_undo()

    def add(self, changes: tuple[FileChange, ...], detail: str = "") -> None:
        self._changes += changes
        if detail:
            self.detail.appendPlainText(with_headings(detail))
            fit_lines(self.detail, DETAIL_LINES)
            self.detail.moveCursor(QTextCursor.MoveOperation.Start)
            self.detail.show()
        self._draw()

    def show_undone(self, event: ChangesUndone) -> None:
        self._undone.update(change.step for change in event.changes)
        self.status.say("\n".join(event.notes), "small" if event.complete else "danger")
        self._undo.setVisible(not event.complete)
        if event.complete:
            self.detail.hide()
        self._draw()

    def _draw(self) -> None:
        count, undone = len(self._changes), len(self._undone)
        title = self.tr("1 change to files") if count == 1 else self.tr("{0} changes to files")
        if undone:
            title = self.tr("Undone") if undone == count else self.tr("{1} of {0} changes undone")
        self.title.setText(title.format(count, undone))
        folder = common_folder(Path(p) for one in self._changes for p in (one.path, one.to) if p)
        in_scratch = folder and self._session.chat_id in folder.parts
        self._place.setText(
            self.tr("In this chat's own folder") if in_scratch else shown(folder) if folder else ""
        )
        # What is still in force comes first: after an undo, that is what needs a look.
        ordered = sorted(self._changes, key=lambda change: change.step in self._undone)
        clear(self._rows)
        if not self._all.isHidden():
            self._all.setPlainText("\n".join(self._line(change, folder) for change in ordered))
            return
        for change in ordered[:LISTED_WHEN_FOLDED]:
            role = "muted" if change.step in self._undone else ""
            self._rows.addWidget(ElidedLabel(self._line(change, folder), role, middle=True))
        self._more.setVisible(count > LISTED_WHEN_FOLDED)

    def _line(self, change: FileChange, folder: Path | None) -> str:
        def name(text: str) -> str:
            parts = Path(text).parts
            if (chat := self._session.chat_id) and chat in parts:
                return "/".join(parts[parts.index(chat) + 1 :])
            return Path(text).relative_to(folder).as_posix() if folder else shown(Path(text))

        words = {
            "created": self.tr("Created {0}"),
            "edited": self.tr("Edited {0}"),
            "moved": self.tr("Moved {0} → {1}"),
            "deleted": self.tr("Deleted {0}"),
        }
        line = words[change.action].format(name(change.path), change.to and name(change.to))
        return self.tr("{0} (undone)").format(line) if change.step in self._undone else line

    def _unfold(self) -> None:
        self._more.hide()
        self._all.show()
        self._draw()

    def _allow_undo(self) -> None:
        self._undo.setEnabled(not self._session.running)

    def _undo_changes(self) -> None:
        chat, run = self._session.chat_id or "", self._run
        self._undo.setEnabled(False)
        self.status.say(self.tr("Undoing…"))

        def failed(error: Exception) -> None:
            self.status.failed(error)
            self._allow_undo()

        def done(event: ChangesUndone) -> None:
            self.show_undone(event)
            self._allow_undo()

        self._session.bridge.call(lambda runtime: runtime.undo(chat, run), self, done, failed)
