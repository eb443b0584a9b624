"""The fields of a form that an MCP server describes."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from agent_core.forms import FormField, fields_of
from desktop.widgets import column, frame, label, named
from desktop.wrapping import Checkbox


class FormFields(QWidget):
    def __init__(self, schema: dict[str, Any]) -> None:
        super().__init__()
        self.inputs: dict[str, QWidget] = {}
        self._readers: list[tuple[FormField, Callable[[], list[str]]]] = []
        self.setLayout(rows := column(spacing=4))
        for field in fields_of(schema):
            title = field.title if field.required else self.tr("{0} (optional)").format(field.title)
            self.inputs[field.name], read = _input_for(field)
            self._readers.append((field, read))
            rows.addWidget(label(title, "muted", wrap=True))
            rows.addWidget(named(self.inputs[field.name], title))
            if field.description:
                rows.addWidget(label(field.description, "small", wrap=True))
            rows.addSpacing(4)

    def values(self) -> dict[str, Any]:
        """Raises `DeskhandError` for one that is missing or wrong."""
        values = {field.name: field.value_of(read()) for field, read in self._readers}
        return {name: value for name, value in values.items() if value is not None}


def _input_for(field: FormField) -> tuple[QWidget, Callable[[], list[str]]]:
    if field.choices and field.takes_several:
        boxes = {name: Checkbox(name) for name in field.choices}
        for name, box in boxes.items():
            box.setChecked(name in field.default)
        return frame(column(*boxes.values())), lambda: [n for n in boxes if boxes[n].isChecked()]
    if field.choices:
        picker = QComboBox()
        picker.addItems(["", *field.choices])
        picker.setCurrentText("".join(field.default))
        return picker, lambda: [picker.currentText()]
    line = QLineEdit(", ".join(field.default))
    return line, lambda: line.text().split(",") if field.takes_several else [line.text()]
