"""Making or editing a project."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from agent_core.projects.store import Project
from agent_core.storage.chats import TITLE_LENGTH
from desktop.bridge import Bridge
from desktop.projects.forms import FolderList, FormDialog, text_field
from desktop.settings.page import form
from desktop.widgets import label

if TYPE_CHECKING:
    from agent_core.runtime import Runtime


class ProjectDialog(FormDialog):
    def __init__(self, bridge: Bridge, project: Project | None, parent: QWidget) -> None:
        super().__init__(bridge, parent.tr("Project"), parent)
        self._project = project = project or Project(name="")
        self.name = QLineEdit(project.name, maxLength=TITLE_LENGTH)
        self.folders = FolderList(project.folders)
        example = self.tr("For example: Amounts are in euros. The fiscal year starts in April.")
        self.instructions = text_field(project.instructions, example)
        self.local_only = QCheckBox(self.tr("Keep on this computer: only local models, and no web"))
        self.local_only.setChecked(project.local_only)
        about = self.tr(
            "Its chats can read and search these folders, and follow these instructions. What is "
            "remembered in them stays in the project."
        )
        fields = form(
            (self.tr("Name"), self.name),
            (self.tr("Folders"), self.folders),
            (self.tr("Instructions"), self.instructions),
        )
        self.lay_out(label(about, "muted", wrap=True), fields, self.local_only)
        self.name.setFocus()

    def saving(self) -> Callable[["Runtime"], object]:
        fields = {
            "name": self.name.text(),
            "folders": tuple(self.folders.folders),
            "instructions": self.instructions.toPlainText().strip(),
            "local_only": self.local_only.isChecked(),
        }
        project = self._project.model_copy(update=fields)
        return lambda runtime: runtime.projects.save(project)
