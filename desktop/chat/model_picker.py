"""The composer's choice of model. It follows the chat in view."""

from PySide6.QtCore import Signal

from agent_core.config.settings import Settings
from desktop.chat.picker import Picker
from desktop.formats import model_name
from desktop.model_choices import ModelChoice, last_used, model_choices
from desktop.session import Session


class ModelPicker(Picker):
    settings_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(self.tr("Model"), "chip", "strong")
        self.models: dict[str, ModelChoice] = {}
        self.has_none = False
        """Not until the settings have been read."""
        self._session = session
        self._chat: str | None = None
        session.switched.connect(self._follow_chat)
        session.bridge.settings_changed.connect(self._load)

    @property
    def choice(self) -> ModelChoice | None:
        return self.models.get(self.chosen)

    def describe(self) -> tuple[str, str]:
        if choice := self.choice:
            return model_name(choice.spec.model), choice.label
        return self.tr("No model"), ""

    def _load(self, settings: Settings) -> None:
        self.models = model_choices(settings)
        self.has_none = not self.models
        menu = self.menu()
        menu.clear()
        for key, choice in self.models.items():
            self.add_choice(key, choice.label)
        menu.addSeparator()
        menu.addAction(self.tr("Choose models…"), self.settings_requested.emit)
        wanted = (self.chosen, "strong", *self.models)
        self.pick(next((key for key in wanted if key in self.models), "strong"))

    def _follow_chat(self) -> None:
        before, self._chat = self._chat, self._session.chat_id
        if before != self._chat and (key := last_used(self.models, self._session.events)):
            self.pick(key)
