"""Saving a skill, drafted from a chat or written from nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QLineEdit, QWidget

from agent_core.projects.skills import LONGEST_DESCRIPTION, LONGEST_NAME, save_skill
from desktop.bridge import Bridge
from desktop.forms import FormDialog, text_field
from desktop.settings.page import form
from desktop.widgets import frame, label

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class SkillDialog(FormDialog):
    def __init__(self, bridge: Bridge, chat: str | None, parent: QWidget) -> None:
        super().__init__(bridge, parent.tr("Save as a skill"), parent)
        self.name = QLineEdit(maxLength=LONGEST_NAME)
        self.description = QLineEdit(maxLength=LONGEST_DESCRIPTION)
        self.body = text_field()
        fields = form(
            (self.tr("Name"), self.name),
            (self.tr("Use it to"), self.description),
            (self.tr("Steps"), self.body),
        )
        fields.setContentsMargins(0, 0, 0, 0)
        self._fields = frame(fields)
        about = self.tr(
            "Any chat may load a skill and send it to its model, so take out what is private. "
            "Type / in the message box to pick one."
        )
        self.lay_out(label(about, "muted", wrap=True), self._fields)
        if chat:
            self._fields.setEnabled(False)
            self.status.say(self.tr("Drafting it from this chat…"))
            drafting = bridge.call(
                lambda runtime: runtime.draft_skill(chat), self, self._drafted, self._not_drafted
            )
            self.rejected.connect(lambda: drafting.cancel())

    def saving(self) -> Callable[["Runtime"], object]:
        texts = (self.name.text(), self.description.text(), self.body.toPlainText())
        return lambda runtime: save_skill(runtime.profile, *map(runtime.keys.redact, texts))

    def _drafted(self, draft: Any) -> None:
        self.name.setText(draft.name)
        self.description.setText(draft.description)
        self.description.setCursorPosition(0)
        self.body.setPlainText(draft.body)
        self._fields.setEnabled(True)
        self.status.say("")

    def _not_drafted(self, error: Exception) -> None:
        self._fields.setEnabled(True)
        self.status.failed(error)
