"""A file that was made for the user: to look at, open, save or drag out."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl, Signal
from PySide6.QtGui import (
    QDrag,
    QMouseEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QWidget

from agent_core.changes.moving import copy_bytes
from agent_core.config.atomic import replacing
from agent_core.events import Citation, FileProduced
from agent_core.workers.threads import in_thread
from desktop.bridge import Bridge
from desktop.chat.checks import ChecksView
from desktop.chat.pictures import PICTURES, Picture, decoded
from desktop.file_dialogs import choose_where, open_path
from desktop.formats import file_size
from desktop.widgets import (
    ElidedLabel,
    Glyph,
    button,
    column,
    label,
    row,
    set_role,
    set_tip,
)

TABLES = (".csv", ".tsv", ".xlsx", ".ods")
# A model chose the name, and opening any other kind of file might run it.
DOCUMENTS = (*PICTURES, *TABLES, ".docx", ".odt", ".pptx", ".pdf", ".txt", ".md", ".json", ".html")
VIEWED = (*DOCUMENTS, ".xlsm")


class FileCard(QFrame):
    view_requested = Signal(Citation)

    def __init__(self, event: FileProduced, bridge: Bridge) -> None:
        super().__init__()
        self.path = Path(event.path)
        self._bridge = bridge
        self._pressed_at: QPoint | None = None
        suffix = self.path.suffix.lower()
        self.state = ElidedLabel(file_size(event.size), "small")
        self._buttons = [
            button(self.tr("Open") if suffix in DOCUMENTS else self.tr("Show folder"), self._open),
            button(self.tr("Save as…"), self._save),
        ]
        if suffix in VIEWED:
            self._buttons.insert(0, button(self.tr("View"), self._view, "quiet"))
        glyph = Glyph("table" if suffix in (*TABLES, ".xlsm") else "file", "accent", 24)
        words = column(ElidedLabel(self.path.name, middle=True), self.state, spacing=0)
        line = row(glyph, words, *self._buttons)
        line.setStretch(1, 1)
        self.picture = Picture()
        self.warnings = [label(text, wrap=True) for text in event.warnings]
        warned = (_warning(text) for text in self.warnings)
        self.checks = ChecksView(quoting=True)
        self.checks.citation_clicked.connect(self.view_requested)
        self.setLayout(column(self.picture, line, *warned, self.checks, margins=(12, 10, 12, 10)))
        self.setProperty("role", "card")
        self.setAccessibleName(self.path.name)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        set_tip(self, self.tr("Drag it to a folder, or into another program"))
        if self.refresh() and suffix in PICTURES:
            path = self.path
            bridge.call(lambda _: in_thread(decoded, path), self, self.picture.show_image)

    def refresh(self) -> bool:
        """Whether the file is still there."""
        there = self.path.is_file()
        for one in self._buttons:
            one.setEnabled(there)
        if not there:
            self._say(self.tr("Moved or deleted"))
        return there

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        self._pressed_at = event.position().toPoint() if left else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            return
        moved = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if moved >= QApplication.startDragDistance() and self.refresh():
            self._pressed_at = None
            data, drag = QMimeData(), QDrag(self)
            data.setUrls([QUrl.fromLocalFile(self.path)])
            drag.setMimeData(data)
            drag.setPixmap(
                self.grab().scaledToWidth(240, Qt.TransformationMode.SmoothTransformation)
            )
            drag.exec(Qt.DropAction.CopyAction)  # a move would take it out of the chat

    def _view(self) -> None:
        if self.refresh():
            path = self.path
            self._bridge.call(
                lambda runtime: runtime.viewer.citation_of(path),
                self,
                self.view_requested.emit,
                lambda error: self._say(str(error), "danger"),
            )

    def _open(self) -> None:
        target = self.path if self.path.suffix.lower() in DOCUMENTS else self.path.parent
        if self.refresh() and not open_path(target):
            self._say(self.tr("No program opens this kind of file. Save it instead."), "danger")

    def _save(self) -> None:
        if not self.refresh():
            return
        source = self.path
        if chosen := choose_where(self, "", source.name):
            self._bridge.call(
                lambda _: in_thread(_copy, source, chosen),
                self,
                lambda _: self._say(self.tr("Saved as {0}").format(chosen), "success"),
                lambda error: self._say(str(error), "danger"),
            )

    def _say(self, text: str, role: str = "small") -> None:
        self.state.setText(text)
        set_role(self.state, role)


def _warning(text: QWidget) -> QHBoxLayout:
    line = row(margins=(4, 0, 0, 0), spacing=12)
    line.addWidget(Glyph("alert", "warning", 16), alignment=Qt.AlignmentFlag.AlignTop)
    line.addWidget(text, 1)
    return line


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        copy_bytes(source, draft)
