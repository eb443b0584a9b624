"""The list that `/` opens above the message box: skills, and MCP servers' prompts."""

import re
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QListWidget, QSizePolicy, QTextEdit

from desktop.session import Session

if TYPE_CHECKING:
    from agent_core.projects.skills import Skill
    from agent_core.runtime import Offer

    Entries = dict[str, Skill | Offer]

MOST_ROWS = 6
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_PICKS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class SlashList(QListWidget):
    """The focus stays in the editor, whose keys this takes while it is shown."""

    def __init__(self, session: Session, editor: QTextEdit) -> None:
        super().__init__()
        self._session = session
        self._editor = editor
        self._entries: Entries | None = None
        self._shown: list[str] = []
        self.setAccessibleName(self.tr("Skills and prompts"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.hide()
        self.itemClicked.connect(lambda _: self._pick())
        editor.textChanged.connect(self._typed)
        editor.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or self.isHidden() or watched is not self._editor:
            return False
        key = event.key()
        if key not in (*_STEPS, *_PICKS, Qt.Key.Key_Escape):
            return False
        event.accept()  # ahead of the shortcut that stops a run
        if event.type() == QEvent.Type.KeyPress:
            if key in _STEPS:
                self.setCurrentRow((self.currentRow() + _STEPS[key]) % self.count())
            elif key in _PICKS:
                self._pick()
            else:
                self.hide()
        return True

    @property
    def _query(self) -> str | None:
        short = self._editor.document().characterCount() < 100
        typed = re.fullmatch(r"/([\w:-]*)", self._editor.toPlainText()) if short else None
        return typed[1].lower() if typed and not self._session.running else None

    def _typed(self) -> None:
        if self._query is None:
            self._entries = None
        elif self._entries is None:  # asked for afresh each time that the list opens
            self._entries = {}
            session, add = self._session, partial(self._add, self._entries)
            project, local_only = session.project, session.local_only
            session.bridge.call(lambda runtime: runtime.skills(project), self, add)
            session.bridge.call(
                lambda runtime: runtime.mcp.offers("prompt", local_only=local_only), self, add
            )
        self._filter()

    def _add(self, entries: "Entries", found: "list[Skill | Offer]") -> None:
        for one in found:
            if server := getattr(one, "server", None):
                entries[f"{server}:{one.name}"] = one
            elif not getattr(one, "error", None):
                entries[one.name] = one
        if found:
            self._filter()

    def _filter(self) -> None:
        query, entries = self._query or "", self._entries or {}
        found = [
            name for name, one in entries.items() if query in f"{name} {one.description}".lower()
        ]
        self._shown = sorted(found, key=lambda name: (query not in name.lower(), ":" in name, name))
        self.clear()
        about = {name: " ".join(entries[name].description.split())[:200] for name in found}
        self.addItems([f"/{name}    {about[name]}" for name in self._shown])
        self.setVisible(bool(found))
        if found:
            self.setCurrentRow(0)
            self.setFixedHeight(min(len(found), MOST_ROWS) * self.sizeHintForRow(0) + 4)

    def _pick(self) -> None:
        from agent_core.runtime import Offer
        from desktop.chat.server_offers import PromptDialog

        name = self._shown[self.currentRow()]
        if not isinstance(offer := (self._entries or {})[name], Offer):
            self._put(f"/{name} ")
            return
        dialog = PromptDialog(self._session, offer, self._editor)
        dialog.saved.connect(self._put)
        dialog.show()

    def _put(self, text: str) -> None:
        self._editor.setPlainText(text)
        self._editor.moveCursor(QTextCursor.MoveOperation.End)
