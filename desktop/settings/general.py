"""Appearance, the tray, and the budgets of a run."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSpinBox, QSystemTrayIcon

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.settings.page import Page, form, on_edit, section, show_number
from desktop.theme import TEXT_SIZES, theme
from desktop.widgets import label
from desktop.wrapping import Checkbox


class GeneralPage(Page):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge, self.tr("General"), self.tr("Changes are saved as you make them."))
        self.theme = QComboBox()
        for name, text in theme().choices.items():
            self.theme.addItem(text, name)
        self.theme.activated.connect(lambda: self._set(theme=self.theme.currentData()))
        self.text_size = QComboBox()
        for size in TEXT_SIZES:
            self.text_size.addItem(f"{size}%", size)
        self.text_size.activated.connect(lambda: self._set(text_size=self.text_size.currentData()))
        self.speech = QComboBox()
        for model, text in (
            ("tiny", self.tr("Tiny: the fastest")),
            ("base", self.tr("Base")),
            ("small", self.tr("Small")),
            ("medium", self.tr("Medium: the most exact")),
        ):
            self.speech.addItem(text, model)
        self.speech.activated.connect(lambda: self._set(speech_model=self.speech.currentData()))
        self.notifications = Checkbox(self.tr("Notify me when a chat finishes or needs an answer"))
        self.notifications.clicked.connect(lambda on: self._set(notifications=on))
        self.tray = Checkbox(self.tr("Stay in the tray when the window is closed"))
        self.tray.clicked.connect(lambda on: self._set(keep_in_tray=on))
        self._no_tray = label(
            self.tr(
                "This desktop has no tray, so closing the window quits. On GNOME, the "
                "AppIndicator extension adds one."
            ),
            "small",
            wrap=True,
        )
        quick = self.tr(
            "To ask from anywhere, give the command “deskhand --quick” a key in your system's "
            "keyboard settings."
        )
        self.steps = QSpinBox(minimum=1, maximum=1000)
        self.minutes = QSpinBox(minimum=1, maximum=1440, suffix=self.tr(" minutes"))
        self.cost = QDoubleSpinBox(maximum=1000, prefix="$")
        self.cost.setSpecialValueText(self.tr("No cap"))
        self.review = Checkbox(self.tr("Have a model check answers that used tools"))
        on_edit(self.steps, lambda steps: self._save(max_iterations=steps))
        on_edit(self.minutes, lambda minutes: self._save(max_seconds=minutes * 60))
        on_edit(self.cost, lambda cost: self._save(max_cost=cost or None))
        self.review.clicked.connect(lambda checked: self._save(review=checked))
        budgets = form(
            (self.tr("Steps"), self.steps),
            (self.tr("Time"), self.minutes),
            (self.tr("Money"), self.cost),
        )
        about = self.tr(
            "At a limit, Deskhand answers with what it has and marks the answer partial."
        )
        look = form((self.tr("Theme"), self.theme), (self.tr("Text size"), self.text_size))
        self.body.addWidget(section(self.tr("Appearance"), "", look))
        background = (self.notifications, self.tray, self._no_tray)
        self.body.addWidget(section(self.tr("In the background"), quick, *background))
        speech = self.tr(
            "Whisper transcribes dictation and recordings on this computer. It is downloaded "
            "when first needed."
        )
        self.body.addWidget(
            section(self.tr("Speech"), speech, form((self.tr("Model"), self.speech)))
        )
        self.body.addWidget(
            section(self.tr("Limits for each question"), about, budgets, self.review)
        )

    def show_settings(self, settings: Settings) -> None:
        execution = settings.agent.execution
        self.theme.setCurrentIndex(self.theme.findData(settings.theme))
        self.text_size.setPlaceholderText(f"{settings.text_size}%")
        self.text_size.setCurrentIndex(self.text_size.findData(settings.text_size))
        self.speech.setPlaceholderText(settings.speech_model)
        self.speech.setCurrentIndex(self.speech.findData(settings.speech_model))
        self.notifications.setChecked(settings.notifications)
        there = QSystemTrayIcon.isSystemTrayAvailable()
        self.tray.setChecked(settings.keep_in_tray and there)
        self.tray.setEnabled(there)
        self._no_tray.setVisible(not there)
        show_number(self.steps, execution.max_iterations)
        show_number(self.minutes, round(execution.max_seconds / 60))
        show_number(self.cost, execution.max_cost or 0)
        self.review.setChecked(execution.review)

    def _set(self, **fields: object) -> None:
        self.bridge.change_settings(lambda _: fields)

    def _save(self, **fields: object) -> None:
        def change(now: Settings) -> dict[str, object]:
            agent = now.agent.model_dump(exclude_unset=True)
            return {"agent": {**agent, "execution": {**agent.get("execution", {}), **fields}}}

        self.bridge.change_settings(change)
