"""Appearance, and the budgets of a run."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QSpinBox

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.settings.page import Page, form, section


class GeneralPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(
            bridge, self.tr("General"), self.tr("Changes apply from the next question.")
        )
        self.theme = QComboBox()
        themes = {
            "system": self.tr("Follow the system"),
            "light": self.tr("Light"),
            "dark": self.tr("Dark"),
        }
        for name, text in themes.items():
            self.theme.addItem(text, name)
        self.theme.activated.connect(self._save_theme)
        self.steps = QSpinBox(minimum=1, maximum=1000)
        self.minutes = QSpinBox(minimum=1, maximum=1440, suffix=self.tr(" minutes"))
        self.cost = QDoubleSpinBox(maximum=1000, prefix="$")
        self.cost.setSpecialValueText(self.tr("No cap"))
        self.review = QCheckBox(self.tr("Have a model check answers that used tools"))
        self.steps.editingFinished.connect(lambda: self._save(max_iterations=self.steps.value()))
        self.minutes.editingFinished.connect(
            lambda: self._save(max_seconds=self.minutes.value() * 60)
        )
        self.cost.editingFinished.connect(lambda: self._save(max_cost=self.cost.value() or None))
        self.review.clicked.connect(lambda checked: self._save(review=checked))
        budgets = form(
            (self.tr("Steps"), self.steps),
            (self.tr("Time"), self.minutes),
            (self.tr("Money"), self.cost),
        )
        about = self.tr(
            "At a limit, Deskhand answers with what it has and marks the answer partial."
        )
        self.body.addWidget(
            section(self.tr("Appearance"), "", form((self.tr("Theme"), self.theme)))
        )
        self.body.addWidget(
            section(self.tr("Limits for each question"), about, budgets, self.review)
        )

    def show_settings(self, settings: Settings) -> None:
        execution = settings.agent.execution
        self.theme.setCurrentIndex(self.theme.findData(settings.theme))
        self.steps.setValue(execution.max_iterations)
        self.minutes.setValue(round(execution.max_seconds / 60))
        self.cost.setValue(execution.max_cost or 0)
        self.review.setChecked(execution.review)

    def _save_theme(self) -> None:
        choice = self.theme.currentData()
        self.bridge.change_settings(lambda _: {"theme": choice})

    def _save(self, **fields: object) -> None:
        def change(now: Settings) -> dict[str, object]:
            agent = now.agent.model_dump(exclude_unset=True)
            return {"agent": {**agent, "execution": {**agent.get("execution", {}), **fields}}}

        self.bridge.change_settings(change)
