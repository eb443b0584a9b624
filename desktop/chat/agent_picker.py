"""The composer's choice of agent. It follows the chat in view."""

from functools import partial
from typing import TYPE_CHECKING

from agent_core.config.definition import DEFAULT_AGENT, AgentDefinition
from agent_core.config.profile import Profile
from agent_core.errors import DeskhandError, ErrorCode
from agent_core.events import RunStarted
from desktop.chat.picker import Picker
from desktop.file_dialogs import open_path
from desktop.session import Session
from desktop.theme import icon
from desktop.widgets import literal, set_tip

if TYPE_CHECKING:
    from agent_core.runtime import Catalog, Problem


class AgentPicker(Picker):
    def __init__(self, session: Session) -> None:
        super().__init__(self.tr("Agent"), "person", DEFAULT_AGENT)
        self._session = session
        self._definitions: dict[str, AgentDefinition] = {}
        self._problems: list[Problem] = []
        self.menu().aboutToShow.connect(self._reload)
        session.switched.connect(self._follow_chat)
        self._reload()

    def describe(self) -> tuple[str, str]:
        if not self._definitions:  # no schema may be built before the first paint
            return "", ""
        chosen = self._definitions.get(self.chosen) or AgentDefinition(name=self.chosen)
        return chosen.shown_name, chosen.shown_name if self.is_narrow else chosen.description

    def _reload(self) -> None:
        """A profile that can't be opened is reported elsewhere."""
        self._session.bridge.call(
            lambda runtime: runtime.agents(), self, self._load, lambda _: None
        )

    def _load(self, catalog: "Catalog") -> None:
        definitions = {name: entry.definition for name, entry in catalog.entries.items()}
        if (definitions, catalog.problems) != (self._definitions, self._problems):
            is_first = not self._definitions
            self._definitions, self._problems = definitions, catalog.problems
            self._fill_menu()
            self.pick(self.chosen)
            if is_first:
                self._follow_chat()

    def _follow_chat(self) -> None:
        """A new chat keeps the choice, as does one by an agent that only a script had."""
        used = [event.agent for event in self._session.events if type(event) is RunStarted]
        if used and used[-1] in self._definitions:
            self.pick(used[-1] or DEFAULT_AGENT)

    def _fill_menu(self) -> None:
        menu = self.menu()
        menu.clear()
        for name, definition in self._definitions.items():
            if not definition.hidden:
                set_tip(self.add_choice(name, definition.shown_name), definition.description)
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
        (folder := Profile.current().agents).mkdir(parents=True, exist_ok=True)
        open_path(folder)
