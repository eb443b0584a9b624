"""The skills that are installed, and what is wrong with the broken ones."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame

from agent_core.config.profile import Profile
from agent_core.config.settings import Settings
from agent_core.projects.skills import Skill
from desktop.bridge import Bridge
from desktop.file_dialogs import open_path
from desktop.projects.skill_dialog import SkillDialog
from desktop.settings.page import Page
from desktop.widgets import STRETCH, button, clear, column, frame, icon_button, label, row
from desktop.wrapping import flow


class SkillsPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        about = self.tr(
            "A skill tells the model how to do one kind of task. Type / in the message box to pick "
            "one. To install one, put its folder in your skills folder or in ~/.agents/skills."
        )
        super().__init__(bridge, self.tr("Skills"), about)
        self._rows = column()
        new = button(self.tr("Write a skill…"), self._write)
        own = button(self.tr("Open your skills folder"), lambda: _open(Profile.current().skills))
        self.body.addLayout(column(flow(new, own), self._rows, spacing=12))

    def show_settings(self, settings: Settings) -> None:
        if self.isVisible():
            self.refresh()

    def refresh(self) -> None:
        self.bridge.call(lambda runtime: runtime.skills(), self, self._show)

    def _show(self, skills: list[Skill]) -> None:
        clear(self._rows)
        for skill in sorted(skills, key=lambda one: (not one.error, one.name)):
            self._rows.addWidget(self._card(skill))

    def _card(self, skill: Skill) -> QFrame:
        show = icon_button("folder", self.tr("Show its folder"), partial(_open, skill.folder))
        about = label(skill.description, "muted", wrap=True)
        if skill.error:
            about = label(self.tr("Not used. {0}").format(skill.error), "danger", wrap=True)
        head = row(label(skill.name, "strong"), STRETCH, show)
        return frame(column(head, about, spacing=0, margins=(12, 4, 8, 12)), "card")

    def _write(self) -> None:
        dialog = SkillDialog(self.bridge, None, self)
        dialog.saved.connect(lambda _: self.refresh())
        dialog.show()


def _open(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    open_path(folder)
