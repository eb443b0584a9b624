"""Making or editing a project."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QWidget

from agent_core.projects.skills import Skill, skills_offered_by
from agent_core.projects.store import Project
from agent_core.storage.chats import TITLE_LENGTH
from desktop.bridge import Bridge
from desktop.forms import FolderList, FormDialog, text_field
from desktop.settings.page import form
from desktop.widgets import label
from desktop.wrapping import Checkbox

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
        self.local_only = Checkbox(self.tr("Keep on this computer: only local models, and no web"))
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
        self.trusts_skills = Checkbox(self.tr("Trust the skills in these folders"))
        self.trusts_skills.setChecked(project.trusts_skills)
        self._skills = label(role="small", wrap=True)
        marks = (self.local_only, self.trusts_skills, self._skills)
        self.lay_out(label(about, "muted", wrap=True), fields, *marks)
        self.name.setFocus()
        self.folders.changed.connect(self._folders_changed)
        self._show_skills([])
        self._folders_changed()

    def _folders_changed(self) -> None:
        folders = tuple(self.folders.folders)
        if not set(folders) <= set(self._project.folders):  # trust was given for other folders
            self.trusts_skills.setChecked(False)
        self.bridge.call(
            lambda _: asyncio.to_thread(skills_offered_by, folders), self, self._show_skills
        )

    def _show_skills(self, skills: list[Skill]) -> None:
        names = [f"{one.name} ({one.error})" if one.error else one.name for one in skills[:20]]
        about = self.tr("They tell the model what to do, and so can whoever may write there: {0}")
        self._skills.setText(about.format(", ".join(names)))
        self._skills.setVisible(bool(skills))
        self.trusts_skills.setVisible(bool(skills) or self._project.trusts_skills)

    def saving(self) -> Callable[["Runtime"], object]:
        fields = {
            "name": self.name.text(),
            "folders": tuple(self.folders.folders),
            "instructions": self.instructions.toPlainText().strip(),
            "local_only": self.local_only.isChecked(),
            "trusts_skills": self.trusts_skills.isChecked(),
        }
        project = self._project.model_copy(update=fields)
        return lambda runtime: runtime.projects.save(project)
