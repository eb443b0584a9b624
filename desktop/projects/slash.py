"""The list that `/` opens above the message box."""

import re
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QListWidget, QTextEdit

from desktop.session import Session

if TYPE_CHECKING:
    from agent_core.projects.skills import Skill

MOST_ROWS = 6
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_PICKS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class SlashList(QListWidget):
    """The focus stays in the editor, whose keys this takes while it is shown."""

    def __init__(self, session: Session, editor: QTextEdit) -> None:
        super().__init__()
        self._session = session
        self._editor = editor
        self._skills: list[Skill] | None = None
        self._shown: list[Skill] = []
        self.setAccessibleName(self.tr("Skills"))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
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
        typed = re.fullmatch(r"/([\w-]*)", self._editor.toPlainText()) if short else None
        return typed[1].lower() if typed and not self._session.running else None

    def _typed(self) -> None:
        if self._query is None:
            self._skills = None
        elif self._skills is None:  # read afresh each time that the list opens
            self._skills, project = [], self._session.project
            self._session.bridge.call(lambda runtime: runtime.skills(project), self, self._loaded)
        self._filter()

    def _loaded(self, skills: "list[Skill]") -> None:
        if self._skills is not None:
            self._skills = [skill for skill in skills if not skill.error]
            self._filter()

    def _filter(self) -> None:
        query = self._query or ""
        found = [s for s in self._skills or () if query in f"{s.name} {s.description.lower()}"]
        self._shown = sorted(found, key=lambda skill: (query not in skill.name, skill.name))
        self.clear()
        self.addItems([f"/{skill.name}    {skill.description[:200]}" for skill in self._shown])
        self.setVisible(bool(found))
        if found:
            self.setCurrentRow(0)
            self.setFixedHeight(min(len(found), MOST_ROWS) * self.sizeHintForRow(0) + 4)

    def _pick(self) -> None:
        self._editor.setPlainText(f"/{self._shown[self.currentRow()].name} ")
        self._editor.moveCursor(QTextCursor.MoveOperation.End)
