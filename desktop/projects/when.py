"""Choosing what starts a job, in plain words."""

import re
from pathlib import Path

from PySide6.QtCore import QTime, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QTimeEdit, QWidget

from agent_core.safety.path_gate import shown
from desktop.file_dialogs import choose_folder
from desktop.widgets import button, column, named, row
from desktop.wrapping import flow

_SCHEDULES = {
    "hour": "0 * * * *",
    "day": "{minute} {hour} * * *",
    "weekday": "{minute} {hour} * * 1-5",
    "week": "{minute} {hour} * * {weekday}",
    "month": "{minute} {hour} {day} * *",
    "month_end": "{minute} {hour} L * *",
}
LAST_DAY_OF_EVERY_MONTH = 28


class WhenPicker(QWidget):
    changed = Signal()

    def __init__(self, schedule: str | None, watch: str | None, folder: str = "") -> None:
        """`folder` is offered, should the user choose to watch one."""
        super().__init__()
        self.kind = named(QComboBox(), self.tr("When"))
        for kind, text in {
            "hand": self.tr("Only when I run it"),
            "watch": self.tr("When files land in a folder"),
            "hour": self.tr("Every hour"),
            "day": self.tr("Every day"),
            "weekday": self.tr("Monday to Friday"),
            "week": self.tr("Every week"),
            "month": self.tr("Every month"),
            "month_end": self.tr("On the last day of the month"),
            "cron": self.tr("By a cron expression"),
        }.items():
            self.kind.addItem(text, kind)
        self.weekday = named(QComboBox(), self.tr("Day of the week"))
        self.weekday.addItems([self.locale().dayName(day) for day in range(1, 8)])
        self.day = named(QSpinBox(minimum=1, maximum=LAST_DAY_OF_EVERY_MONTH), self.tr("Day"))
        self.day.setPrefix(self.tr("on day "))
        self.time = named(QTimeEdit(QTime(9, 0)), self.tr("Time"))
        self.cron = named(QLineEdit(schedule or "0 9 * * MON"), self.tr("Cron expression"))
        path = watch or folder
        self.folder = named(QLineEdit(path and shown(Path(path))), self.tr("Folder"))
        self._browse = button(self.tr("Choose…"), self._pick_folder)
        first = flow(self.kind, self.weekday, self.day, self.time, self.cron)
        self.setLayout(column(first, row(self.folder, self._browse)))
        self.choose("watch" if watch else self._adopt(schedule) if schedule else "hand")
        self.kind.currentIndexChanged.connect(self._show_fields)
        self.folder.textChanged.connect(self.changed)
        self._show_fields()

    @property
    def watch(self) -> str | None:
        return self.folder.text().strip() if self.kind.currentData() == "watch" else None

    @property
    def schedule(self) -> str | None:
        kind = self.kind.currentData()
        return (
            self.cron.text() if kind == "cron" else self._filled(_SCHEDULES.get(kind, "")) or None
        )

    def choose(self, kind: str) -> None:
        self.kind.setCurrentIndex(self.kind.findData(kind))

    def _filled(self, pattern: str) -> str:
        time, weekday = self.time.time(), self.weekday.currentIndex() + 1
        return pattern.format(
            minute=time.minute(), hour=time.hour(), weekday=weekday, day=self.day.value()
        )

    def _adopt(self, schedule: str) -> str:
        """Set the fields from it. Returns the kind that gives it back exactly."""
        minute, hour, day, _, weekday = (
            int(field) if re.fullmatch(r"\d\d?", field) else None for field in schedule.split()
        )
        self.time.setTime(QTime(9 if hour is None else hour, minute or 0))
        self.day.setValue(day or 1)
        self.weekday.setCurrentIndex((weekday or 1) - 1)
        return next((k for k, one in _SCHEDULES.items() if self._filled(one) == schedule), "cron")

    def _show_fields(self) -> None:
        kind = self.kind.currentData()
        pattern = _SCHEDULES.get(kind, "")
        self.weekday.setVisible("{weekday}" in pattern)
        self.day.setVisible("{day}" in pattern)
        self.time.setVisible("{hour}" in pattern)
        self.cron.setVisible(kind == "cron")
        for part in (self.folder, self._browse):
            part.setVisible(kind == "watch")
        self.changed.emit()

    def _pick_folder(self) -> None:
        if folder := choose_folder(self, self.tr("Watch a folder")):
            self.folder.setText(folder)
