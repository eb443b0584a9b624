"""The composer's choice of agent. It follows the chat in view."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QActionGroup, QDesktopServices, QIcon
from PySide6.QtWidgets import QMenu

from agent_core.config.definition import DEFAULT_AGENT, AgentDefinition
from agent_core.errors import DeskhandError, ErrorCode
from agent_core.events import RunStarted
from desktop.session import Session
from desktop.theme import icon
from desktop.widgets import Button, literal, set_tip

if TYPE_CHECKING:
    from agent_core.runtime import Catalog, Problem, Runtime

WIDEST_NAME = 130


class AgentPicker(Button):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.agent = DEFAULT_AGENT
        self._session = session
        self._narrow = False
        self._definitions: dict[str, AgentDefinition] = {}
        self._problems: list[Problem] = []
        self.setProperty("role", "picker")
        self.setAccessibleName(self.tr("Agent"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(QMenu(self, toolTipsVisible=True))
        self.menu().aboutToShow.connect(self.reload)
        session.switched.connect(self._follow_chat)
        self.reload()

    def reload(self) -> None:
        """A profile that can't be opened is reported elsewhere."""
        self._session.bridge.call(
            lambda runtime: runtime.agents(), self, self._load, lambda _: None
        )

    def set_narrow(self, narrow: bool) -> None:
        if narrow != self._narrow:
            self._narrow = narrow
            if self._definitions:
                self._show_choice()

    def _load(self, catalog: "Catalog") -> None:
        definitions = {name: entry.definition for name, entry in catalog.entries.items()}
        if (definitions, catalog.problems) != (self._definitions, self._problems):
            is_first = not self._definitions
            self._definitions, self._problems = definitions, catalog.problems
            self._fill_menu()
            if is_first:
                self._follow_chat()
            self._show_choice()

    def _follow_chat(self) -> None:
        """A new chat keeps the choice, as does one by an agent that only a script had."""
        used = [event.agent for event in self._session.events if type(event) is RunStarted]
        if used and used[-1] in self._definitions:
            self._pick(used[-1] or DEFAULT_AGENT)

    def _pick(self, name: str) -> None:
        self.agent = name
        self._show_choice()

    def _show_choice(self) -> None:
        chosen = self._definitions.get(self.agent) or AgentDefinition(name=self.agent)
        metrics = self.fontMetrics()
        name = metrics.elidedText(chosen.shown_name, Qt.TextElideMode.ElideRight, WIDEST_NAME)
        self.setText("" if self._narrow else literal(name))
        self.setIcon(icon("person") if self._narrow else QIcon())
        set_tip(self, chosen.shown_name if self._narrow else chosen.description)
        for action in self.menu().actions():
            if action.isCheckable():
                action.setChecked(action.data() == self.agent)

    def _fill_menu(self) -> None:
        menu = self.menu()
        menu.clear()
        group = QActionGroup(menu)
        for name, definition in self._definitions.items():
            if not definition.hidden:
                action = menu.addAction(literal(definition.shown_name), partial(self._pick, name))
                action.setActionGroup(group)
                action.setCheckable(True)
                action.setData(name)
                set_tip(action, definition.description)
        menu.addSeparator()
        for problem in self._problems:
            action = menu.addAction(
                icon("alert", "warning" if problem.is_warning else "danger"),
                literal(f"{problem.file.name}, line {problem.line}"),
                partial(self._explain, problem),
            )
            set_tip(action, problem.message)
        menu.addAction(icon("folder"), self.tr("Your own agents…"), self._show_folder)

    def _explain(self, problem: "Problem") -> None:
        code: ErrorCode = "notice" if problem.is_warning else "usage"
        self._session.bridge.failed.emit(DeskhandError(str(problem), code))

    def _show_folder(self) -> None:
        def made(runtime: "Runtime") -> Path:
            folder = runtime.profile.agents
            folder.mkdir(exist_ok=True)
            return folder

        self._session.bridge.call(
            made, self, lambda folder: QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
        )
