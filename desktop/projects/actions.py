"""What can be done to a project, and how the chat in view shows its own."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu, QMessageBox

from desktop.theme import icon
from desktop.widgets import literal, popup_menu

if TYPE_CHECKING:
    from agent_core.events import RunStarted
    from agent_core.projects.store import Project
    from agent_core.storage.chats import Chat
    from desktop.chat.turn import TurnView
    from desktop.window import MainWindow


class ProjectActions(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._bridge = window.bridge
        self._sidebar = window.sidebar
        self._session = window.chat.session
        self._sidebar.project_chosen.connect(self.start_chat)
        self._sidebar.new_project_requested.connect(self.edit)
        self._sidebar.projects_loaded.connect(self._show_own)
        self._sidebar.list.project_menu_requested.connect(self._show_menu)
        self._session.changed.connect(self._show_own)
        window.chat.header.project.clicked.connect(lambda: self.edit(self._own))
        window.chat_actions.menu_made.connect(self._add_moves)
        self._sidebar.jobs_requested.connect(lambda: window.show_settings("jobs"))
        self._bridge.call(lambda runtime: runtime.scheduler.serve(), self, on_error=lambda _: None)
        window.chat.transcript.turn_added.connect(
            lambda turn: turn.finished.connect(lambda: self._add_turn_actions(turn))
        )

    def start_chat(self, project: str) -> None:
        self._session.start_new(project=project)
        self._window.chat.composer.setFocus()

    def edit(self, project: "Project | None" = None) -> None:
        """Without a project, make one and start its first chat."""
        from desktop.projects.project_dialog import ProjectDialog

        dialog = ProjectDialog(self._bridge, project, self._window)
        dialog.saved.connect(lambda _: self._sidebar.refresh())
        if project is None:
            dialog.saved.connect(lambda made: self.start_chat(made.id))
        dialog.show()

    def move(self, chat: str, project: str | None) -> None:
        def moved(_: object) -> None:
            if chat == self._session.chat_id:
                self._session.set_project(project)
            self._sidebar.refresh()

        self._bridge.call(lambda runtime: runtime.projects.move(chat, project), self, moved)

    @property
    def _own(self) -> "Project | None":
        return self._sidebar.projects.get(self._session.project or "")

    def _add_turn_actions(self, turn: "TurnView") -> None:
        if not turn.started.draft:
            turn.add_action("skill", self.tr("Save as a skill"), self._save_skill)
            turn.add_action(
                "clock", self.tr("Do this again"), partial(self._save_job, turn.started)
            )

    def _save_job(self, started: "RunStarted") -> None:
        from desktop.projects.job_dialog import JobDialog, job_from

        job = job_from(self._session, started, self._window.chat.composer.options, self._own)
        dialog = JobDialog(self._bridge, job, self._window)
        show = (self.tr("Show jobs"), lambda: self._window.show_settings("jobs"))
        dialog.saved.connect(lambda _: self._window.toasts.say(self.tr("The job is saved"), show))
        dialog.show()

    def _save_skill(self) -> None:
        from desktop.projects.skill_dialog import SkillDialog

        dialog = SkillDialog(self._bridge, self._session.chat_id, self._window)
        done = self.tr("Saved. Type /{0} to use it.")
        dialog.saved.connect(lambda skill: self._window.toasts.say(done.format(skill.name)))
        dialog.show()

    def _show_own(self) -> None:
        project, session, shown = self._own, self._session, self._window.chat.header.project
        shown.setVisible(project is not None)
        if project:
            name = shown.fontMetrics().elidedText(project.name, Qt.TextElideMode.ElideRight, 160)
            shown.setText(literal(name))
        must_keep = bool(project and project.local_only)
        if must_keep != session.kept_by_project or (must_keep and not session.local_only):
            session.kept_by_project = must_keep
            session.set_local_only(must_keep or session.local_only)

    def _show_menu(self, project_id: str, place: QPoint) -> None:
        project, menu = self._sidebar.projects[project_id], popup_menu(self._window)
        menu.addAction(icon("plus"), self.tr("New chat"), partial(self.start_chat, project.id))
        menu.addAction(icon("pencil"), self.tr("Edit…"), partial(self.edit, project))
        menu.addSeparator()
        menu.addAction(icon("trash", "danger"), self.tr("Remove…"), partial(self._remove, project))
        menu.popup(place)

    def _add_moves(self, menu: QMenu, chat: "Chat") -> None:
        if not self._sidebar.projects:
            return
        moves = menu.addMenu(icon("folder"), self.tr("Move to"))
        names = {one.id: literal(one.name) for one in self._sidebar.projects.values()}
        for project, name in (*names.items(), (None, self.tr("No project"))):
            action = moves.addAction(name, partial(self.move, chat.id, project))
            action.setCheckable(True)
            action.setChecked(project == chat.project)

    def _remove(self, project: "Project") -> None:
        def removed(_: object) -> None:
            if self._session.project == project.id:
                self._session.set_project(None)
            self._sidebar.refresh()

        text = self.tr(
            "Remove “{0}”, with its instructions and memories? Its chats and its files are kept."
        )
        box = QMessageBox(self._window, textFormat=Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setText(text.format(project.name))
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.addButton(self.tr("Remove"), QMessageBox.ButtonRole.DestructiveRole).clicked.connect(
            lambda: self._bridge.call(lambda core: core.projects.remove(project.id), self, removed)
        )
        box.open()
