"""An attachment, with how far it has been read."""

from pathlib import PurePath

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from desktop.widgets import ElidedLabel, Glyph, column, icon_button, row, set_role, set_tip

WIDEST = 280
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


class Chip(QFrame):
    removed = Signal()

    def __init__(self, path: str, *, removable: bool = False) -> None:
        super().__init__()
        self.path = path
        name = PurePath(path).name or path
        self._glyph = Glyph("table" if name.lower().endswith(_TABLES) else "file", "accent", 22)
        self.state = ElidedLabel(role="small")
        text = column(ElidedLabel(name, middle=True), self.state, spacing=0)
        layout = row(self._glyph, text, margins=(8, 6, 4 if removable else 12, 6))
        if removable:
            layout.addWidget(
                icon_button("close", self.tr("Remove {0}").format(name), self.removed.emit)
            )
        self.setLayout(layout)
        self.setProperty("role", "chip")
        self.setMaximumWidth(WIDEST)
        self.setAccessibleName(name)
        self.show_state(self.tr("Reading…"))

    def show_state(self, label: str, fraction: float | None = None) -> None:
        if label.lower() == "folder":
            self._glyph.change("folder", "accent")
        self.state.setText(label)
        set_tip(self, f"{self.path}\n{label}")

    def show_failure(self, reason: str) -> None:
        self._glyph.change("alert", "danger")
        set_role(self.state, "danger")
        self.show_state(reason)
        self.state.setText(reason.removeprefix(PurePath(self.path).name).strip())
