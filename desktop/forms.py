"""Dialogs that save something, and their fields."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QLayout, QPlainTextEdit, QPushButton, QScrollArea, QWidget

from agent_core.errors import DeskhandError
from agent_core.safety.path_gate import shown
from desktop.bridge import Bridge
from desktop.file_dialogs import choose_folder
from desktop.theme import theme
from desktop.widgets import (
    STRETCH,
    ElidedLabel,
    Glyph,
    Part,
    Status,
    button,
    clear,
    column,
    frame,
    icon_button,
    ignore_wheel,
    row,
)

if TYPE_CHECKING:
    from agent_core.runtime import Runtime

WIDTH, LOWEST = 640, 220


def lay_out_form(dialog: QDialog, fields: QLayout, go: QPushButton, *below: QWidget) -> None:
    """The fields scroll where the screen is too small for them, and the buttons stay in view."""
    buttons = row(STRETCH, button(dialog.tr("Cancel"), dialog.reject), go)
    scrolling = QScrollArea(widgetResizable=True)
    scrolling.setWidget(page := frame(fields))
    scrolling.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    dialog.setLayout(column(scrolling, *below, buttons, spacing=12, margins=20))
    ignore_wheel(dialog)
    width = theme().scaled(WIDTH)
    height = max(page.heightForWidth(width - 40), theme().scaled(LOWEST)) + theme().scaled(100)
    dialog.resize(QSize(width, height).boundedTo(dialog.screen().availableSize()))


class FormDialog(QDialog):
    """It stays open, with what was typed, until the core has accepted that."""

    saved = Signal(object)

    def __init__(self, bridge: Bridge, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.bridge = bridge
        self.status = Status()
        self.save_button = button(self.tr("Save"), self._save, "primary")
        self.save_button.setDefault(True)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def lay_out(self, *parts: Part) -> None:
        lay_out_form(self, column(*parts, spacing=12), self.save_button, self.status)

    def saving(self) -> Callable[["Runtime"], object]:
        """Read the fields, and return the work for the core's thread."""
        raise NotImplementedError

    def _save(self) -> None:
        def done(result: object) -> None:
            self.saved.emit(result)
            self.accept()

        def failed(error: Exception) -> None:
            self.save_button.setEnabled(True)
            self.status.failed(error)

        self.save_button.setEnabled(False)
        try:
            self.bridge.call(self.saving(), self, done, failed)
        except DeskhandError as error:
            failed(error)


class FolderList(QWidget):
    changed = Signal()

    def __init__(self, folders: Iterable[str]) -> None:
        super().__init__()
        self.folders = list(folders)
        self._rows = column(spacing=0)
        add = button(self.tr("Add a folder…"), self._pick, "quiet", "plus")
        self.setLayout(column(self._rows, row(add, STRETCH), spacing=0, margins=(0, 2, 0, 0)))
        self._draw()

    def _pick(self) -> None:
        folder = choose_folder(self, self.tr("Add a folder"))
        if folder and folder not in self.folders:
            self.folders.append(folder)
            self._draw()

    def _remove(self, folder: str) -> None:
        self.folders.remove(folder)
        self._draw()

    def _draw(self) -> None:
        clear(self._rows)
        for folder in self.folders:
            remove = icon_button("close", self.tr("Remove"), partial(self._remove, folder))
            name = ElidedLabel(shown(Path(folder)), middle=True)
            parts = row(
                Glyph("file" if Path(folder).is_file() else "folder"),
                name,
                STRETCH,
                remove,
                margins=(8, 0, 0, 0),
            )
            self._rows.addWidget(frame(parts))
        self.changed.emit()


def text_field(text: str = "", placeholder: str = "") -> QPlainTextEdit:
    field = QPlainTextEdit(text, tabChangesFocus=True, placeholderText=placeholder)
    field.setProperty("role", "field")
    return field
