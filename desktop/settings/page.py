"""What all settings pages share."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLayout,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from agent_core.config.settings import Settings
from desktop.bridge import Bridge
from desktop.widgets import STRETCH, Part, column, frame, ignore_wheel, label

NumberBox = QSpinBox | QDoubleSpinBox


class Page(QScrollArea):
    """Changes are saved as they are made. Subclasses add to `body`."""

    def __init__(self, bridge: Bridge, title: str, introduction: str, refresh_ms: int = 0) -> None:
        super().__init__(widgetResizable=True)
        self.bridge = bridge
        self.title = title
        self.body = column(spacing=12, margins=(0, 8, 0, 0))
        heading = (label(title, "heading"), label(introduction, "muted", wrap=True))
        self.setWidget(frame(column(*heading, self.body, STRETCH, margins=24)))
        self.setAccessibleName(title)
        bridge.settings_changed.connect(self.show_settings)
        self._timer = QTimer(self, interval=refresh_ms)
        self._timer.timeout.connect(self.refresh)

    def show_settings(self, settings: Settings) -> None:
        """Called whenever they change."""

    def refresh(self) -> None:
        """Load what is not among the settings: when shown, and then every `refresh_ms`."""

    def showEvent(self, event: QShowEvent) -> None:
        ignore_wheel(self)
        super().showEvent(event)
        self.refresh()
        if self._timer.interval():
            self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._timer.stop()


def section(title: str, about: str, *parts: Part) -> QFrame:
    heading = column(label(title, "strong"), spacing=2)
    if about:
        heading.addWidget(label(about, "small", wrap=True))
    return frame(column(heading, *parts, spacing=10, margins=16), "card")


def form(*fields: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    layout.setHorizontalSpacing(16)
    layout.setVerticalSpacing(8)
    layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields:
        caption = label(name, "muted")
        caption.setMinimumWidth(72)
        caption.setContentsMargins(0, 7, 0, 7)  # level with the first line of a taller field
        caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        if isinstance(field, QWidget):
            field.setAccessibleName(name)
        layout.addRow(caption, field)
    return layout


def show_number(box: NumberBox, value: Any) -> None:
    box.setValue(value)
    box.setProperty("shown", box.value())


def on_edit(box: NumberBox, save: Callable[[Any], object]) -> None:
    """Only if it differs from `show_number`'s: the box rounds, and Qt reports any loss of focus."""

    def finished() -> None:
        if box.value() != box.property("shown"):
            show_number(box, box.value())
            save(box.value())

    box.editingFinished.connect(finished)


def cause_of(error: ValidationError) -> str:
    return error.errors()[0]["msg"].removeprefix("Value error, ")
