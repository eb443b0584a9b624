"""The composer's choice of model. It follows the chat in view."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QActionGroup, QIcon
from PySide6.QtWidgets import QMenu

from agent_core.config.settings import Settings
from desktop.formats import model_name
from desktop.model_choices import ModelChoice, last_used, model_choices
from desktop.session import Session
from desktop.theme import icon, theme
from desktop.widgets import Button, literal, set_tip

WIDEST_NAME = 130


class ModelPicker(Button):
    settings_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.models: dict[str, ModelChoice] = {}
        self.has_none = False
        """Not until the settings have been read."""
        self._session = session
        self._key = "strong"
        self._chat: str | None = None
        self._narrow = False
        self._group = QActionGroup(self)
        self.setProperty("role", "picker")
        self.setAccessibleName(self.tr("Model"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(QMenu(self))
        session.switched.connect(self._follow_chat)
        session.bridge.settings_changed.connect(self._load)

    @property
    def choice(self) -> ModelChoice | None:
        return self.models.get(self._key)

    def set_narrow(self, narrow: bool) -> None:
        self._narrow = narrow
        self._pick(self._key)

    def _load(self, settings: Settings) -> None:
        self.models = model_choices(settings)
        self.has_none = not self.models
        if self._key not in self.models:
            self._key = "strong" if "strong" in self.models else next(iter(self.models), "strong")
        menu = self.menu()
        menu.clear()
        for key, choice in self.models.items():
            action = menu.addAction(literal(choice.label), partial(self._pick, key))
            action.setActionGroup(self._group)
            action.setCheckable(True)
            action.setData(key)
        menu.addSeparator()
        menu.addAction(self.tr("Choose models…"), self.settings_requested.emit)
        self._pick(self._key)

    def _follow_chat(self) -> None:
        before, self._chat = self._chat, self._session.chat_id
        if before != self._chat and (key := last_used(self.models, self._session.events)):
            self._pick(key)

    def _pick(self, key: str) -> None:
        self._key = key
        for action in self._group.actions():
            action.setChecked(action.data() == key)
        name = model_name(self.choice.spec.model) if self.choice else self.tr("No model")
        shortened = self.fontMetrics().elidedText(
            name, Qt.TextElideMode.ElideMiddle, theme().scaled(WIDEST_NAME)
        )
        self.setText("" if self._narrow else literal(shortened))
        self.setIcon(icon("chip") if self._narrow else QIcon())
        set_tip(self, self.choice.label if self.choice else "")
