"""What Deskhand remembers, where each memory came from, and ways to change it."""

from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QLineEdit

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.forms import text_field
from desktop.settings.page import Page, section
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    clear,
    column,
    icon_button,
    label,
    named,
    row,
)
from desktop.wrapping import Checkbox

if TYPE_CHECKING:
    from agent_core.runtime import Runtime
    from agent_core.storage.memory import Memory

MOST_LISTED = 50
SAVED_AFTER_MS = 600


class MemoryPage(Page):
    chat_requested = Signal(str)

    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "Facts come only from what you say, never from a file or a page. Episodes are notes "
            "on how earlier tasks went. Incognito chats use neither."
        )
        super().__init__(bridge, self.tr("Memory"), about)
        self.enabled = Checkbox(self.tr("Remember across chats"))
        self.enabled.clicked.connect(lambda on: bridge.change_settings(lambda _: {"memory": on}))
        self.search = named(
            QLineEdit(placeholderText=self.tr("Search")), self.tr("Search memories")
        )
        self.search.textChanged.connect(self.refresh)
        self._rows = column()
        self.project_names: dict[str, str] = {}
        title = self.tr("Your instructions")
        example = self.tr("For example: I am an auditor in Leeds. Use British spelling.")
        self.instructions = named(text_field(placeholder=example), title)
        self.instructions.setFixedHeight(96)
        self._typing = QTimer(self, singleShot=True, interval=SAVED_AFTER_MS)
        self._typing.timeout.connect(self._save_instructions)
        self.instructions.textChanged.connect(self._typing.start)
        scope = self.tr("Every chat follows these, whether memory is on or off.")
        self.body.addWidget(section(title, scope, self.instructions))
        self.body.addLayout(column(self.enabled, self.search, self._rows, spacing=12))

    def show_settings(self, settings: Settings) -> None:
        self.enabled.setChecked(settings.memory)
        typed = self.instructions.hasFocus() and self.instructions.document().isModified()
        if not (typed or self._typing.isActive()):
            self.instructions.setPlainText(settings.instructions)
            self._typing.stop()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self._typing.isActive():
            self._save_instructions()

    def _save_instructions(self) -> None:
        self._typing.stop()
        text = self.bridge.redact(self.instructions.toPlainText().strip())
        self.bridge.change_settings(lambda _: {"instructions": text})

    def refresh(self) -> None:
        query = self.search.text().strip()

        def load(runtime: "Runtime") -> "list[Memory]":
            store = runtime.memory
            if query:
                return store.search(query, local_only=True, limit=MOST_LISTED)
            facts = store.latest(local_only=True, kinds=("fact", "preference"), limit=MOST_LISTED)
            return facts + store.latest(local_only=True, kinds=("episode",), limit=MOST_LISTED)

        self.bridge.call(
            lambda runtime: {project.id: project.name for project in runtime.projects.all()},
            self,
            self.project_names.update,
        )
        self.bridge.call(load, self, self._show)

    def _show(self, memories: "list[Memory]") -> None:
        clear(self._rows)
        for memory in memories:
            self._rows.addWidget(MemoryRow(self, memory))
        if not memories:
            nothing = (
                self.tr("No memory matches.") if self.search.text() else self.tr("Nothing yet.")
            )
            self._rows.addWidget(label(nothing, "small"))
        elif len(memories) >= MOST_LISTED:
            self._rows.addWidget(label(self.tr("Search to find older memories."), "small"))


class MemoryRow(QFrame):
    def __init__(self, page: MemoryPage, memory: "Memory") -> None:
        super().__init__()
        self._page = page
        self._memory = memory
        self._text = label(memory.text, wrap=True)
        self.editor = named(QLineEdit(memory.text), self.tr("Memory"))
        self.editor.hide()
        self.editor.editingFinished.connect(self._save)
        kinds = {
            "fact": self.tr("Fact"),
            "preference": self.tr("Preference"),
            "episode": self.tr("Episode"),
        }
        about = [kinds[memory.kind], date.fromtimestamp(memory.created).isoformat()]
        if project := page.project_names.get(memory.project):
            about.append(self.tr("only in {0}").format(project))
        if memory.local_only:
            about.append(self.tr("kept on this computer"))
        about.append(
            self.tr("you said “{0}”").format(memory.quote) if memory.quote else memory.chat_title
        )
        foot = row(
            ElidedLabel(" · ".join(about), "small"),
            STRETCH,
            button(self.tr("Open chat"), lambda: page.chat_requested.emit(memory.chat), "quiet"),
            icon_button("pencil", self.tr("Edit"), self._edit),
            icon_button("trash", self.tr("Forget"), self._forget),
            spacing=2,
        )
        self.setLayout(column(self._text, self.editor, foot, spacing=2, margins=(12, 12, 8, 4)))
        self.setProperty("role", "card")

    def _edit(self) -> None:
        self._text.hide()
        self.editor.show()
        self.editor.setFocus()

    def _save(self) -> None:
        memory, text = self._memory.id, self.editor.text().strip() or self._memory.text
        self._page.bridge.call(lambda runtime: runtime.memory.edit(memory, text), self)
        self._page.refresh()

    def _forget(self) -> None:
        memory = self._memory.id
        self._page.bridge.call(lambda runtime: runtime.memory.delete(memory), self)
        self._page.refresh()
